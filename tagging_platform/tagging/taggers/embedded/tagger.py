"""The embedded tagger, which turns a model's prediction for a page into an answer."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from threadpoolctl import threadpool_limits

from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.tagging.models import languages
from tagging_platform.tagging.models.embedder import Embedder
from tagging_platform.tagging.taggers.embedded import learned_model, site_model, zero_shot
from tagging_platform.tagging.taggers.embedded.features import (
    MULTILINGUAL_PASSAGES,
    PASSAGES,
    PageFeatures,
    extract_features,
)
from tagging_platform.tagging.taggers.embedded.identity import REVIEWS, embedded_identity
from tagging_platform.tagging.taggers.embedded.topic_space import TopicSpace
from tagging_platform.tagging.tags.answers import AbstainReason, Answer, Subject, Suggestion
from tagging_platform.taxonomy.scheme import Scheme

# Training takes time as the cube of the pages, and memory as pages times topics.
MOST_TRAINING_PAGES = 3000
MOST_TRAINING_CELLS = 4_000_000
# A further topic that is less sure than this only helps a reviewer, and never waits for one.
_FURTHER_TAG_FROM = 0.75
_VETOED_CONFIDENCE = 0.25
_MAIN, _MULTILINGUAL = "main", "multilingual"
_SITE_OF = {name: f"{name}-site" for name in (_MAIN, _MULTILINGUAL)}


class Reading(NamedTuple):
    """A page's features, and the name of the reader whose vectors they hold."""

    reader: str
    features: PageFeatures


@dataclass(frozen=True)
class _Reader:
    """One embedding model, with all that is in its vectors. Two readers share none."""

    embedder: Embedder
    space: TopicSpace
    model: learned_model.LearnedModel | site_model.SiteModel | None = None

    def predict(self, features: PageFeatures) -> zero_shot.Prediction:
        if self.model:
            return self.model.predict(features)
        return zero_shot.predict(self.space, self.space.matches([features]))[0]

    def site(self, sample: Sequence[PageFeatures]) -> site_model.SiteModel:
        """What it has studied, unless a study of this sample would be the larger."""
        sample, model = sample[-site_model.MOST_PAGES :], self.model
        studied = model.site if isinstance(model, learned_model.LearnedModel) else model
        if studied and len(studied.corpus.vectors) >= len(sample):
            return studied
        return site_model.SiteModel.fit(self.space, sample)


