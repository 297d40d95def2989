"""Fits the weights for tagging with no review, and scores each collection with that one left out.

    python -m benchmarks.tagging_fit COLLECTION... --cache FOLDER [--unseen COLLECTION...]

A collection is a folder as for `benchmarks.tagging`. Addresses and publishers' labels are hidden,
since in these collections they are the answer. Each is scored twice: with each page read alone, and
once the tagger has studied the unlabelled pages. `--write zero_shot site_model` stores the two sets
of weights fitted on them all, and `--unseen` scores those on collections that are in no fit.
"""

import argparse
import json
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy import optimize, special

from benchmarks.tagging import Scored, read_collection
from tagging_platform.core.settings.tagging import ModelSettings, TaggingSettings
from tagging_platform.storage.page import Page
from tagging_platform.tagging.models.embedder import Embedder
from tagging_platform.tagging.taggers.embedded import site_model, zero_shot
from tagging_platform.tagging.taggers.embedded.features import PageFeatures, extract_features
from tagging_platform.tagging.taggers.embedded.site_model import SiteModel
from tagging_platform.tagging.taggers.embedded.tagger import as_answer
from tagging_platform.tagging.taggers.embedded.topic_space import Evidence, Match, TopicSpace
from tagging_platform.tagging.tags.acceptance import accepted_topics
from tagging_platform.tagging.tags.answers import AbstainReason
from tagging_platform.taxonomy.taxonomy_files import read_taxonomy

RANKING = [n for n in (*Match._fields, "has_children") if n not in ("filed", "dwelt_on", "subject")]
PRIMARY = [
    "constant",
    "lead",
    "meaning_lead",
    "described",
    "is_broad",
    "name_unused",
    "subject",
    "section",
    "lead_among_sections",
]
FURTHER = [
    "constant",
    "lead",
    "score",
    "stands_out",
    "dwelt_on",
    "subject",
    "described",
    "look_alike",
    "section",
]
SITE_RANKING = ["site_meaning", "site_words", "site_share", "unnamed"]
SITE_CLUES = ["neighbours", "overused", "plenty"]
# These are set, not fitted: the collections cannot show what a site's own filing is worth, and
# only one of them has descriptions.
FILED, FAR, PAIRED = 1.5, -6.0, 1.0
UNCOVERED_SHARE = 0.08
# The weight of each collection as it is, as a young site, and as a site on nearly one topic.
WHOLE_SHARE, YOUNG_SHARE, NARROW_SHARE = 0.5, 0.3, 0.2
SHORTLIST = 12
RANKING_PENALTY, CONFIDENCE_PENALTY = 0.03, 0.004


@dataclass
class Collection:
    """Labelled pages, and how each matches each topic."""

    name: str
    space: TopicSpace
    pages: list[dict]
    read: list[PageFeatures]
    evidence: Evidence
    labels: np.ndarray
    share: float = 1

    @property
    def weight(self) -> float:
        """A large collection counts for more, but far less than its pages would."""
        return self.share * len(self.pages) ** 0.3 / 8


def load(folder: Path, embedder: Embedder, cache: Path) -> Collection:
    space = TopicSpace(read_taxonomy(folder / "taxonomy.csv"), embedder, cache)
    pages = read_collection(folder)
    read = [
        extract_features(embedder, Page(title=p["title"], text=p["text"]), cache) for p in pages
    ]
    labels = np.array([[topic in page["labels"] for topic in space.ids] for page in pages])
    return Collection(folder.name, space, pages, read, space.matches(read), labels)


def without_own_topics(collection: Collection) -> Collection:
    """As if the taxonomy lacked each page's topics, which these collections never show."""
    evidence = {
        name: np.where(collection.labels, signal.min(axis=1, keepdims=True), signal)
        for name, signal in collection.evidence.items()
    }
    return replace(collection, evidence=evidence, share=UNCOVERED_SHARE * collection.share)


def studied(
    collection: Collection, weights: zero_shot.Weights, most: int = site_model.MOST_PAGES
) -> Collection:
    """With the evidence of its first pages, which are in random order."""
    model = SiteModel.fit(collection.space, collection.read[:most], weights)
    return replace(collection, evidence=model.evidence(collection.read))


