"""Goes back to the moment before each campaign was sent, and predicts it from there."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial

import numpy as np
import polars as pl

from tagging_platform.marts.predictions.catalogue import Floats, Integers
from tagging_platform.marts.predictions.click_model import ClickModel, Outcome
from tagging_platform.marts.predictions.exposure import Decay, pages_read
from tagging_platform.marts.predictions.history import History
from tagging_platform.marts.predictions.memo import NO_MEMO, Arrays, Memo
from tagging_platform.marts.predictions.norms import Norms, Sample
from tagging_platform.marts.predictions.profiles import Profiles
from tagging_platform.marts.predictions.signals import Signals, campaign_signals, scored_links

FEWEST_PEOPLE = 20
# A sample of a campaign's people is replayed: so many, divided by its links.
MOST_PAIRS = 200_000
MOST_PEOPLE = 25_000
TRAINING_CAMPAIGNS = 12
# A campaign teaches nothing until most of its clicks are in.
_SETTLING_DAYS = 2
_UNDECAYED = Decay(today=0, half_life=math.inf)


@dataclass(frozen=True)
class Send:
    """A campaign as it looked before it was sent, for a sample of its people."""

    campaign: int
    day: float
    as_of: float
    """The moment from which it is predicted: the start of the first campaign on its date."""
    recipients: int
    links: int
    people: Integers
    basis: str
    """The digest of all that its `signals` and `topic_counts` were worked out from."""
    signals: Signals
    topic_counts: Floats
    """Each person's earlier reads of its topics, under accepted tags."""
    click_days: Floats
    """When each person clicked each link, or infinity. It alone comes from after the send."""

    @cached_property
    def clicks(self) -> Integers:
        return np.asarray(np.isfinite(self.click_days).sum(axis=1))

    def clicked(self, before: float) -> Outcome:
        return Outcome(self.signals, self.click_days < before)


class Replay:
    """Each answer rests only on what happened before the day that it is asked for."""

    def __init__(self, history: History, memo: Memo = NO_MEMO) -> None:
        self.history = history
        self.memo = memo
        self._sends: dict[int, Send] = {}
        self._models: dict[tuple[float, bool], ClickModel] = {}
        # The first campaign has nothing before it to be predicted from.
        is_later = pl.col("day") > pl.col("day").min()
        replayable = history.campaigns.filter(is_later, history.recipient_counts() >= FEWEST_PEOPLE)
        self._days: dict[int, float] = dict(replayable.select("campaign", "day").iter_rows())
        # One date's campaigns share their norms and their model, which are most of the work.
        self._starts: dict[int, float] = dict(
            history.campaigns.filter(is_later)
            .select("campaign", pl.col("day").min().over(pl.col("day").floor()))
            .iter_rows()
        )
        self._moment = lru_cache(maxsize=1)(partial(_Moment, history, memo))

    def campaigns(self, before: float = math.inf) -> list[int]:
        """The campaigns that can be replayed, oldest first."""
        return [campaign for campaign, day in self._days.items() if day < before]

    def send(self, campaign: int) -> Send:
        if campaign not in self._sends:
            moment = self._moment(self._starts[campaign])
            self._sends[campaign] = _replay(moment, campaign, self._days[campaign])
        return self._sends[campaign]

    def model(self, day: float = math.inf, *, with_taste: bool = True) -> ClickModel:
        """The model that would have been fitted just before `day`."""
        if (day, with_taste) not in self._models:
            settled = self.campaigns(min(day, self.history.today) - _SETTLING_DAYS)
            sends = [self.send(each) for each in settled[-TRAINING_CAMPAIGNS:]]
            outcomes = [send.clicked(day) for send in sends]
            taught = [send.basis for send in sends], [each.clicked for each in outcomes]
            weights = self.memo.under(taught, with_taste).arrays(
                lambda: ClickModel.fit(outcomes, with_taste=with_taste).to_arrays()
            )
            self._models[day, with_taste] = ClickModel.from_arrays(weights)
        return self._models[day, with_taste]

    def before(self, day: float) -> "Replay":
        return Replay(self.history.before(day), self.memo)


class _Moment:
    """What was known at one moment, which the campaigns that are predicted from it share.

    It holds nothing of later pages and campaigns, not even their numbers. So a new campaign
    leaves it as it was, and what was worked out from it can be kept.
    """

    def __init__(self, history: History, memo: Memo, day: float) -> None:
        self.history, self.day = history, day
        self._pages = history.pages_before(day)
        # A campaign's people may have been picked for their taste, so the norms are everyone's.
        sample = Sample.of(history, memo, day)
        audience, readers = (each.within(self._pages) for each in (sample.audience, sample.readers))
        sample = replace(sample, audience=audience, readers=readers)
        self._memo, self._norms = memo.under(sample), cache(partial(Norms.of_sample, sample))
        self._last: _People | None = None

    def people(self, numbers: Integers) -> "_People":
        if self._last is None or not np.array_equal(self._last.numbers, numbers):
            theirs = self.history.among(numbers)
            past = theirs.before(self.day).within(self._pages)
            self._last = _People(numbers, theirs, past, self._norms, self._memo.under(past))
        return self._last

    def places(self, pages: Integers) -> Integers:
        """The numbers that the history's `pages` have in this moment's catalogue."""
        return np.searchsorted(self._pages, pages)


@dataclass(frozen=True)
class _People:
    """Some people at a moment, with their `whole` history and its `past`."""

    numbers: Integers
    whole: History
    past: History
    norms: Callable[[], Norms]
    memo: Memo

    @cached_property
    def _profiles(self) -> Profiles:
        return Profiles.of(self.past, self.norms())

    def foresee(self, places: Integers) -> Arrays:
        """Their signals for a campaign of these pages, and their `topic_counts`."""
        tagged = (self.past.catalogue.confirmed > 0).astype(np.float32)
        counts = pages_read(self.past, self.past.reads, _UNDECAYED)
        topic_counts = counts @ (tagged @ tagged[places].sum(axis=0))
        return campaign_signals(self._profiles, places) | {"topic_counts": topic_counts}

    def click_days(self, campaign: int, pages: Integers) -> Floats:
        links = self.whole.catalogue.links
        clicks = self.whole.reads.filter(campaign=campaign, is_site=False)
        rows, columns = np.nonzero(links[clicks["page"].to_numpy(), None] == links[pages])
        days = np.full((len(self.numbers), len(pages)), np.inf)
        cells = clicks["person"].to_numpy()[rows], columns
        np.minimum.at(days, cells, clicks["day"].to_numpy()[rows])
        return days


def _replay(moment: _Moment, campaign: int, day: float) -> Send:
    recipients = moment.history.recipients(campaign)
    offered = moment.history.offers.filter(campaign=campaign)["page"].to_numpy()
    pages = scored_links(offered)
    people = moment.people(recipients[: min(MOST_PAIRS // len(pages), MOST_PEOPLE)])
    places = moment.places(pages)
    memo = people.memo.under(places)
    signals = dict(memo.arrays(partial(people.foresee, places)))
    topic_counts = signals.pop("topic_counts")
    return Send(
        campaign,
        day,
        moment.day,
        len(recipients),
        len(offered),
        people.numbers,
        memo.basis,
        signals,
        topic_counts,
        people.click_days(campaign, pages),
    )
