"""Where emails and lists of links belong: with the send that they were, or beside it.

A list never alters a send. An email joins the send of its name if it holds most of the links
that were clicked there, and a revision replaces its draft. All of this follows from the imports
that are held, so their order makes no difference, and taking one back undoes its effect.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import polars as pl
import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.campaign_names import PLAIN_SOURCE, campaign_key
from tagging_platform.pages.links.link_verdicts import judge_link
from tagging_platform.storage.exclusions import Exclusions
from tagging_platform.storage.lake import Lake
from tagging_platform.storage.lake.layout import BRONZE_EVENTS
from tagging_platform.storage.state.database import upsert
from tagging_platform.storage.state.schema.campaigns import campaigns
from tagging_platform.storage.state.schema.imports import import_campaigns, imports

Share = sa.Row[*tuple[Any, ...]]

# Stored suffixes for the key and name of a list that shares its name with a send.
KEY_SUFFIX, NAME_SUFFIX = "-draft", " (draft)"
# Stored as an import's source. A platform has said which send a `SENT_EMAIL` was.
EMAIL, SENT_EMAIL = "email", "sent email"

_SHARES = import_campaigns.c
STORED_KEY = sa.func.coalesce(_SHARES.moved_from, _SHARES.campaign_key)
SHARES = sa.select(
    import_campaigns, STORED_KEY.label("stored_key"), imports.c.source, imports.c.imported_at
).join_from(import_campaigns, imports)


def place_lists(connection: sa.Connection, lake: Lake, keys: Collection[str]) -> set[str]:
    """Moves the lists that a change to these campaigns bears on. Returns the keys that changed."""
    lists: dict[str, list[Share]] = defaultdict(list)
    movable = SHARES.where(_SHARES.kind == "list", imports.c.source != SENT_EMAIL)
    for share in connection.execute(movable):
        lists[share.stored_key].append(share)
    sends = _sends_by_name(connection) if lists else {}
    moved: set[str] = set()
    for own, shares in lists.items():
        namesakes = sends.get(own, set())
        if {own, *namesakes, *(each.campaign_key for each in shares)}.isdisjoint(keys):
            continue
        apart = own + KEY_SUFFIX if own in namesakes else own
        joined = None
        for share in sorted(shares, key=_precedence, reverse=True):
            if _is_email(share):
                # An earlier draft follows the email that was sent, which replaces it there.
                joined = _send_of(connection, lake, share, namesakes) or joined
            place = joined if joined and _is_email(share) else apart
            if place != share.campaign_key:
                _move(connection, share, place)
                moved |= {share.campaign_key, place}
    return moved


def without_replaced(shares: Sequence[Share]) -> list[Share]:
    """Leaves out each email that another in its campaign replaces. `shares` are of `SHARES`."""
    emails = sorted(filter(_is_email, shares), key=_precedence)
    latest = {each.campaign_key: each.import_id for each in emails}
    return [s for s in shares if not _is_email(s) or latest[s.campaign_key] == s.import_id]


def draft_notes(connection: sa.Connection, import_id: str) -> Iterator[str]:
    """Notes that say whether an imported email or list joined a send, was renamed or replaced."""
    own = sa.select(_SHARES.campaign_key).filter_by(import_id=import_id, kind="list")
    shares = connection.execute(SHARES.where(_SHARES.campaign_key.in_(own))).all()
    in_force = without_replaced(shares)
    for share in (each for each in shares if each.import_id == import_id):
        beside = [each for each in shares if each.campaign_key == share.campaign_key]
        if share.campaign_key.endswith(KEY_SUFFIX):
            why = ", since this email lacks most of its clicked links" if _is_email(share) else ""
            yield (
                f"A send has this name, and stays as it is{why}. "
                f'These links are under "{share.name}{NAME_SUFFIX}".'
            )
        if share not in in_force:
            yield f'A later draft of "{share.name}" replaces it. Take that back to use this one.'
            continue
        if any(each.kind != "list" for each in beside):
            yield f'It is the email of the send "{share.name}", so all its links count as sent.'
        if _is_email(share) and any(each not in in_force for each in beside):
            yield f'It replaces the earlier draft of "{share.name}". Take it back to restore that.'


def _sends_by_name(connection: sa.Connection) -> dict[str, set[str]]:
    """The keys of the campaigns with events, by each key that a list of their name would have."""
    names = sa.select(_SHARES.campaign_key, _SHARES.name).where(_SHARES.kind != "list").distinct()
    sends: dict[str, set[str]] = defaultdict(set)
    for send in connection.execute(names):
        sends[send.campaign_key].add(send.campaign_key)
        sends[campaign_key(PLAIN_SOURCE, send.name)].add(send.campaign_key)
    return sends


def _send_of(
    connection: sa.Connection, lake: Lake, email: Share, namesakes: Collection[str]
) -> str | None:
    """The send of whose clicked links the email holds the largest share, if that is over half."""
    held: dict[str, float] = {}
    for key in sorted(namesakes):
        logs = connection.execute(
            SHARES.where(_SHARES.campaign_key == key, _SHARES.kind == "email")
        ).all()
        # An import has one row for each campaign, so it cannot join a send that it has events in.
        if logs and all(each.import_id != email.import_id for each in logs):
            tokens = tuple({name for each in logs for name in each.token_parameters})
            clicked = _pages(lake, logs, "click", tokens)
            held[key] = len(clicked & _pages(lake, [email], "link", tokens)) / max(len(clicked), 1)
    best = max(held, key=held.__getitem__, default=None)
    return best if best and held[best] > 0.5 else None


def _pages(lake: Lake, shares: Sequence[Share], event: str, tokens: tuple[str, ...]) -> set[str]:
    """The pages of that event in one campaign's shares, without the recipients' parameters."""
    files = [
        path for each in shares for path in import_files.parts(lake, BRONZE_EVENTS, each.import_id)
    ]
    rows = import_files.scan(files).filter(
        pl.col("status").is_null(), event=event, campaign_key=shares[0].stored_key
    )
    urls = rows.select("url").drop_nulls().unique().collect(engine="streaming")["url"]
    exclusions = Exclusions(parameters=tokens)
    return {page for url in urls if (page := judge_link(url, exclusions).canonical)}


def _move(connection: sa.Connection, share: Share, place: str) -> None:
    campaign = {"campaign_key": place, "name": share.name, "source": PLAIN_SOURCE, "kind": "list"}
    upsert(connection, campaigns, [{**campaign, "created_at": clock.now()}])
    connection.execute(
        import_campaigns.update()
        .filter_by(import_id=share.import_id, campaign_key=share.campaign_key)
        .values(
            campaign_key=place, moved_from=None if place == share.stored_key else share.stored_key
        )
    )


def _precedence(share: Share) -> tuple[object, ...]:
    return share.source == SENT_EMAIL, share.imported_at, share.import_id


def _is_email(share: Share) -> bool:
    return share.kind == "list" and not {EMAIL, SENT_EMAIL}.isdisjoint(share.source.split(", "))
