"""A holdout's result, in a marketer's words."""

from datetime import datetime, timedelta

from tagging_platform.activation.holdouts.lift import Lift, people_needed
from tagging_platform.marts.queries.holdouts import HoldoutTotals
from tagging_platform.marts.segments.holdout_store import Holdout

HEADLINES = {
    "not_built": "Waiting for the next build",
    "withheld": "Withheld",
    "waiting": "Too early to tell",
    "too_small": "Too few people to tell",
    "unclear": "No clear difference",
    "gain": "Mailing this segment made a difference",
    "loss": "Those who were held out did better",
}


def describe_plan(holdout: Holdout) -> str:
    return (
        f"{holdout.share * 100:.3g}% of the segment {'is' if holdout.is_running else 'was'} kept "
        f"out of its exports and syncs, at random. The measure is who reaches {_goal(holdout)} "
        f"within {_window(holdout)} of first qualifying."
    )


def describe_wait(holdout: Holdout, totals: HoldoutTotals, now: datetime) -> str:
    """Why the next people, or the first, are not counted yet."""
    if totals.waiting_since is None:
        return "Nobody who may be emailed has qualified for the segment yet."
    due = totals.waiting_since + timedelta(days=holdout.window_days)
    if due > now:
        return f"The earliest window that is still open ends on {_day(due)}."
    last = totals.last_goal_at
    known = f"the latest goal imported is of {_day(last)}" if last else "no such goal is imported"
    return f"A window ended on {_day(due)}, but {known}. Import newer goals to count it."


def describe_small_sample(holdout: Holdout, totals: HoldoutTotals) -> str:
    treated, control = totals.treated, totals.control
    people = treated.people + control.people
    if not people:
        return "No window ran its course with its goals on record, so nobody is counted."
    counted = (
        f"Of the {people:,} counted, {treated.converters + control.converters:,} reached "
        f"{_goal(holdout)}. That is too small a sample to tell an effect from chance."
    )
    needed = people_needed(treated, control)
    if needed is None:
        return counted
    return f"{counted} At this rate, a first reading needs about {_rounded_up(needed):,} people."


def describe_lift(holdout: Holdout, totals: HoldoutTotals, lift: Lift) -> str:
    rates = (
        f"{_percent(totals.treated.rate)} of those on the list reached {_goal(holdout)} within "
        f"{_window(holdout)}, against {_percent(totals.control.rate)} of those held out."
    )
    people = totals.treated.people
    middle, low, high = (abs(each) * people for each in (lift.difference, lift.low, lift.high))
    among = f"Among the {people:,} on the list, that is"
    match lift.verdict:
        case "gain":
            size = f"about {middle:,.0f} more people, likely {max(low, 1):,.0f} to {high:,.0f}."
        case "loss":
            size = f"about {middle:,.0f} fewer people, likely {max(high, 1):,.0f} to {low:,.0f}."
        case "unclear":
            size = (
                f"anything from {low:,.0f} fewer people to {high:,.0f} more, so it may be chance."
            )
    return f"{rates} {among} {size}"


def _goal(holdout: Holdout) -> str:
    return f"the goal {holdout.goal!r}" if holdout.goal else "a goal"


def _window(holdout: Holdout) -> str:
    return "a day" if holdout.window_days == 1 else f"{holdout.window_days} days"


def _day(time: datetime) -> str:
    return f"{time.day} {time:%b %Y}"


def _percent(rate: float) -> str:
    return f"{rate:.2%}" if 0 < rate < 0.01 else f"{rate:.1%}"


def _rounded_up(number: int) -> int:
    """To two significant figures."""
    step: int = 10 ** max(len(str(number)) - 2, 0)
    return -(-number // step) * step
