"""Which segments are synced where."""

import re
import secrets
from dataclasses import dataclass, replace
from enum import StrEnum

import sqlalchemy as sa
from filelock import FileLock

from tagging_platform.activation.writeback.destinations import FIELD_STORES, require_destination
from tagging_platform.core import clock
from tagging_platform.core.errors import InputError, NotFoundError
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.ingest.platforms.platform_accounts import PLATFORMS
from tagging_platform.marts.segments.catalogue import find_segment
from tagging_platform.marts.segments.segment_store import keep_segment
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.segments import syncs

# With the marker, this is within every platform's limit on a list's name.
_LONGEST_NAME = 60


class NoSuchSyncError(NotFoundError):
    """The segment is not synced to that destination."""


class Fields(StrEnum):
    """Whether a sync also writes contact fields. It is stored."""

    OFF = "off"
    ON = "on"
    REMOVING = "removing"
    """Turned off, and some contacts may still have values."""


@dataclass(frozen=True)
class Sync:
    """One segment, kept equal to one list of our own making."""

    segment_id: str
    destination: str
    marker: str
    list_name: str
    list_id: str | None
    follows_marts: bool
    fields: Fields = Fields.OFF

    @property
    def key(self) -> dict[str, str]:
        return {"segment_id": self.segment_id, "destination": self.destination}

    @property
    def platform(self) -> str:
        return PLATFORMS[self.destination].title

    def lock(self, home: Home) -> FileLock:
        """Held for as long as a run of this sync lives."""
        return home.local_lock(f"sync_{fingerprint(self.key)}")


def list_syncs(home: Home) -> list[Sync]:
    query = sa.select(*syncs.c[*Sync.__dataclass_fields__]).order_by(*syncs.primary_key)
    with home.state.read() as connection:
        rows = connection.execute(query).mappings().all()
    return [replace(Sync(**row), fields=Fields(row["fields"])) for row in rows]


def find_sync(home: Home, segment: str, destination: str) -> Sync:
    found = find_segment(home, segment, is_exact=True)
    for sync in list_syncs(home):
        if (sync.segment_id, sync.destination) == (found.segment_id, destination):
            return sync
    raise NoSuchSyncError(
        f"{found.name!r} is not synced to {destination}. `tagging syncs add` sets that up."
    )


def add_sync(home: Home, segment: str, destination: str, author: str, *, follows: bool) -> Sync:
    """Stores a sync. The list is created by the first run that has someone to put in it."""
    require_destination(home, destination)
    with home.lock("segments"):
        found = find_segment(home, segment)
        found.usable_rule()
        marker = f"tp-{secrets.token_hex(5)}"
        # Marketing Cloud refuses most punctuation in a name.
        words = " ".join(re.findall(r"[^\W_]+", found.name))[:_LONGEST_NAME]
        name = f"{words} {marker}".strip()
        sync = Sync(found.segment_id, destination, marker, name, None, follows)
        with home.state.write(changes_marts=False) as connection:
            if connection.execute(sa.select(syncs).filter_by(**sync.key)).first():
                raise InputError(f"{found.name!r} is synced to {sync.platform} already.")
            keep_segment(connection, found, author)
            connection.execute(
                syncs.insert().values(**vars(sync), author=author, created_at=clock.now())
            )
    return sync


def set_following(home: Home, sync: Sync, *, follows: bool) -> None:
    if not follows and sync.fields == Fields.ON:
        raise InputError(
            "A sync that writes contact fields runs after every build, so that none goes on naming "
            "a page that is gone or withheld. Turn its fields off first."
        )
    _update(home.state, sync, follows_marts=follows)


def set_fields(home: Home, sync: Sync, *, is_on: bool) -> None:
    """Turns a sync's contact fields on or off. Its next run writes or removes them."""
    with home.lock("segments"):
        writing = [each for each in list_syncs(home) if each.fields != Fields.OFF]
        writer = next((each for each in writing if each.destination == sync.destination), None)
        if not is_on:
            if writer and writer.key == sync.key:
                _update(home.state, sync, fields=Fields.REMOVING.value)
            return
        if sync.destination not in FIELD_STORES:
            able = " and ".join(PLATFORMS[name].title for name in FIELD_STORES)
            raise InputError(f"Contact fields are written only in {able}.")
        if writer and writer.key != sync.key:
            raise InputError(
                f"The contact fields in {sync.platform} belong to the sync of "
                f"{find_segment(home, writer.segment_id).name!r}. Turn them off there first."
            )
        _update(home.state, sync, fields=Fields.ON.value, follows_marts=True)


def fields_were_removed(home: Home, sync: Sync) -> None:
    """Marks the fields as off, unless someone has turned them on again meanwhile."""
    with home.state.write(changes_marts=False) as connection:
        removing = syncs.update().filter_by(**sync.key, fields=Fields.REMOVING.value)
        connection.execute(removing.values(fields=Fields.OFF.value))


def remember_list(home: Home, sync: Sync, list_id: str) -> None:
    _update(home.state, sync, list_id=list_id)


def forget_sync(state: State, sync: Sync) -> None:
    with state.write(changes_marts=False) as connection:
        connection.execute(syncs.delete().filter_by(**sync.key))


def _update(state: State, sync: Sync, **values: object) -> None:
    with state.write(changes_marts=False) as connection:
        connection.execute(syncs.update().filter_by(**sync.key).values(values))
