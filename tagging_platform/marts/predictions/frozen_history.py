"""Reads a build's frozen sources as the numbered people, pages and campaigns of a `History`."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, Self

import numpy as np
import polars as pl

from tagging_platform.marts.predictions.catalogue import Catalogue, Floats, Integers
from tagging_platform.marts.predictions.history import History, arranged
from tagging_platform.marts.predictions.memo import NO_MEMO, Memo
from tagging_platform.marts.predictions.page_vectors import page_vectors
from tagging_platform.storage.home import Home
from tagging_platform.tagging.tags.tag_history import valid_at
from tagging_platform.taxonomy.scheme import TAXONOMY

# All that is read. Predictions are made again only when one of these changes.
Source = Literal[
    "campaign_links",
    "campaigns",
    "consent",
    "events",
    "identities",
    "interest_matrix",
    "link_pages",
    "links",
    "open_tag_sets",
    "open_work",
    "page_tags",
    "tag_sets",
    "topic_chances",
    "topics",
]
# With the pages' numbers, these decide who was sent what and who read what. No review changes them.
EVENT_SOURCES: tuple[Source, ...] = ("campaigns", "events", "identities", "interest_matrix")
SECONDS_PER_DAY = 86_400
# As in int_all_engagements: a view this close to a click is that click's landing.
_LANDING_SECONDS = (-60, 300)
# Numbers join three times as fast as text. Among a million ids, two share a hash once in 40M homes.
_SOURCE = pl.col("source_id").hash()
_IS_VALID = pl.col("status") != "rejected"
_FRONT_PAGE = r"^https?://[^/]+/?$"


@dataclass(frozen=True)
class FrozenHistory:
    """A `History`, with what its numbers stand for. Withheld pages are not in it."""

    history: History
    people: pl.DataFrame
    """By number: `recipient_id`, `is_contactable`, `is_subscribed` and the day `barred_from`."""
    campaigns: pl.DataFrame
    """The frozen campaigns, each with its number as `campaign`."""
    pages: pl.DataFrame
    """By number: `link_id` and `tag_set_id`."""
    contents: pl.DataFrame
    """Each `campaign` and `page` in it, for drafts too."""
    live: Integers
    """The pages that a person may be sent to today."""
    snapshot_ids: pl.Series
    """For each page, the snapshot whose vector was asked for, or null."""
    folder: Path
    """The sources that it was read from."""

    @classmethod
    def read(cls, home: Home, folder: Path, memo: Memo = NO_MEMO) -> Self:
        """A `memo` must be under the versions of `EVENT_SOURCES`."""
        sources = _Sources(folder)
        ids, pages = _ids(sources), _pages(sources)
        campaigns = sources("campaigns").rename({"campaign_number": "campaign"}).collect()
        contents = _contents(sources, pages)
        numbering = pages.select(pl.struct("link_id", "tag_set_id", "link").hash())
        frames = memo.under(numbering, contents).frames(
            partial(_arranged, sources, ids, pages, contents)
        )
        live = _live(sources, pages)
        used = pl.concat([frames["reads"]["page"].unique(), contents["page"], live])
        is_used = pl.col("page").is_in(used.implode())
        snapshots = pages.select(pl.when(is_used, "is_judged").then("snapshot_id")).to_series()
        catalogue = Catalogue.of(
            sources("topics").filter(~pl.col("is_sensitive")).collect(),
            sources("topic_chances").collect().join(pages, "tag_set_id"),
            page_vectors(home, snapshots),
            pages["link"].to_numpy(),
        )
        history = History(catalogue, ids["person"].n_unique(), **frames)
        people = _people(sources, ids, history)
        return cls(history, people, campaigns, pages, contents, live.to_numpy(), snapshots, folder)

    @cached_property
    def known_from(self) -> pl.Series:
        """The day of each person's first event of any kind, or 0 for a subscriber."""
        sources = _Sources(self.folder)
        days = pl.Series(_first_days(sources, _ids(sources), self.history.people))
        return self.people.select(pl.when("is_subscribed").then(0).otherwise(days)).to_series()


