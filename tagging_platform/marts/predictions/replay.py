"""Goes back to the moment before each campaign was sent, and predicts it from there."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np
import polars as pl

from tagging_platform.marts.predictions.catalogue import Floats, Integers
from tagging_platform.marts.predictions.click_model import ClickModel, Outcome
from tagging_platform.marts.predictions.exposure import Decay, pages_read
from tagging_platform.marts.predictions.history import History
from tagging_platform.marts.predictions.norms import Norms
from tagging_platform.marts.predictions.profiles import Profiles
from tagging_platform.marts.predictions.signals import Signals, campaign_signals, scored_links

FEWEST_PEOPLE = 20
# A sample of a campaign's people is replayed: so many, divided by its links.
MOST_PAIRS = 200_000
MOST_PEOPLE = 25_000
TRAINING_CAMPAIGNS = 12
# A campaign teaches nothing until most of its clicks are in.
_SETTLING_DAYS = 2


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

    def __init__(self, history: History) -> None:
        self.history = history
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
        self._moment = lru_cache(maxsize=1)(partial(_Moment, history))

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
            outcomes = [self.send(each).clicked(day) for each in settled[-TRAINING_CAMPAIGNS:]]
            self._models[day, with_taste] = ClickModel.fit(outcomes, with_taste=with_taste)
        return self._models[day, with_taste]

    def before(self, day: float) -> "Replay":
        """The replay of the history before `day`. It reuses sends that were complete by then."""
        earlier = Replay(self.history.before(day))
        for campaign in self._sends.keys() & set(earlier.campaigns()):
            send = self._sends[campaign]
            if send.recipients == len(earlier.history.recipients(campaign)):
                click_days = np.where(send.click_days < day, send.click_days, np.inf)
                earlier._sends[campaign] = replace(send, click_days=click_days)
        return earlier


class _Moment:
    """What was known at one moment, which the campaigns that are predicted from it share."""

    def __init__(self, history: History, day: float) -> None:
        self.history, self.day = history, day
        # A campaign's people may have been picked for their taste, so the norms are everyone's.
        self._norms = Norms.of(history, day)
        self._last: tuple[Integers, History, Profiles] | None = None

    def profiles(self, people: Integers) -> tuple[History, Profiles]:
        """Their whole history, and their profiles at this moment."""
        if self._last is None or not np.array_equal(self._last[0], people):
            theirs = self.history.among(people)
            self._last = people, theirs, Profiles.of(theirs.before(self.day), self._norms)
        return self._last[1:]


def _replay(moment: _Moment, campaign: int, day: float) -> Send:
    history = moment.history
    catalogue, recipients = history.catalogue, history.recipients(campaign)
    offered = history.offers.filter(campaign=campaign)["page"].to_numpy()
    pages = scored_links(offered)
    people = recipients[: min(MOST_PAIRS // len(pages), MOST_PEOPLE)]
    theirs, profiles = moment.profiles(people)

    clicks = theirs.reads.filter(campaign=campaign, is_site=False)
    links = catalogue.links[clicks["page"].to_numpy()]
    rows, columns = np.nonzero(links[:, None] == catalogue.links[pages])
    click_days = np.full((len(people), len(pages)), np.inf)
    cells = clicks["person"].to_numpy()[rows], columns
    np.minimum.at(click_days, cells, clicks["day"].to_numpy()[rows])

    tagged = (catalogue.confirmed > 0).astype(np.float32)
    counts = pages_read(profiles.history, profiles.history.reads, Decay(day, math.inf))
    return Send(
        campaign,
        day,
        moment.day,
        len(recipients),
        len(offered),
        people,
        campaign_signals(profiles, pages),
        counts @ (tagged @ tagged[pages].sum(axis=0)),
        click_days,
    )
