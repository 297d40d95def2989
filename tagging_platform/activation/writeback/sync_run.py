"""One run of a sync: read the list, find the difference, send it, and read the list back.

No progress is stored. Each run starts from what is on the list, so it resumes any that died.
"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from tagging_platform.activation.writeback.contact_fields import FieldReport
from tagging_platform.activation.writeback.destination import Contact
from tagging_platform.activation.writeback.difference import (
    ListDifference,
    find_difference,
    name_of,
    stopped_difference,
)
from tagging_platform.activation.writeback.field_runs import update_fields
from tagging_platform.activation.writeback.managed_list import ManagedList, open_list
from tagging_platform.activation.writeback.run_history import Run, Status, common_reasons, save_run
from tagging_platform.activation.writeback.sensitive_rules import Stop, stop_of
from tagging_platform.activation.writeback.sync_store import Fields, Sync, list_syncs
from tagging_platform.core.errors import PlatformError
from tagging_platform.marts.freshness import published_inputs
from tagging_platform.marts.segments.catalogue import find_segment
from tagging_platform.marts.segments.published_members import read_addressees
from tagging_platform.storage.home import Home
from tagging_platform.storage.work.locks import acquire_or_raise

# Long enough to outwait a process that takes the lock only to see whether the sync is running.
_LOCK_WAIT_S = 0.5


class AlreadyRunningError(PlatformError):
    """Another process or thread is running the same sync."""


@dataclass(frozen=True)
class SyncOptions:
    """What the person who starts a run has asked for."""

    is_dry: bool = False
    confirmed_removals: int = 0
    """A large removal goes ahead if it is of no more people than this."""
    allow_stale: bool = False


@dataclass
class SyncResult:
    """`run` is stored; the rest names people, and is not."""

    run: Run
    difference: ListDifference | None = None
    failures: dict[str, str] = field(default_factory=dict)
    """The platform's reason, by address."""
    fields: FieldReport | None = None

    def rows(self) -> Iterator[tuple[str, str]]:
        """Each address, and what the run found to do about it."""
        for found in (self.difference, self.fields):
            yield from found.rows() if found else ()


def run_sync(home: Home, sync: Sync, author: str, options: SyncOptions) -> SyncResult:
    """Runs a sync. A platform's failure, or stale marts, sets the status and raises nothing."""
    outcome = SyncResult(run := Run(author, options.is_dry))
    with running_alone(home, sync):
        save_run(home.state, sync, run)
        try:
            with open_list(home, sync) as remote:
                _bring_in_line(home, sync, remote, options, outcome)
        except PlatformError as error:
            run.status = Status.FAILED
            run.notes.append(str(error))
        _update_fields(home, sync, options, outcome)
        save_run(home.state, sync, run)
    return outcome


def running_alone(home: Home, sync: Sync) -> AbstractContextManager[object]:
    busy = AlreadyRunningError(f"This sync to {sync.platform} is running already.")
    return acquire_or_raise(sync.lock(home), busy, _LOCK_WAIT_S)


def send_changes(
    remote: ManagedList, run: Run, add: list[Contact], remove: list[Contact]
) -> dict[Contact, str]:
    """Makes the changes, and counts in `run` only those that the list shows afterwards."""
    failures = remote.change(add, remove)
    run.counts.added = sum(contact not in failures for contact in add)
    run.counts.removed = sum(contact not in failures for contact in remove)
    run.counts.failed += len(failures)
    run.notes += common_reasons(failures.values())
    return failures


def _bring_in_line(
    home: Home, sync: Sync, remote: ManagedList, options: SyncOptions, outcome: SyncResult
) -> None:
    run = outcome.run
    # Read under the platform's lock, so that older members never overwrite newer ones.
    segment = find_segment(home, sync.segment_id)
    if stop := stop_of(home, segment):
        _pause_or_empty(home, remote, stop, outcome)
        return
    inputs = published_inputs(home)
    addressees = read_addressees(home, segment, allow_stale=options.allow_stale)
    outcome.difference = difference = find_difference(home, remote, addressees)
    run.marts_inputs, run.counts = inputs, difference.counts()
    if addressees.left_out:
        run.notes.append(f"Members who are never added: {addressees.list_left_out()}.")
    run.notes += common_reasons(difference.refused.values())
    outcome.failures |= difference.refused
    if remote.has_gone:
        run.notes.append(f"The earlier list is no longer in {sync.platform}; a new one is needed.")
    if difference.objection:
        run.notes.append(f"{difference.objection} Nobody is added.")
    add, leavers = difference.to_add, difference.to_remove
    is_held = len(leavers) > options.confirmed_removals and difference.is_large_removal(
        home.settings.writeback
    )
    if is_held:
        run.notes.append(
            f"Removing {len(leavers):,} of the {difference.on_list:,} on the list needs "
            "confirmation. Until then, only people who objected, were erased or are held out are "
            "taken off it."
        )
        add, leavers = [], difference.held_out
    if not options.is_dry:
        failures = send_changes(remote, run, add, [*difference.opted_out, *leavers])
        outcome.failures |= _named(failures, unless=set(difference.opted_out))
    if is_held:
        run.status = Status.NEEDS_CONFIRMATION
    elif run.counts.failed:
        run.status = Status.PARTIAL
    else:
        run.status = Status.WITHHELD if difference.objection else Status.DONE


def _update_fields(home: Home, sync: Sync, options: SyncOptions, outcome: SyncResult) -> None:
    """Updates the contact fields, even if the sync of the list has failed."""
    for stored in list_syncs(home):
        if stored.marker == sync.marker and stored.fields != Fields.OFF:
            report = update_fields(home, stored, outcome.run, allow_stale=options.allow_stale)
            outcome.fields = report
            outcome.failures |= {
                name_of(change.contact): why
                for change, why in report.failures.items()
                if not change.is_listed
            }


def _pause_or_empty(home: Home, remote: ManagedList, stop: Stop, outcome: SyncResult) -> None:
    """Stops a sync on a sensitive topic. This needs neither the marts nor a confirmation."""
    run, is_paused = outcome.run, stop.status == Status.PAUSED
    difference = stopped_difference(home, remote, stop.note, keeps_members=is_paused)
    outcome.difference = difference
    run.marts_inputs, run.counts = published_inputs(home), difference.counts()
    run.notes.append(stop.note)
    if run.is_dry:
        run.status = Status.PAUSED if is_paused else Status.EMPTYING
        return
    failures = send_changes(remote, run, [], [*difference.opted_out, *difference.to_remove])
    outcome.failures |= _named(failures, unless=set(difference.opted_out))
    run.status = Status.PARTIAL if failures else stop.status


def _named(failures: Mapping[Contact, str], unless: set[Contact]) -> dict[str, str]:
    return {name_of(contact): why for contact, why in failures.items() if contact not in unless}
