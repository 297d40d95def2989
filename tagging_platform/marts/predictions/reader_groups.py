"""Finds groups of people who read alike, and the chance that a person is in each of them now.

One page's tags are often wrong, and one person's clicks are few. A group's clicks are many, so
they show which pages belong together and what those pages are about. This is a mixture of
multinomials fitted by EM, with each link's rate measured against what its readers were sent.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, logsumexp, softmax

from tagging_platform.marts.predictions.catalogue import Catalogue, Floats, Integers
from tagging_platform.marts.predictions.exposure import (
    Exposure,
    Window,
    clicks_and_views,
    pages_read,
    ratio,
)
from tagging_platform.marts.predictions.history import History
from tagging_platform.marts.predictions.memo import Memo
from tagging_platform.marts.predictions.spectral_clusters import spectral_clusters

FEWEST_GROUPS, MOST_GROUPS = 4, 16
MOST_READERS = 5000
READERS_PER_GROUP = 15
_WINDOW_DAYS = 730
_ROUNDS = 8
# A group's rate for a page starts from so many clicks at the rate that its content suggests.
_PAGE_PRIOR_CLICKS = 3
_TOPIC_PRIOR_PAGES = 3
_LEAST_LIFT = 0.3
_MONTHS, _MONTH_DAYS = 13, 30
# Higher than the real rate, since a prediction that is slow to follow a change is the worse error.
_MONTHLY_CHANGE = 0.1
_TAG_WEIGHT, _RIDGE = 2, 0.6
_MOST_TEACHING_PAGES, _MOST_TEACHING_TOPICS = 3000, 400
_THEME_PAGES = 400
_ONE_THEME_LOG_ODDS = -1
# Lifts are estimates, and so lie nearer to 1 than those of a page whose theme is known.
_UNSHRINKING_POWER = 1.75
# These keep a ratio defined where a group or a person was sent nothing.
_TRACE, _TINY = 0.05, 1e-9


@dataclass(frozen=True)
class ReaderGroups:
    """Each array has a column for each group. A campaign is its row of `History.campaigns`."""

    today: float
    shares: Floats
    """Each group's share of the readers."""
    page_lifts: Floats
    """How many times as readily as the audience it takes each page, unread ones too."""
    topic_lifts: Floats
    campaign_clicks: Floats
    """An average member's clicks on each campaign."""
    site_views: Floats
    """The mean of its lifts over what is read on the site."""
    sureness: Floats
    """For each page, how far its lifts rest on its own readers rather than on its content."""
    own_part: Floats
    """The part of a page's lift that is owed to one member's own read of it."""
    sampled_share: float = 1

    @classmethod
    def of(cls, readers: History, members: Floats, rates: sparse.csr_array, today: float) -> Self:
        """From `starting_groups`. `rates` is the usual chance of a click, by campaign and page."""
        catalogue, count = readers.catalogue, members.shape[1]
        if count == 1:
            return cls._one(catalogue, rates, today)
        reading = _Reading(readers, today)
        reads = reading.read.sum(axis=0)
        site = ratio(reading.viewed.sum(axis=0), reading.views.sum())
        content = _ContentModel(catalogue, sureness := reads / (reads + count * _PAGE_PRIOR_CLICKS))
        lifts = np.ones((len(catalogue), count), np.float32)
        usual, on_site = reading.exposure.by_person(rates @ lifts) + _TINY, site @ lifts + _TINY
        for _ in range(_ROUNDS):
            shares = (members.sum(axis=0) + 1) / (members.sum() + count)
            found = reading.read.T @ members
            expected = rates.T @ reading.exposure.by_campaign(members * reading.clicks / usual)
            expected += np.outer(site, (members * reading.views).sum(axis=0) / on_site)
            expected *= ratio(found.sum(axis=1), (expected * lifts).sum(axis=1))[:, None]
            evidence = found + _PAGE_PRIOR_CLICKS * content.lifts(found, expected)
            lifts = evidence / (expected + _PAGE_PRIOR_CLICKS)
            lifts = (lifts / (lifts @ shares)[:, None]).astype(np.float32)
            usual, on_site = reading.exposure.by_person(rates @ lifts) + _TINY, site @ lifts + _TINY
            fit = reading.read @ np.log(lifts) + np.log(shares)
            fit -= reading.clicks * np.log(usual) + reading.views * np.log(on_site)
            members = softmax(fit, axis=1).astype(np.float32)
        topic_lifts = _topic_lifts(catalogue, lifts, sureness)
        own_part = (1 / evidence).astype(np.float32)
        return cls(today, shares, lifts, topic_lifts, rates @ lifts, on_site, sureness, own_part)

    @classmethod
    def _one(cls, catalogue: Catalogue, rates: sparse.csr_array, today: float) -> Self:
        """With too few readers everyone is in one group, which likes what the audience does."""
        one, pages = np.ones(1), np.ones((len(catalogue), 1), np.float32)
        topics = np.ones((catalogue.topics.height, 1), np.float32)
        return cls(today, one, pages, topics, rates @ pages, one, 0 * pages[:, 0], 0 * pages)

    def memberships(self, history: History) -> Floats:
        """Each person's chance of being in each group today. They may move from month to month."""
        window, reads = Window(self.today, _WINDOW_DAYS), history.reads
        months = np.eye(_MONTHS, dtype=np.float32)[self._months_ago(history.campaigns["day"])]
        by_month = months[:, :, None] * self.campaign_clicks[:, None, :]
        shape = history.people, _MONTHS, len(self.shares)
        exposure = Exposure.of(history, window)
        usual = exposure.by_person(by_month.reshape(-1, shape[1] * shape[2])).reshape(shape)
        read = pages_read(history, reads, window)
        clicks, views = (each[:, None] for each in clicks_and_views(history, read.data))
        pace = (clicks + _TINY) / (exposure.by_person(self.campaign_clicks) + _TINY)

        # Their own reads helped to make the lifts, and must not be taken as evidence for them.
        shares, site_views = (each.astype(np.float32) for each in (self.shares, self.site_views))
        ever = read @ np.log(self.page_lifts) + clicks * np.log(pace) - views * np.log(site_views)
        own = -self.sampled_share * softmax(ever + np.log(shares), axis=1)
        person, page, is_site = (reads[name].to_numpy() for name in ("person", "page", "is_site"))
        likelihoods = own.take(person, axis=0)
        likelihoods *= self.own_part.take(page, axis=0)
        likelihoods += 1
        likelihoods.clip(min=0.1, out=likelihoods)
        likelihoods *= self.page_lifts.take(page, axis=0)
        # Looking rows up in one table is far quicker than choosing between two.
        likelihoods *= np.vstack([pace, 1 / site_views]).take(np.where(is_site, -1, person), axis=0)

        cells = person * _MONTHS + self._months_ago(reads["day"])
        sums = sparse.csc_array(
            (read.data, cells, np.arange(len(cells) + 1, dtype=np.int32)),
            (history.people * _MONTHS, len(cells)),
        )
        fits = (sums @ np.log(likelihoods, out=likelihoods)).reshape(shape)
        usual *= pace[:, None]
        fits -= usual
        return _followed(fits, shares)

    def lifts_together(self, pages: Integers) -> Floats:
        """Each group's lift on an email of these pages.

        Pages that suit the same groups vouch for each other. If they probably share one theme, the
        email is taken to be like the well-read pages that fit them all.
        """
        apart = self.page_lifts[pages].mean(axis=0)
        if len(pages) == 1:
            return np.asarray(apart)
        themes, links = self._unshrunk(self._well_read), self._unshrunk(pages)
        fits = (themes * self.shares) @ links.T
        support = np.log(fits / fits.mean(axis=0)).sum(axis=1)
        is_one_theme = expit(logsumexp(support, b=1 / len(support)) + _ONE_THEME_LOG_ODDS)
        return np.asarray(is_one_theme * softmax(support) @ themes + (1 - is_one_theme) * apart)

    @cached_property
    def _well_read(self) -> Integers:
        return _surest(self.sureness, _THEME_PAGES) if self.sureness.any() else np.zeros(1, int)

    def _unshrunk(self, pages: Integers) -> Floats:
        lifts = self.page_lifts[pages] ** _UNSHRINKING_POWER
        return np.asarray(lifts / (lifts @ self.shares)[:, None])

    def _months_ago(self, days: pl.Series) -> Integers:
        ages = np.floor(self.today) - np.floor(days.to_numpy())
        return np.asarray((ages // _MONTH_DAYS).clip(0, _MONTHS - 1).astype(np.int32))


class _Reading:
    """What some people were sent and read in the last two years. Totals are columns."""

    def __init__(self, history: History, today: float) -> None:
        window = Window(today, _WINDOW_DAYS)
        self.exposure = Exposure.of(history, window)
        self.viewed = pages_read(history, history.reads.filter("is_site"), window)
        self.read = pages_read(history, history.reads, window)
        self.views = self.viewed.sum(axis=1)[:, None]
        self.clicks = self.read.sum(axis=1)[:, None] - self.views


class _ContentModel:
    """A ridge regression of each group's lift on tags and text, for pages that few have read."""

    def __init__(self, catalogue: Catalogue, sureness: Floats) -> None:
        self._pages = _surest(sureness, _MOST_TEACHING_PAGES)
        weights = sureness[self._pages]
        common = np.argsort(-(weights @ catalogue.chances[self._pages]), kind="stable")
        self._tags = _TAG_WEIGHT * catalogue.chances[:, common[:_MOST_TEACHING_TOPICS]]
        self._vectors = catalogue.vectors
        inputs = np.hstack([self._tags[self._pages].toarray(), self._vectors[self._pages]])
        self._mean = weights / weights.sum()
        self._centre = self._mean @ inputs
        inputs -= self._centre
        # Solved once, since only the targets change from one round to the next.
        self._weighted = inputs.T * weights
        ridge = _RIDGE * np.eye(inputs.shape[1], dtype=np.float32)
        self._factors = cho_factor(self._weighted @ inputs + ridge)

    def lifts(self, found: Floats, expected: Floats) -> Floats:
        """By page and group, from each group's `found` and `expected` reads of each page."""
        seen = (found[self._pages] + _TRACE) / (expected[self._pages] + _TRACE)
        weights = cho_solve(self._factors, self._weighted @ seen.astype(np.float32))
        by_tag, by_text = np.split(weights, [self._tags.shape[1]])
        level = self._mean @ seen - self._centre @ weights
        lifts = level + self._tags @ by_tag + self._vectors @ by_text
        return np.asarray(lifts.clip(_LEAST_LIFT))


def starting_groups(readers: History, today: float, memo: Memo) -> Floats:
    """By person and group, 1 where they start. It rests on no tag, so it outlasts a review."""
    read = pages_read(readers, readers.reads, Window(today, _WINDOW_DAYS))
    read.sum_duplicates()
    read = read[:, np.flatnonzero(read.sum(axis=0))]
    count = min(readers.people // READERS_PER_GROUP, read.shape[1] // 2, MOST_GROUPS)
    if count < FEWEST_GROUPS:
        return np.ones((readers.people, 1), np.float32)
    # EM from a random start would merge some groups and split others.
    kept = memo.under(read, count).arrays(lambda: {"clusters": spectral_clusters(read, count)})
    return np.asarray(np.eye(count, dtype=np.float32)[kept["clusters"]])


def _topic_lifts(catalogue: Catalogue, lifts: Floats, sureness: Floats) -> Floats:
    """Each group's lift on a topic's pages. A topic of a few pages is held nearer to 1."""
    tags = catalogue.chances.T
    mean = (tags @ (lifts * sureness[:, None]) + _TOPIC_PRIOR_PAGES) / (
        tags @ sureness + _TOPIC_PRIOR_PAGES
    )[:, None]
    return np.asarray(mean, np.float32)


def _surest(sureness: Floats, most: int) -> Integers:
    pages = np.argsort(-sureness, kind="stable")[:most]
    return np.asarray(pages[sureness[pages] > 0])


def _followed(fits: Floats, shares: Floats) -> Floats:
    """Carries each person's chances from their oldest month to the latest."""
    start = chances = shares[:, None]
    # With the people last, each sum over the few groups runs along whole rows.
    for fit in np.ascontiguousarray(fits.transpose(1, 2, 0))[::-1]:
        moved = (1 - _MONTHLY_CHANGE) * chances + _MONTHLY_CHANGE * start
        chances = moved * np.exp(fit - fit.max(axis=0))
        chances /= chances.sum(axis=0)
    return np.ascontiguousarray(chances.T)
