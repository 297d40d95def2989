"""Undoes the import of a file."""

from typing import NamedTuple

import polars as pl
import sqlalchemy as sa

from tagging_platform.ingest.bronze import earlier_imports, import_files
from tagging_platform.ingest.bronze.consent_events import (
    add_events,
    delete_events,
    keep_opt_outs_only,
    read_events,
)
from tagging_platform.ingest.bronze.import_records import (
    delete_from_lake,
    find_import,
    remove_imports,
    settle_campaigns,
)
from tagging_platform.ingest.campaign_links import sync_campaign_links
from tagging_platform.ingest.consent.consent_backfill import backfill_consent
from tagging_platform.ingest.consent.statuses import orphaned_opt_outs
from tagging_platform.ingest.logs.lookups import LABEL as LOOKUP
from tagging_platform.ingest.suppression.opt_out_replica import replicate_opt_outs
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake.layout import LISTED_CLAIMS
from tagging_platform.storage.state.schema.imports import import_campaigns, imports


class TakenBack(NamedTuple):
    """A file whose import was undone."""

    name: str
    opted_out: int
    """How many people's opt-outs in it still stand."""
    lookups: list[str]
    """If it was a log, the lookups that stay. They hold addresses, and may serve other logs."""

    def describe_lookups(self) -> str:
        if not self.lookups:
            return ""
        return f"Lookups stay, with their addresses, until taken back: {', '.join(self.lookups)}."


def take_back(home: Home, name_or_id: str, *, with_opt_outs: bool = False) -> TakenBack:
    """Removes an import and all that only it held, except that its opt-outs stay.

    A fault in a file is no reason to mail those who left, so they go only `with_opt_outs`.
    The inbox will not import the same content again.
    """
    backfill_consent(home)
    with home.lock(import_files.LOCK):
        import_id, name = find_import(home.state, name_or_id)
        with home.state.read() as connection:
            file = connection.execute(sa.select(imports).filter_by(import_id=import_id)).one()
            lookups = _lookups_beside(connection, import_id)
        # The file may be all that says which address an opt-out by id stands against.
        orphaned = orphaned_opt_outs(
            read_events(home.state),
            import_files.all_parts(home.state, home.lake, import_files.IDENTITY_CLAIMS),
            [] if with_opt_outs else [import_id],
        )
        by_address = orphaned.with_columns(
            source_id="address_id", content_hash=pl.lit(file.content_hash)
        )
        with home.state.write() as connection:
            earlier_imports.record_take_back(connection, file.content_hash)
            if with_opt_outs:
                delete_events(connection, [import_id])
            opted_out = keep_opt_outs_only(connection, file.content_hash)
            add_events(connection, by_address)
            touched = remove_imports(connection, [import_id])
            emptied = settle_campaigns(connection, home.lake, touched)
        replicate_opt_outs(home.state, home.lake, [file.content_hash])
        delete_from_lake(home.lake, [import_id], emptied)
        # A device that only this file showed to be shared may now be a listed person's.
        home.lake.delete(LISTED_CLAIMS)
    if remaining := sorted(touched - emptied):
        sync_campaign_links(home, remaining)
    return TakenBack(name, len(opted_out.union(orphaned["source_id"])), lookups)


def _lookups_beside(connection: sa.Connection, import_id: str) -> list[str]:
    is_log = sa.exists().where(
        import_campaigns.c.import_id == import_id, import_campaigns.c.event_rows > 0
    )
    names = sa.select(imports.c.name).where(imports.c.source == LOOKUP, is_log)
    return list(connection.scalars(names.order_by(imports.c.imported_at.desc())))
