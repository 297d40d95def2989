"""Freezes what dbt reads, so that one build sees one moment while other runs go on."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.core.settings import Settings
from tagging_platform.ingest.campaign_links import stale_link_campaigns, sync_campaign_links
from tagging_platform.ingest.consent.campaign_unsubscribes import read_unsubscribes
from tagging_platform.ingest.consent.statuses import read_consent
from tagging_platform.ingest.events.builder import (
    build_events,
    rows_imported,
    stale_event_campaigns,
)
from tagging_platform.ingest.identity_table import write_identities
from tagging_platform.marts import interest_matrix
from tagging_platform.marts.attribute_sources import attribute_source
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.build.bundles import freeze_partitions
from tagging_platform.marts.build.kept_predictions import Predictions, add_predictions
from tagging_platform.marts.build.source_versions import source_versions
from tagging_platform.marts.freshness import inputs_fingerprint
from tagging_platform.marts.health_sources import SPENDING, audits_of_main_models
from tagging_platform.marts.holdouts.dbt_sources import holdout_sources
from tagging_platform.marts.predictions.page_sources import page_sources
from tagging_platform.marts.segments.catalogue import list_segments
from tagging_platform.marts.segments.segment_sources import segment_sources
from tagging_platform.marts.segments.small_clusters import record_small_clusters
from tagging_platform.pages.links import holds
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake.layout import (
    EVENTS,
    EVENTS_SCHEMA,
    INTEREST_MATRIX,
    partition_key,
)
from tagging_platform.storage.state.frames import read_frame
from tagging_platform.storage.state.partitions import built_fingerprints, campaign_keys
from tagging_platform.storage.state.schema.campaigns import campaigns
from tagging_platform.storage.state.schema.links import campaign_links, links
from tagging_platform.storage.state.schema.pages import pages
from tagging_platform.storage.state.schema.work import link_stages
from tagging_platform.storage.work.stages import IS_HELD, Stage, Status
from tagging_platform.tagging.discovery.profiles import page_profiles
from tagging_platform.tagging.sensitivity.held_names import screen_names
from tagging_platform.tagging.sensitivity.page_screen import screened_history
from tagging_platform.tagging.tags.tag_history import TagHistory
from tagging_platform.tagging.tags.withheld_pages import WithheldNames, decisions_fingerprint


@dataclass(frozen=True)
class FrozenSources:
    """Each dbt source is a sub-folder of `folder`, holding Parquet."""

    folder: Path
    campaigns: int
    refreshed: dict[str, set[str]]
    """By asset, the partitions that had to be rebuilt first."""
    inputs: str
    """The fingerprint of everything that they were made from."""
    decisions: str
    """The fingerprint of the decisions that withhold pages."""
    rows_imported: dict[str, int]
    """By campaign, the events that they should hold."""
    versions: dict[str, str]
    """By source, a digest that changes with its rows."""
    predictions: Predictions

    @property
    def rebuilt(self) -> list[str]:
        """The campaigns whose interest matrix was rebuilt."""
        return sorted(self.refreshed[interest_matrix.ASSET])


def freeze_sources(home: Home, folder: Path) -> FrozenSources:
    """Rebuilds the partitions whose inputs have changed, copies every source, and predicts."""
    refreshed: dict[str, set[str]] = {"events": set(), "links": set(), "interest_matrix": set()}
    stale_events = stale_event_campaigns(home)
    while True:
        shutil.rmtree(folder, ignore_errors=True)
        build_events(home, stale_events)
        sync_campaign_links(home, stale_links := stale_link_campaigns(home))
        refreshed["events"].update(stale_events)
        refreshed["links"].update(stale_links)
        # Read before the copy: a change meanwhile then leaves the marts marked out of date.
        inputs = inputs_fingerprint(home)
        events_built = built_fingerprints(home.state, "events")
        keys = [key for key in campaign_keys(home.state) if key in events_built]
        events = _freeze_events(home, folder, keys)
        goals = events.select("goal").drop_nulls().unique().collect(engine="streaming")
        screen_names(home.state, goals["goal"])
        decisions = decisions_fingerprint(home.state)
        with home.lock(interest_matrix.LOCK):
            history = screened_history(home)
            matrices = interest_matrix.build_matrices_from(home, history, keys)
            refreshed["interest_matrix"].update(matrices)
            _freeze_matrix(home, folder, history, keys, events)
        _freeze_state(home, folder, history)
        rows = rows_imported(home.state, keys)
        # An import that landed meanwhile would leave events and matrices out of step.
        stale_events = stale_event_campaigns(home)
        is_settled = not stale_events and not stale_link_campaigns(home)
        if is_settled and built_fingerprints(home.state, "events") == events_built:
            break
    versions = source_versions(folder)
    made = add_predictions(home, folder, versions)
    versions |= dict.fromkeys(made.files, made.version)
    return FrozenSources(folder, len(keys), refreshed, inputs, decisions, rows, versions, made)


def tag_sources(history: TagHistory) -> dict[str, pl.DataFrame]:
    """The sources that say which topics there are, and which pages had them when."""
    topics = history.topics
    shown = history.link_pages.filter("earns_interest")
    tag_sets = history.tag_sets().join(
        shown, left_on="link_id", right_on="page_link_id", how="semi"
    )
    is_latest = pl.col("valid_from") == pl.col("valid_from").max().over("link_id")
    is_current = is_latest & pl.col("link_id").is_in(history.links["page_link_id"].implode())
    return {
        "topics": numbered(topics.drop("lineage"), "topic_number", by=["scheme", "topic_id"]),
        "topic_lineage": topics.select("scheme", "topic_id", ancestor_id="lineage").explode(
            "ancestor_id"
        ),
        "link_pages": history.link_pages,
        "page_tags": history.latest_tags(),
        "tag_sets": tag_sets.with_columns(is_current=is_current),
        # Apart from the topics, so that what needs no more than this outlasts a review.
        "tag_periods": tag_sets.join(
            topics.select("scheme", "topic_id", is_known=True), ["scheme", "topic_id"], how="left"
        )
        .group_by("tag_set_id", "link_id", "valid_from")
        .agg(
            has_topic=pl.col("is_known").any(),
            earns_topic=(pl.col("is_known") & ~pl.col("is_withheld")).any(),
        ),
        # Withheld tags come last in their set, so where the first is withheld the whole page is.
        "sensitive_links": history.link_pages.join(
            tag_sets.filter("is_withheld"), left_on="page_link_id", right_on="link_id"
        )
        .group_by("link_id")
        .agg(is_wholly_withheld=(pl.col("tag_number") == 1).any()),
    }


def parameters(settings: Settings) -> pl.DataFrame:
    others = {
        "session_idle_minutes": settings.ingest.session_idle_minutes,
        "min_cell_size": settings.privacy.min_cell_size,
    }
    return pl.DataFrame([settings.interest.model_dump() | others]).cast(pl.Float64)


def numbered(frame: pl.DataFrame, name: str, by: Sequence[str]) -> pl.DataFrame:
    """Adds a number that sorts as the keys `by` do, since numbers join faster than text."""
    return frame.sort(by).with_columns(pl.int_range(pl.len(), dtype=pl.Int32).alias(name))


def _freeze_events(home: Home, folder: Path, keys: Sequence[str]) -> pl.LazyFrame:
    if not keys:
        pl.LazyFrame(schema=EVENTS_SCHEMA).sink_parquet(_source_file(folder, "events"))
    _freeze_partitions(home, EVENTS, keys, folder / "events")
    return pl.scan_parquet(sorted((folder / "events").iterdir()), glob=False)


def _freeze_partitions(home: Home, lake_folder: str, keys: Sequence[str], source: Path) -> None:
    files = [home.lake.local_path(partition_key(lake_folder, key)) for key in keys]
    freeze_partitions(files, source, BuildCache(home).sources / source.name)


def _freeze_matrix(
    home: Home, folder: Path, history: TagHistory, keys: Sequence[str], events: pl.LazyFrame
) -> None:
    if not keys:
        no_matrix = interest_matrix.interest_matrix(events, history.link_pages, history.tag_sets())
        no_matrix.sink_parquet(_source_file(folder, "interest_matrix"))
    _freeze_partitions(home, INTEREST_MATRIX, keys, folder / "interest_matrix")
    withheld = interest_matrix.withheld_engagements(events, history.link_pages, history.tag_sets())
    withheld.sink_parquet(_source_file(folder, "withheld_engagements"))


def _freeze_state(home: Home, folder: Path, history: TagHistory) -> None:
    queries: dict[str, Any] = {
        "campaigns": sa.select(campaigns),
        "campaign_links": sa.select(campaign_links),
        "links": sa.select(links, pages.c.title, pages.c.kind).outerjoin(
            pages, pages.c.snapshot_id == links.c.snapshot_id
        ),
        "open_work": _open_work(),
        "audits": audits_of_main_models(),
        "spending": SPENDING,
    }
    with home.state.read() as connection:
        frames = {name: read_frame(connection, query) for name, query in queries.items()}
    frames |= tag_sources(history) | page_sources(home, history)
    record_small_clusters(home.state, frames["topics"], frames["tag_sets"])
    segments = list_segments(home)
    frames |= segment_sources(segments, clock.now().date()) | holdout_sources(home, segments)
    frames["campaigns"] = numbered(frames["campaigns"], "campaign_number", by=["campaign_key"])
    consent = read_consent(home)
    opt_outs = consent.opted_out().group_by("recipient_id").agg(pl.col("opted_out_at").max())
    frames["consent"] = consent.people().join(opt_outs, "recipient_id", how="left")
    frames["unsubscribes"] = read_unsubscribes(home)
    frames["withheld_names"] = pl.DataFrame(
        sorted(WithheldNames.read(home.state).all),
        {"kind": pl.String, "subject": pl.String},
        orient="row",
    )
    frames["attributes"] = attribute_source(home)
    frames["page_profiles"] = page_profiles(home.state)
    frames["parameters"] = parameters(home.settings)
    for name, frame in frames.items():
        frame.write_parquet(_source_file(folder, name))
    write_identities(home, _source_file(folder, "identities"))


def _open_work() -> sa.CompoundSelect[int, str, str, str]:
    """Each link's unfinished stages. A held link's fetch is `held`, whatever its status."""
    is_held = (link_stages.c.stage == Stage.SNAPSHOTS) & IS_HELD
    work = sa.select(*link_stages.c["link_id", "stage"]).join_from(link_stages, links)
    return sa.union_all(
        work.add_columns(*link_stages.c["status", "reason"]).where(
            link_stages.c.status != Status.DONE, ~is_held
        ),
        work.add_columns(sa.literal("held"), sa.literal(holds.REASON)).where(is_held),
    )


def _source_file(folder: Path, source: str) -> Path:
    (folder / source).mkdir(parents=True, exist_ok=True)
    return folder / source / "all.parquet"
