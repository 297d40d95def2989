"""A scratch copy of a home, for `benchmarks.console` to sign in to, review in and edit."""

import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import polars as pl
import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.ingest.attributes.attribute_import import store_attributes
from tagging_platform.ingest.consent.statuses import read_consent
from tagging_platform.marts.connection import open_marts
from tagging_platform.marts.freshness import published_database
from tagging_platform.storage.home import Home
from tagging_platform.storage.page import Page, store_page
from tagging_platform.storage.state.schema.consent import consent_events
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.state.schema.pages import pages, snapshots
from tagging_platform.storage.state.schema.reviews import reviews
from tagging_platform.storage.state.schema.tags import experiments
from tagging_platform.tagging.model_trials import TRIAL_PAGES
from tagging_platform.tagging.reviews.audits import draw_more
from tagging_platform.tagging.reviews.topic_choices import require_scheme
from tagging_platform.tagging.tags.answer_store import Tagging, store_tagging
from tagging_platform.tagging.tags.answers import Answer, Identity, Suggestion

UNSURE_SHARE, REVIEWED_SHARE, AUDIT_SHARE = 0.4, 0.2, 0.05
_HALVES = """
    insert into filter_groups
    select -1 - range, null, 'half', ['even', 'odd'][range + 1],
        ((select count(*) from recipients) + range) // 2
    from range(2);
    insert into filter_members select -1 - row_number() over () % 2, row_number() over ()
    from recipients;
    insert into topic_attributes by name
    select attribute, value, scheme, topic_id, depth, people, people as group_readers,
        0.1 as share_of_reading, 1 as lift, false as is_significant
    from filter_groups, topics where attribute = 'half'
"""


def copy_home(source: Path, target: Path) -> Home:
    """The lake and the marts are only linked, since nothing here changes their files."""
    if Home(source).settings.state.url:
        raise SystemExit("This needs a home whose state is its own state.db.")
    for folder in ("lake", "marts"):
        shutil.copytree(source / folder, target / folder, copy_function=os.symlink)
    for name in ("settings.toml", "exclusions.json", "format_version"):
        shutil.copy(source / name, target)
    with (
        closing(sqlite3.connect(f"{(source / 'state.db').as_uri()}?mode=ro", uri=True)) as state,
        closing(sqlite3.connect(target / "state.db")) as copy,
    ):
        state.backup(copy)
    return Home.open(target)


def simulate_attribute(home: Home) -> None:
    """Divides everyone into two halves, in a copy of the marts, which spares building them."""
    row = pl.DataFrame({"email": ["ada@example.org"], "half": ["odd"]})
    store_attributes(home, row, ["half"], source="benchmark")
    database = published_database(home)
    original = database.resolve()
    database.unlink()
    shutil.copy(original, database)
    with duckdb.connect(database) as marts:
        marts.execute(_HALVES)


def simulate_opt_outs(home: Home) -> None:
    """One in fifty unsubscribes, and the statuses are worked out as the next build would."""
    with open_marts(home) as marts:
        leavers = marts.execute("select recipient_id from recipients where hash(email) % 50 = 0")
        rows = [{"source_id": each} for (each,) in leavers.fetchall()]
    left = {"content_hash": "", "sender": "", "mailing_list": "", "event": "unsubscribe"}
    with home.state.write() as connection:
        if rows:
            connection.execute(
                consent_events.insert().values(**left, occurred_at=clock.now()), rows
            )
    read_consent(home)


def simulate_tagging(home: Home) -> int:
    """Gives each link a page and a model's answer, if none has one. Says how many it gave.

    The home of `benchmarks.marts` has only imported reviews, so nothing in it would wait.
    """
    rng, scheme = random.Random(1), require_scheme(home.state, home.exclusions_file)
    text = "\n".join(["A paragraph of a simulated page, which has fifty of them. " * 3] * 50)
    page = {"title": "A simulated page", "text_hash": ""}
    page["page_key"] = store_page(home.lake, Page(title=page["title"], text=text))
    with home.state.write() as connection:
        if connection.scalar(sa.select(sa.func.count()).select_from(pages)):
            return 0
        link_ids = connection.scalars(sa.select(links.c.link_id).where(links.c.is_taggable)).all()
        trial = Identity(scheme.name, scheme.version, "simulated on trial", "1")
        started = {"name": "trial", "settings": {}, "started_at": clock.now()}
        connection.execute(experiments.insert().values(**started, **trial._asdict()))
        for link_id in link_ids:
            capture = {"captured_at": clock.now(), "content_type": "text/html", "body_key": ""}
            insert = snapshots.insert().values(link_id=link_id, **capture)
            [key] = connection.execute(insert).inserted_primary_key
            connection.execute(pages.insert().values(snapshot_id=key, **page))
            connection.execute(links.update().filter_by(link_id=link_id).values(snapshot_id=key))
            if rng.random() > REVIEWED_SHARE:
                undo = reviews.update().filter_by(link_id=link_id)
                connection.execute(undo.values(undone_at=clock.now(), undone_by="benchmark"))
            sure = 0.5 if rng.random() < UNSURE_SHARE else 0.99
            lineages = [scheme.lineage(t.id) for t in rng.sample(scheme.topics, 5)]
            answer = Answer(
                tuple(Suggestion(s, (sure,) * len(s), n > 0) for n, s in enumerate(lineages)), None
            )
            identity = Identity(scheme.name, scheme.version, "simulated", "1")
            store_tagging(connection, Tagging(key, key, identity, f"{key}", answer), is_live=True)
            if key <= TRIAL_PAGES:
                tried = Tagging(key, key, trial, f"{key}", answer)
                store_tagging(connection, tried, is_live=False)
    draw_more(home.state, scheme.name, int(len(link_ids) * AUDIT_SHARE))
    return len(link_ids)
