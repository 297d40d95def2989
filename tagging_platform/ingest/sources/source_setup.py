"""Connects, changes, pauses and removes sources. Nothing is saved that has not been tested."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa
from pydantic import ValidationError

from tagging_platform.core import clock
from tagging_platform.core.errors import FieldError, InputError, cause_of
from tagging_platform.core.settings.privacy import PrivacySettings
from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.ingest.platforms.api_connection import ApiError
from tagging_platform.ingest.platforms.platform_accounts import PLATFORMS
from tagging_platform.ingest.sources.pull_runner import import_posts, open_reader
from tagging_platform.ingest.sources.source import KINDS, SQL, WEBHOOK, Options, Source
from tagging_platform.ingest.sources.source_store import find_source, list_sources, update_source
from tagging_platform.ingest.sources.spool import Spool
from tagging_platform.ingest.sources.webhook_receiver import renew_address
from tagging_platform.storage.home import Home
from tagging_platform.storage.saved_secrets import delete_secrets, read_secrets, save_secrets
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.segments import syncs
from tagging_platform.storage.state.schema.sources import seen_events, sources

_HISTORY_DAYS = 730
_LONGEST_NAME = 40
_ONLY_FOR = {
    "since": tuple(PLATFORMS),
    "timezone": (SQL, WEBHOOK),
    **dict.fromkeys(("query", "cursor", "attributes", "confirmed"), (SQL,)),
}
# A change to any of these makes the position meaningless.
_WHAT_IS_READ = {"since", "query", "cursor", "attributes", "timezone"}


class Credential(NamedTuple):
    """Something to type when connecting. For a platform, `key` is its `writeback` setting."""

    key: str
    label: str
    hint: str = ""
    is_secret: bool = True
    is_needed: bool = True


_CREDENTIALS = {
    "mailchimp": (
        Credential("mailchimp_api_key", "API key", "It ends in a data centre, such as -us21."),
        Credential(
            "mailchimp_audience_id",
            "Audience id",
            "Only for syncing segments back. Every audience is pulled.",
            is_secret=False,
            is_needed=False,
        ),
    ),
    "klaviyo": (
        Credential(
            "klaviyo_api_key",
            "Private API key",
            "It must read events, metrics, profiles, campaigns and templates.",
        ),
    ),
    "hubspot": (
        Credential(
            "hubspot_access_token",
            "Service key",
            "It needs the content scope. An older private app's token works too.",
        ),
    ),
    "marketing-cloud": (
        Credential("marketing_cloud_auth_url", "Authentication base URI", is_secret=False),
        Credential("marketing_cloud_client_id", "Client id", is_secret=False),
        Credential(
            "marketing_cloud_client_secret",
            "Client secret",
            "Of a server-to-server package that reads tracking events, email and subscribers.",
        ),
        Credential(
            "marketing_cloud_account_id", "Business unit's MID", is_secret=False, is_needed=False
        ),
    ),
    SQL: (
        Credential(
            "url",
            "Database URL",
            "Such as postgresql://user:password@host/database. Use an account that can only read.",
        ),
    ),
    WEBHOOK: (),
}


class Connected(NamedTuple):
    """`finding` is what its test said. A webhook's `address` has its secret, this once."""

    source: Source
    finding: str
    address: str | None = None


def credentials_for(settings: WritebackSettings, kind: str) -> list[Credential]:
    """What there is to type. What the settings state outranks it, and is not asked for."""
    if kind not in KINDS:
        raise InputError(f"{kind!r} is not a kind of source. Choose from {', '.join(KINDS)}.")
    stated = {key for key, value in settings if value}
    # A secret from the settings must not be sent to an address that was typed here.
    if any(each.is_secret and each.key in stated for each in _CREDENTIALS[kind]):
        stated.add("marketing_cloud_auth_url")
    return [each for each in _CREDENTIALS[kind] if each.key not in stated]


def read_options(given: Mapping[str, object]) -> Options:
    """Options from a form or the command line, in which an empty value is one not given."""
    try:
        return Options.model_validate({k: v for k, v in given.items() if v not in (None, "", ())})
    except ValidationError as error:
        raise _field_error(error) from None


def add_source(
    home: Home, kind: str, name: str | None, options: Options, typed: Mapping[str, str], author: str
) -> Connected:
    """Tests and saves a source, and asks for its first pull."""
    saved = _with_typed(home.settings.writeback, kind, {}, typed)
    name = _checked_name(home, kind, name)
    options = _checked_options(home.settings.privacy, kind, options)
    finding = _test(home, kind, options, saved)
    row = {
        "name": name,
        "kind": kind,
        "options": options.model_dump(mode="json"),
        "is_paused": False,
        "author": author,
        "created_at": (now := clock.now()),
        "position": {},
        "rows_pulled": 0,
        "requested_at": None if kind == WEBHOOK else now,
    }
    with home.lock("sources"):
        _checked_name(home, kind, name)
        if saved:
            save_secrets(home.secrets, name, saved)
        with home.state.write(changes_marts=False) as connection:
            connection.execute(sources.insert().values(row))
    address = renew_address(home, name) if kind == WEBHOOK else None
    return Connected(find_source(home, name), finding, address)


