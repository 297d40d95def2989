"""Fits the click model on a build's frozen sources, and writes its predictions beside them."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from tagging_platform.marts.predictions.audiences import curve, rank_people
from tagging_platform.marts.predictions.backtest import campaign_predictions
from tagging_platform.marts.predictions.catalogue import Floats, Integers
from tagging_platform.marts.predictions.forecaster import Forecaster
from tagging_platform.marts.predictions.frozen_history import SECONDS_PER_DAY, FrozenHistory
from tagging_platform.marts.predictions.memo import NO_MEMO, Memo
from tagging_platform.marts.predictions.next_pages import Shortlist, next_pages
from tagging_platform.marts.predictions.norms import Norms
from tagging_platform.marts.predictions.predicted_interest import likeliest_topics
from tagging_platform.marts.predictions.profiles import Profiles
from tagging_platform.marts.predictions.replay import Replay
from tagging_platform.storage.home import Home

PREDICTED_SOURCES = (
    "backtest_scores",
    "backtest_summary",
    "likely_clickers",
    "likely_pages",
    "likely_readers",
    "likely_topics",
    "replayed_campaigns",
)
WHOLLY_RANKED_DRAFTS = 5
_BATCH = 10_000


def write_predictions(home: Home, folder: Path) -> Forecaster:
    """Writes a new sub-folder of Parquet for each kind of prediction. Returns what made them."""
    return predict(FrozenHistory.read(home, folder), folder, home.settings.interest.audience_size)


def predict(
    frozen: FrozenHistory, folder: Path, audience_size: int, memo: Memo = NO_MEMO
) -> Forecaster:
    """As `write_predictions`, from a history that has been read."""
    for source in PREDICTED_SOURCES:
        shutil.rmtree(folder / source, ignore_errors=True)
        (folder / source).mkdir()
    # Threads would add numbers up in any order, and a rebuild could then differ.
    with threadpool_limits(1):
        return _predict(frozen, Replay(frozen.history, memo), folder, audience_size)


def keys_named_by_segments(folder: Path) -> list[str]:
    """The campaigns whose audience a rule asks for."""
    conditions = pl.read_parquet(sorted((folder / "segment_conditions").iterdir()), glob=False)
    return sorted(conditions.filter(kind="audience")["subject"].drop_nulls().unique())


def _predict(frozen: FrozenHistory, replay: Replay, folder: Path, size: int) -> Forecaster:
    forecaster = Forecaster.of(replay)
    writer = _Writer(frozen, folder)
    writer.write_proof(forecaster, replay)
    drafts = frozen.campaigns.filter(kind="list").sort("created_at", "campaign")["campaign"]
    audiences = _Audiences(frozen, forecaster, drafts.to_list())
    norms = Norms.of(frozen.history, replay.memo)
    shortlist = Shortlist.of(frozen.history, norms, frozen.live)
    for people, history in frozen.history.in_batches(_BATCH):
        profiles = Profiles.of(history, norms)
        writer.write_interest(people, likeliest_topics(profiles))
        writer.write_pages(people, next_pages(profiles, shortlist, forecaster.for_next_pages))
        audiences.score(profiles)

    is_named = pl.col("campaign_key").is_in(keys_named_by_segments(folder))
    named = frozen.campaigns.filter(is_named)["campaign"].to_list()
    whole = {*list(audiences.pages)[-WHOLLY_RANKED_DRAFTS:], *named}
    writer.write_audience(-1, rank_people(np.empty(0, int), np.empty(0), np.empty(0)), limit=0)
    for campaign in audiences.pages:
        ranked = audiences.ranked(campaign, frozen.people["is_contactable"])
        writer.write_audience(campaign, ranked, limit=None if campaign in whole else size)
    sent = frozen.history.campaigns.filter(pl.col("campaign").is_in(named))
    for campaign, day in sent.select("campaign", "day").iter_rows():
        writer.write_audience(campaign, _ranked_before(frozen, replay, campaign, day), limit=None)
    return forecaster


class _Audiences:
    """Gathers everyone's chances for some campaigns, a batch of people at a time."""

    def __init__(self, frozen: FrozenHistory, forecaster: Forecaster, campaigns: list[int]) -> None:
        self._forecaster = forecaster
        contents = {each: frozen.contents.filter(campaign=each)["page"] for each in campaigns}
        self.pages = {each: pages.to_numpy() for each, pages in contents.items() if len(pages)}
        self._chances: dict[int, list[Floats]] = {campaign: [] for campaign in self.pages}

    def score(self, profiles: Profiles) -> None:
        for campaign, pages in self.pages.items():
            chances = self._forecaster.chances(profiles, pages)
            self._chances[campaign].append(np.array(chances, np.float32))

    def ranked(self, campaign: int, is_ranked: pl.Series) -> pl.DataFrame:
        people = is_ranked.arg_true().to_numpy()
        return rank_people(people, *np.hstack(self._chances.pop(campaign))[:, people])


