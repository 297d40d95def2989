"""The `tags` stage: gives each due link's current page its topics."""

from collections.abc import Iterator, Sequence
from functools import partial

import sqlalchemy as sa

from tagging_platform.core.settings.tagging import TaggingSettings
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake_owner import require_own_lake
from tagging_platform.storage.state.database import State
from tagging_platform.storage.work.queue import Tally, Task, WorkQueue, open_queue
from tagging_platform.storage.work.stages import Stage
from tagging_platform.tagging.reviews.audits import add_to_audit, audit_sort_key
from tagging_platform.tagging.reviews.topic_choices import offered_scheme
from tagging_platform.tagging.reviews.url_rules import ruled_topics
from tagging_platform.tagging.taggers.cached_answers import (
    StoredPage,
    ask,
    ask_in_shadow,
    load_stored_page,
)
from tagging_platform.tagging.taggers.loader import Taggers
from tagging_platform.tagging.tags.answer_store import Tagging, store_tagging
from tagging_platform.tagging.tags.answers import Answer, Failure
from tagging_platform.tagging.unread_pages import queue_unread
from tagging_platform.taxonomy.scheme import Scheme

BATCH_SIZE = 64


def tag_pages(home: Home, tagger: Taggers, campaign_keys: Sequence[str] | None) -> Tally:
    """Tags the due links of these campaigns, or of all. With no taxonomy they stay pending."""
    if (scheme := offered_scheme(home.state, home.exclusions_file)) is None:
        return Tally()
    queue_unread(home)
    tagger.prepare(scheme)
    max_attempts = home.settings.tagging.max_attempts
    with open_queue(home.state, Stage.TAGS, campaign_keys, max_attempts) as queue:
        for tasks in queue.batches(BATCH_SIZE):
            scheme = offered_scheme(home.state, home.exclusions_file)
            if scheme is None:
                break
            _tag_batch(home, tagger, scheme, queue, {task.link_id: task for task in tasks})
        return queue.tally


def _tag_batch(
    home: Home, taggers: Taggers, scheme: Scheme, queue: WorkQueue, tasks: dict[int, Task]
) -> None:
    with home.state.read() as connection:
        ruled = set(ruled_topics(connection, list(tasks)).filter(scheme=scheme.name)["link_id"])
    pages: list[StoredPage] = []
    for link_id, task in tasks.items():
        if link_id in ruled:
            queue.complete(task)
        elif page := load_stored_page(home, task.snapshot_id):
            pages.append(page)
        else:
            require_own_lake(home.lake, home.state)
            queue.fail(task, "the page's clean text is missing from the lake", is_permanent=True)
    for page, result in _results(home.state, taggers, scheme, pages) if pages else ():
        task = tasks[page.link_id]
        if isinstance(result, Tagging):
            queue.complete(task, partial(_record, home.settings.tagging, page.link_id, result))
        elif result.put_off:
            queue.defer(task, result.reason, result.put_off)
        else:
            queue.fail(task, result.reason)


def _results(
    state: State, taggers: Taggers, scheme: Scheme, pages: list[StoredPage]
) -> Iterator[tuple[StoredPage, Tagging | Failure]]:
    if taggers.is_cascading(scheme):
        from tagging_platform.tagging.quality.certificates import load_certificates  # noqa: PLC0415
        from tagging_platform.tagging.quality.thresholds import is_sure  # noqa: PLC0415

        embedded = taggers.embedded(scheme)
        with state.read() as connection:
            certificates = load_certificates(connection, embedded.identity)
        first_answers = ask_in_shadow(state, embedded, pages)
        sure = {
            snapshot_id
            for snapshot_id, answer in first_answers.items()
            if isinstance(answer, Answer) and is_sure(answer, certificates)
        }
        yield from ask(state, embedded, [page for page in pages if page.snapshot_id in sure])
        pages = [page for page in pages if page.snapshot_id not in sure]
    yield from ask(state, taggers.main(scheme), pages)


def _record(
    settings: TaggingSettings, link_id: int, tagging: Tagging, connection: sa.Connection
) -> None:
    store_tagging(connection, tagging, is_live=True)
    if audit_sort_key(link_id) < settings.audit_share:
        add_to_audit(connection, tagging.identity.scheme, [link_id])
