"""A segment's rule: conditions on a person, joined by and, or and not.

Rules are stored as JSON in this shape, and the API takes it, so it can only be added to.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from tagging_platform.core.errors import InputError, cause_of
from tagging_platform.marts.predictions.predicted_interest import LEAST_COMPLETE_LIFT
from tagging_platform.taxonomy.scheme import SchemeName

# A rule reaches the marts as its truth table, which doubles with each condition.
MAX_CONDITIONS = 16
MAX_PARTS = 100
MAX_DEPTH = 8
MAX_DAYS = 3650

Name = Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[^\x00]*$")]
Days = Annotated[int, Field(ge=1, le=MAX_DAYS)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Measure(_Part):
    """A column of `recipient_interest` is at least this much. Who never engaged has none."""

    kind: Literal["affinity", "score", "engagements"]
    scheme: SchemeName = "taxonomy"
    topic: Name
    at_least: float = Field(gt=0, le=1e9, allow_inf_nan=False)
    within_days: Days | None = None
    """For `engagements` alone, which then counts those in the window."""

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.kind == "affinity" and self.at_least > 1:
            raise ValueError("an affinity lies between 0 and 1, so write 30% as 0.3")
        if self.within_days and self.kind != "engagements":
            raise ValueError(f"only engagements take a window, since {self.kind} has its own decay")
        return self


class Rank(_Part):
    """The topic is among their favourites at its level of the tree."""

    kind: Literal["rank"] = "rank"
    scheme: SchemeName = "taxonomy"
    topic: Name
    at_most: int = Field(ge=1, le=1000)


class Trend(_Part):
    """They take it clearly more, or less, readily than they used to, for what they were sent."""

    kind: Literal["rising", "cooling"]
    scheme: SchemeName = "taxonomy"
    topic: Name


class Predicted(_Part):
    """Their estimated lift for the topic, in `predicted_interest`, is at least this much."""

    kind: Literal["predicted"] = "predicted"
    scheme: SchemeName = "taxonomy"
    topic: Name
    at_least: float = Field(le=1e9, allow_inf_nan=False)

    @model_validator(mode="after")
    def _misses_nobody(self) -> Self:
        if self.at_least < LEAST_COMPLETE_LIFT:
            raise ValueError(
                f"a lift of 1 is the audience's, and those under {LEAST_COMPLETE_LIFT} are not all "
                f"kept, so ask for {LEAST_COMPLETE_LIFT} or more"
            )
        return self


class Arrived(_Part):
    """Their first page was on the topic."""

    kind: Literal["arrived"] = "arrived"
    scheme: SchemeName = "taxonomy"
    topic: Name


class Engaged(_Part):
    """They engaged with the topic, or with anything; lately, or ever."""

    kind: Literal["engaged"] = "engaged"
    scheme: SchemeName = "taxonomy"
    topic: Name | None = None
    within_days: Days | None = None


class InCampaign(_Part):
    """The campaign reached them (`sent`), or they engaged with a link in it (`clicked`)."""

    kind: Literal["sent", "clicked"]
    campaign: Name


class Audience(_Part):
    """They are among the contactable people who are predicted likeliest to click in the email."""

    kind: Literal["audience"] = "audience"
    campaign: Name
    at_most: int = Field(ge=1, le=10**9)


class Goal(_Part):
    """They reached the goal, or any; lately, or ever."""

    kind: Literal["goal"] = "goal"
    goal: Name | None = None
    within_days: Days | None = None


class HasAttribute(_Part):
    """They have the attribute and, if a `comparison` is given, its value meets it."""

    kind: Literal["attribute"] = "attribute"
    name: Name
    comparison: Literal["=", "!=", "<", "<=", ">", ">="] | None = None
    value: Name | None = Field(None, coerce_numbers_to_str=True)

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if (self.comparison is None) != (self.value is None):
            raise ValueError("give the value to compare with, and the comparison")
        return self

    def as_number(self) -> float | None:
        is_number = re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)", self.value or "")
        return float(is_number[0]) if is_number else None

    def as_date(self) -> date | None:
        with suppress(ValueError):
            day = date.fromisoformat(self.value or "")
            return day if day.isoformat() == self.value else None
        return None


class Contactable(_Part):
    """They have an address against which no unsubscribe, complaint or hard bounce stands."""

    kind: Literal["contactable"] = "contactable"


class Group(_Part):
    """All of its rules hold (`and`), or at least one does (`or`)."""

    kind: Literal["and", "or"]
    rules: tuple["Rule", ...] = Field(min_length=1, max_length=MAX_PARTS)


class Not(_Part):
    """Everyone in `recipients` for whom its rule does not hold."""

    kind: Literal["not"] = "not"
    rule: "Rule"


OnTopic = Measure | Rank | Trend | Predicted | Arrived | Engaged
OnCampaign = InCampaign | Audience
Windowed = Measure | Engaged | Goal
Condition = OnTopic | OnCampaign | Goal | HasAttribute | Contactable
Rule = Annotated[Condition | Group | Not, Field(discriminator="kind")]

_RULE: TypeAdapter[Rule] = TypeAdapter(Rule)


def read_rule(data: object) -> Rule:
    """Validates JSON-like `data` as a rule within the size limits."""
    try:
        rule = _RULE.validate_python(data)
    except ValidationError as error:
        problem = error.errors()[0]
        if len(problem["loc"]) > 4 * MAX_DEPTH:
            raise too_deep() from None
        where = "".join(f"{part}: " for part in problem["loc"][-2:] if isinstance(part, str))
        cause = cause_of(problem)
        raise InputError(f"The rule cannot be used. {where}{cause}") from None
    _check_limits(rule)
    return rule


def too_deep() -> InputError:
    return InputError(f"A rule can be nested {MAX_DEPTH} levels deep at most.")


def conditions_of(rule: Rule) -> list[Condition]:
    """Each distinct condition, in the order of writing."""
    found = (part for part, _ in _parts(rule) if not isinstance(part, Group | Not))
    return list(dict.fromkeys(found))


def negated_conditions(rule: Rule, *, is_negated: bool = False) -> Iterator[Condition]:
    """The conditions that admit a person by not being met."""
    if isinstance(rule, Not):
        yield from negated_conditions(rule.rule, is_negated=not is_negated)
    elif isinstance(rule, Group):
        for part in rule.rules:
            yield from negated_conditions(part, is_negated=is_negated)
    elif is_negated:
        yield rule


def has_window(rule: Rule) -> bool:
    """Whether its members can change by the passing of days alone."""
    return any(isinstance(c, Windowed) and c.within_days for c in conditions_of(rule))


def rewritten(rule: Rule, rewrite: Callable[[Condition], Condition]) -> Rule:
    match rule:
        case Group():
            return Group(kind=rule.kind, rules=tuple(rewritten(r, rewrite) for r in rule.rules))
        case Not():
            return Not(rule=rewritten(rule.rule, rewrite))
    return rewrite(rule)


def holds(rule: Rule, is_met: Mapping[Condition, bool]) -> bool:
    match rule:
        case Group(kind="and"):
            return all(holds(part, is_met) for part in rule.rules)
        case Group():
            return any(holds(part, is_met) for part in rule.rules)
        case Not():
            return not holds(rule.rule, is_met)
    return is_met[rule]


def _parts(rule: Rule, depth: int = 0) -> Iterator[tuple[Rule, int]]:
    yield rule, depth
    if isinstance(rule, Group | Not):
        for part in rule.rules if isinstance(rule, Group) else [rule.rule]:
            yield from _parts(part, depth + 1)


def _check_limits(rule: Rule) -> None:
    for count, (_, depth) in enumerate(_parts(rule), start=1):
        if depth > MAX_DEPTH:
            raise too_deep()
        if count > MAX_PARTS:
            raise InputError(f"A rule can have {MAX_PARTS} parts at most.")
    if len(conditions_of(rule)) > MAX_CONDITIONS:
        raise InputError(f"A rule can have {MAX_CONDITIONS} different conditions at most.")
