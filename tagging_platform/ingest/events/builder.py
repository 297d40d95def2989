"""Builds each campaign's events file from the imports that it has now.

The file has `EVENTS_SCHEMA` and one row for each row imported. Rows that are no click, delivery,
page view or goal (opens, pings) have the event `other` and are excluded. A page view that reaches
a goal stays a page view and carries the `goal`, so goals are the counted rows that have one.
"""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import polars as pl

from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.settings.ingest import IngestSettings
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.events.campaign_inputs import (
    CampaignInputs,
    campaign_inputs,
    imports_of,
    scan_imports,
)
from tagging_platform.ingest.events.event_batches import in_batches
from tagging_platform.ingest.events.identity_map import IdentityMap
from tagging_platform.ingest.events.link_status import LinkJudge
from tagging_platform.ingest.events.row_status import CampaignFacts, judge_events
from tagging_platform.ingest.events.whole_log import WholeLog, current_digests
from tagging_platform.pages.links import link_verdicts
from tagging_platform.pages.links.registry import known_redirects
from tagging_platform.storage.exclusions import Exclusions, load_exclusions
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake import Lake
from tagging_platform.storage.lake.layout import EVENTS, EVENTS_SCHEMA, partition_key
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.partitions import (
    built_fingerprints,
    forget_built_from_events,
    record_fingerprints,
)

ASSET = "events"
SCRATCH = "events-"
STATUSES = ("counted", "duplicate", "scanner", "excluded", "rejected")

# Raise it when a rule or a column changes, so that every campaign is built again.
_RULES_VERSION = 2
_SETTINGS = {
    "goals",
    "session_idle_minutes",
    "trap_links",
    "scanner_delay_s",
    "scanner_burst_links",
}
_LONGEST_SESSION = timedelta(days=1)


@dataclass(frozen=True)
class EventCounts:
    """One campaign's rows by status: all of them, and the clicks alone."""

    rows: dict[str, int] = field(default_factory=lambda: dict.fromkeys(STATUSES, 0))
    clicks: dict[str, int] = field(default_factory=lambda: dict.fromkeys(STATUSES, 0))

    @property
    def rows_read(self) -> int:
        return sum(self.rows.values())

    def adds_up_to(self, inputs: CampaignInputs) -> bool:
        return sum(self.rows[status] for status in STATUSES) == inputs.event_rows


def stale_event_campaigns(home: Home) -> list[str]:
    """The campaigns whose imports, people, repeats, exclusions or settings changed since built."""
    if (digests := current_digests(home.state)) is None:
        with home.lock(import_files.LOCK):
            digests = WholeLog(home.state, home.lake).digests()
    exclusions = load_exclusions(home.exclusions_file)
    wanted = _fingerprints(home.settings.ingest, campaign_inputs(home.state), exclusions, digests)
    built = built_fingerprints(home.state, ASSET)
    return sorted(key for key in wanted if wanted[key] != built.get(key))


def rows_imported(state: State, campaign_keys: Sequence[str]) -> dict[str, int]:
    """By campaign, the rows that its imports counted as they were read."""
    inputs = campaign_inputs(state)
    return {key: inputs[key].event_rows if key in inputs else 0 for key in campaign_keys}


def build_events(home: Home, campaign_keys: Sequence[str]) -> dict[str, EventCounts]:
    """Builds those of the campaigns that are stale or damaged, and counts the events of all."""
    # The inputs are read under the lock, so that an older build never lands last.
    with home.lock(import_files.LOCK):
        exclusions = load_exclusions(home.exclusions_file)
        known = campaign_inputs(home.state)
        inputs = {key: known[key] for key in campaign_keys if key in known}
        log = WholeLog(home.state, home.lake)
        digests = log.digests()
        wanted = _fingerprints(home.settings.ingest, inputs, exclusions, digests)
        built = built_fingerprints(home.state, ASSET)
        stale = {key for key in inputs if wanted[key] != built.get(key)}
        counts = _count_sound(home.lake, {key: inputs[key] for key in inputs if key not in stale})
        if due := {key: inputs[key] for key in inputs if key not in counts}:
            # Cleared first, so that a killed build leaves these campaigns stale.
            _record(home.state, {key: "" for key in stale if key in built})
            forget_built_from_events(home.state, due.keys() - stale)
            people = log.people if digests.keys() & due.keys() else IdentityMap()
            with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=home.cache) as scratch:
                redirects = known_redirects(home.state)
                judge = LinkJudge(due, exclusions, home.settings.ingest, redirects)
                elsewhere = log.counted_elsewhere(due)
                _build(home.state, home.lake, judge, people, elsewhere, Path(scratch))
            counts |= _count(home.lake, list(due))
            # One that is still damaged is no change, or the sensors would run it again at once.
            changed = (key for key in due if key in stale or counts[key].adds_up_to(due[key]))
            _record(home.state, {key: wanted[key] for key in changed})
        return {key: EventCounts() for key in campaign_keys} | counts