class EmbeddedTagger:
    """Zero-shot unless made by `with_model`. No answer depends on the rest of the batch."""

    def __init__(self, settings: ModelSettings, scheme: Scheme, cache: Path | None = None) -> None:
        self.scheme = scheme
        self.identity = embedded_identity(settings, scheme, None)
        self._settings = settings
        self._cache = cache
        self._frozen: bytes | None = None
        embedder = Embedder(settings)
        self._readers = {_MAIN: _Reader(embedder, TopicSpace(scheme, embedder, cache))}

    def with_model(self, frozen: bytes, version: int, source: str = REVIEWS) -> Self:
        """A tagger that answers by a model from `train` or `study`."""
        tagger = copy(self)
        tagger.identity = embedded_identity(self._settings, self.scheme, version, source)
        tagger._frozen = frozen  # noqa: SLF001 - our copy
        tagger._readers = {  # noqa: SLF001
            name: _thawed(frozen, name, reader) for name, reader in self._readers.items()
        }
        return tagger

    def considers(self, subject: Subject) -> tuple[object, ...]:
        return subject.filing, self._reader_of(subject)

    def tag(self, subjects: Sequence[Subject]) -> Iterator[tuple[int, Answer]]:
        # Left alone, the linear algebra library keeps every core spinning between small products.
        with threadpool_limits(self._settings.embedder_threads):
            for position, subject in enumerate(subjects):
                yield position, self.answer(self.read(subject))

    def read(self, subject: Subject) -> Reading:
        name = self._reader_of(subject)
        most = PASSAGES if name == _MAIN else MULTILINGUAL_PASSAGES
        features = extract_features(self._readers[name].embedder, subject.page, self._cache, most)
        return Reading(name, replace(features, filing=subject.filing))

    def answer(self, reading: Reading) -> Answer:
        return self._answer(reading, self._readers[reading.reader].predict(reading.features))

    def study(self, subjects: Sequence[Subject]) -> bytes | None:
        """A serialised model of what these pages teach with no labels, whatever their order.

        `None` if no reader has enough of them.
        """
        if len(subjects) < site_model.FEWEST_PAGES:
            return None
        ordered = sorted(subjects, key=lambda s: fingerprint(s.page.title, s.page.text, s.url))
        models = {}
        with threadpool_limits(self._settings.embedder_threads):
            readings = [self.read(subject) for subject in ordered[: site_model.MOST_PAGES]]
            for name, chosen in self._samples(readings).items():
                if len(chosen) >= site_model.FEWEST_PAGES:
                    sample = [readings[i].features for i in chosen]
                    model = site_model.SiteModel.fit(self._readers[name].space, sample)
                    models[_SITE_OF[name]] = model.arrays()
        return learned_model.freeze(models) if models else None

    def train(
        self, readings: Sequence[Reading], topic_ids: Sequence[Collection[str]], lessons: int = 0
    ) -> tuple[bytes, list[Answer]] | None:
        """A serialised model, and an out-of-fold answer for each page.

        The first `lessons` pages have a stronger model's topics, and the rest are reviews.
        Later pages are preferred where there are too many. `None` if there is too little to learn.
        Each reader learns from its own pages, and keeps what it has studied while they are too few.
        """
        texts = list(map(_text, readings))
        models, cross_fitted = {}, dict[tuple[str, str], zero_shot.Prediction]()
        with threadpool_limits(self._settings.embedder_threads):
            for name, chosen in self._samples(readings).items():
                if sum(bool(topic_ids[i]) for i in chosen) >= 2 * learned_model.FOLDS:
                    sample = [readings[i].features for i in chosen]
                    model, predictions = learned_model.train(
                        self._readers[name].site(sample),
                        sample,
                        [topic_ids[i] for i in chosen],
                        is_review=np.array(chosen) >= lessons,
                    )
                    models[name] = model.arrays()
                    cross_fitted.update(zip((texts[i] for i in chosen), predictions, strict=True))
            if not models:
                return None
            untaught = [site for name, site in _SITE_OF.items() if name not in models]
            models |= {site: learned_model.thaw(self._frozen, site) for site in untaught}
            frozen = learned_model.freeze(models)
            taught = {name: _thawed(frozen, name, r) for name, r in self._readers.items()}
            answers = [
                self._answer(r, cross_fitted.get(text) or taught[r.reader].predict(r.features))
                for text, r in zip(texts, readings, strict=True)
            ]
        return frozen, answers

    def _samples(self, readings: Sequence[Reading]) -> dict[str, list[int]]:
        """The positions of the pages that each reader learns from."""
        # Duplicates are dropped, since they would leak labels across folds.
        last_copies = {_text(r): i for i, r in enumerate(readings) if self._can_read(r)}
        most = min(MOST_TRAINING_PAGES, MOST_TRAINING_CELLS // len(self.scheme))
        return {
            name: sorted(i for (by, _), i in last_copies.items() if by == name)[-most:]
            for name in self._readers
        }

    def _reader_of(self, subject: Subject) -> str:
        if not languages.needs_multilingual(self._settings, languages.language_of(subject.page)):
            return _MAIN
        if _MULTILINGUAL not in self._readers:
            if (embedder := languages.multilingual_embedder(self._settings)) is None:
                return _MAIN
            reader = _Reader(embedder, TopicSpace(self.scheme, embedder, self._cache))
            self._readers[_MULTILINGUAL] = _thawed(self._frozen, _MULTILINGUAL, reader)
        return _MULTILINGUAL

    def _can_read(self, reading: Reading) -> bool:
        is_foreign = languages.is_foreign(self._settings, reading.features.language)
        return reading.reader == _MULTILINGUAL or not is_foreign

    def _answer(self, reading: Reading, prediction: zero_shot.Prediction) -> Answer:
        is_off_topic = prediction.is_off_topic or not reading.features.stems
        veto = AbstainReason.OFF_TOPIC if is_off_topic else None
        veto = veto if self._can_read(reading) else AbstainReason.LANGUAGE
        return as_answer(self._readers[reading.reader].space, prediction, veto)


def _text(reading: Reading) -> tuple[str, str]:
    return reading.reader, " ".join(reading.features.stems)


def _thawed(frozen: bytes | None, name: str, reader: _Reader) -> _Reader:
    """The reader with its model from reviews, or else with that of the site, if there is one."""
    if arrays := learned_model.thaw(frozen, name):
        return replace(reader, model=learned_model.LearnedModel.from_arrays(arrays, reader.space))
    if arrays := learned_model.thaw(frozen, _SITE_OF[name]):
        return replace(reader, model=site_model.SiteModel.from_arrays(arrays, reader.space))
    return replace(reader, model=None)


def as_answer(
    space: TopicSpace, prediction: zero_shot.Prediction, veto: AbstainReason | None
) -> Answer:
    """The preferred topic, and then the others from the surest down."""
    confidence = prediction.confidence.clip(max=_VETOED_CONFIDENCE if veto else 1).round(4)
    first, *rest = np.argsort(-prediction.preference, kind="stable")[: zero_shot.CANDIDATES]
    suggestions: list[Suggestion] = []
    for topic in (first, *sorted(rest, key=lambda topic: -confidence[topic])):
        if not np.isfinite(prediction.preference[topic]):
            continue
        steps = space.lineages[topic]
        likely = [step for step in steps if confidence[step] >= _FURTHER_TAG_FROM]
        # A further branch can be a tag, though its best topic is only a guess.
        options = ((likely, False), (steps, True)) if suggestions else ((steps, False),)
        for path, is_runner_up in options:
            lineage = tuple(space.ids[step] for step in path)
            if lineage and not any(lineage[-1] in better.lineage for better in suggestions):
                confidences = tuple(confidence[path].tolist())
                suggestions.append(Suggestion(lineage, confidences, is_runner_up))
    first_choice, *others = suggestions
    return Answer((first_choice, *sorted(others, key=lambda other: other.is_runner_up)), veto)