def _ranked_before(
    frozen: FrozenHistory, replay: Replay, campaign: int, day: float
) -> pl.DataFrame:
    """A sent campaign's audience as it was ranked while a draft, so that its segment stays put."""
    earlier = replay.before(day)
    audiences = _Audiences(frozen, Forecaster.of(earlier), [campaign])
    norms = Norms.of(earlier.history, replay.memo)
    for _, batch in earlier.history.in_batches(_BATCH):
        audiences.score(Profiles.of(batch, norms))
    was_contactable = pl.col("is_contactable") | (pl.col("barred_from") >= day)
    is_ranked = frozen.people.select(was_contactable & (frozen.known_from < day)).to_series()
    return audiences.ranked(campaign, is_ranked)


@dataclass(frozen=True)
class _Writer:
    """Writes frames as frozen sources, with the ids that their numbers stand for."""

    frozen: FrozenHistory
    folder: Path

    def write_proof(self, forecaster: Forecaster, replay: Replay) -> None:
        def time(day: str) -> pl.Expr:
            milliseconds = (pl.col(day) * SECONDS_PER_DAY * 1000).round().cast(pl.Int64)
            return pl.from_epoch(milliseconds * 1000, "us").dt.replace_time_zone("UTC")

        summary = forecaster.backtest.summary.with_columns(
            first_sent_at=time("first_day"), last_sent_at=time("last_day")
        )
        self._write("backtest_summary", summary.drop("first_day", "last_day"))
        self._write("backtest_scores", forecaster.backtest.rankers)
        self._write("replayed_campaigns", self._with_key(campaign_predictions(replay)))

    def write_interest(self, people: Integers, rows: pl.DataFrame) -> None:
        self._write("likely_topics", self._with_id(rows, people), people[:1].sum())

    def write_pages(self, people: Integers, rows: pl.DataFrame) -> None:
        is_contactable = self.frozen.people["is_contactable"].gather(people)
        rows = rows.filter(is_contactable.gather(rows["person"]))
        topics = self.frozen.history.catalogue.topics
        named = rows.with_columns(
            link_id=self.frozen.pages["link_id"].gather(rows["page"]),
            scheme=topics["scheme"].gather(rows["topic"]),
            topic_id=topics["topic_id"].gather(rows["topic"]),
        ).drop("page", "topic")
        self._write("likely_pages", self._with_id(named, people), people[:1].sum())

    def write_audience(self, campaign: int, ranked: pl.DataFrame, limit: int | None) -> None:
        which = pl.lit(campaign, pl.Int32).alias("campaign")
        kept = ranked[:limit].with_columns(which, is_whole=limit is None)
        everyone = np.arange(self.frozen.people.height)
        self._write("likely_readers", self._with_key(self._with_id(kept, everyone)), campaign + 1)
        self._write(
            "likely_clickers", self._with_key(curve(ranked).with_columns(which)), campaign + 1
        )

    def _with_id(self, rows: pl.DataFrame, people: Integers) -> pl.DataFrame:
        ids = self.frozen.people["recipient_id"].gather(people[rows["person"].to_numpy()])
        return rows.with_columns(ids).drop("person")

    def _with_key(self, rows: pl.DataFrame) -> pl.DataFrame:
        keys = self.frozen.campaigns.select("campaign", "campaign_key")
        return rows.join(keys, "campaign").drop("campaign")

    def _write(self, source: str, rows: pl.DataFrame, part: int = 0) -> None:
        rows.write_parquet(self.folder / source / f"{part}.parquet", compression="lz4")
