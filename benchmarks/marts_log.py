"""The simulated year that `benchmarks.marts` builds from.

Of the events, 35% are deliveries, 35% clicks, 29% page views and 1% goals. There are 100 email
campaigns of 20 links and 5,000 pages, each with one or two of 150 leaves in a tree of 200 topics.
Some people are far more active than others, and nobody favours a topic, so that the interest
matrix is as large as so many events can make it.
"""

import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.campaign_links import stale_link_campaigns, sync_campaign_links
from tagging_platform.ingest.events.builder import build_events, stale_event_campaigns
from tagging_platform.ingest.imports.importer import import_file
from tagging_platform.storage.home import Home
from tagging_platform.tagging import scheme_changes
from tagging_platform.tagging.reviews.review_import import import_reviews

EVENTS, PEOPLE, CAMPAIGNS, LINKS_EACH, PAGES = 20_000_000, 1_000_000, 100, 20, 5_000
DAY = 86_400
SITE = "https://example.edu/pages/"


def simulate_home(path: Path, scale: float) -> None:
    home = Home.open(path)
    rng = np.random.default_rng(7)
    with tempfile.TemporaryDirectory(dir=path) as scratch:
        tag_pages(home, rng, Path(scratch))
        activity = rng.lognormal(0, 0.8, int(PEOPLE * scale))
        for simulate in (emails, site):
            log = Path(scratch) / f"{simulate.__name__}.parquet"
            simulate(rng, activity / activity.sum(), int(EVENTS * scale)).sink_parquet(log)
            import_file(home, log, ImportOptions())
    build_events(home, stale_event_campaigns(home))
    sync_campaign_links(home, stale_link_campaigns(home))


def add_campaign(home: Home, folder: Path) -> None:
    row = f"Extra {time.time_ns()},p1@example.org,{SITE}1,2026-06-01T00:00:00Z"
    (folder / "extra.csv").write_text(f"campaign,recipient,url,time\n{row}\n", encoding="utf-8")
    import_file(home, folder / "extra.csv", ImportOptions())


def next_campaign(scale: float, earlier: int) -> pl.LazyFrame:
    """One more send like the others, after `earlier` such. It is the latest, so every age moves.

    One in a hundred of its people is new, so everybody's number moves too.
    """
    rng, count = np.random.default_rng(8 + earlier), int(EVENTS * scale) * 35 // 100 // CAMPAIGNS
    person = rng.choice(int(PEOPLE * scale * 1.01), count, replace=False)
    sent, campaign = np.full(count, (361 + 3 * earlier) * DAY), np.full(count, CAMPAIGNS + earlier)
    page = campaign * LINKS_EACH + rng.integers(LINKS_EACH, size=count)
    clicked = sent + rng.uniform(600, DAY, count)
    return pl.concat(
        [
            log_rows("delivered", person, sent, campaign=campaign),
            log_rows("click", rng.choice(person, count), clicked, campaign=campaign, page=page),
        ],
        how="diagonal",
    )


def tag_pages(home: Home, rng: np.random.Generator, folder: Path) -> None:
    parents = {f"c{n}": "" for n in range(10)}
    parents |= {f"g{n}": f"c{n % 10}" for n in range(40)}
    parents |= {f"t{n}": f"g{n % 40}" for n in range(150)}
    tree = pl.DataFrame({"id": [*parents], "parent_id": [*parents.values()], "name": [*parents]})
    tree.write_csv(folder / "topics.csv")
    scheme_changes.import_file(home, folder / "topics.csv", "benchmark", "")
    tags = [
        (f"{SITE}{page}", f"t{leaf}")
        for page in range(PAGES)
        for leaf in rng.choice(150, rng.integers(1, 3), replace=False)
    ]
    pl.DataFrame(tags, ["url", "topic_id"], orient="row").write_csv(folder / "reviews.csv")
    import_reviews(home.state, home.exclusions_file, folder / "reviews.csv", "benchmark")
    draft = "".join(f"{SITE}{page}\n" for page in range(LINKS_EACH))
    (folder / "draft.txt").write_text(draft, encoding="utf-8")
    import_file(home, folder / "draft.txt", ImportOptions())


def emails(rng: np.random.Generator, activity: np.ndarray, events: int) -> pl.LazyFrame:
    count = events * 35 // 100
    person = np.arange(count) % len(activity)
    campaign = (
        rng.integers(CAMPAIGNS, size=len(activity))[person] + np.arange(count) // len(activity) * 13
    ) % CAMPAIGNS
    sent = campaign * 3.5 * DAY
    send = rng.choice(count, count, p=activity[person] / activity[person].sum())
    page = campaign[send] * LINKS_EACH + rng.integers(LINKS_EACH, size=count)
    clicked = sent[send] + 600 + rng.exponential(DAY / 2, count)
    return pl.concat(
        [
            log_rows("delivered", person, sent, campaign=campaign),
            log_rows("click", person[send], clicked, campaign=campaign[send], page=page),
        ],
        how="diagonal",
    )


def site(rng: np.random.Generator, activity: np.ndarray, events: int) -> pl.LazyFrame:
    views, goals = events * 29 // 100, events // 100
    person = rng.choice(len(activity), views // 3, p=activity)
    start = rng.uniform(0, 360 * DAY, len(person))
    session = rng.integers(len(person), size=views)
    page = (rng.random(views) ** 2 * PAGES).astype(int)
    viewed = start[session] + rng.uniform(0, 900, views)
    lucky = rng.choice(len(person), goals, replace=False)
    return pl.concat(
        [
            log_rows("page_view", person[session], viewed, session=session, page=page),
            log_rows("goal", person[lucky], start[lucky] + 901, session=lucky, value=lucky % 100),
        ],
        how="diagonal",
    )


def log_rows(
    event: str, person: np.ndarray, seconds: np.ndarray, **more: np.ndarray
) -> pl.LazyFrame:
    rows = pl.LazyFrame({"recipient": person, "time": seconds.astype(int), **more}).with_columns(
        event=pl.lit(event),
        recipient=pl.format("p{}@example.org", "recipient"),
        time=datetime(2026, 1, 1, tzinfo=UTC) + pl.duration(seconds="time"),
    )
    if "page" in more:
        rows = rows.with_columns(url=SITE + pl.col("page").cast(pl.String)).drop("page")
    return rows
