"""The segments as the dbt project reads them: three tables of data, and no SQL."""

from datetime import date

import numpy as np
import polars as pl

from tagging_platform.marts.segments.catalogue import Segment
from tagging_platform.marts.segments.rules import (
    Audience,
    Condition,
    Goal,
    HasAttribute,
    Measure,
    OnCampaign,
    OnTopic,
    Predicted,
    Rank,
    Windowed,
    has_window,
)
from tagging_platform.marts.segments.syntax import format_rule
from tagging_platform.marts.segments.truth_table import admitted_patterns, bits_of, window_start

_SEGMENTS = pl.Schema(
    {
        "segment_number": pl.Int32(),
        "segment_id": pl.String(),
        "name": pl.String(),
        "description": pl.String(),
        "rule": pl.String(),
        "is_ready_made": pl.Boolean(),
        "problem": pl.String(),
        "as_of": pl.Date(),
    }
)
_CONDITIONS = pl.Schema(
    {
        "segment_number": pl.Int32(),
        "bit": pl.Int32(),
        "kind": pl.String(),
        "scheme": pl.String(),
        "subject": pl.String(),
        "threshold": pl.Float64(),
        "since": pl.Date(),
        "comparison": pl.String(),
        "value": pl.String(),
    }
)


def segment_sources(segments: list[Segment], today: date) -> dict[str, pl.DataFrame]:
    """The segments as dbt's source tables. One with a problem gets no condition or member."""
    listed = [
        (
            *(number, each.segment_id, each.name, each.description, format_rule(each.rule)),
            *(each.is_ready_made, each.problem, today if has_window(each.rule) else None),
        )
        for number, each in enumerate(segments)
    ]
    rules = {number: each.rule for number, each in enumerate(segments) if not each.problem}
    conditions = [
        {"segment_number": number, "bit": bit, **_condition_row(condition, today)}
        for number, rule in rules.items()
        for condition, bit in bits_of(rule).items()
    ]
    patterns = [admitted_patterns(rule) for rule in rules.values()]
    admitted = {
        "segment_number": np.repeat(np.array(list(rules), int), [len(each) for each in patterns]),
        "pattern": np.concatenate([np.empty(0, int), *patterns]),
    }
    return {
        "segments": pl.DataFrame(listed, _SEGMENTS, orient="row"),
        "segment_conditions": pl.DataFrame(conditions, _CONDITIONS),
        "segment_patterns": pl.DataFrame(admitted).cast(pl.Int32),
    }


def _condition_row(condition: Condition, today: date) -> dict[str, object]:
    row: dict[str, object] = {"kind": condition.kind}
    if isinstance(condition, OnTopic):
        row |= {"scheme": condition.scheme, "subject": condition.topic}
    if isinstance(condition, OnCampaign):
        row["subject"] = condition.campaign
    if isinstance(condition, Windowed):
        row["since"] = window_start(condition, today).date()
    match condition:
        case HasAttribute():
            row |= {"subject": condition.name, "comparison": condition.comparison}
            row |= {"threshold": condition.as_number(), "since": condition.as_date()}
            row["value"] = condition.value
        case Goal():
            row["subject"] = condition.goal
        case Measure(within_days=int()):
            row |= {"kind": "recent_engagements", "threshold": condition.at_least}
        case Measure() | Predicted():
            row["threshold"] = condition.at_least
        case Rank() | Audience():
            row["threshold"] = float(condition.at_most)
    return row
