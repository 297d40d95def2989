"""The record of imports in the state: adding, listing and removing them."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePath

import polars as pl
import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.core.errors import InputError
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.campaign_names import ImportedCampaign, best_name
from tagging_platform.ingest.bronze.list_placement import (
    KEY_SUFFIX,
    NAME_SUFFIX,
    STORED_KEY,
    place_lists,
)
from tagging_platform.storage.lake import Lake
from tagging_platform.storage.lake.layout import EVENTS, INTEREST_MATRIX, partition_key
from tagging_platform.storage.state.database import State, upsert
from tagging_platform.storage.state.frames import read_frame
from tagging_platform.storage.state.schema.campaigns import campaigns, partitions
from tagging_platform.storage.state.schema.imports import import_campaigns, imports
from tagging_platform.storage.state.schema.inbox import taken_back_files
from tagging_platform.storage.state.schema.links import campaign_links

_SHORTEST_ID = 6


def list_imports(state: State) -> pl.DataFrame:
    """Every imported file, oldest first."""
    count = sa.select(sa.func.count()).where(import_campaigns.c.import_id == imports.c.import_id)
    query = sa.select(
        imports.c.import_id,
        imports.c.name.label("file"),
        imports.c.source,
        imports.c.rows_read,
        count.scalar_subquery().label("campaigns"),
        imports.c.imported_at,
    ).order_by(imports.c.imported_at)
    with state.read() as connection:
        files = read_frame(connection, query)
        notes = connection.execute(sa.select(imports.c.import_id, imports.c.notes))
        sentences = {row.import_id: " ".join(row.notes) for row in notes}
    return files.with_columns(
        notes=pl.col("import_id").replace_strict(sentences, return_dtype=pl.String)
    )


def find_import(state: State, name_or_id: str) -> tuple[str, str]:
    """The id and name of the one import with that file name, or whose id starts so."""
    found = [
        (import_id, name)
        for import_id, name in list_imports(state).select("import_id", "file").iter_rows()
        if name in (name_or_id, PurePath(name_or_id).name)
        or (len(name_or_id) >= _SHORTEST_ID and import_id.startswith(name_or_id))
    ]
    if not found:
        raise InputError(f"No imported file is called {name_or_id}. `tagging files` lists them.")
    if len(found) > 1:
        ids = ", ".join(import_id for import_id, _ in found)
        raise InputError(f"Several imports are called {name_or_id}. Give the id of one: {ids}")
    return found[0]


def add_import(
    connection: sa.Connection, row: Mapping[str, object], found: Collection[ImportedCampaign]
) -> None:
    now = clock.now()
    connection.execute(imports.insert().values(**row, imported_at=now))
    connection.execute(taken_back_files.delete().filter_by(content_hash=row["content_hash"]))
    named = [{"campaign_key": each.key, "name": each.name, "kind": each.kind} for each in found]
    pairs = list(zip(named, found, strict=True))
    upsert(connection, campaigns, [{**n, "source": c.source, "created_at": now} for n, c in pairs])
    shares = [
        {
            **names,
            "import_id": row["import_id"],
            "event_rows": campaign.event_rows,
            "name_rank": int(campaign.name_rank),
            "previous_key": campaign.previous_key,
            "token_parameters": sorted(campaign.token_parameters),
            "trap_links": sorted(campaign.trap_links),
        }
        for names, campaign in pairs
    ]
    upsert(connection, import_campaigns, shares)


def record_rewrite(connection: sa.Connection, import_id: str, keys: Collection[str]) -> None:
    """Marks the campaigns as stale, since the import's rows in them have changed."""
    shares = import_campaigns.update().filter_by(import_id=import_id)
    changed = shares.where(STORED_KEY.in_(keys))
    connection.execute(changed.values(rewrites=import_campaigns.c.rewrites + 1))


def remove_imports(connection: sa.Connection, import_ids: Sequence[str]) -> set[str]:
    """Deletes the imports' records, and returns the keys of their campaigns."""
    shares = import_campaigns.delete().where(import_campaigns.c.import_id.in_(import_ids))
    keys: set[str] = set(connection.scalars(shares.returning(import_campaigns.c.campaign_key)))
    connection.execute(imports.delete().where(imports.c.import_id.in_(import_ids)))
    return keys


def settle_campaigns(connection: sa.Connection, lake: Lake, keys: Collection[str]) -> set[str]:
    """Updates the campaigns' names and kinds. Deletes and returns those with no import."""
    keys = {*keys, *place_lists(connection, lake, keys)}
    shares: dict[str, list[sa.RowMapping]] = {key: [] for key in keys}
    offered = sa.select(*import_campaigns.c["name_rank", "name", "kind"]).distinct()
    for key in shares:
        shares[key] += connection.execute(offered.filter_by(campaign_key=key)).mappings()
    settled = [
        {
            "key": key,
            "name": _name(found) + (NAME_SUFFIX if key.endswith(KEY_SUFFIX) else ""),
            "kind": min((share["kind"] for share in found), key=["email", "site", "list"].index),
        }
        for key, found in shares.items()
        if found
    ]
    if settled:
        is_it = campaigns.c.campaign_key == sa.bindparam("key")
        connection.execute(campaigns.update().where(is_it), settled)
    emptied = {key for key, found in shares.items() if not found}
    for table in (campaign_links, partitions, campaigns) if emptied else ():
        is_it = table.c.campaign_key == sa.bindparam("key")
        connection.execute(table.delete().where(is_it), [{"key": key} for key in emptied])
    return emptied


def _name(shares: Sequence[sa.RowMapping]) -> str:
    """A campaign's best name. Names from logs outrank those from emails and lists."""
    logs = [share for share in shares if share["kind"] != "list"]
    return best_name((share["name_rank"], share["name"]) for share in logs or shares)[1]


def delete_from_lake(lake: Lake, import_ids: Sequence[str], campaign_keys: Collection[str]) -> None:
    for import_id in import_ids:
        import_files.delete(lake, import_id)
    for key in campaign_keys:
        for folder in (EVENTS, INTEREST_MATRIX):
            lake.delete(partition_key(folder, key))
