"""Takes a provider's post: checks its secret, recognises its events, and makes them durable."""

import hashlib
import hmac
import secrets
from codecs import BOM_UTF8
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from tagging_platform.core.errors import InputError
from tagging_platform.core.files.envelopes import records_in
from tagging_platform.core.files.table import SAMPLE_ROWS, sample_of
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.settings.ingest import IngestSettings
from tagging_platform.ingest.logs.layout import Layout
from tagging_platform.ingest.logs.layout_detection import all_layouts
from tagging_platform.ingest.logs.plain_log import plain_layout
from tagging_platform.ingest.sources.pull import as_line
from tagging_platform.ingest.sources.source import WEBHOOK
from tagging_platform.ingest.sources.source_store import find_source, update_source
from tagging_platform.ingest.sources.spool import Spool
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.sources import sources


class WrongSecretError(InputError):
    """The secret is wrong or the source unknown. Both read alike, so names cannot be guessed."""

    def __init__(self) -> None:
        super().__init__("No webhook has that name and secret.")


def renew_address(home: Home, name: str) -> str:
    """Gives the webhook a new secret, and returns its address with it. Only a hash is kept."""
    if find_source(home, name).kind != WEBHOOK:
        raise InputError(f"{name} is not a webhook.")
    secret = secrets.token_urlsafe(32)
    update_source(home.state, name, secret_digest=_digest(secret), problem=None)
    return f"{home.settings.serve.console_origin}/hooks/{name}?secret={secret}"


def require_secret(state: State, name: str, secret: str) -> None:
    query = sa.select(sources.c.name, sources.c.secret_digest)
    with state.read() as connection:
        expected = {row.name: row.secret_digest for row in connection.execute(query)}.get(name)
    if not hmac.compare_digest(expected or "", _digest(secret)):
        raise WrongSecretError


def receive_post(home: Home, name: str, secret: str, body: bytes) -> int:
    """Returns the number of events, once they are on disk. Raises `InputError` if it has none."""
    records = _records(body.removeprefix(BOM_UTF8))
    if not records:
        return 0
    layout, spool = _layout(home.settings.ingest, records), Spool(home, name)
    lines = b"".join(map(as_line, records))
    with spool.locked():
        # Checked under the lock, so that no post is acknowledged after its source's last import.
        require_secret(home.state, name, secret)
        spool.append(fingerprint(layout.source, layout.required_columns)[:12], lines)
    return len(records)


def _records(body: bytes) -> list[dict[str, Any]]:
    try:
        values = from_json(body)
    except ValueError:
        try:
            values = [from_json(line) for line in body.splitlines() if line.strip()]
        except ValueError:
            raise InputError("The body must be JSON or JSON Lines, in UTF-8.") from None
    records = list(records_in(values))
    if None in records:
        raise InputError("The body must be an event, or a list of events.")
    return list(filter(None, records))


def _layout(settings: IngestSettings, records: list[dict[str, Any]]) -> Layout:
    sample = sample_of(records[:SAMPLE_ROWS])
    layouts = (*all_layouts(settings), plain_layout(sample))
    if found := next((layout for layout in layouts if layout.fits(sample)), None):
        return found
    raise InputError(
        "These are not the events of a known provider, nor have they a recipient, a time, and a "
        "url or event."
    )


def _digest(secret: str) -> str:
    """A fast hash is enough for a random secret."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
