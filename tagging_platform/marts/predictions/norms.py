"""What the audience as a whole does with each link, against which a person is measured."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from tagging_platform.marts.predictions.catalogue import Floats
from tagging_platform.marts.predictions.exposure import (
    Decay,
    Exposure,
    campaign_rows,
    pages_read,
    ratio,
)
from tagging_platform.marts.predictions.history import History
from tagging_platform.marts.predictions.memo import NO_MEMO, Memo
from tagging_platform.marts.predictions.reader_groups import (
    MOST_READERS,
    ReaderGroups,
    starting_groups,
)

HALF_LIFE_DAYS = 180
# Each estimate starts from so many clicks of average behaviour.
LIFT_PRIOR_CLICKS = 2
ACTIVITY_PRIOR_CLICKS = 1
_APPEAL_PRIOR_CLICKS = 5
_USUAL_CLICK_RATE = 0.02
_MOST_PEOPLE = 20_000
_ROUNDS = 4


@dataclass(frozen=True)
class Sample:
    """All that the norms are worked out from. In a small audience it is everyone."""

    audience: History
    readers: History
    readers_share: float
    starting_groups: Floats

    @classmethod
    def of(cls, everyone: History, memo: Memo, before: float = math.inf) -> Self:
        """As it stood just `before` a day."""
        audience = everyone.among(everyone.seen_before(before)[:_MOST_PEOPLE]).before(before)
        all_readers = everyone.readers_before(before)
        readers = everyone.among(all_readers[:MOST_READERS]).before(before)
        share = readers.people / max(len(all_readers), 1)
        return cls(audience, readers, share, starting_groups(readers, audience.today, memo))


@dataclass(frozen=True)
class Norms:
    """The rates of an average person. A campaign is its row of `History.campaigns`."""

    today: float
    click_rate: float
    """Their chance of clicking an average link."""
    clicks: Floats
    """Their clicks on each campaign."""
    topic_clicks: Floats
    """The same, by topic."""
    site_shares: Floats
    """Each topic's share of what is read on the site."""
    appeal: Floats
    """How many times the average link's clicks each page has drawn."""
    site_appeal: Floats
    """How many times the average page's visits each page has drawn."""
    centre: Floats
    """The mean vector of what was read."""
    groups: ReaderGroups

    @classmethod
    def of(cls, everyone: History, memo: Memo = NO_MEMO) -> Self:
        return cls.of_sample(Sample.of(everyone, memo))

    @classmethod
    def of_sample(cls, sample: Sample) -> Self:
        history = sample.audience
        decay, catalogue = Decay(history.today, HALF_LIFE_DAYS), history.catalogue
        offers = _Offers(history, decay)
        rate, exposures = offers.fair_exposures()
        rates = offers.rates(rate, exposures)
        viewed = pages_read(history, history.reads.filter("is_site"), decay).sum(axis=0)
        read = viewed + offers.clicked.sum(axis=0)

        def by_link(values: Floats) -> Floats:
            return np.asarray(np.bincount(catalogue.links, values)[catalogue.links], float)

        def against_average(found: Floats, expected: Floats | float) -> Floats:
            return (found + _APPEAL_PRIOR_CLICKS) / (expected + _APPEAL_PRIOR_CLICKS)

        expected = np.bincount(offers.pages, rate * exposures, len(catalogue)).astype(float)
        visits, usual_visits = by_link(viewed), viewed.sum() / max(np.count_nonzero(viewed), 1)
        with_text = read * catalogue.vectors.any(axis=1)
        return cls(
            decay.today,
            rate,
            rates.sum(axis=1),
            (rates @ catalogue.chances).toarray(),
            ratio(viewed @ catalogue.chances, viewed.sum()),
            against_average(by_link(offers.clicked.sum(axis=0)), by_link(expected)),
            # A page that nobody has visited may be too new, rather than unpopular.
            against_average(np.where(visits > 0, visits, usual_visits), usual_visits),
            ratio(with_text @ catalogue.vectors, with_text.sum()),
            replace(
                ReaderGroups.of(sample.readers, sample.starting_groups, rates, decay.today),
                sampled_share=sample.readers_share,
            ),
        )


class _Offers:
    """Each link of each campaign, with its clicks and the people who could have made them."""

    def __init__(self, history: History, decay: Decay) -> None:
        self._history = history
        self._exposure = Exposure.of(history, decay)
        self._campaigns = campaign_rows(history, history.offers)
        self.pages = history.offers["page"].to_numpy()
        clicks = history.reads.filter(~pl.col("is_site"))
        self.clicked = pages_read(history, clicks, decay)
        links = pl.lit(pl.Series(history.catalogue.links)).gather(pl.col("page"))
        offers = history.offers.select("campaign", link=links).with_row_index("offer")
        taken = clicks.select("campaign", "day", link=links).join(
            offers, ["campaign", "link"], maintain_order="left"
        )
        self._clicks = np.bincount(taken["offer"], decay(taken["day"]), len(self.pages))

    def rates(self, rate: float, exposures: Floats) -> sparse.csr_array:
        """An average person's chance of a click, by campaign and page."""
        rates = (self._clicks + _APPEAL_PRIOR_CLICKS) / (exposures + _APPEAL_PRIOR_CLICKS / rate)
        shape = self._history.campaigns.height, len(self._history.catalogue)
        return sparse.csr_array((rates, (self._campaigns, self.pages)), shape, dtype=np.float32)

    def fair_exposures(self) -> tuple[float, Floats]:
        """The average click rate, and the number of average people that each link was sent to.

        A send to a topic's keenest readers makes its links look better than they are, and so makes
        those readers look ordinary. People and links are therefore estimated in turn.
        """
        catalogue, exposure = self._history.catalogue, self._exposure
        is_cluster = catalogue.topics["depth"].to_numpy() == 1
        chances = catalogue.chances[:, is_cluster]
        mix = catalogue.mix(self.pages, is_cluster)[:, is_cluster]
        clicks, observed = self.clicked.sum(axis=1), (self.clicked @ chances).toarray()
        exposures = exposure.by_campaign(np.ones_like(clicks))[self._campaigns]
        rate = (self._clicks.sum() + 1) / (exposures.sum() + 1 / _USUAL_CLICK_RATE)
        for _ in range(_ROUNDS):
            rates = self.rates(rate, exposures)
            usual = exposure.by_person(rates.sum(axis=1))
            expected = (
                exposure.by_person((rates @ chances).toarray()) * ratio(clicks, usual)[:, None]
            )
            lifts = (observed + LIFT_PRIOR_CLICKS) / (expected + LIFT_PRIOR_CLICKS)
            activity = (clicks + ACTIVITY_PRIOR_CLICKS) / (usual + ACTIVITY_PRIOR_CLICKS)
            leaning = exposure.by_campaign(activity[:, None] * (lifts - 1))[self._campaigns]
            exposures = exposure.by_campaign(activity)[self._campaigns] + (leaning * mix).sum(
                axis=1
            )
        return float(rate), exposures
