"""Every measure that a recommendation can cite: its words, its unit and the days that it covers."""

from dataclasses import dataclass
from enum import StrEnum


class Period(StrEnum):
    """The days that a fact covers."""

    RANGE = "in the range"
    BEFORE = "in as many days before the range"
    ALL_TIME = "over all time"
    TODAY = "as of today"


class Unit(StrEnum):
    """How a value is printed, as a Python format specification."""

    COUNT = ",.0f"
    SHARE = ".1%"
    CHANGE = "+.0%"
    AMOUNT = ",.2f"
    MEAN = ",.1f"


@dataclass(frozen=True)
class CitableMeasure:
    """`phrase` states the value together with its measure and `it`, the entity measured."""

    phrase: str
    unit: Unit
    period: Period
    caveat: str | None = None


_ASSOCIATION = (
    "This is association, not cause: people choose what they read. Confirm it with a split send."
)
_PLACEMENT = "A link's place in the email, and who was sent it, also move its click rate."
_READING = "Funnel scores are a model's reading of the pages, not measured behaviour."
_SUPPLY = "What was sent changes what is read, so compare the links sent too."

_IN_RANGE = {
    "reach": ("a reach of {value} people for {it}", Unit.COUNT, None),
    "engagements": ("{value} engagements with {it}", Unit.COUNT, None),
    "share_of_attention": ("a share of attention of {value} for {it}", Unit.SHARE, None),
    "trend": ("a change of {value} in engagements with {it}", Unit.CHANGE, _SUPPLY),
    "links_sent": ("{value} links emailed for {it}", Unit.COUNT, None),
    "click_rate": ("a click rate of {value} for {it}", Unit.SHARE, _PLACEMENT),
    "peer_click_rate": ("a click rate of {value} for {peers}", Unit.SHARE, None),
    "reading_depth": ("{value} pages read per email or visit that had {it}", Unit.MEAN, None),
    "return_rate": ("a return rate of {value} for {it}", Unit.SHARE, None),
    "conversion_rate": (
        "{value} of the readers of {it} reaching the goal {target}",
        Unit.SHARE,
        _ASSOCIATION,
    ),
    "peer_conversion_rate": (
        "{value} of the readers of {peers} reaching the goal {target}",
        Unit.SHARE,
        None,
    ),
    "engagements_in_review": (
        "{value} engagements with unreviewed pages that may be on {it}",
        Unit.COUNT,
        None,
    ),
}
_BEFORE = {
    "share_before": ("a share of attention of {value} for {it}", Unit.SHARE, _SUPPLY),
    "links_sent_before": ("{value} links emailed for {it}", Unit.COUNT, None),
}
_ALL_TIME = {
    "read_for_sent": ("{it} being read {value} times as much as it is sent", Unit.MEAN, None),
    "influenced": ("{value} conversions of {it} after reading {topic}", Unit.COUNT, _ASSOCIATION),
    "peer_influenced": (
        "{value} of the conversions of {peers} after reading {topic}",
        Unit.SHARE,
        None,
    ),
    "goal_conversions": ("a total of {value} conversions of {it}", Unit.COUNT, None),
    "first_touch": ("{value} first touches of {it} on {topic}", Unit.COUNT, _ASSOCIATION),
    "last_touch": ("{value} last touches of {it} on {topic}", Unit.COUNT, _ASSOCIATION),
    "shared_conversions": (
        "{value} converters who read both {topic} and {it}",
        Unit.COUNT,
        _ASSOCIATION,
    ),
    "lift": ("a lift of {value} for {topic} with {it}", Unit.AMOUNT, _ASSOCIATION),
    "people": ("{value} readers of {topic} in {it}", Unit.COUNT, None),
    "share_of_topic": ("{value} of the readers of {topic} being in {it}", Unit.SHARE, None),
    "share_of_segment": ("{value} of {it} having read {topic}", Unit.SHARE, None),
    "peer_share_of_segment": ("{value} of {peers} having read {topic}", Unit.SHARE, None),
    "page_views": ("{value} site views of {it}", Unit.COUNT, None),
    "entry_rate": ("{value} of the views of {it} starting a visit", Unit.SHARE, None),
    "peer_entry_rate": ("{value} of the views of {peers} starting a visit", Unit.SHARE, None),
    "exit_rate": ("{value} of the views of {it} ending a visit with no goal", Unit.SHARE, None),
    "peer_exit_rate": (
        "{value} of the views of {peers} ending a visit with no goal",
        Unit.SHARE,
        None,
    ),
    "next_share": ("{value} of the views of {subject} leading on to {it}", Unit.SHARE, None),
}
_TODAY = {
    "pages": ("a page count of {value} for {it}", Unit.COUNT, None),
    "pages_in_review": (
        "a count of {value} unreviewed pages that may be on {it}",
        Unit.COUNT,
        None,
    ),
    "awareness": ("an awareness score of {value} out of 100 for {it}", Unit.COUNT, _READING),
    "consideration": ("a consideration score of {value} out of 100 for {it}", Unit.COUNT, _READING),
    "conversion": ("a conversion score of {value} out of 100 for {it}", Unit.COUNT, _READING),
    "retention": ("a retention score of {value} out of 100 for {it}", Unit.COUNT, _READING),
}

MEASURES = {
    name: CitableMeasure(phrase, unit, period, caveat)
    for period, group in (
        (Period.RANGE, _IN_RANGE),
        (Period.BEFORE, _BEFORE),
        (Period.ALL_TIME, _ALL_TIME),
        (Period.TODAY, _TODAY),
    )
    for name, (phrase, unit, caveat) in group.items()
}
