"""Commands that start, read and end holdouts."""

from typing import TYPE_CHECKING

import click

from tagging_platform.cli.lazy_home import open_home
from tagging_platform.cli.output import format_option, print_records, say, show
from tagging_platform.cli.segments import segment_argument
from tagging_platform.cli.taxonomy_shared import author_option

if TYPE_CHECKING:
    from tagging_platform.activation.holdouts.holdout_result import HoldoutReport

_RELEASED = "Those held out are exported and synced again after the next `tagging run`."


@click.group()
def holdouts() -> None:
    """Keep a random share of a segment unmailed, to measure what mailing it achieves."""


@holdouts.command()
@segment_argument
@click.option("--percent", type=float, default=10, show_default=True, help="How many to hold out.")
@click.option("--goal", help="The goal to count.  [default: any]")
@click.option(
    "--window-days",
    type=int,
    default=30,
    show_default=True,
    help="For how long after qualifying a person's goals count.",
)
@author_option
def start(segment: str, percent: float, goal: str | None, window_days: int, author: str) -> None:
    """Keep a random share of SEGMENT out of its exports and syncs.

    The share, goal and window cannot be changed afterwards.
    """
    from tagging_platform.activation.holdouts.result_sentences import describe_plan
    from tagging_platform.marts.segments.holdout_store import HoldoutPlan, start_holdout

    plan = HoldoutPlan(percent / 100, goal, window_days)
    say(describe_plan(start_holdout(open_home(), segment, plan, author)))
    say("`tagging run` draws the groups. Export or sync the segment after that, and then send.")


@holdouts.command("list")
@format_option
def list_all(output_format: str) -> None:
    """Print every holdout, with its counts and the difference between its groups' rates."""
    from tagging_platform.activation.holdouts.holdout_result import holdout_report
    from tagging_platform.marts.segments.catalogue import find_segment
    from tagging_platform.marts.segments.holdout_store import list_holdouts

    home, rows = open_home(), []
    for holdout in list_holdouts(home):
        report = holdout_report(home, find_segment(home, holdout.segment_id))
        totals, lift = report.totals, report.lift
        rows.append(
            (
                *(report.segment_id, holdout.is_running, report.verdict),
                *((totals.enrolled, totals.held_out, totals.waiting) if totals else [None] * 3),
                *((lift.difference, lift.low, lift.high) if lift else [None] * 3),
            )
        )
    columns = ("segment_id", "is_running", "verdict", "enrolled", "held_out", "waiting")
    print_records((*columns, "difference", "low", "high"), rows, output_format)


@holdouts.command("show")
@segment_argument
def show_one(segment: str) -> None:
    """Say what a segment's holdout shows."""
    from tagging_platform.activation.holdouts.holdout_result import holdout_report
    from tagging_platform.marts.freshness import are_marts_current
    from tagging_platform.marts.segments.catalogue import find_segment

    home = open_home()
    report = holdout_report(home, find_segment(home, segment))
    show([f"{report.headline}. {report.explanation}", *report.notes, "", report.plan])
    show(_counts(report))
    if not are_marts_current(home):
        say("The marts are out of date, so this may change when `tagging run` rebuilds them.")


@holdouts.command()
@segment_argument
@click.confirmation_option(prompt="Anyone whose window is not over will never be counted. End it?")
def end(segment: str) -> None:
    """Release those held out, and keep the result so far."""
    from tagging_platform.marts.segments.catalogue import find_segment
    from tagging_platform.marts.segments.holdout_store import end_holdout

    home = open_home()
    end_holdout(home, find_segment(home, segment, is_exact=True))
    say(f"The holdout has ended. {_RELEASED}")


@holdouts.command()
@segment_argument
@click.confirmation_option(prompt="Delete the holdout's groups and its result for good?")
def delete(segment: str) -> None:
    """Release those held out, and forget the groups and the result."""
    from tagging_platform.marts.segments.catalogue import find_segment
    from tagging_platform.marts.segments.holdout_store import delete_holdout

    home = open_home()
    delete_holdout(home, find_segment(home, segment, is_exact=True))
    say(f"The holdout is deleted. {_RELEASED}")


def _counts(report: "HoldoutReport") -> list[str]:
    totals, overlap = report.totals, report.overlap
    if not (totals and overlap):
        return []
    states = {
        "counted": totals.treated.people + totals.control.people,
        "waiting": totals.waiting,
        "cut short": totals.cut_short,
        "expired": totals.expired,
    }
    lists = "".join(f"; {name}: {people:,}" for name, people in overlap.by_synced_list.items())
    return [
        f"Enrolled: {totals.enrolled:,}"
        + "".join(f"; {state}: {people:,}" for state, people in states.items() if people),
        f"Held out: {totals.held_out:,}; in other saved segments: {overlap.in_saved_segments:,}",
        f"Held out, but on other synced lists: {overlap.on_synced_lists:,}{lists}",
    ]


COMMANDS: list[click.Command] = [holdouts]