def _fingerprints(
    settings: IngestSettings,
    inputs: Mapping[str, CampaignInputs],
    exclusions: Exclusions,
    digests: Mapping[str, str],
) -> dict[str, str]:
    rules = fingerprint(
        _RULES_VERSION,
        link_verdicts.RULES_VERSION,
        exclusions.model_dump(exclude={"retired_topics"}),
        settings.model_dump(include=_SETTINGS),
    )
    return {key: each.fingerprint(rules + digests.get(key, "")) for key, each in inputs.items()}


def _record(state: State, fingerprints: Mapping[str, str]) -> None:
    if fingerprints:
        with state.write() as connection:
            record_fingerprints(connection, ASSET, fingerprints)


def _build(
    state: State,
    lake: Lake,
    judge: LinkJudge,
    people: IdentityMap,
    elsewhere: pl.Series,
    scratch: Path,
) -> None:
    rows = scan_imports(state, lake, imports_of(judge.inputs)).filter(
        pl.col("campaign_key").is_in(list(judge.inputs)), pl.col("event") != "link"
    )
    rows = pl.concat(
        [rows.with_columns(is_context=False), *_months_before(state, lake, judge.inputs)]
    )
    rows = people.name(rows)
    overview = CampaignFacts.of(rows.filter(~pl.col("is_context")), elsewhere)
    pieces: dict[str, list[Path]] = defaultdict(list)
    for number, batch in enumerate(in_batches(rows, judge.inputs, scratch)):
        events = judge_events(batch, overview, judge).select(EVENTS_SCHEMA.names())
        for (key,), piece in events.partition_by("campaign_key", as_dict=True).items():
            pieces[key].append(scratch / f"{key}-{number}.parquet")
            piece.write_parquet(pieces[key][-1], compression_level=1)
    for key in judge.inputs:
        with lake.writing(partition_key(EVENTS, key)) as path:
            if len(pieces[key]) == 1:
                shutil.move(pieces[key][0], path)
            else:
                import_files.scan(pieces[key], EVENTS_SCHEMA).sink_parquet(
                    path, compression_level=1
                )


def _months_before(
    state: State, lake: Lake, inputs: Mapping[str, CampaignInputs]
) -> list[pl.LazyFrame]:
    """The last day of each site's previous month, in which a session may have begun."""
    following = {each.previous_key: key for key, each in inputs.items() if each.previous_imports}
    if not following:
        return []
    time, campaign = pl.col("occurred_at"), pl.col("campaign_key")
    return [
        scan_imports(
            state, lake, {key for each in inputs.values() for key in each.previous_imports}
        )
        .filter(
            campaign.is_in(list(following)),
            pl.col("session_id").is_null(),
            (time + _LONGEST_SESSION).dt.month() != time.dt.month(),
        )
        .with_columns(campaign.replace(following), is_context=True)
    ]


def _count_sound(lake: Lake, inputs: Mapping[str, CampaignInputs]) -> dict[str, EventCounts]:
    """Leaves out a campaign whose file is missing or lacks rows, and all if one is unreadable."""
    try:
        counts = _count(lake, [key for key in inputs if lake.exists(partition_key(EVENTS, key))])
    except pl.exceptions.PolarsError:
        return {}
    return {key: each for key, each in counts.items() if each.adds_up_to(inputs[key])}


def _count(lake: Lake, campaign_keys: Sequence[str]) -> dict[str, EventCounts]:
    paths = [lake.local_path(partition_key(EVENTS, key)) for key in campaign_keys]
    tallies = (
        import_files.scan(paths, EVENTS_SCHEMA)
        .filter(pl.col("campaign_key").is_in(campaign_keys))
        .group_by("campaign_key", "status")
        .agg(pl.len(), (pl.col("event") == "click").sum())
        .collect(engine="streaming")
    )
    counts = {key: EventCounts() for key in campaign_keys}
    for key, status, rows, clicks in tallies.iter_rows():
        counts[key].rows[status], counts[key].clicks[status] = rows, clicks
    return counts
