"""The one list that a sync may touch, read and written within the platform's limits."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from more_itertools import chunked

from tagging_platform.activation.writeback.destination import Contact, Destination
from tagging_platform.activation.writeback.destinations import open_destination
from tagging_platform.activation.writeback.sync_store import (
    NoSuchSyncError,
    Sync,
    list_syncs,
    remember_list,
)
from tagging_platform.ingest.platforms.api_connection import ApiError
from tagging_platform.storage.home import Home

# After this many refusals in a row the call itself is at fault, so batches stop being halved.
_MAX_REFUSALS = 30
_SETTLING_S = 5
_UNCONFIRMED = "the change was accepted, but the list did not show it"

Item = TypeVar("Item")


class ManagedList:
    """A list whose name carries the sync's marker. It need not exist yet."""

    def __init__(self, home: Home, sync: Sync, destination: Destination) -> None:
        self._home, self._sync, self._destination = home, sync, destination
        self._refusals = 0
        self._id = self._locate()
        self.has_gone = bool(sync.list_id and not self._id)

    def members(self) -> list[Contact]:
        found = self._destination.members(self._id) if self._id else ()
        return list({contact.id: contact for contact in found}.values())

    def find_contacts(self, addresses: Sequence[str]) -> tuple[list[Contact], dict[str, str]]:
        """The contacts, and the reason for each address that could not be asked about."""
        found: list[Contact] = []
        refused = self._in_batches(
            addresses,
            self._destination.lookup_size,
            lambda batch: found.extend(self._destination.find_contacts(batch)),
        )
        return found, refused

    def change(self, add: Sequence[Contact], remove: Sequence[Contact]) -> dict[Contact, str]:
        """Reads the list back, and returns the reason for each change that it does not show."""
        if not (add or remove):
            return {}
        list_id = self._id = self._id or self._create()
        destination, reasons = self._destination, dict[str, str]()
        # Removals go first: if the run dies, a missed addition does less harm.
        refused = self._in_batches(
            remove, destination.batch_size, lambda b: reasons.update(destination.remove(list_id, b))
        ) | self._in_batches(
            add, destination.batch_size, lambda b: reasons.update(destination.add(list_id, b))
        )
        reasons |= {contact.id: reason for contact, reason in refused.items()}
        missed = self._missed(add, remove)
        if any(contact.id not in reasons for contact in missed):
            time.sleep(_SETTLING_S)
            missed = self._missed(add, remove)
        return {contact: reasons.get(contact.id, _UNCONFIRMED) for contact in missed}

    def _missed(self, add: Sequence[Contact], remove: Sequence[Contact]) -> list[Contact]:
        present = {contact.id for contact in self.members()}
        return [c for c in add if c.id not in present] + [c for c in remove if c.id in present]

    def _in_batches(
        self, items: Sequence[Item], size: int, call: Callable[[Sequence[Item]], None]
    ) -> dict[Item, str]:
        """Calls in batches, and bisects a refused one. Returns each refused item's reason."""
        refused: dict[Item, str] = {}
        for batch in chunked(items, size):
            try:
                call(batch)
                self._refusals = 0
            except ApiError as error:
                if not error.is_about_the_batch:
                    raise
                self._refusals += 1
                if len(batch) == 1 or self._refusals > _MAX_REFUSALS:
                    refused |= dict.fromkeys(batch, str(error))
                else:
                    refused |= self._in_batches(batch, (len(batch) + 1) // 2, call)
        return refused

    def _locate(self) -> str | None:
        sync = self._sync
        if sync.list_id and (name := self._destination.name_of_list(sync.list_id)) is not None:
            # After a change of account, the same id can be someone else's list.
            if sync.marker not in name:
                raise ApiError(
                    f"The name of {sync.platform}'s list {sync.list_id} lacks {sync.marker}, so it "
                    "is not touched. If it is ours, put that back in its name."
                )
            return sync.list_id
        # An earlier run may have died between making the list and noting its id.
        if list_id := self._destination.find_list(sync.list_name):
            remember_list(self._home, sync, list_id)
        return list_id

    def _create(self) -> str:
        list_id = self._destination.create_list(self._sync.list_name)
        remember_list(self._home, self._sync, list_id)
        return list_id


@contextmanager
def open_list(home: Home, sync: Sync) -> Iterator[ManagedList]:
    """Opens the list under the platform's lock, since rate limits apply to the whole account."""
    with (
        home.lock(f"destination_{sync.destination}"),
        open_destination(home, sync.destination) as destination,
    ):
        # Whoever held the lock may have made the list, or removed the sync.
        fresh = [each for each in list_syncs(home) if each.marker == sync.marker]
        if not fresh:
            raise NoSuchSyncError("The sync was removed meanwhile.")
        yield ManagedList(home, fresh[0], destination)
