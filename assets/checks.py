"""Asset checks. Each runs in its asset's own step, which saves a step per run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import dagster as dg
import polars as pl

from assets.metadata import table
from tagging_platform.operations.pipeline import checks
from tagging_platform.operations.pipeline.previews import ROWS
from tagging_platform.storage.home import Home

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Check(Generic[Subject]):
    """Passes if `find_faults` finds none. A blocking check stops the assets after it."""

    spec: dg.AssetCheckSpec
    find_faults: Callable[[Home, Subject], pl.DataFrame]
    explanation: str
    """What is wrong and what to do, as a template for the first fault's columns."""

    def evaluate(self, home: Home, subject: Subject) -> dg.AssetCheckResult:
        faults = self.find_faults(home, subject)
        severity = dg.AssetCheckSeverity
        return dg.AssetCheckResult(
            check_name=self.spec.name,
            passed=faults.is_empty(),
            description=self.explanation.format(**faults.row(0, named=True))
            if faults.height
            else None,
            severity=severity.ERROR if self.spec.blocking else severity.WARN,
            metadata={"faults": faults.height, "first_faults": table(faults.head(ROWS))},
        )


row_accounting = Check(
    dg.AssetCheckSpec(
        "row_accounting",
        asset="events",
        blocking=True,
        description="Every row imported is counted, or set aside under a status.",
    ),
    checks.unaccounted_rows,
    "{campaign} has {accounted_for:,} of its {imported:,} imported rows. "
    "To build it again, materialise that partition of `events`, or run `tagging reconcile`.",
)
tag_ids = Check(
    dg.AssetCheckSpec(
        "tag_ids",
        asset="tags",
        blocking=True,
        description="Every tag names a topic of the scheme version under which it was given.",
    ),
    checks.unknown_tag_ids,
    "A tag names {topic_id}, which version {scheme_version} of the scheme {scheme} does not have.",
)
dead_letter_share = Check(
    dg.AssetCheckSpec(
        "dead_letter_share",
        asset="tags",
        description="No campaign has more dead letters than `marts.max_dead_letter_share` allows.",
    ),
    checks.excess_dead_letters,
    "{share:.0%} of the links of {campaign} have failed. `tagging dead-letters list` says why.",
)
# A campaign that failed its own check still has its files, so each build checks them all again.
OF_SOURCES = [
    Check(
        dg.AssetCheckSpec(
            check.spec.name, asset="mart_sources", blocking=True, description=check.spec.description
        ),
        find_faults,
        check.explanation,
    )
    for check, find_faults in (
        (row_accounting, checks.unaccounted_frozen_rows),
        (tag_ids, checks.unknown_frozen_tag_ids),
    )
]