def narrowed(collection: Collection) -> Collection:
    """Its commonest subject's pages, with one in nine on anything else."""
    counts = collection.labels.sum(axis=0) * (1 - collection.space.section_likeness)
    is_on = collection.labels[:, counts.argmax()]
    rows = np.r_[np.flatnonzero(is_on), np.flatnonzero(~is_on)[: is_on.sum() // 8]]
    pages, read = ([each[row] for row in rows] for each in (collection.pages, collection.read))
    return replace(collection, pages=pages, read=read, labels=collection.labels[rows])


def as_sites(collection: Collection, weights: zero_shot.Weights) -> list[Collection]:
    return [
        replace(studied(collection, weights), share=WHOLE_SHARE),
        replace(studied(collection, weights, site_model.FEWEST_PAGES), share=YOUNG_SHARE),
        replace(studied(narrowed(collection), weights), share=NARROW_SHARE),
    ]


def minimise(loss: object, rows: np.ndarray, penalty: float, names: list[str]) -> dict:
    """Each weight is penalised for its signal's spread, so a constant is free."""
    spread = rows.std(axis=0)
    scale = np.where(spread > 0, spread, 1)

    def penalised(scaled: np.ndarray) -> tuple:
        value, gradient = loss(scaled / scale)
        held = scaled * (spread > 0)
        return value + penalty * held @ held, gradient / scale + 2 * penalty * held

    found = optimize.minimize(
        penalised, np.zeros(len(names)), jac=True, method="L-BFGS-B", tol=1e-6
    )
    return dict(zip(names, (found.x / scale).round(2).tolist(), strict=True))


def fit_logistic(
    rows: np.ndarray, truth: np.ndarray, weight: np.ndarray, penalty: float, names: list[str]
) -> dict:
    def loss(trial: np.ndarray) -> tuple:
        odds = rows @ trial
        value = weight @ (np.logaddexp(0, odds) - truth * odds)
        return value, (weight * (special.expit(odds) - truth)) @ rows

    return minimise(loss, rows, penalty, names)


def fit_ranking(collections: list[Collection], names: list[str]) -> dict:
    """Maximises the chance that any of a page's labels comes first."""
    signals, is_label, weights = [], [], []
    for each in collections:
        promise = np.where(
            each.space.is_grouping, -9, 4 * each.evidence["whole"] + each.evidence["mentions"]
        )
        best = np.argsort(-promise, axis=1)[:, :SHORTLIST]
        hits = np.take_along_axis(each.labels, best, axis=1)
        found = np.stack([np.take_along_axis(each.evidence[n], best, 1) for n in names], -1)
        signals.append(found[hits.any(axis=1)])
        is_label.append(hits[hits.any(axis=1)])
        # Sections say nothing of how well wording finds subjects.
        weights.append(each.weight * (1 - each.space.section_likeness.mean()) / len(is_label[-1]))

    def loss(trial: np.ndarray) -> tuple:
        value, gradient = 0, 0
        for rows, hits, weight in zip(signals, is_label, weights, strict=True):
            chances = special.softmax(rows @ trial, axis=1)
            hit = (chances * hits).sum(axis=1, keepdims=True)
            value -= weight * np.log(hit).sum()
            gradient += (
                weight * (chances - chances * hits / hit).ravel() @ rows.reshape(-1, len(trial))
            )
        return value, gradient

    rows = np.vstack([each.reshape(-1, len(names)) for each in signals])
    return minimise(loss, rows, RANKING_PENALTY, names) | {"filed": FILED}


def fit(collections: list[Collection]) -> zero_shot.Weights:
    is_studied = "neighbours" in collections[0].evidence
    signals, clues = (SITE_RANKING, SITE_CLUES) if is_studied else ([], [])
    # On a site that has been studied, broad topics are accepted often enough with no help.
    first = [name for name in PRIMARY if not (is_studied and name == "is_broad")]
    weights = zero_shot.Weights(fit_ranking(collections, RANKING + signals), {}, {})
    collections = [*collections, *map(without_own_topics, collections)]
    found = [
        zero_shot.candidates(c.space, c.evidence, zero_shot.prefer(c.space, c.evidence, weights))
        for c in collections
    ]
    pairs = list(zip(collections, found, strict=True))
    right = np.hstack([c.space.roll_up(c.labels, np.maximum)[f.pages, f.topics] for c, f in pairs])
    emphasis = np.hstack([np.full(len(f.pages), c.weight / len(c.pages)) for c, f in pairs])
    is_primary = np.hstack([f.is_primary for f in found])

    def logistic(names: list[str], chosen: np.ndarray) -> dict:
        rows = np.vstack([np.array([f.clues[name] for name in names]).T for f in found])[chosen]
        return fit_logistic(rows, right[chosen], emphasis[chosen], CONFIDENCE_PENALTY, names)

    # Where a publisher gives each page one label, a right second topic would count as wrong.
    allows_more = np.hstack(
        [[c.labels.sum() > 1.5 * len(c.pages)] * len(f.pages) for c, f in pairs]
    )
    further = logistic(FURTHER + clues, ~is_primary & allows_more)
    further |= {"filed": FILED, "paired": PAIRED}
    primary = logistic(first + clues, is_primary) | {"far": FAR}
    return weights._replace(primary=primary, further=further)


def score(collection: Collection, weights: zero_shot.Weights) -> Scored:
    space = collection.space
    answers = [
        as_answer(space, found, AbstainReason.OFF_TOPIC if found.is_off_topic else None)
        for found in zero_shot.predict(space, collection.evidence, weights)
    ]
    accepted = accepted_topics(answers, {}, TaggingSettings().accept_threshold)
    return Scored.of(
        space.scheme,
        collection.pages,
        [(a.primary.topic_id, a.primary.confidence) for a in answers],
        accepted,
    )


def report(collection: Collection, first: zero_shot.Weights, second: zero_shot.Weights) -> None:
    print(f"{collection.name}, alone: {score(collection, first)}")
    print(f"{collection.name}, studied: {score(studied(collection, first), second)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("collections", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, required=True, help="where to keep the vectors")
    parser.add_argument("--write", choices=["zero_shot", "site_model"], nargs="+", default=[])
    parser.add_argument("--unseen", type=Path, nargs="+", default=[])
    options = parser.parse_args()
    embedder = Embedder(ModelSettings())
    collections = [load(folder, embedder, options.cache) for folder in options.collections]
    first = fit(collections)
    sites = [site for each in collections for site in as_sites(each, first)]
    second = fit(sites)
    for each in collections:
        others = (
            [other for other in pool if other.name != each.name] for pool in (collections, sites)
        )
        report(each, *map(fit, others))
    print("Unseen:")
    for folder in options.unseen:
        report(load(folder, embedder, options.cache), first, second)
    for name, weights in (("zero_shot", first), ("site_model", second)):
        if name in options.write:
            target = Path(str(files(zero_shot.__package__) / f"{name}.json"))
            target.write_text(json.dumps(weights._asdict(), indent=2) + "\n")


if __name__ == "__main__":
    main()
