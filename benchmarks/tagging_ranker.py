"""Fits the weights from which the tagger starts to learn, and stores them in ranker.json.

    python -m benchmarks.tagging_ranker COLLECTION... --cache FOLDER

Each collection gives 200 of its reviews, and none of its test pages. Run it after
`benchmarks.tagging_fit --write`, since the zero-shot scores are among the signals.
"""

import argparse
import json
from importlib.resources import files
from pathlib import Path

import numpy as np

from benchmarks.tagging import split
from benchmarks.tagging_fit import fit_logistic
from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.storage.page import Page
from tagging_platform.tagging.models.embedder import Embedder
from tagging_platform.tagging.taggers.embedded import ranker, zero_shot
from tagging_platform.tagging.taggers.embedded.base_scorers import BaseScorers
from tagging_platform.tagging.taggers.embedded.features import extract_features
from tagging_platform.tagging.taggers.embedded.kernels import TrainingCorpus
from tagging_platform.tagging.taggers.embedded.topic_space import Evidence, TopicSpace
from tagging_platform.taxonomy.taxonomy_files import read_taxonomy

REVIEWS = 200
PENALTY, LEAST_SPREAD = 5, 0.02
RANKING_PENALTY = 4
# The fit is for the average site. Until its own reviews say otherwise, a site is taken as harder.
CAUTION = 0.4
START = {**zero_shot.WEIGHTS.ranking, "is_grouping": -4}


def load(folder: Path, embedder: Embedder, cache: Path) -> tuple[TopicSpace, Evidence, np.ndarray]:
    """The base scorers' evidence on each review with that one left out, and the labels."""
    space = TopicSpace(read_taxonomy(folder / "taxonomy.csv"), embedder, cache)
    pages = split(folder)[0][:REVIEWS]
    read = [
        extract_features(embedder, Page(title=p["title"], text=p["text"]), cache) for p in pages
    ]
    labels = np.array([[topic in page["labels"] for topic in space.ids] for page in pages], float)
    similarities = TrainingCorpus.of(read).similarities(read)
    return space, BaseScorers.fit(space, similarities, space.matches(read), labels)[1], labels


def fit(collections: list[tuple[TopicSpace, Evidence, np.ndarray]]) -> ranker.Prior:
    start = np.array([START.get(name, 0) for name in ranker.SIGNALS])
    each = [
        ranker.fit_ranking(evidence, labels, start, RANKING_PENALTY)
        for _, evidence, labels in collections
    ]
    ranking = np.mean(each, axis=0).round(3)
    rows, right = [], []
    for space, evidence, labels in collections:
        found, features = ranker.candidates(space, evidence, ranker.prefer(evidence, ranking))
        rows.append(np.column_stack([*features.values()]))
        right.append(space.roll_up(labels, np.maximum)[found.pages, found.topics])
    table, truth = np.vstack(rows), np.hstack(right)
    # Nothing can be learned of a feature that these collections hardly show, such as filing.
    table[:, 1:] *= table[:, 1:].std(axis=0) > LEAST_SPREAD
    confidence = fit_logistic(table, truth, np.ones(len(truth)), PENALTY, [*features])
    confidence["constant"] = round(confidence["constant"] - CAUTION, 2)
    return ranker.Prior(dict(zip(ranker.SIGNALS, ranking.tolist(), strict=True)), confidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("collections", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, required=True, help="where to keep the vectors")
    options = parser.parse_args()
    embedder = Embedder(ModelSettings())
    prior = fit([load(folder, embedder, options.cache) for folder in options.collections])
    target = Path(str(files(ranker.__package__) / "ranker.json"))
    target.write_text(json.dumps(prior._asdict(), indent=2) + "\n")


if __name__ == "__main__":
    main()
