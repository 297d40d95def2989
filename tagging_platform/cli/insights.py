"""The command that recommends what to do about a cluster, topic or page."""

import textwrap
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

import click

from tagging_platform.cli.lazy_home import open_home
from tagging_platform.cli.output import format_option, print_records, say, show

if TYPE_CHECKING:
    from tagging_platform.activation.insights.insight_models import Insight, Recommendation
    from tagging_platform.activation.insights.payload import Payload

_DAY = click.DateTime(["%Y-%m-%d"])
_WIDTH = 100


@click.command()
@click.argument("subject", metavar="TOPIC_ID|URL")
@click.option("--scheme", help="Whose topic it is. Default: the taxonomy's, else a discovered one.")
@click.option("--first-day", type=_DAY, help="Default: the first day of the data.")
@click.option("--last-day", type=_DAY, help="Default: the last day of the data.")
@click.option("--goal", help="Whose conversion rates to compare. Default: the most reached.")
@click.option("--facts", is_flag=True, help="Print the facts to write from, and ask no model.")
@format_option
def recommend(  # noqa: PLR0913 - one for each option
    subject: str,
    *,
    scheme: str | None,
    first_day: datetime | None,
    last_day: datetime | None,
    goal: str | None,
    facts: bool,
    output_format: str,
) -> None:
    """Recommend what to do about a cluster, topic or page, with the evidence."""
    from tagging_platform.activation.insights import cached_insights, payload_builder
    from tagging_platform.activation.insights.insight_requests import InsightRequest

    is_page = "://" in subject
    question = InsightRequest(
        topic_id=None if is_page else subject,
        url=subject if is_page else None,
        scheme=scheme,
        first_day=first_day.date() if first_day else None,
        last_day=last_day.date() if last_day else None,
        goal=goal,
    )
    if facts:
        _print_facts(payload_builder.build_payload(open_home(), question), output_format)
    else:
        _print_insight(cached_insights.recommend(open_home(), question), output_format)


def _print_facts(payload: "Payload", output_format: str) -> None:
    rows = [(f.ref, f.value, f.period, f.standing, f.phrase) for f in payload.facts.values()]
    print_records(["fact", "value", "period", "standing", "phrase"], rows, output_format)
    if payload.why_empty:
        say(payload.why_empty)


def _print_insight(insight: "Insight", output_format: str) -> None:
    from tagging_platform.activation.insights.insight_models import Recommendation

    days = f", {insight.first_day} to {insight.last_day}" if insight.last_day else ""
    say(f"{insight.subject.name} ({insight.subject.kind}){days}")
    if insight.subject.merged:
        say(f"It includes what was merged into it: {', '.join(insight.subject.merged)}.")
    say(insight.note or insight.label)
    if insight.claims_removed:
        say(f"Sentences removed as ungrounded: {insight.claims_removed}")
    if output_format != "table":
        rows = [[*each.model_dump().values(), insight.source] for each in insight.recommendations]
        print_records([*Recommendation.model_fields, "source"], rows, output_format)
    elif insight.recommendations:
        for recommendation in insight.recommendations:
            show(["", *describe(recommendation)])
        say("\n`tagging tasks create ID` hands one to an agent.")


def describe(recommendation: "Recommendation") -> Iterator[str]:
    yield f"{recommendation.title}  [{recommendation.recommendation_id}]"
    step = recommendation.step
    for label, texts in (
        ("Finding", [recommendation.finding]),
        ("Action", [recommendation.action]),
        ("Size", [str(recommendation.at_stake)] if recommendation.at_stake else []),
        ("Segment", [step.target] if step and step.kind != "review" else []),
        ("Caution", recommendation.caveats),
        ("Evidence", [f"{each.text}, {each.period}" for each in recommendation.evidence]),
        ("Page", [page.url for page in recommendation.pages]),
    ):
        for position, text in enumerate(texts):
            yield textwrap.fill(
                text,
                _WIDTH,
                initial_indent=f"  {'' if position else label:<10}",
                subsequent_indent=" " * 12,
                break_long_words=False,
                break_on_hyphens=False,
            )


COMMANDS: list[click.Command] = [recommend]
