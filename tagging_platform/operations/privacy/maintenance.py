"""The privacy work that is due, which `tagging run` and the daemon both do."""

from collections.abc import Iterator
from datetime import datetime

from tagging_platform.ingest.attributes.attribute_store import expire_values
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.inbox.inbox_import import inboxes
from tagging_platform.ingest.sources.pull_runner import import_posts
from tagging_platform.ingest.sources.source_store import list_sources
from tagging_platform.ingest.sources.spool import Spool
from tagging_platform.ingest.suppression.retention import cutoff, expire_imports
from tagging_platform.ingest.suppression.sweep_results import summarise
from tagging_platform.marts.holdouts.enrolments import expire_enrolments
from tagging_platform.operations.privacy.erasure import carry_out_requests
from tagging_platform.operations.privacy.lake_sweep import sweep_derived
from tagging_platform.storage.home import Home


def run_privacy_maintenance(home: Home) -> list[str]:
    """Finishes waiting requests and expires old data. Says what it did, naming nobody."""
    sweep = carry_out_requests(home)
    said = [f"Privacy requests carried out: {sweep.requests:,}."] if sweep.requests else []
    said += sweep.notes
    if before := cutoff(home.settings.privacy):
        said += _expire(home, before)
    if deleted := sum(inbox.delete_unretained() for inbox in inboxes(home)):
        said.append(f"Imported files deleted from the inbox, as no copy may be kept: {deleted:,}.")
    return said


def _expire(home: Home, before: datetime) -> Iterator[str]:
    # An import drops the events that have expired, and keeps the opt-outs among them.
    for source in list_sources(home):
        if source.has_posts and Spool(home, source.name).has_posts_from_before(before):
            import_posts(home, source.name)
    with home.lock(import_files.LOCK):
        expired = expire_imports(home)
    if expired:
        yield f"Expired after {home.settings.privacy.retention_days:,} days ({expired})."
        yield from summarise(sweep_derived(home))
    if enrolments := expire_enrolments(home, before):
        yield f"Expired from holdouts: {enrolments:,}."
    if people := expire_values(home, before):
        yield f"People in no log whose attributes expired: {people:,}."
    if files := sum(inbox.expire_left_out(before) for inbox in inboxes(home)):
        yield f"Expired from the inbox, having been set aside or taken back: {files:,}."
