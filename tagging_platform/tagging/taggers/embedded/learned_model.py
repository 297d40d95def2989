"""A model learned from reviews: trained, cross-fitted, and frozen as plain arrays."""

import io
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tagging_platform.tagging.taggers.embedded.base_scorers import BaseScorers
from tagging_platform.tagging.taggers.embedded.caution import caution, lowered
from tagging_platform.tagging.taggers.embedded.features import PageFeatures
from tagging_platform.tagging.taggers.embedded.kernels import Arrays, TrainingCorpus
from tagging_platform.tagging.taggers.embedded.ranker import CalibratedRanker
from tagging_platform.tagging.taggers.embedded.site_model import SiteModel
from tagging_platform.tagging.taggers.embedded.topic_space import TopicSpace, rows_of
from tagging_platform.tagging.taggers.embedded.zero_shot import Prediction

FOLDS = 10


@dataclass(frozen=True)
class LearnedModel:
    """An immutable trained model, which builds on what the site's pages taught with no labels."""

    site: SiteModel
    corpus: TrainingCorpus
    scorers: BaseScorers
    ranker: CalibratedRanker
    cut: float

    def predict(self, features: PageFeatures) -> Prediction:
        matches = self.site.evidence([features])
        evidence = self.scorers.evidence(self.corpus.similarities([features]), matches)
        return lowered(self.ranker.predict(evidence)[0], self.cut)

    def arrays(self) -> Arrays:
        parts = (self.corpus.arrays(), self.scorers.arrays, self.ranker.arrays, self.site.arrays())
        named = {f"{i}.{key}": array for i, part in enumerate(parts) for key, array in part.items()}
        return named | {"cut": np.array(self.cut)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, space: TopicSpace) -> Self:
        return cls(
            SiteModel.from_arrays(_under(arrays, "3"), space),
            TrainingCorpus.from_arrays(_under(arrays, "0")),
            BaseScorers(space, _under(arrays, "1")),
            CalibratedRanker(space, _under(arrays, "2")),
            float(arrays["cut"]),
        )


def freeze(models: Mapping[str, Arrays]) -> bytes:
    """A NumPy archive of named models, which holds no code and opens in any later release."""
    named = {f"{name}.{k}": v for name, arrays in models.items() for k, v in arrays.items()}
    archive = io.BytesIO()
    np.savez_compressed(archive, allow_pickle=False, **named)
    return archive.getvalue()


def thaw(frozen: bytes | None, name: str) -> Arrays:
    """The arrays of the model of that name, or none."""
    if frozen is None:
        return {}
    with np.load(io.BytesIO(frozen)) as archive:
        return _under(archive, name)


def train(
    site: SiteModel,
    page_features: Sequence[PageFeatures],
    topic_ids: Sequence[Collection[str]],
    is_review: NDArray[np.bool_],
) -> tuple[LearnedModel, list[Prediction]]:
    """The model, and an out-of-fold prediction for each page.

    The pages must differ from each other, and each fold must leave a page with a topic.
    """
    space, corpus = site.space, TrainingCorpus.of(page_features)
    similarities = corpus.similarities(page_features)
    matches = site.evidence(page_features)
    labels = np.zeros((len(page_features), len(space.ids)))
    for row, topics in zip(labels, topic_ids, strict=True):
        row[[space.index[topic_id] for topic_id in topics]] = 1

    def fit(rows: NDArray[np.intp]) -> tuple[BaseScorers, CalibratedRanker]:
        seen = similarities.part(rows, rows)
        scorers, evidence = BaseScorers.fit(space, seen, rows_of(matches, rows), labels[rows])
        return scorers, CalibratedRanker.fit(space, evidence, labels[rows], is_review[rows])

    # Pages with no topic go last, so that the others spread over every fold.
    pages = np.argsort(~labels.any(axis=1), kind="stable")
    predictions: dict[int, Prediction] = {}
    for fold in range(FOLDS):
        held_out = pages[fold::FOLDS]
        rest = np.setdiff1d(pages, held_out)
        scorers, ranker = fit(rest)
        evidence = scorers.evidence(similarities.part(held_out, rest), rows_of(matches, held_out))
        predictions.update(zip(held_out.tolist(), ranker.predict(evidence), strict=True))
    out_of_fold = [predictions[page] for page in range(len(page_features))]
    cut = caution(space, out_of_fold, labels, is_review)
    model = LearnedModel(site, corpus, *fit(np.sort(pages)), cut)
    return model, [lowered(prediction, cut) for prediction in out_of_fold]


def _under(arrays: Arrays, prefix: str) -> Arrays:
    return {key.partition(".")[2]: arrays[key] for key in arrays if key.startswith(f"{prefix}.")}
