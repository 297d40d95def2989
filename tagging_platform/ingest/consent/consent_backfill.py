"""Finds the consent events in imports that were made before such events were read."""

from contextlib import suppress
from typing import Any

import polars as pl
import sqlalchemy as sa

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.fields import field_key
from tagging_platform.core.settings.ingest import FileSettings, IngestSettings
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.campaign_names import PLAIN_SOURCE
from tagging_platform.ingest.bronze.consent_events import (
    CONSENT_EVENTS,
    CONSENT_SCHEMA,
    latest_events,
    save_events,
)
from tagging_platform.ingest.bronze.staging import Staging
from tagging_platform.ingest.identity.opaque_ids import CLAIMS_SCHEMA, IdHasher
from tagging_platform.ingest.imports.file_reader import FileReader
from tagging_platform.ingest.imports.named_inputs import OpenedSource
from tagging_platform.ingest.logs import lookups, plain_log
from tagging_platform.ingest.logs.layout_detection import all_layouts
from tagging_platform.ingest.suppression.opt_out_replica import replicate_opt_outs
from tagging_platform.ingest.suppression.row_scrubber import RowScrubber
from tagging_platform.ingest.suppression.suppression_hashes import SuppressionHashes
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake import Lake
from tagging_platform.storage.lake.layout import BRONZE_EVENTS
from tagging_platform.storage.scratch import import_scratch
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.frames import read_frame
from tagging_platform.storage.state.schema.campaigns import campaigns
from tagging_platform.storage.state.schema.consent import consent_backlog
from tagging_platform.storage.state.schema.imports import imports

_Import = sa.Row[*tuple[Any, ...]]

_EVENT = pl.col("event")
_WAS_UNUSED = _EVENT.is_in(["other", "named"])


def backfill_consent(home: Home) -> None:
    """Reads the backlog's consent events. It is idempotent, and must precede any deletion."""
    if not _backlog(home.state):
        return
    with home.lock(import_files.LOCK):
        for file in _backlog(home.state):
            found, claims = _search(home, file)
            suppressions, events = (
                SuppressionHashes.read(home.state),
                latest_events(found, file.imported_at),
            )
            events = events.filter(~suppressions.erased().contains_ids(events["source_id"]))
            _add_claims(home.lake, file.import_id, claims, events["source_id"], suppressions)
            with home.state.write() as connection:
                save_events(connection, file.content_hash, events)
                connection.execute(consent_backlog.delete().filter_by(import_id=file.import_id))
        replicate_opt_outs(home.state, home.lake)


def _backlog(state: State) -> list[_Import]:
    query = sa.select(imports).where(imports.c.import_id.in_(sa.select(consent_backlog)))
    with state.read() as connection:
        return list(connection.execute(query))


def _search(home: Home, file: _Import) -> tuple[list[pl.DataFrame], pl.DataFrame]:
    """The import's consent events and claims. Only its original tells soft bounces from hard."""
    rows = import_files.scan(import_files.parts(home.lake, BRONZE_EVENTS, file.import_id))
    may_hold_any = (
        rows.select(_WAS_UNUSED.any()).collect().item()
        or lookups.LABEL in file.source
        or any("passed over" in note for note in file.notes)
    )
    if not may_hold_any:
        return [], pl.DataFrame(schema=CLAIMS_SCHEMA)
    if home.lake.exists(key := import_files.original_key(file.import_id)):
        # If changed settings make the original unreadable, the stored rows are used instead.
        with suppress(FileError), import_scratch(home.cache) as folder:
            # It was accepted before, so like a part of a stream it must raise no doubts.
            staging = Staging(folder, IdHasher(home.state.identity_key()), is_part=True)
            opened = OpenedSource(file.name, home.lake.local_path(key), folder)
            stated = FileSettings.model_validate(file.options)
            FileReader(opened, stated, home.settings, staging).read(opened.path)
            return staging.consent, import_files.scan(staging.claim_parts, CLAIMS_SCHEMA).collect()
    claims = import_files.parts(home.lake, import_files.IDENTITY_CLAIMS, file.import_id)
    events = _from_rows(home.state, home.settings.ingest, rows)
    return [events], import_files.scan(claims, CLAIMS_SCHEMA).collect()


def _from_rows(state: State, settings: IngestSettings, rows: pl.LazyFrame) -> pl.DataFrame:
    """Infers consent from event names. A bounce counts as soft if later mail got through."""
    meanings = pl.DataFrame(
        {"sender": layout.source, "word": field_key(word), "meaning": event}
        for layout in (*all_layouts(settings), plain_log.plain_layout({}))
        for word, event in layout.events.items()
        if event in CONSENT_EVENTS
    ).unique()
    with state.read() as connection:
        senders = read_frame(
            connection, sa.select(campaigns.c.campaign_key, campaigns.c.source.label("sender"))
        )
    rows = rows.with_columns(source_id=pl.coalesce("address_id", "person_id"))
    reached = (
        rows.filter(_EVENT.is_in(["delivered", "click"]))
        .group_by("source_id")
        .agg(reached_at=pl.col("occurred_at").max())
    )
    unused = (
        rows.filter(_WAS_UNUSED).drop_nulls("name").join(reached, "source_id", "left").collect()
    )
    words = {name: field_key(name) for name in unused["name"].unique()}
    was_soft = (
        (_EVENT == "bounce")
        & (pl.col("sender") != PLAIN_SOURCE)
        & (pl.col("reached_at") > pl.col("occurred_at")).fill_null(value=False)
    )
    return (
        unused.with_columns(word=pl.col("name").replace(words))
        .join(senders, "campaign_key")
        .join(meanings, ["sender", "word"])
        .with_columns(event="meaning", mailing_list=pl.lit(""))
        .filter(~was_soft)
        .select(CONSENT_SCHEMA.names())
    )


def _add_claims(
    lake: Lake,
    import_id: str,
    claims: pl.DataFrame,
    source_ids: pl.Series,
    suppressions: SuppressionHashes,
) -> None:
    """Makes recipients of the people who have consent events, as an import now does."""
    theirs = claims.filter(
        pl.any_horizontal(pl.col("source_id", "joins").is_in(source_ids.implode()))
    ).with_columns(has_events=True)
    if not theirs.is_empty():
        with lake.writing(f"{import_files.IDENTITY_CLAIMS}/{import_id}/consent.parquet") as path:
            RowScrubber.of(suppressions, theirs.lazy()).claims(theirs).write_parquet(path)
