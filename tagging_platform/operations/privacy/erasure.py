"""Carries out GDPR objections and erasures.

A request is first recorded as suppression hashes. Each store is then swept for everyone who was
ever erased, from those hashes alone. A sweep is idempotent, so it is run again after a crash or a
restore.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from tagging_platform.activation.publishing.targets import configured_targets, finish_requests
from tagging_platform.activation.writeback.removal import (
    clear_contact_fields,
    remove_from_synced_lists,
)
from tagging_platform.core import clock
from tagging_platform.ingest.attributes import attribute_store
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.consent_events import forget_ids, read_events
from tagging_platform.ingest.consent.consent_backfill import backfill_consent
from tagging_platform.ingest.sources.pull_runner import import_posts
from tagging_platform.ingest.sources.source_store import list_sources
from tagging_platform.ingest.suppression import replica
from tagging_platform.ingest.suppression.import_filter import drop_profiles, extend_list
from tagging_platform.ingest.suppression.mentions import MentionFinder
from tagging_platform.ingest.suppression.opt_out_replica import replicate_opt_outs
from tagging_platform.ingest.suppression.privacy_requests import (
    list_requests,
    record_republished,
    record_swept,
    waiting_requests,
)
from tagging_platform.ingest.suppression.replica import sync_replica
from tagging_platform.ingest.suppression.suppression_hashes import (
    DO_NOT_PROFILE,
    ERASURE,
    SuppressionHashes,
)
from tagging_platform.ingest.suppression.sweep_results import SweepFinding, results_of, summarise
from tagging_platform.marts.build import marts_build
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.freshness import published_database
from tagging_platform.marts.holdouts.enrolments import forget_listed
from tagging_platform.operations.privacy.bucket_sweep import sweep_bucket_inbox
from tagging_platform.operations.privacy.database_sweep import sweep_run_history, sweep_state
from tagging_platform.operations.privacy.folder_sweep import (
    sweep_cache,
    sweep_inbox,
    sweep_other_files,
)
from tagging_platform.operations.privacy.lake_sweep import (
    count_imports,
    sweep_derived,
    sweep_imports,
)
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake.layout import PRIVACY_LISTS
from tagging_platform.storage.lake_owner import require_own_lake

LOCK = "privacy"

# A function that removes the finder's people from one store, and reports what it did.
Store = Callable[[Home, MentionFinder], list[SweepFinding]]


def _sweep_synced_lists(home: Home, _finder: MentionFinder) -> list[SweepFinding]:
    """Removes listed people from synced lists, by checking each member's hash."""
    return [
        SweepFinding(
            f"They may still be on {each.list_name} in {each.destination}; its next sync takes "
            f"them off. {each.error}"
        )
        if each.error
        else SweepFinding(f"Taken off {each.list_name} in {each.destination}.", each.request_ids)
        for each in remove_from_synced_lists(home)
        if each.error or each.removed
    ]


def _sweep_contact_fields(home: Home, _finder: MentionFinder) -> list[SweepFinding]:
    return [
        SweepFinding(
            f"Our contact fields in {each.destination} may still have their interests; the next "
            f"sync tries again. {each.error}"
        )
        if each.error
        else SweepFinding(f"Cleared our contact fields in {each.destination}.", each.request_ids)
        for each in clear_contact_fields(home)
        if each.error or each.removed
    ]


def _sweep_posts(home: Home, _finder: MentionFinder) -> list[SweepFinding]:
    """Imports what the webhooks hold, which takes the people out and loses nobody else's."""
    for source in list_sources(home):
        import_posts(home, source.name)
    return []


def _sweep_consent(home: Home, finder: MentionFinder) -> list[SweepFinding]:
    """Deletes erased people's consent events. Their hashes keep them out of every export."""
    source_ids = read_events(home.state)["source_id"].unique()
    forget_ids(
        home.state, source_ids.filter(finder.suppressions.contains_ids(source_ids)).to_list()
    )
    with home.lock(import_files.LOCK):
        replicate_opt_outs(home.state, home.lake)
        with home.lock(replica.LOCK):
            home.lake.drop_leftovers(PRIVACY_LISTS)
    return []


