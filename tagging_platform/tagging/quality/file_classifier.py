"""Tags pages from a file as the pipeline would, keeping nothing."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from tagging_platform.core.settings.tagging import TaggingSettings
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.database import State
from tagging_platform.tagging.models.api_keys import api_key
from tagging_platform.tagging.quality.certificates import certify_answers
from tagging_platform.tagging.quality.page_files import FilePage
from tagging_platform.tagging.quality.retraining import FEWEST_REVIEWS
from tagging_platform.tagging.quality.thresholds import Certificate, is_sure, thresholds_of
from tagging_platform.tagging.taggers.embedded.identity import PAGES
from tagging_platform.tagging.taggers.embedded.tagger import EmbeddedTagger
from tagging_platform.tagging.taggers.hosted.prompts import Prompter
from tagging_platform.tagging.taggers.hosted.tagger import HostedTagger
from tagging_platform.tagging.tags.acceptance import accepted_topics
from tagging_platform.tagging.tags.answers import EMBEDDED, Answer, Failure, Tagger
from tagging_platform.tagging.tags.correctness import merit
from tagging_platform.taxonomy.scheme import Scheme


@dataclass(frozen=True)
class Classified:
    """One page's result, under the certificates of the model that gave it."""

    result: Answer | Failure
    accepted: list[str]
    model: str
    certificates: Sequence[Certificate]


def classify(
    home: Home, scheme: Scheme, pages: Sequence[FilePage], reviews: Sequence[FilePage] = ()
) -> list[Classified]:
    """A result for each page, in order. `reviews` teach the model and count as a random audit.

    The embedded tagger first studies all these pages, as it would a home's.
    """
    # The vectors are kept meanwhile, so that a page that is studied is embedded only once.
    with tempfile.TemporaryDirectory() as cache:
        return _classify(home, scheme, pages, reviews, Path(cache))


def _classify(
    home: Home, scheme: Scheme, pages: Sequence[FilePage], reviews: Sequence[FilePage], cache: Path
) -> list[Classified]:
    model, tagging = home.settings.model, home.settings.tagging
    results: dict[int, Classified] = {}
    is_embedded = model.provider == EMBEDDED
    if is_embedded or (tagging.cascade and len(reviews) >= FEWEST_REVIEWS):
        embedded = EmbeddedTagger(model, scheme, cache)
        if frozen := embedded.study([page.subject for page in (*pages, *reviews)]):
            embedded = embedded.with_model(frozen, 1, PAGES)
        with threadpool_limits(model.embedder_threads):
            embedded, audited = _best_embedded(embedded, reviews)
        certificates = certify_answers(tagging, scheme, audited, [r.labels for r in reviews])
        if is_embedded:
            return _decide(tagging, embedded, pages, certificates)
        if any(certificate.is_certified for certificate in certificates):
            first = enumerate(_decide(tagging, embedded, pages, certificates))
            results = {
                i: page
                for i, page in first
                if isinstance(page.result, Answer) and is_sure(page.result, certificates)
            }
            reviews = [
                r for r, a in zip(reviews, audited, strict=True) if not is_sure(a, certificates)
            ]
    unsure = [i for i in range(len(pages)) if i not in results]
    prompter = Prompter(model, tagging, scheme, "classify")
    with _ledger_state(home) as state:
        hosted = HostedTagger(prompter, model, state, api_key(home.secrets, model))
        checked = zip(_results(tagging, hosted, reviews), reviews, strict=True)
        audits = [(answer, r.labels) for answer, r in checked if isinstance(answer, Answer)]
        certificates = certify_answers(
            tagging, scheme, [a for a, _ in audits], [t for _, t in audits]
        )
        paid = _decide(tagging, hosted, [pages[i] for i in unsure], certificates)
    results |= zip(unsure, paid, strict=True)
    return [results[i] for i in range(len(pages))]


def _best_embedded(
    zero_shot: EmbeddedTagger, reviews: Sequence[FilePage]
) -> tuple[EmbeddedTagger, list[Answer]]:
    """The better of the zero-shot tagger and a learned one, with its answers on the reviews."""
    readings = [zero_shot.read(review.subject) for review in reviews]
    labels = [review.labels for review in reviews]
    answers = [zero_shot.answer(reading) for reading in readings]
    if len(reviews) >= FEWEST_REVIEWS and (trained := zero_shot.train(readings, labels)):
        frozen, cross_fitted = trained
        scheme = zero_shot.scheme
        if merit(scheme, cross_fitted, labels) > merit(scheme, answers, labels):
            return zero_shot.with_model(frozen, version=1), cross_fitted
    return zero_shot, answers


def _decide(
    settings: TaggingSettings,
    tagger: Tagger,
    pages: Sequence[FilePage],
    certificates: Sequence[Certificate],
) -> list[Classified]:
    results = _results(settings, tagger, pages)
    answers = [result if isinstance(result, Answer) else Answer() for result in results]
    accepted = accepted_topics(answers, thresholds_of(certificates), settings.accept_threshold)
    return [
        Classified(result, topic_ids, tagger.identity.model, certificates)
        for result, topic_ids in zip(results, accepted, strict=True)
    ]


def _results(
    settings: TaggingSettings, tagger: Tagger, pages: Sequence[FilePage]
) -> list[Answer | Failure]:
    results: list[Answer | Failure] = [Failure("not tried")] * len(pages)
    for _ in range(settings.max_attempts):
        if failed := [i for i, result in enumerate(results) if isinstance(result, Failure)]:
            for position, result in tagger.tag([pages[i].subject for i in failed]):
                results[failed[position]] = result
    return results


@contextmanager
def _ledger_state(home: Home) -> Iterator[State]:
    """The home's state if there is one, so the monthly cap applies; else a temporary one."""
    if home.exists:
        yield home.state
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(State.open(None, Path(folder) / "state.db")) as state,
    ):
        yield state
