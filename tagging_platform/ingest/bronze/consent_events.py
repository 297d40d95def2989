"""The consent events as they are read from a file, and as the state keeps them."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl
import sqlalchemy as sa

from tagging_platform.storage.lake.layout import UTC_TIME
from tagging_platform.storage.state.database import State, upsert
from tagging_platform.storage.state.frames import read_frame
from tagging_platform.storage.state.schema.consent import consent_backlog, consent_events
from tagging_platform.storage.state.schema.imports import imports

# The status that each opt-out gives an address, the gravest first.
STATUS_OF = {"complaint": "complained", "unsubscribe": "unsubscribed", "bounce": "bounced"}
OPT_OUTS = tuple(STATUS_OF)
CONSENT_EVENTS = (*OPT_OUTS, "subscribe")

_KEY = ("source_id", "sender", "mailing_list", "event")
CONSENT_SCHEMA = pl.Schema({**dict.fromkeys(_KEY, pl.String()), "occurred_at": UTC_TIME})


def latest_events(found: Sequence[pl.DataFrame], imported_at: datetime) -> pl.DataFrame:
    """Keeps one file's latest event for each id, sender, mailing list and kind.

    An opt-out with no usable time dates from its import. A subscribe with none lifts nothing.
    """
    return (
        pl.concat([pl.DataFrame(schema=CONSENT_SCHEMA), *found])
        .filter(pl.col("occurred_at").is_not_null() | pl.col("event").is_in(OPT_OUTS))
        .drop_nulls("source_id")
        .with_columns(
            pl.col("occurred_at").fill_null(imported_at), pl.col("mailing_list").fill_null("")
        )
        .group_by(_KEY)
        .agg(pl.col("occurred_at").max())
    )


def save_events(connection: sa.Connection, content_hash: str, events: pl.DataFrame) -> None:
    """Stores a file's events in place of those from any earlier import of it."""
    connection.execute(consent_events.delete().filter_by(content_hash=content_hash))
    add_events(connection, events.with_columns(content_hash=pl.lit(content_hash)))


def add_events(connection: sa.Connection, events: pl.DataFrame) -> None:
    """Stores events that each have their file's `content_hash`."""
    latest = events.group_by("content_hash", *_KEY).agg(pl.col("occurred_at").max())
    upsert(connection, consent_events, latest.to_dicts(), ["occurred_at"])


def delete_events(connection: sa.Connection, import_ids: Sequence[str]) -> list[str]:
    """Deletes the events of imports that are about to be removed. Returns their content hashes."""
    query = sa.select(imports.c.content_hash).where(imports.c.import_id.in_(import_ids))
    hashes: list[str] = list(connection.scalars(query))
    connection.execute(consent_events.delete().where(consent_events.c.content_hash.in_(hashes)))
    connection.execute(consent_backlog.delete().where(consent_backlog.c.import_id.in_(import_ids)))
    return hashes


def keep_opt_outs_only(connection: sa.Connection, content_hash: str) -> set[str]:
    """Deletes a file's subscribes and the unsubscribes that they lifted. Returns the ids left."""
    own, later = consent_events.c, consent_events.alias().c
    is_lifted = sa.exists().where(
        *(later[name] == own[name] for name in ("content_hash", "source_id", "sender")),
        later.event == "subscribe",
        later.mailing_list.in_(["", own.mailing_list]),
        later.occurred_at > own.occurred_at,
    )
    of_file = consent_events.delete().filter_by(content_hash=content_hash)
    connection.execute(of_file.filter_by(event="unsubscribe").where(is_lifted))
    connection.execute(of_file.filter_by(event="subscribe"))
    return set(connection.scalars(sa.select(own.source_id).filter_by(content_hash=content_hash)))


def has_opt_outs(state: State, import_id: str) -> bool:
    own = sa.select(imports.c.content_hash).filter_by(import_id=import_id)
    found = sa.exists().where(
        consent_events.c.content_hash.in_(own), consent_events.c.event.in_(OPT_OUTS)
    )
    with state.read() as connection:
        return bool(connection.scalar(sa.select(found)))


def read_events(state: State, limit: int | None = None) -> pl.DataFrame:
    """Every stored event, once for each file that has it."""
    with state.read() as connection:
        return read_frame(connection, consent_events.select().limit(limit))


def forget_ids(state: State, source_ids: Sequence[str]) -> None:
    if source_ids:
        theirs = consent_events.delete().where(consent_events.c.source_id == sa.bindparam("key"))
        with state.write() as connection:
            connection.execute(theirs, [{"key": each} for each in source_ids])