def _sweep_holdouts(home: Home, finder: MentionFinder) -> list[SweepFinding]:
    request_ids = finder.requests_in(forget_listed(home))
    return [SweepFinding("Taken out of holdouts.", request_ids)] if request_ids else []


def _sweep_attributes(home: Home, finder: MentionFinder) -> list[SweepFinding]:
    request_ids = finder.requests_in(attribute_store.forget_listed(home))
    return [SweepFinding("Their attributes were deleted.", request_ids)] if request_ids else []


# Order matters: the inbox sweep reads the swept imports, and links go after their rows.
STORES: tuple[Store, ...] = (
    sweep_imports,
    _sweep_posts,
    sweep_inbox,
    sweep_bucket_inbox,
    count_imports,
    sweep_derived,
    _sweep_consent,
    _sweep_attributes,
    _sweep_holdouts,
    sweep_state,
    sweep_run_history,
    sweep_cache,
    sweep_other_files,
    _sweep_synced_lists,
    _sweep_contact_fields,
)
_STORES_OF_PROFILES: tuple[Store, ...] = (
    sweep_derived,
    _sweep_attributes,
    _sweep_holdouts,
    _sweep_synced_lists,
    _sweep_contact_fields,
)


@dataclass(frozen=True)
class SweepReport:
    """What was done, in sentences that name nobody."""

    requests: int
    notes: list[str]


def carry_out_requests(home: Home) -> SweepReport:
    """Sweeps for the waiting requests. What is left then is to publish the marts again."""
    swept: set[str] = set()
    findings: list[SweepFinding] = []
    require_own_lake(home.lake, home.state)
    sync_replica(home)
    backfill_consent(home)
    # A backup holds the lock for long, and a run with nothing to sweep need not wait for it.
    if not waiting_requests(home.state):
        finish_requests(home)
        return SweepReport(0, [])
    with home.lock(LOCK):
        while waiting := waiting_requests(home.state):
            with home.lock(import_files.LOCK):
                suppressions = extend_list(home.state, home.lake)
                if DO_NOT_PROFILE in waiting.values():
                    drop_profiles(home.state, home.lake, suppressions)
            sync_replica(home)
            stores = STORES if ERASURE in waiting.values() else _STORES_OF_PROFILES
            finder = MentionFinder.of(suppressions.erased(), home.settings.ingest)
            found = [finding for store in stores for finding in store(home, finder)]
            # A second round finds some things again, and they count once.
            findings += [each for each in found if each not in findings]
            done = _unchanged(waiting, suppressions, SuppressionHashes.read(home.state))
            earlier = {each.request_id: each.notes for each in list_requests(home.state)}
            with home.state.write() as connection:
                erasures = {key for key in done if waiting[key] == ERASURE}
                for key in erasures:
                    record_swept(connection, [key], results_of(key, findings, earlier[key]))
                record_swept(connection, done - erasures, [])
            swept |= done
    if swept:
        _settle_marts(home)
    finish_requests(home)
    return SweepReport(len(swept), summarise(findings))


def _settle_marts(home: Home) -> None:
    """Clears what a dead build left, and finishes the requests if no marts are to be replaced."""
    with suppress(TimeoutError), home.local_lock(marts_build.LOCK).acquire(blocking=False):
        marts_build.clear_dead_build(home)
        BuildCache(home).clear()
        if not (published_database(home).exists() or configured_targets(home.settings)):
            record_republished(home.state, clock.now())


def _unchanged(
    request_ids: Iterable[str], before: SuppressionHashes, after: SuppressionHashes
) -> set[str]:
    """The requests that gained no id during the sweep. The others need another round."""
    grown = after.listed.join(before.listed, ["request_id", "hash"], "anti")
    return set(request_ids).difference(grown["request_id"])
