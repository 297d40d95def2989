"""Takes people off the synced lists and clears their fields, whatever the marts say."""

from collections.abc import Iterable
from typing import NamedTuple

from tagging_platform.activation.writeback.destination import Contact
from tagging_platform.activation.writeback.difference import suppressed_contacts
from tagging_platform.activation.writeback.field_runs import clear_listed
from tagging_platform.activation.writeback.managed_list import open_list
from tagging_platform.activation.writeback.run_history import Run, Status, save_run
from tagging_platform.activation.writeback.sync_run import running_alone, send_changes
from tagging_platform.activation.writeback.sync_store import (
    Fields,
    NoSuchSyncError,
    Sync,
    forget_sync,
    list_syncs,
)
from tagging_platform.core.errors import InputError, PlatformError
from tagging_platform.ingest.platforms.api_connection import ApiError
from tagging_platform.ingest.suppression.suppression_hashes import SuppressionHashes
from tagging_platform.storage.home import Home

_AUTHOR = "privacy"


class Removal(NamedTuple):
    """What became of one list, or of its fields. It names nobody, so it can be stored and shown."""

    destination: str
    list_name: str
    removed: int
    error: str | None
    """If set, the people may still be on the list."""
    request_ids: set[str]
    """Those of the objections and erasures whose people were found on it."""


def remove_from_synced_lists(home: Home) -> list[Removal]:
    """Removes everyone on the do-not-profile list from every list of ours.

    A list that fails does not stop the others, and nothing is raised. No address is sent to a
    platform that does not have it on the list. A later call, or the sync's next run, finishes the
    work.
    """
    removals = []
    for sync in list_syncs(home):
        run, found = Run(_AUTHOR), []
        try:
            with open_list(home, sync) as remote:
                members = remote.members()
                listed = suppressed_contacts(home, members)
                found = [contact for contact in members if contact in listed]
                run.counts.on_list, run.counts.opted_out = len(members), len(found)
                failures = send_changes(remote, run, [], found)
            run.status = Status.PARTIAL if failures else Status.DONE
        except NoSuchSyncError:
            continue
        except PlatformError as error:
            run.status, run.notes = Status.FAILED, [f"People who opted out may remain. {error}"]
        if run.counts.opted_out or run.status != Status.DONE:
            save_run(home.state, sync, run)
        removals.append(_removal(home, sync, run, run.counts.removed, found))
    return removals


def clear_contact_fields(home: Home) -> list[Removal]:
    """Clears the fields of everyone on the do-not-profile list. As above, nothing is raised."""
    removals = []
    for sync in list_syncs(home):
        if sync.fields == Fields.OFF:
            continue
        run = Run(_AUTHOR, status=Status.DONE)
        report = clear_listed(home, sync, run)
        if report.changes or run.status != Status.DONE:
            save_run(home.state, sync, run)
        cleared = [change.contact for change in report.made]
        removals.append(_removal(home, sync, run, len(cleared), cleared))
    return removals


def _removal(home: Home, sync: Sync, run: Run, count: int, found: Iterable[Contact]) -> Removal:
    problem = None if run.status == Status.DONE else " ".join(run.notes)
    addresses = (address for contact in found for address in contact.addresses)
    owners = SuppressionHashes.read(home.state).requests_of_words(addresses)
    return Removal(sync.destination, sync.list_name, count, problem, owners)


def remove_sync(home: Home, sync: Sync, *, keep_members: bool = False) -> int:
    """Empties the list, which no erasure could reach afterwards, and says how many were on it.

    The list itself stays, since a campaign may refer to it.
    """
    if sync.fields != Fields.OFF and not keep_members:
        raise InputError(
            "This sync has contact fields, which no erasure could reach without it. Turn them off "
            "first."
        )
    with running_alone(home, sync):
        members = []
        if not keep_members:
            with open_list(home, sync) as remote:
                members = remote.members()
                if failures := remote.change([], members):
                    raise ApiError(
                        f"{len(failures):,} people could not be taken off the list, so the sync "
                        f"is kept: {next(iter(failures.values()))}"
                    )
        forget_sync(home.state, sync)
    return len(members)
