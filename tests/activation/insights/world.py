"""A simulated audience with planted habits, and a home whose marts are built from it."""

import random
import shutil
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cache

import pytest

from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.imports.importer import import_file
from tagging_platform.marts.segments.segment_store import create_segment
from tagging_platform.marts.segments.syntax import parse_rule
from tagging_platform.storage.home import Home
from tagging_platform.tagging.reviews.review_import import import_reviews
from tagging_platform.taxonomy import tree_edits
from tagging_platform.taxonomy.taxonomy_files import read_taxonomy
from tagging_platform.taxonomy.versions import current_scheme
from tests.marts.building import build_marts, seed_profile
from tests.marts.world import HEADER, Event
from tests.pipeline import write_rows
from tests.schemes import publish
from tests.seeds import seed_page
from tests.sharing import built_once

TAXONOMY = """\
id,parent_id,name,description
research,,Research,
robotics,research,Robotics,
drones,research,Drones,
astronomy,research,Astronomy,
music,,Music,
theatre,,Theatre,
sport,,Sport,
careers,,Careers,
chess,,Chess,
knitting,,Knitting,
"""
# Each page's title, topic, and chance of a click in March and in April.
PAGES = {
    "arm": ("Top 10 robot arms", "robotics", 0.6, 0.6),
    "walker": ("A robot that walks", "robotics", 0.25, 0.25),
    "swarm": ("Drone swarms", "drones", 0.25, 0.25),
    "suns": ("A planet with twin suns", "astronomy", 0.15, 0.15),
    "jazz": ("Jazz in the cellar", "music", 0.15, 0.15),
    "tempest": ("The Tempest", "theatre", 0.06, 0.24),
    "derby": ("The <b>derby</b>", "sport", 0.02, 0.02),
    "fair": ("The careers fair", "careers", 0.15, 0.15),
    "gambit": ("The gambit", "chess", 0, 0),
}
PEOPLE = [f"person{number}@example.org" for number in range(900)]
MARCH, APRIL = datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 4, 1, tzinfo=UTC)
LONE_GIFT = 7777


def url(page):
    return f"https://example.edu/{page}"


@cache
def events():
    """Astronomy with music goes with a gift, and careers with applying. Two people read chess."""
    rng, rows = random.Random(1), []
    for person in PEOPLE:
        read = set()
        for month, sent in enumerate((MARCH, APRIL)):
            name = f"Issue {month}"
            rows.append(Event(name, person, "", sent, "delivered"))
            for hour, (page, (_, _, *chances)) in enumerate(PAGES.items(), start=1):
                if rng.random() < chances[month]:
                    rows.append(
                        Event(name, person, url(page), sent + timedelta(hours=hour), "click")
                    )
                    read |= {page} if month else set()
        for goal, chance in (
            ("Gift", 0.9 if {"suns", "jazz"} <= read else 0.02),
            ("Application", 0.5 if "fair" in read else 0.01),
        ):
            if rng.random() < chance:
                rows.append(Event("", person, "", APRIL + timedelta(days=5), "goal", "", goal, 10))
    return [*rows, *_visits()]


def _visits():
    """Most visits end at the swarm page. Some go on from it to the robot that walks."""
    paths = (
        [["", "arm", "swarm"]]
        + [["arm", "swarm"]] * 39
        + [["arm", "swarm", "walker", "arm"]] * 10
        + [["gambit"]] * 2
    )
    for number, path in enumerate(paths):
        visitor, start = f"visitor{number}@example.org", APRIL + timedelta(days=29, minutes=number)
        for step, page in enumerate(path):
            time = start + timedelta(minutes=step)
            yield Event("", visitor, url(page), time, "page_view", f"s{number}")
    yield Event(
        "", visitor, "", start + timedelta(minutes=2), "goal", f"s{number}", "Gift", LONE_GIFT
    )


def build_home(folder):
    with closing(Home.open(folder / "home")) as home:
        (folder / "topics.csv").write_text(TAXONOMY)
        publish(home, read_taxonomy(folder / "topics.csv"), "test", "")
        log = write_rows(folder / "log.csv", *(each.row() for each in events()), header=HEADER)
        import_file(home, log, ImportOptions())
        for page, (title, *_) in PAGES.items():
            seed_profile(
                home, seed_page(home, url(page), title, f"On {page}. " * 2000), 20, 70, 10, 5
            )
        tags = [(url(page), topic) for page, (_, topic, *_) in PAGES.items()]
        import_reviews(
            home.state,
            home.exclusions_file,
            write_rows(folder / "tags.csv", *tags, header="url,topic_id"),
            "test",
        )
        publish(
            home, tree_edits.merge(current_scheme(home.state), "drones", "robotics"), "test", ""
        )
        create_segment(home, "Subscribers", parse_rule("contactable()"), "test")
        build_marts(home)


@pytest.fixture
def planted(tmp_path_factory, tmp_path):
    """Makes the test's home a copy of the built one."""
    skipped = shutil.ignore_patterns("dbt")
    built = built_once(tmp_path_factory, "planted", build_home)
    shutil.copytree(built / "home", tmp_path / "home", symlinks=True, ignore=skipped)


@pytest.fixture
def home(planted, open_home):  # noqa: ARG001
    return open_home()
