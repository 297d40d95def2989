"""Adds people to the do-not-profile list, looks them up on it, and takes them off."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from tagging_platform.core.errors import FileError, InputError
from tagging_platform.core.files.small_tables import read_table
from tagging_platform.core.files.text import TextFile
from tagging_platform.core.files.unpacked_files import unpacked
from tagging_platform.ingest.logs import plain_log
from tagging_platform.ingest.logs.pseudonyms import tidy_identifiers
from tagging_platform.ingest.suppression import replica
from tagging_platform.ingest.suppression.privacy_requests import (
    PrivacyRequest,
    list_requests,
    record_requests,
    resolve_hashes,
)
from tagging_platform.ingest.suppression.suppression_hashes import DO_NOT_PROFILE, SuppressionHashes
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.privacy import privacy_requests, suppressed_ids

MAX_PEOPLE = 100_000

_ADDRESSES = [*plain_log.COLUMNS.address.split("|"), "address"]
_IDS = [*plain_log.COLUMNS.person.split("|"), "recipient_id", "id"]


def add_to_list(home: Home, given: Sequence[str], author: str) -> int:
    """Records objections, and returns how many are new. A sweep removes their past rows."""
    if len(given) > MAX_PEOPLE:
        raise InputError(f"Add at most {MAX_PEOPLE:,} people at a time.")
    before = set(SuppressionHashes.read(home.state).listed["request_id"])
    return len(set(record_requests(home, DO_NOT_PROFILE, given, author)) - before)


def requests_of(home: Home, given: str) -> list[PrivacyRequest]:
    """The objections and erasures that cover this address or id."""
    suppressions = SuppressionHashes.read(home.state)
    theirs = set(
        suppressions.listed.join(resolve_hashes(home, suppressions, [given]), "hash")["request_id"]
    )
    return [request for request in list_requests(home.state) if request.request_id in theirs]


def remove_from_list(home: Home, given: str) -> None:
    """Withdraws an objection. Later imports count again, but scrubbed rows stay scrubbed."""
    replica.sync_replica(home)
    requests = requests_of(home, given)
    if not requests:
        raise InputError("Nobody on the do-not-profile list has that address or id.")
    if any(request.kind != DO_NOT_PROFILE for request in requests):
        raise InputError("That person was erased, and an erasure cannot be undone.")
    keys = [request.request_id for request in requests]
    with home.lock(replica.LOCK):
        with home.state.write() as connection:
            for table in (suppressed_ids, privacy_requests):
                connection.execute(table.delete().where(table.c.request_id.in_(keys)))
        replica.save_replica(home.state, home.lake)


def read_people(path: Path) -> list[str]:
    """Reads people from a table of addresses or ids, or from a plain list of addresses."""
    try:
        rows = read_table(path, {"email": [*_ADDRESSES, *_IDS], "id": _IDS}, ["email"])
        rows = rows.with_columns(email=pl.coalesce("email", "id"))
    except FileError:
        if (listed := _plain_list(path)) is None:
            raise
        rows = listed
    rows = rows.drop_nulls("email")
    # Whoever is passed over in silence would go on being profiled.
    for line in rows.filter(tidy_identifiers(rows["email"]).is_null())["line"].head(1):
        raise FileError(str(path), "this row should hold one address or id", line)
    if rows.is_empty():
        raise FileError(str(path), "it names nobody")
    return rows["email"].to_list()


def _plain_list(path: Path) -> pl.DataFrame | None:
    with unpacked(path, str(path)) as (member, *others):
        if others or member.form != "text":
            return None
        lines = pl.Series("email", TextFile(member).whole().splitlines(), pl.String)
    rows = (
        lines.str.strip_chars().to_frame().with_row_index("line", 1).filter(pl.col("email") != "")
    )
    return rows if rows.height and rows["email"].str.contains("@").all() else None