def change_source(home: Home, name: str, options: Options, typed: Mapping[str, str]) -> Connected:
    """Tests and saves new options or keys. If what is read changes, it is read from the start."""
    source = find_source(home, name)
    saved = _with_typed(
        home.settings.writeback, source.kind, read_secrets(home.secrets, name), typed
    )
    options = options.model_copy(update={"since": options.since or source.options.since})
    options = _checked_options(home.settings.privacy, source.kind, options)
    starts_again = source.kind != WEBHOOK and any(
        getattr(options, key) != getattr(source.options, key) for key in _WHAT_IS_READ
    )
    if starts_again and source.is_pulling:
        raise InputError("Pause it first, or wait for its pull to end.")
    finding = _test(home, source.kind, options, saved)
    if saved:
        save_secrets(home.secrets, name, saved)
    own = sources.update().filter_by(name=name)
    with home.state.write(changes_marts=False) as connection:
        connection.execute(own.values(options=options.model_dump(mode="json"), problem=None))
        if source.kind != WEBHOOK:
            connection.execute(own.values(requested_at=clock.now()))
        if starts_again:
            connection.execute(own.values(position={}, reread_at=None))
            connection.execute(seen_events.delete().filter_by(source=name))
    return Connected(find_source(home, name), finding)


def set_paused(home: Home, name: str, *, is_paused: bool) -> None:
    """Pauses or resumes. A pull stops within seconds; a paused webhook still spools posts."""
    find_source(home, name)
    update_source(
        home.state, name, is_paused=is_paused, requested_at=None if is_paused else clock.now()
    )


def request_pull(home: Home, name: str) -> None:
    if find_source(home, name).is_paused:
        raise InputError("It is paused. Resume it first.")
    update_source(home.state, name, requested_at=clock.now())


def remove_source(home: Home, name: str) -> None:
    """Forgets the source and its secrets. What it has brought stays, as any import does."""
    source = find_source(home, name)
    _refuse_if_synced(home.state, home.secrets, source)
    if source.kind == WEBHOOK:
        with (spool := Spool(home, name)).locked():
            update_source(home.state, name, secret_digest=None)
        import_posts(home, name)
        spool.delete()
    delete_secrets(home.secrets, name)
    with home.state.write(changes_marts=False) as connection:
        connection.execute(sources.delete().filter_by(name=name))


def _refuse_if_synced(state: State, secrets_folder: Path, source: Source) -> None:
    """Keeps a key that syncs use, since an erasure needs it to take people off their lists."""
    if not read_secrets(secrets_folder, source.name):
        return
    with state.read() as connection:
        query = sa.select(sa.func.count()).where(syncs.c.destination == source.kind)
        if connection.scalar(query):
            raise InputError(
                f"Segments are synced to {source.title} through this connection. Remove those "
                "syncs first, or pause the source instead."
            )


def _test(home: Home, kind: str, options: Options, saved: dict[str, str]) -> str:
    if kind == WEBHOOK:
        return ""
    try:
        with open_reader(home, kind, options, saved) as reader:
            return reader.check()
    except ApiError as error:
        typed = [
            each.key for each in credentials_for(home.settings.writeback, kind) if each.is_secret
        ]
        if typed and error.status in (401, 403):
            raise FieldError(typed[0], str(error)) from None
        raise


def _with_typed(
    settings: WritebackSettings, kind: str, before: Mapping[str, str], typed: Mapping[str, str]
) -> dict[str, str]:
    asked = credentials_for(settings, kind)
    given = {each.key: text for each in asked if (text := typed.get(each.key, "").strip())}
    needed = [each for each in asked if each.is_needed]
    # They go together, so that a saved secret is never sent to a new address.
    changes = any(given.get(each.key) not in (None, before.get(each.key)) for each in needed)
    kept = {key: text for key, text in before.items() if not changes or not _is_secret(kind, key)}
    saved = kept | given
    if lacking := next((each for each in needed if each.key not in saved), None):
        raise FieldError(lacking.key, f"{lacking.label}: this is needed.")
    try:
        if kind in PLATFORMS:
            WritebackSettings.model_validate(saved)
    except ValidationError as error:
        raise _field_error(error) from None
    return saved


def _is_secret(kind: str, key: str) -> bool:
    return any(each.is_secret for each in _CREDENTIALS[kind] if each.key == key)


def _checked_name(home: Home, kind: str, given: str | None) -> str:
    """Validates a new source's name. A platform has one account, named after the platform."""
    letters = unicodedata.normalize("NFKD", given or kind).encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"[a-z0-9]+", letters.lower()))
    if kind in PLATFORMS and name != kind:
        raise FieldError("name", f"A home has one {KINDS[kind]} account, and it is called {kind}.")
    if not 0 < len(name) <= _LONGEST_NAME:
        raise FieldError("name", f"A name needs 1 to {_LONGEST_NAME} Latin letters or digits.")
    if kind not in PLATFORMS and name in PLATFORMS:
        raise FieldError("name", f"The name {name} is kept for the account on {KINDS[name]}.")
    if any(each.name == name for each in list_sources(home)):
        raise FieldError("name", f"There is already a source called {name}.")
    return name


def _checked_options(settings: PrivacySettings, kind: str, options: Options) -> Options:
    for key, kinds in _ONLY_FOR.items():
        if getattr(options, key) and kind not in kinds:
            raise FieldError(key, f"A source of the kind {kind} takes no {key}.")
    for key in ("query", "cursor") if kind == SQL else ():
        if not getattr(options, key):
            raise FieldError(key, f"A SQL source needs a {key}.")
    today = clock.now().date()
    if options.since and options.since > today:
        raise FieldError("since", "That day is yet to come.")
    if kind in PLATFORMS and not options.since:
        days = min(_HISTORY_DAYS, settings.retention_days or _HISTORY_DAYS)
        return options.model_copy(update={"since": today - timedelta(days=days)})
    return options


def _field_error(error: ValidationError) -> FieldError:
    """Pydantic's own message would quote the value, which may be a secret."""
    problem = error.errors()[0]
    field, cause = str(problem["loc"][0]), cause_of(problem)
    return FieldError(field, f"{field.replace('_', ' ').capitalize()}: {cause}.")
