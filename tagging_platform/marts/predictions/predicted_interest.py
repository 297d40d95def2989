"""Each person's likeliest topics."""

import numpy as np
import polars as pl

from tagging_platform.marts.predictions.catalogue import Floats, Integers
from tagging_platform.marts.predictions.ordering import sorting_order
from tagging_platform.marts.predictions.profiles import Profiles

TOP_TOPICS = 3
# Every lift from this up is listed, so that a rule which asks for one misses nobody.
LEAST_COMPLETE_LIFT = 1.5


def likeliest_topics(profiles: Profiles) -> pl.DataFrame:
    """The best of the topics that each `person` has read anything on, at each scheme and depth."""
    catalogue = profiles.history.catalogue
    cells = np.flatnonzero(profiles.evidence > 0)
    people, topics = np.divmod(cells.astype(np.int32), catalogue.topics.height)
    lifts = profiles.lifts.take(cells)
    ranks = _ranks(cells - topics + catalogue.levels[topics], lifts)
    kept = np.flatnonzero((ranks <= TOP_TOPICS) | (lifts >= LEAST_COMPLETE_LIFT))
    confirmed = (profiles.read @ catalogue.confirmed).toarray().take(cells[kept])
    shares = confirmed / profiles.evidence.take(cells[kept])
    return catalogue.topics[topics[kept]].with_columns(
        person=people[kept],
        lift=lifts[kept].astype(np.float64),
        rank=ranks[kept],
        confirmed_share=shares.clip(max=1).astype(np.float64),
    )


def _ranks(groups: Integers, lifts: Floats) -> Integers:
    """Each lift's place in its group, from 1 for the highest. The groups are in order."""
    places = np.arange(len(groups))
    starts = np.maximum.accumulate(places * (np.diff(groups, prepend=-1) > 0))
    ranks = np.empty_like(places)
    ranks[sorting_order(groups, -lifts)] = places - starts + 1
    return ranks