@dataclass(frozen=True)
class _Sources:
    folder: Path

    def __call__(self, name: Source) -> pl.LazyFrame:
        return pl.scan_parquet(sorted((self.folder / name).iterdir()), glob=False)

    def in_campaigns(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        numbers = self("campaigns").select("campaign_key", campaign="campaign_number")
        return rows.join(numbers, "campaign_key")


def _day(time: str) -> pl.Expr:
    return pl.col(time).dt.epoch("ms") / (1000 * SECONDS_PER_DAY)


def _ids(sources: _Sources) -> pl.DataFrame:
    """Each source id with its `person`, in order. An id is a keyed hash, so the order is random."""
    recipient = pl.col("recipient_id")
    # Nearly every id is placed by its first bytes, which sort far faster as a number.
    start = recipient.cast(pl.Binary).bin.head(8).bin.reinterpret(dtype=pl.UInt64, endianness="big")
    return (
        sources("identities")
        .select(_SOURCE, recipient, has_address=pl.col("email").is_not_null())
        .collect()
        .sort(start, recipient)
        .with_columns(person=recipient.rle_id().cast(pl.Int32))
    )


def _with_person(
    rows: pl.LazyFrame, ids: pl.DataFrame, *columns: str, **more: pl.Expr
) -> pl.DataFrame:
    """Some columns of a large source's `rows`, and their `person`."""
    return (
        rows.select(_SOURCE, *columns, **more)
        .join(ids.lazy().select("source_id", "person"), "source_id")
        .drop("source_id")
        .collect(engine="streaming")
    )


def _arranged(
    sources: _Sources, ids: pl.DataFrame, pages: pl.DataFrame, contents: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    reads = _reads(sources, ids, pages)
    clicks = reads.lazy().filter(~pl.col("is_site"))
    clicked = clicks.select("campaign", "page").unique().collect(engine="streaming")
    offers = (
        pl.concat([contents, clicked.sort("campaign", "page")])
        .join(pages.select("page", "link"), "page", maintain_order="left")
        .unique(["campaign", "link"], keep="first")
    )
    return arranged(offers, _deliveries(sources, ids), reads)


def _deliveries(sources: _Sources, ids: pl.DataFrame) -> pl.DataFrame:
    events = sources.in_campaigns(sources("events").filter(_IS_VALID, event="delivered"))
    deliveries = _with_person(events, ids, "campaign", day=_day("occurred_at"))
    once, again = _by_repetition(deliveries, "campaign")
    return pl.concat([once, _earliest(again, "person", "campaign")])


def _first_days(sources: _Sources, ids: pl.DataFrame, people: int) -> Floats:
    """By person, the day of the first event of any of these `ids`, or infinity."""
    firsts = np.full(people, np.inf)
    if ids.height:
        day = _day("occurred_at").fill_null(np.inf)
        events = _with_person(sources("events").filter(_IS_VALID), ids, day=day)
        np.minimum.at(firsts, events["person"].to_numpy(), events["day"].to_numpy())
    return firsts


def _by_repetition(rows: pl.DataFrame, number: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that alone have their person and `number`, and the few others."""
    keys = rows.select(pl.col("person").cast(pl.Int64) * 2**32 + pl.col(number)).to_series()
    in_order = np.sort(keys.to_numpy())
    repeats = keys.is_in(pl.Series(in_order[1:][in_order[1:] == in_order[:-1]]).implode())
    return rows.filter(~repeats), rows.filter(repeats)


def _earliest(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return rows.sort("day", pl.exclude("day"), nulls_last=True).unique(keys, keep="first")


def _people(sources: _Sources, ids: pl.DataFrame, history: History) -> pl.DataFrame:
    person = pl.col("person")
    ids = ids.with_columns(has_address=person.is_in(person.filter("has_address").implode()))
    is_seen = np.zeros(history.people, bool)
    is_seen[history.seen_before()] = True
    # The events are searched only for the few who were sent nothing and read nothing here.
    others = ids.filter(pl.col("has_address"), ~is_seen[ids["person"].to_numpy()])
    is_seen |= np.isfinite(_first_days(sources, others, history.people))
    is_subscribed = pl.col("status") == "subscribed"
    return (
        ids.filter(person.ne_missing(person.shift()))
        .with_columns(is_seen=is_seen)
        .join(sources("consent").collect(), "recipient_id", how="left", maintain_order="left")
        .select(
            "recipient_id",
            is_contactable=is_subscribed.fill_null(pl.col("has_address") & pl.col("is_seen")),
            is_subscribed=is_subscribed,
            barred_from=_day("opted_out_at"),
        )
    )


def _pages(sources: _Sources) -> pl.DataFrame:
    """Each tag set that is not withheld, and each link that has no tags. `link` follows moves."""
    links = sources("links")
    untagged = links.filter("is_crawlable", "is_taggable").join(
        sources("tag_sets"), "link_id", how="anti"
    )
    # Until the tagger has seen a page, nobody knows whether it is on a sensitive topic.
    flagged = sources("topics").filter("is_sensitive", scheme=TAXONOMY).collect()
    judged = sources("page_tags").filter(scheme=TAXONOMY) if flagged.height else links
    moves = links.select("link_id", today=pl.coalesce("target_link_id", "link_id"))
    return (
        pl.concat(
            [sources("open_tag_sets"), untagged.select("link_id", "snapshot_id")], how="diagonal"
        )
        .join(moves, "link_id")
        .with_columns(
            is_judged=pl.col("link_id").is_in(
                judged.select("link_id").collect()["link_id"].implode()
            )
        )
        .sort("link_id", "tag_set_id")
        .with_columns(
            page=pl.int_range(pl.len(), dtype=pl.Int32), link=pl.col("today").rank("dense") - 1
        )
        .collect()
    )


def _as_pages(rows: pl.LazyFrame, pages: pl.DataFrame) -> pl.LazyFrame:
    """Those `rows` whose link and tag set are not withheld, with their `page` and `link`."""
    numbers = pages.lazy().select("link_id", "tag_set_id", "page", "link")
    return rows.join(numbers, ["link_id", "tag_set_id"], nulls_equal=True)


def _reads(sources: _Sources, ids: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    """A person reads a link once in a campaign, or in a month on the site, however often."""
    engagements = sources.in_campaigns(sources("interest_matrix").filter(tag_number=1))
    reads = _with_person(
        _as_pages(engagements, pages),
        ids,
        *("campaign", "page", "link"),
        day=_day("first_engaged_at"),
        is_site=pl.col("session_id").is_not_null(),
    )
    once, again = _by_repetition(reads, "link")
    firsts = _earliest(_without_landings(again), "person", "campaign", "link", "is_site")
    return pl.concat([once, firsts]).drop("link")


def _without_landings(reads: pl.DataFrame) -> pl.DataFrame:
    clicks = reads.lazy().filter(~pl.col("is_site")).select("person", "link", "day")
    views = reads.lazy().with_row_index().filter("is_site")
    delay = (pl.col("day") - pl.col("day_right")) * SECONDS_PER_DAY
    landings = views.join(clicks, ["person", "link"]).filter(delay.is_between(*_LANDING_SECONDS))
    found = landings.select("index").collect(engine="streaming")["index"]
    return reads.filter(~pl.row_index().is_in(found.implode()))


def _contents(sources: _Sources, pages: pl.DataFrame) -> pl.DataFrame:
    """Each email's links, as the pages that they showed when it began. A draft's are today's."""
    emails = sources("campaigns").filter(pl.col("kind") != "site").select("campaign_key")
    counted = sources("events").filter(status="counted")
    starts = counted.group_by("campaign_key").agg(began_at=pl.min("occurred_at"))
    began = pl.col("began_at")
    shown = (
        sources.in_campaigns(sources("campaign_links"))
        .join(emails, "campaign_key", how="semi")
        .join(starts, "campaign_key", how="left")
        .with_columns(began.fill_null(pl.datetime(8000, 1, 1, time_zone="UTC")))
        .join(sources("link_pages").filter("earns_interest"), "link_id")
        .filter(
            (began >= pl.col("valid_from")).fill_null(value=True),
            (began < pl.col("valid_until")).fill_null(value=True),
        )
        .select("campaign", "began_at", link_id="page_link_id")
        .collect(engine="streaming")
    )
    sets = sources("tag_sets").filter(tag_number=1).select("link_id", "valid_from", "tag_set_id")
    dated = valid_at(shown.lazy(), "began_at", sets.drop("tag_set_id"), by=["link_id"])
    tagged = dated.join(sets, ["link_id", "valid_from"], how="left")
    return _as_pages(tagged, pages).select("campaign", "page").unique().sort(pl.all()).collect()


def _live(sources: _Sources, pages: pl.DataFrame) -> pl.Series:
    """Today's pages, less the dead, the held, the unknown, goals, and mere ways to other pages."""
    troubled = sources("open_work").filter(pl.col("status").is_in(["dead_letter", "held"]))
    goals = sources("events").filter(pl.col("goal").is_not_null(), event="page_view")
    current = sources("tag_sets").filter("is_current", tag_number=1).select("link_id", "tag_set_id")
    links = (
        sources("links")
        .filter(
            "is_crawlable",
            "is_taggable",
            pl.col("target_link_id").is_null(),
            pl.col("kind").ne_missing("listing"),
            ~pl.col("url").str.contains(_FRONT_PAGE),
        )
        .join(troubled, "link_id", how="anti")
        .join(goals.select("link_id"), "link_id", how="anti")
        .join(current, "link_id", how="left")
        .filter(pl.col("snapshot_id").is_not_null() | pl.col("tag_set_id").is_not_null())
    )
    return (
        _as_pages(links, pages.filter("is_judged"))
        .select("page")
        .sort("page")
        .collect()
        .to_series()
    )
