"""Records GDPR objections and erasure requests, and tracks their progress."""

import secrets
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, Literal

import polars as pl
import sqlalchemy as sa
from pydantic import computed_field

from tagging_platform.core import clock
from tagging_platform.core.errors import InputError
from tagging_platform.core.pagination import Paged, Paging
from tagging_platform.core.records import Record, Time
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.suppression.linked_hashes import (
    hashed_claims,
    hashes_of_identifiers,
    is_number,
    known_people,
    normalise_identifiers,
)
from tagging_platform.ingest.suppression.suppression_hashes import ERASURE, SuppressionHashes
from tagging_platform.ingest.suppression.sweep_results import NOTHING_HELD
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.database import State, upsert
from tagging_platform.storage.state.pagination import state_page
from tagging_platform.storage.state.schema.privacy import privacy_requests, suppressed_ids

Kind = Literal["do_not_profile", "erasure"]

_REQUEST = privacy_requests.c
# An address has an @ between other letters. An id has a digit. Neither has a space.
_ADDRESS_OR_ID = r"^(\S+@\S+|\S*\d\S*)$"


class PrivacyRequest(Record):
    """One person's objection or erasure."""

    request_id: str
    kind: Kind
    author: str
    requested_at: Time
    status: Literal["waiting", "republishing", "done"]
    """While it is `republishing`, only the published marts may still hold the person."""
    notes: list[str]
    """What the last search of the home did for this erasure."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def found_nothing(self) -> bool:
        """Whether the search found nothing under the address or id, which may be mistyped."""
        return NOTHING_HELD in self.notes


def resolve_hashes(
    home: Home, suppressions: SuppressionHashes, given: Sequence[str]
) -> pl.DataFrame:
    """Each `position` in `given` with its hashes. Only a bare number takes the import lock."""
    identifiers, people = normalise_identifiers(given), None
    if is_number(identifiers).any():
        with home.lock(import_files.LOCK):
            people = known_people(
                hashed_claims(suppressions, import_files.scan_claims(home.state, home.lake))
            )
    return hashes_of_identifiers(suppressions, identifiers, people)


def refuse_names(home: Home, suppressions: SuppressionHashes, identifiers: pl.Series) -> None:
    """Raises `InputError` for a person's name, unless an import uses it as an id."""
    names = identifiers.filter(~identifiers.str.contains(_ADDRESS_OR_ID))
    names = names.filter(~suppressions.contains_identifiers(names))
    if names.is_empty():
        return
    with home.lock(import_files.LOCK):
        used = import_files.scan_claims(home.state, home.lake).select("identifier")
        ids = used.filter(pl.col("identifier").is_in(names.implode())).collect().to_series()
    if set(names) - set(ids):
        raise InputError(
            "That looks like a name, and no import has it as an id. People are not found by "
            "name: give each one's email address or id."
        )


def record_requests(home: Home, kind: str, given: Sequence[str], author: str) -> list[str]:
    """Records a request for each address or id. A repeated request is idempotent.

    From this moment on no import stores the person, and no export or sync hands them on.
    """
    suppressions = SuppressionHashes.read(home.state)
    refuse_names(home, suppressions, normalise_identifiers(given))
    named = resolve_hashes(home, suppressions, given)
    earlier = named.join(suppressions.listed.filter(kind=kind, is_device=False), "hash")
    known = dict(earlier.select("position", "request_id").iter_rows())
    fresh = {text: secrets.token_hex(6) for text in normalise_identifiers(given)}
    request_ids = [
        known.get(place, fresh[text]) for place, text in enumerate(normalise_identifiers(given))
    ]
    shared = {"kind": kind, "author": author, "requested_at": clock.now(), "notes": []}
    ids = named.select(
        "hash", request_id=pl.Series(request_ids).gather(named["position"]), is_device=False
    )
    with home.state.write() as connection:
        upsert(connection, privacy_requests, [{"request_id": r, **shared} for r in request_ids])
        add_ids(connection, ids)
    return request_ids


def add_ids(connection: sa.Connection, ids: pl.DataFrame) -> None:
    """Lists more ids and reopens their requests, since swept files may hold those ids."""
    upsert(connection, suppressed_ids, ids.rename({"hash": "seal"}).to_dicts())
    _update(connection, set(ids["request_id"]), swept_at=None, finished_at=None)


def replay_erasures(state: State) -> int:
    """Reopens every erasure, as is needed after old files were restored."""
    reopened = privacy_requests.update().filter_by(kind=ERASURE)
    with state.write() as connection:
        return connection.execute(reopened.values(swept_at=None, finished_at=None)).rowcount


def list_requests(state: State) -> list[PrivacyRequest]:
    """Every request, newest first."""
    with state.read() as connection:
        return list(map(PrivacyRequest.model_validate, connection.execute(_newest_first())))


def page_of_requests(
    state: State, paging: Paging, kind: Kind | None = None
) -> Paged[PrivacyRequest]:
    """The newest first."""
    with state.read() as connection:
        return state_page(connection, PrivacyRequest, _newest_first(kind), paging)


def read_request(state: State, request_id: str) -> PrivacyRequest:
    with state.read() as connection:
        row = connection.execute(_newest_first().filter_by(request_id=request_id)).one()
    return PrivacyRequest.model_validate(row)


def _newest_first(kind: str | None = None) -> sa.Select[*tuple[Any, ...]]:
    """The columns of `PrivacyRequest`."""
    status = sa.case(
        (_REQUEST.swept_at.is_(None), "waiting"),
        (_REQUEST.finished_at.is_(None), "republishing"),
        else_="done",
    )
    columns = _REQUEST["request_id", "kind", "author", "requested_at"]
    query = sa.select(*columns, status.label("status"), _REQUEST.notes)
    ordered = query.order_by(_REQUEST.requested_at.desc(), _REQUEST.request_id)
    return ordered if kind is None else ordered.filter_by(kind=kind)


def waiting_requests(state: State) -> dict[str, str]:
    """The kind of each request that has not been through every store."""
    query = sa.select(_REQUEST.request_id, _REQUEST.kind).filter_by(swept_at=None)
    with state.read() as connection:
        return {row.request_id: row.kind for row in connection.execute(query)}


def has_unfinished_requests(state: State) -> bool:
    with state.read() as connection:
        return bool(connection.scalar(sa.select(sa.exists().where(_REQUEST.finished_at.is_(None)))))


def record_swept(connection: sa.Connection, request_ids: Collection[str], notes: list[str]) -> None:
    _update(connection, request_ids, swept_at=clock.now(), notes=notes)


def record_republished(state: State, began_at: datetime) -> None:
    """Finishes the requests that were swept before the published marts' build began."""
    finished = privacy_requests.update().filter_by(finished_at=None)
    with state.write(changes_marts=False) as connection:
        connection.execute(
            finished.where(_REQUEST.swept_at <= began_at).values(finished_at=clock.now())
        )


def _update(connection: sa.Connection, request_ids: Collection[str], **values: object) -> None:
    if request_ids:
        update = privacy_requests.update().where(_REQUEST.request_id == sa.bindparam("key"))
        connection.execute(update.values(values), [{"key": key} for key in request_ids])
