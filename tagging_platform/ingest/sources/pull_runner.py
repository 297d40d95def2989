"""Tests and pulls a source of any kind, and records how that went."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

import httpx2

from tagging_platform.core import clock
from tagging_platform.core.errors import InputError, PlatformError
from tagging_platform.core.machine_faults import raising_machine_faults
from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.core.text.words import plural
from tagging_platform.ingest.platforms.api_connection import open_client
from tagging_platform.ingest.platforms.platform_accounts import PLATFORMS, with_saved
from tagging_platform.ingest.sources.pull import Pull, SourceReader, StoppedError
from tagging_platform.ingest.sources.readers.hubspot import HubSpotReader
from tagging_platform.ingest.sources.readers.klaviyo import KlaviyoReader
from tagging_platform.ingest.sources.readers.mailchimp import MailchimpReader
from tagging_platform.ingest.sources.readers.marketing_cloud import MarketingCloudReader
from tagging_platform.ingest.sources.readers.posts import PostsReader
from tagging_platform.ingest.sources.readers.sql import SqlReader
from tagging_platform.ingest.sources.source import SQL, WEBHOOK, Options, Source
from tagging_platform.ingest.sources.source_store import find_source, pull_lock, update_source
from tagging_platform.ingest.sources.spool import Spool
from tagging_platform.storage.home import Home
from tagging_platform.storage.saved_secrets import read_secrets
from tagging_platform.storage.scratch import import_scratch
from tagging_platform.storage.work.locks import acquire_or_raise

_PLATFORMS: dict[str, Callable[[httpx2.Client, WritebackSettings], SourceReader]] = {
    "mailchimp": MailchimpReader,
    "klaviyo": KlaviyoReader,
    "hubspot": HubSpotReader,
    "marketing-cloud": MarketingCloudReader,
}
_LOOKS_BACK_EVERY = timedelta(days=1)
# Whoever lists the sources holds a pull's lock for an instant.
_LOCK_WAIT_S = 1


class AlreadyPullingError(PlatformError):
    """Another process is pulling the source."""


@dataclass(frozen=True)
class PullReport:
    """`problem` is why it ended early. The `rows` are stored either way."""

    rows: int
    problem: str | None
    note: str | None
    was_stopped: bool = False

    def summary(self) -> str:
        stopped = "It was paused or removed meanwhile." if self.was_stopped else None
        rows = f"{plural(self.rows, 'new row')}."
        return " ".join(filter(None, (rows, self.problem, self.note, stopped)))


def check_source(home: Home, name: str) -> str:
    """Says what the source gives, or raises `PlatformError`. Nothing is stored."""
    with _reader_of(home, find_source(home, name)) as reader:
        return reader.check()


def pull_source(
    home: Home,
    name: str,
    on_progress: Callable[[str], None] = lambda _: None,
    *,
    by_hand: bool = False,
    waits: bool = False,
) -> PullReport:
    """Pulls what is new. It also searches for late events once a day, and whenever asked.

    Raises `AlreadyPullingError`, unless it `waits` its turn.
    """
    find_source(home, name)
    busy = AlreadyPullingError(f"{name} is being pulled already.")
    held = acquire_or_raise(pull_lock(home, name), busy, -1 if waits else _LOCK_WAIT_S)
    with held, import_scratch(home.cache) as folder:
        source, now = find_source(home, name), clock.now()
        is_time = not source.reread_at or now - source.reread_at >= _LOOKS_BACK_EVERY
        looks_back = by_hand or is_time or source.requested_at is not None
        update_source(home.state, name, started_at=now, requested_at=None, progress="Starting")
        return _run(Pull(home, source, folder, on_progress, looks_back=looks_back))


def import_posts(home: Home, name: str) -> None:
    """Imports all that a webhook holds, even if it is paused, or raises `PlatformError`."""
    if Spool(home, name).files() and (problem := pull_source(home, name, waits=True).problem):
        raise PlatformError(f"The posts to {name} could not be imported. {problem}")


def _run(pull: Pull) -> PullReport:
    home, source = pull.home, pull.source
    try:
        with raising_machine_faults(), _reader_of(home, source) as reader:
            try:
                reader.read(pull)
            except BaseException:
                # What was read before the fault need not be read again.
                with suppress(StoppedError, PlatformError):
                    pull.store()
                raise
            pull.store()
    except StoppedError:
        update_source(home.state, source.name, progress=None)
        return PullReport(pull.rows_stored, None, None, was_stopped=True)
    except PlatformError as error:
        update_source(home.state, source.name, progress=None, problem=str(error))
        return PullReport(pull.rows_stored, str(error), None)
    except Exception as error:
        # Its text could quote a row.
        problem = f"The pull failed unexpectedly ({type(error).__name__}). See the run's log."
        update_source(home.state, source.name, progress=None, problem=problem)
        raise
    note = " ".join(pull.notes) or None
    if source.kind == SQL and not pull.looks_back:
        # Its unread rows are counted only when looking back.
        note = source.note
    update_source(
        home.state,
        source.name,
        progress=None,
        problem=None,
        note=note,
        pulled_at=clock.now(),
        reread_at=pull.now if pull.looks_back else source.reread_at,
    )
    return PullReport(pull.rows_stored, None, note)


@contextmanager
def _reader_of(home: Home, source: Source) -> Iterator[SourceReader]:
    if source.kind == WEBHOOK:
        yield PostsReader(home, source)
        return
    with open_reader(
        home, source.kind, source.options, read_secrets(home.secrets, source.name)
    ) as reader:
        yield reader


@contextmanager
def open_reader(
    home: Home, kind: str, options: Options, saved: dict[str, str]
) -> Iterator[SourceReader]:
    """The reader of a database or a platform. `saved` are the secrets that an admin typed."""
    if kind == SQL:
        if "url" not in saved:
            raise InputError("This home does not have the database's URL. Enter it again.")
        yield SqlReader(home, saved["url"], options)
        return
    settings, platform = with_saved(home.settings.writeback, saved), PLATFORMS[kind]
    if not platform.is_set_in(settings):
        raise InputError(f"This home does not have the key to {platform.title}. Enter it again.")
    with open_client() as client:
        yield _PLATFORMS[kind](client, settings)
