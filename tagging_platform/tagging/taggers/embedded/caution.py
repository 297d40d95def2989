"""Lowers a learned model's confidences until its out-of-fold tags bear out the default threshold.

A model that is fitted on few reviews is surer than it should be, and a certificate, which would
catch that, takes hundreds of audits.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tagging_platform.core.settings.tagging import TaggingSettings
from tagging_platform.tagging.taggers.embedded.topic_space import Scores, TopicSpace
from tagging_platform.tagging.taggers.embedded.zero_shot import Prediction

_SURE_FROM = special.logit(TaggingSettings().accept_threshold)
_LEAST_PRECISION, _RISK = 0.9, 0.25
# The model's own word counts as this many tags, less an optimism that fades as its pages grow.
_PRIOR_TAGS, _OPTIMISM = 60, 0.3
# A stronger model's answers leave the weights as they are, so only reviews bring on the cut.
_REVIEWS_FOR_WHOLE_CUT = 40
_STEPS = np.arange(0, 1.51, 0.05)


def caution(
    space: TopicSpace,
    out_of_fold: Sequence[Prediction],
    labels: Scores,
    is_review: NDArray[np.bool_],
) -> float:
    """The least cut in log odds after which the accepted tags are likely to be precise enough."""
    confidences = np.array([each.confidence * (not each.is_off_topic) for each in out_of_fold])
    is_right = space.roll_up(labels, np.maximum) > 0
    for cut in _STEPS:
        threshold = special.expit(_SURE_FROM + cut)
        is_sure = confidences >= threshold
        is_tag = is_sure & (space.roll_up(1.0 * is_sure) == 1)
        stated = confidences[is_tag].mean() if is_tag.any() else threshold
        expected = _PRIOR_TAGS * (stated - _OPTIMISM / np.sqrt(len(labels)))
        verdicts = is_right[is_tag & is_review[:, None]]
        right, wrong = expected + verdicts.sum(), _PRIOR_TAGS - expected + (~verdicts).sum()
        if special.betainc(right, wrong, _LEAST_PRECISION) <= _RISK:
            break
    return float(cut * min(1, is_review.sum() / _REVIEWS_FOR_WHOLE_CUT))


def lowered(prediction: Prediction, cut: float) -> Prediction:
    """The cut fades to nothing at even odds, since predictions need fair chances of unsure tags."""
    odds = special.logit(prediction.confidence)
    odds -= np.interp(odds, [0, _SURE_FROM + cut], [0, cut])
    return prediction._replace(confidence=special.expit(odds))
