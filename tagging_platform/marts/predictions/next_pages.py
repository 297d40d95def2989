"""Chooses a few pages for each person to read next."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit

from tagging_platform.marts.predictions.catalogue import Catalogue, Floats, Integers
from tagging_platform.marts.predictions.click_model import ClickModel
from tagging_platform.marts.predictions.history import History
from tagging_platform.marts.predictions.norms import Norms
from tagging_platform.marts.predictions.profiles import Profiles
from tagging_platform.marts.predictions.signals import TOPIC_SIGNALS, signals
from tagging_platform.taxonomy.scheme import DISCOVERED

STALE_AFTER_DAYS = 180
SHORTLIST = 200
# Twice as many as are published, since dbt then takes out the goal pages that it finds.
CHOICES = 6
# In log odds: a second page on the same topics must be about twice as likely to be clicked.
_REPEAT_PENALTY = 0.7
_SAME_TEXT_FROM = 0.95
_LIKELY_TOPIC_FROM = 0.5
_LIKED_FROM_LIFT = 1.25
_ALIKE_FROM_LOG_ODDS = 0.2


@dataclass(frozen=True)
class Shortlist:
    """The only pages that people are scored against: the most appealing of each topic."""

    pages: Integers
    topics: pl.Series
    """Each page's main topic, as a column of the catalogue, or null."""
    penalties: Floats
    """What choosing one page takes from the score of each other."""

    @classmethod
    def of(cls, history: History, norms: Norms, live: Integers) -> Self:
        """From the `live` pages that were sent or read lately."""
        catalogue = history.catalogue
        is_recent = pl.col("day") >= norms.today - STALE_AFTER_DAYS
        sent = history.offers.join(history.campaigns.filter(is_recent), "campaign")["page"]
        read = history.reads.lazy().filter(is_recent).select("page").unique().collect()["page"]
        fresh = catalogue.links[pl.concat([sent, read]).to_numpy()]
        pages = live[np.isin(catalogue.links[live], fresh)]
        appeal = (norms.appeal * norms.site_appeal)[pages]
        chosen = (
            pl.DataFrame({"page": pages, "appeal": appeal})
            .join(_main_topics(catalogue), "page", how="left")
            .sort("appeal", "page", descending=[True, False])
            .sort(pl.int_range(pl.len()).over("topic"), maintain_order=True)
            .head(SHORTLIST)
        )
        pages = chosen["page"].to_numpy()
        return cls(pages, chosen["topic"], _penalties(catalogue, pages))


def next_pages(profiles: Profiles, shortlist: Shortlist, model: ClickModel) -> pl.DataFrame:
    """Each `person`'s unread pages in order of `choice`, with the `basis` on which each was picked.

    The basis is their interest in its `topic`, its `likeness` to their reading, its appeal to their
    `group`, or `popularity`.
    """
    inputs = signals(profiles, shortlist.pages)
    log_odds = model.link_log_odds(inputs)
    scores = np.where(_has_read(profiles, shortlist.pages), -np.inf, log_odds)
    everyone = np.arange(len(scores))
    picks = np.full((len(scores), min(CHOICES, len(shortlist.pages))), -1)
    for choice in range(picks.shape[1]):
        best = scores.argmax(axis=1)
        picks[:, choice] = np.where(np.isfinite(scores[everyone, best]), best, -1)
        scores -= shortlist.penalties[best]
    people, choices = np.nonzero(picks >= 0)
    picked = picks[people, choices]

    def pull(*names: str) -> Floats:
        terms = [model.link_weights.get(name, 0) * inputs[name][people, picked] for name in names]
        return np.asarray(np.sum(terms, axis=0) * (profiles.read.sum(axis=1) > 0)[people])

    picks_made = pl.DataFrame(
        {
            "person": people,
            "choice": choices + 1,
            "page": shortlist.pages[picked],
            "probability": expit(log_odds[people, picked]).astype(np.float64),
            "topic": shortlist.topics.gather(picked),
        }
    )
    if "likeness" not in model.link_weights:
        return picks_made.with_columns(basis=pl.lit("popularity"))
    liked = _liked_topics(profiles, people, shortlist.pages[picked])
    return picks_made.with_columns(
        topic=pl.coalesce(liked, "topic"),
        basis=pl.when(liked.is_not_null())
        .then(pl.lit("topic"))
        .when(pl.Series(pull("likeness", *TOPIC_SIGNALS) >= _ALIKE_FROM_LOG_ODDS))
        .then(pl.lit("likeness"))
        .when(pl.Series(pull("group_lift", "group_lift_by_content") >= _ALIKE_FROM_LOG_ODDS))
        .then(pl.lit("group"))
        .otherwise(pl.lit("popularity")),
    )


def _liked_topics(profiles: Profiles, people: Integers, pages: Integers) -> pl.Series:
    """For each person and page, the page's likely topic that they like best, if they like any."""
    tags = (profiles.history.catalogue.chances >= _LIKELY_TOPIC_FROM)[pages].tocoo()
    cells = people[tags.row], tags.col
    lifts = np.where(profiles.evidence[cells] > 0, profiles.lifts[cells], 0)
    best = (
        pl.DataFrame({"row": tags.row, "topic": tags.col, "lift": lifts})
        .filter(pl.col("lift") >= _LIKED_FROM_LIFT)
        .sort("lift", "topic")
        .unique("row", keep="last")
    )
    return pl.repeat(None, len(pages), dtype=pl.Int32, eager=True).scatter(
        best["row"], best["topic"]
    )


def _has_read(profiles: Profiles, pages: Integers) -> np.ndarray:
    """Whether each person has read each of the pages, in any of its periods."""
    history, links = profiles.history, profiles.history.catalogue.links
    cells = history.reads["person"].to_numpy(), links[history.reads["page"].to_numpy()]
    shape = history.people, links.max(initial=0) + 1
    read = sparse.csr_array((np.ones(history.reads.height, bool), cells), shape)
    return np.asarray(read[:, links[pages]].toarray())


def _main_topics(catalogue: Catalogue) -> pl.DataFrame:
    """Each page's deepest likely topic, from the taxonomy where it has one."""
    tags = catalogue.chances.tocoo()
    return (
        catalogue.topics.select(pl.all().gather(tags.col))
        .with_columns(page=tags.row.astype(np.int64), topic=tags.col, chance=tags.data)
        .filter(pl.col("chance") >= _LIKELY_TOPIC_FROM)
        .sort(pl.col("scheme") == DISCOVERED, -pl.col("depth"), -pl.col("chance"), "topic")
        .unique("page", keep="first")
        .select("page", "topic")
    )


def _penalties(catalogue: Catalogue, pages: Integers) -> Floats:
    topics, vectors = catalogue.chances[pages].toarray(), catalogue.vectors[pages]
    topics /= np.maximum(np.linalg.norm(topics, axis=1, keepdims=True), 1e-9)
    is_same = (vectors @ vectors.T >= _SAME_TEXT_FROM) | np.eye(len(pages), dtype=bool)
    return np.where(is_same, np.inf, _REPEAT_PENALTY * topics @ topics.T).astype(np.float32)
