"""What each person's reading says about them, measured against the audience's norms."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tagging_platform.marts.predictions.catalogue import Floats
from tagging_platform.marts.predictions.exposure import (
    Decay,
    Exposure,
    clicks_and_views,
    pages_read,
    ratio,
)
from tagging_platform.marts.predictions.history import History
from tagging_platform.marts.predictions.norms import (
    ACTIVITY_PRIOR_CLICKS,
    HALF_LIFE_DAYS,
    LIFT_PRIOR_CLICKS,
    Norms,
)

_RECENT_HALF_LIFE_DAYS = 30
_TASTE_PRIOR_READS = 3


@dataclass(frozen=True)
class Profiles:
    """A row for each person. They are dense, so a large history is profiled in batches."""

    history: History
    norms: Norms
    read: sparse.csr_array
    """The weight of each page that they read."""
    activity: Floats
    """How many times an average person's clicks they made on what they were sent."""
    recent_activity: Floats
    is_new: NDArray[np.bool_]
    """Whether they were never sent anything."""
    site_reads: Floats
    evidence: Floats
    """Their reads of each topic."""
    lifts: Floats
    """How many times the expected share of their reads each topic has."""
    taste: Floats
    """The mean of their pages' vectors, less the audience's."""
    fair_memberships: Floats
    """Their chance of being in each group, scaled down where it likes what they were sent.

    Their `activity` already holds that liking, which must not count twice.
    """

    @classmethod
    def of(cls, history: History, norms: Norms) -> Self:
        catalogue, decay = history.catalogue, Decay(norms.today, HALF_LIFE_DAYS)
        read = pages_read(history, history.reads, decay)
        clicks, views = clicks_and_views(history, read.data)
        exposure = Exposure.of(history, decay)
        usual = exposure.by_person(norms.clicks)

        evidence = (read @ catalogue.chances).toarray()
        expected = exposure.by_person(norms.topic_clicks)
        expected *= ratio(clicks, usual)[:, None]
        expected += np.outer(views, norms.site_shares)
        expected += LIFT_PRIOR_CLICKS

        recent = Decay(norms.today, _RECENT_HALF_LIFE_DAYS)
        recent_clicks, _ = clicks_and_views(history, recent(history.reads["day"]))
        recent_usual = Exposure.of(history, recent).by_person(norms.clicks)
        activity = (clicks + ACTIVITY_PRIOR_CLICKS) / (usual + ACTIVITY_PRIOR_CLICKS)

        groups = norms.groups
        memberships = groups.memberships(history)
        # A person's lift starts from that of the people who read like them, rather than from 1.
        lifts = LIFT_PRIOR_CLICKS * memberships @ groups.topic_lifts.T
        lifts += evidence
        lifts /= expected
        usual_by_group = exposure.by_person(groups.campaign_clicks) + ACTIVITY_PRIOR_CLICKS

        with_text = read @ catalogue.vectors.any(axis=1).astype(np.float32)
        taste = read @ catalogue.vectors - np.outer(with_text, norms.centre)
        return cls(
            history,
            norms,
            read,
            activity,
            (recent_clicks + 1) / (recent_usual * activity + 1),
            usual == 0,
            views,
            evidence,
            lifts,
            taste / (with_text + _TASTE_PRIOR_READS)[:, None],
            memberships * (usual + ACTIVITY_PRIOR_CLICKS)[:, None] / usual_by_group,
        )
