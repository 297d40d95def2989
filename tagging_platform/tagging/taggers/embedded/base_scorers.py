"""The base scorers: kernel ridge regression and topic prototypes over the reviewed pages.

Fitting also returns leave-one-out scores for the reviewed pages, so the ranker that is stacked on
top is trained on scores like those of an unseen page.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from tagging_platform.tagging.models.embedder import Vectors
from tagging_platform.tagging.taggers.embedded import wording_ridge
from tagging_platform.tagging.taggers.embedded.kernels import Arrays, Similarities
from tagging_platform.tagging.taggers.embedded.site_model import WEIGHTS
from tagging_platform.tagging.taggers.embedded.topic_space import Evidence, Scores, TopicSpace
from tagging_platform.tagging.taggers.embedded.zero_shot import weigh

_RIDGE = 0.5
_PRIOR_PAGES = 2
_USUAL_TRUST = 0.7


@dataclass(frozen=True)
class BaseScorers:
    """The fitted base scorers. `arrays` holds all their parameters."""

    space: TopicSpace
    arrays: Arrays

    @classmethod
    def fit(
        cls, space: TopicSpace, similarities: Similarities, matches: Evidence, labels: Scores
    ) -> tuple[Self, Evidence]:
        """`matches` is a site model's evidence, and `labels` is 1 where a page has a topic."""
        matches = _with_wording(matches)
        votes, wording, whole = _votes(labels), matches["wording"], matches["whole"]
        arrays, ridge = {"labels": labels}, {}
        for name, kernel in similarities.kernels().items():
            inverse = linalg.inv(kernel + np.float32(_RIDGE) * np.eye(len(kernel), dtype="f4"))
            targets = {name: votes}
            if name == "blend":
                targets["branch"] = space.roll_up(labels, np.maximum)
                table = wording_ridge.signals(space, matches)
                parameters, ridge["chance"] = wording_ridge.fit(inverse, table, labels)
                arrays |= parameters
            for signal, target in targets.items():
                arrays[signal] = inverse @ target.astype(np.float32)
                ridge[signal] = target - arrays[signal] / np.diag(inverse)[:, None]
        arrays["filings"] = _filings(matches, space.roll_up(labels, np.maximum))
        # The topic's own wording counts as one page of its prototype.
        arrays["meaning_norms"] = 1 + (votes * (similarities.meaning @ votes + 2 * whole)).sum(
            axis=0
        )
        arrays["words_norms"] = 1 + (votes * (similarities.words @ votes)).sum(axis=0)
        arrays["usual_wording"] = wording.mean(axis=0)
        overall = (wording * labels).sum() / max(labels.sum(), 1)
        arrays["wording_sums"] = (wording * labels).sum(axis=0) + _PRIOR_PAGES * overall
        fitted = cls(space, arrays)
        return fitted, fitted._evidence(similarities, matches, ridge, labels)

    def evidence(self, similarities: Similarities, matches: Evidence) -> Evidence:
        """The signals for pages that were not among those fitted."""
        kernels, matches = similarities.kernels(), _with_wording(matches)
        kernels["branch"] = kernels["blend"]
        ridge = {name: np.asarray(k @ self.arrays[name], float) for name, k in kernels.items()}
        table = wording_ridge.signals(self.space, matches)
        ridge["chance"] = wording_ridge.predict(self.arrays, kernels["blend"], table)
        return self._evidence(similarities, matches, ridge, np.zeros_like(ridge["blend"]))

    def _evidence(
        self, similarities: Similarities, matches: Evidence, ridge: Evidence, left_out: Scores
    ) -> Evidence:
        space, arrays, wording = self.space, self.arrays, matches["wording"]
        own_filings = _filings(matches, space.roll_up(left_out, np.maximum))
        right, said = (similarities.site @ arrays["filings"] - own_filings).T
        trust = (right + _PRIOR_PAGES * _USUAL_TRUST) / (said + _PRIOR_PAGES)
        pages = arrays["labels"].sum(axis=0) - left_out
        votes, own_votes = _votes(arrays["labels"]), _votes(left_out)

        def prototype(cosines: Vectors, head_start: Scores | float, norms: Scores) -> Scores:
            products = cosines @ votes + head_start
            norms = norms - 2 * own_votes * products + own_votes**2
            return np.asarray((products - own_votes) / np.sqrt(np.maximum(norms, 1e-6)))

        signals = {
            **matches,
            # A site's word counts as far as the reviews of that site's pages have borne it out.
            "filed": matches["filed"] * trust[:, None] / _USUAL_TRUST,
            **ridge,
            "blend_root": np.sqrt(ridge["blend"].clip(min=0)),
            "chance_root": np.sqrt(ridge["chance"].clip(min=0)),
            "parent": ridge["branch"][:, space.parents],
            "cluster": ridge["branch"][:, [lineage[0] for lineage in space.lineages]],
            "prototype": prototype(similarities.meaning, matches["whole"], arrays["meaning_norms"]),
            "words_prototype": prototype(similarities.words, 0, arrays["words_norms"]),
            "pages": np.log(pages + 0.5),
            "is_unseen": pages == 0,
            "is_grouping": space.is_grouping,
            # How well the topic's wording fits any page, and how well it fits its own pages.
            "usual_wording": arrays["usual_wording"],
            "own_wording": (arrays["wording_sums"] - wording * left_out) / (pages + _PRIOR_PAGES),
        }
        return {name: np.broadcast_to(signal, wording.shape) for name, signal in signals.items()}


def _with_wording(matches: Evidence) -> Evidence:
    return {**matches, "wording": weigh(matches, WEIGHTS.ranking)}


def _filings(matches: Evidence, labels: Scores) -> Scores:
    """For each page, how many topics the site rightly named, and how many it named."""
    said = (matches["filed"] == 1) & labels.any(axis=1, keepdims=True)
    return np.column_stack([(said * labels).sum(axis=1), said.sum(axis=1)])


def _votes(labels: Scores) -> Scores:
    """The labels, scaled down for pages that have several topics."""
    return np.asarray(labels / np.sqrt(np.maximum(labels.sum(axis=1, keepdims=True), 1)))
