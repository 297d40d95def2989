"""Fits the weights from which the tagger starts to learn, and stores them in ranker.json.

    python -m benchmarks.tagging_ranker COLLECTION... --cache FOLDER

Reviews are drawn from each collection in several sizes, and the weights are fitted on other pages,
none of them in the test split. Run it after `benchmarks.tagging_fit --write`, since the scores with
no review are among the signals.
"""

import argparse
import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.tagging import is_test
from benchmarks.tagging_fit import Collection, fit_logistic, load, studied
from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.tagging.models.embedder import Embedder
from tagging_platform.tagging.taggers.embedded import ranker, site_model, zero_shot
from tagging_platform.tagging.taggers.embedded.base_scorers import BaseScorers
from tagging_platform.tagging.taggers.embedded.kernels import TrainingCorpus
from tagging_platform.tagging.taggers.embedded.topic_space import Evidence, TopicSpace, rows_of

REVIEWS = (40, 50, 70, 100, 200, 200, 800)
FEWEST_HELD_OUT, MOST_HELD_OUT = 30, 150
PENALTY, LEAST_SPREAD = 5, 0.02
RANKING_PENALTY = 4
START = {**site_model.WEIGHTS.ranking, "is_grouping": -4}


class Draw(NamedTuple):
    """The base scorers' evidence on pages that they have not seen, and those pages' labels."""

    space: TopicSpace
    evidence: Evidence
    labels: np.ndarray


def draws(collection: Collection) -> Iterator[Draw]:
    site, random = studied(collection, zero_shot.WEIGHTS), np.random.default_rng(0)
    pool = [row for row, page in enumerate(site.pages) if not is_test(page)]
    for size in REVIEWS:
        seen, rest = np.split(random.permutation(pool), [min(size, len(pool) - FEWEST_HELD_OUT)])
        rest = rest[:MOST_HELD_OUT]
        reviewed, others = ([site.read[row] for row in rows] for rows in (seen, rest))
        corpus, labels = TrainingCorpus.of(reviewed), 1.0 * site.labels
        scorers, _ = BaseScorers.fit(
            site.space, corpus.similarities(reviewed), rows_of(site.evidence, seen), labels[seen]
        )
        evidence = scorers.evidence(corpus.similarities(others), rows_of(site.evidence, rest))
        yield Draw(site.space, evidence, labels[rest])


def fit(sites: list[list[Draw]]) -> ranker.Prior:
    start, each = np.array([START.get(name, 0) for name in ranker.SIGNALS]), []
    for site in sites:
        joined = {name: np.vstack([d.evidence[name] for d in site]) for name in site[0].evidence}
        labels = np.vstack([draw.labels for draw in site])
        each.append(ranker.fit_ranking(joined, labels, start, RANKING_PENALTY))
    ranking = np.mean(each, axis=0).round(3)
    rows, right = [], []
    for space, evidence, labels in (draw for site in sites for draw in site):
        found, features = ranker.candidates(space, evidence, ranker.prefer(evidence, ranking))
        rows.append(np.column_stack([*features.values()]))
        right.append(space.roll_up(labels, np.maximum)[found.pages, found.topics])
    table, truth = np.vstack(rows), np.hstack(right)
    # Nothing can be learned of a feature that these collections hardly show, such as filing.
    table[:, 1:] *= table[:, 1:].std(axis=0) > LEAST_SPREAD
    confidence = fit_logistic(table, truth, np.ones(len(truth)), PENALTY, [*features])
    return ranker.Prior(dict(zip(ranker.SIGNALS, ranking.tolist(), strict=True)), confidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("collections", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, required=True, help="where to keep the vectors")
    options = parser.parse_args()
    embedder = Embedder(ModelSettings())
    prior = fit([[*draws(load(each, embedder, options.cache))] for each in options.collections])
    target = Path(str(files(ranker.__package__) / "ranker.json"))
    target.write_text(json.dumps(prior._asdict(), indent=2) + "\n")


if __name__ == "__main__":
    main()
