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
_LEAST_PRECISION = 0.9
# Every model gets this cut over the root of its reviews. How a few dozen out-of-fold tags happen
# to fall says less of its precision than their number does.
_OPTIMISM, _FEWEST_REVIEWS = 3.5, 20
# The model's own word counts as this many tags.
_PRIOR_TAGS = 60
_STEP, _MOST_CUT = 0.05, 1.5


def caution(
    space: TopicSpace,
    out_of_fold: Sequence[Prediction],
    labels: Scores,
    is_review: NDArray[np.bool_],
) -> float:
    """The least cut in log odds after which the accepted tags are likely to be precise enough."""
    confidences = np.array([each.confidence * (not each.is_off_topic) for each in out_of_fold])
    is_right = space.roll_up(labels, np.maximum) > 0
    least = _OPTIMISM / np.sqrt(max(is_review.sum(), _FEWEST_REVIEWS))
    for cut in np.arange(least, _MOST_CUT, _STEP):
        threshold = special.expit(_SURE_FROM + cut)
        is_sure = confidences >= threshold
        is_tag = is_sure & (space.roll_up(1.0 * is_sure) == 1)
        stated = confidences[is_tag].mean() if is_tag.any() else threshold
        verdicts = is_right[is_tag & is_review[:, None]]
        if _PRIOR_TAGS * stated + verdicts.sum() >= _LEAST_PRECISION * (
            _PRIOR_TAGS + len(verdicts)
        ):
            break
    return float(cut)


def lowered(prediction: Prediction, cut: float) -> Prediction:
    """The cut fades to nothing at even odds, since predictions need fair chances of unsure tags."""
    odds = special.logit(prediction.confidence)
    odds -= np.interp(odds, [0, _SURE_FROM + cut], [0, cut])
    return prediction._replace(confidence=special.expit(odds))
