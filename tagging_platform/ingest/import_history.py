"""The imported files, and how each was read."""

import polars as pl
import sqlalchemy as sa

from tagging_platform.core.errors import NotFoundError, UnavailableError
from tagging_platform.core.pagination import Paged, Paging
from tagging_platform.core.records import Record, Time
from tagging_platform.ingest.bronze.list_placement import draft_notes
from tagging_platform.ingest.events.campaign_inputs import scan_imports
from tagging_platform.ingest.inbox.inbox_import import LeftOutFile, inboxes
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake import Lake
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.pagination import state_page
from tagging_platform.storage.state.schema.campaigns import campaigns
from tagging_platform.storage.state.schema.imports import import_campaigns, imports

_FIRST_ROWS = 8


class Use(Record):
    """A campaign that has the link."""

    campaign_key: str
    name: str


class Import(Record):
    """One reading of one file, or of pasted links."""

    import_id: str
    name: str
    source: str
    """What it was recognised as."""
    rows_read: int
    notes: list[str]
    """What was noticed, mended or left out."""
    imported_at: Time


class ImportWithCampaigns(Import):
    """An import, and the campaigns that it gave rows to."""

    campaigns: list[Use]


def read_left_out(home: Home) -> list[LeftOutFile]:
    """The inbox's files that are not imported. A bucket that is down is listed as one of them."""
    files: list[LeftOutFile] = []
    for inbox in inboxes(home):
        try:
            files += sorted(inbox.left_out())
        except UnavailableError as error:
            files.append(LeftOutFile(inbox.location.key, str(error), is_set_aside=True))
    return files


def list_imports(state: State, paging: Paging) -> Paged[Import]:
    query = sa.select(imports).order_by(imports.c.imported_at.desc(), imports.c.import_id)
    with state.read() as connection:
        return state_page(connection, Import, query, paging)


def read_import(state: State, import_id: str) -> ImportWithCampaigns:
    shares = sa.select(campaigns).join(import_campaigns).filter_by(import_id=import_id)
    with state.read() as connection:
        row = (
            connection.execute(sa.select(imports).filter_by(import_id=import_id)).mappings().first()
        )
        if row is None:
            raise NotFoundError("There is no such import. It may have been replaced or taken back.")
        uses = map(Use.model_validate, connection.execute(shares.order_by(campaigns.c.name)))
        notes = [*draft_notes(connection, import_id), *row["notes"]]
        return ImportWithCampaigns.model_validate({**row, "notes": notes, "campaigns": list(uses)})


def first_rows(state: State, lake: Lake, import_id: str) -> list[dict[str, object]]:
    """An import's first rows as read, before scanners and duplicates are marked."""
    names_someone = pl.any_horizontal(pl.col("address_id", "person_id", "visitor_id").is_not_null())
    rows = scan_imports(state, lake, [import_id]).head(_FIRST_ROWS)
    shown = ("line", "event", "name", "url", "occurred_at", "status", "reason")
    return rows.select(*shown, names_someone=names_someone).collect().to_dicts()
