"""Simulates a first session of reviews, in the queue's order and in order of readers alone.

    python -m benchmarks.review_order COLLECTION... --cache FOLDER

The pages and labels are real. The clicks are invented: they fall off as a power of a random rank.
The reviewer answers with the publisher's labels, and ticks a like page only if it has them all.
The tagger is retrained at each count of decisions, and no audit is mixed in.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.tagging import read_collection
from tagging_platform.core.settings.tagging import ModelSettings, TaggingSettings
from tagging_platform.storage.page import Page
from tagging_platform.tagging.quality.retraining import FEWEST_REVIEWS
from tagging_platform.tagging.review_queue.like_pages import MOST_COMPARED, likest
from tagging_platform.tagging.review_queue.pending import in_queue_order
from tagging_platform.tagging.taggers.embedded.identity import PAGES
from tagging_platform.tagging.taggers.embedded.tagger import EmbeddedTagger
from tagging_platform.tagging.tags.acceptance import accepted_topics
from tagging_platform.tagging.tags.answers import Subject
from tagging_platform.tagging.tags.correctness import merit, right_topics
from tagging_platform.taxonomy.taxonomy_files import read_taxonomy

DECISIONS = (20, 50, 200)
MOST_PAGES, FALL_OFF = 600, 0.8
THRESHOLD = TaggingSettings().accept_threshold


def statuses(answers: list, accepted: list, clicks: np.ndarray, reviewed: set) -> pl.DataFrame:
    """The waiting pages, as the queue sees them."""
    rows = [
        {
            "link_id": page,
            "topic_id": None if answer.veto else answer.primary.topic_id,
            "confidence": answer.primary.confidence,
            "people": int(clicks[page]),
            "has_tag": bool(tags),
            "reason": "unsure",
        }
        for page, (answer, tags) in enumerate(zip(answers, accepted, strict=True))
        if page not in reviewed and answer.primary.confidence < THRESHOLD
    ]
    return pl.DataFrame(rows)


def session(tagger: EmbeddedTagger, readings: list, first: list, labels: list, way: str) -> list:
    """The share of clicks under a right tag, before any decision and after each count."""
    ranks = np.random.default_rng(0).permutation(len(labels)) + 1
    clicks, answers, reviewed = 2000 / ranks**FALL_OFF, list(first), set()
    right = [right_topics(tagger.scheme, topics) for topics in labels]
    shares = []
    for done, goal in zip((0, 0, *DECISIONS), (0, *DECISIONS), strict=False):
        waiting = statuses(answers, accepted_topics(answers, {}, THRESHOLD), clicks, reviewed)
        by_readers = waiting.sort("people", "confidence", descending=[True, False])
        ordered = by_readers if way == "readers" else in_queue_order(waiting)
        queue = dict(ordered.select("link_id", "topic_id").iter_rows())
        for _ in range(min(goal - done, len(queue))):
            if (page := next((each for each in queue if each not in reviewed), None)) is None:
                break
            reviewed.add(page)
            if way == "like pages":
                same = [p for p in queue if queue[p] == queue[page] and p not in reviewed]
                vectors = [readings[p].features.vector for p in same[:MOST_COMPARED]]
                like = (same[i] for i in likest(readings[page].features.vector, vectors))
                reviewed.update(p for p in like if set(labels[page]) <= set(labels[p]))
        if len(reviewed) >= FEWEST_REVIEWS:
            truth = [labels[page] for page in reviewed]
            frozen, held_out = tagger.train([readings[page] for page in reviewed], truth)
            before = merit(tagger.scheme, [first[page] for page in reviewed], truth)
            if merit(tagger.scheme, held_out, truth) > before:
                taught = tagger.with_model(frozen, 1)
                for page in queue.keys() - reviewed:
                    answers[page] = taught.answer(readings[page])
        tags = accepted_topics(answers, {}, THRESHOLD)
        is_right = [p in reviewed or bool(right[p] & set(tags[p])) for p in range(len(labels))]
        shares.append(np.average(is_right, weights=clicks))
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("collections", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, required=True, help="where to keep the vectors")
    options = parser.parse_args()
    for folder in options.collections:
        scheme, pages = read_taxonomy(folder / "taxonomy.csv"), read_collection(folder)[:MOST_PAGES]
        tagger = EmbeddedTagger(ModelSettings(), scheme, options.cache)
        subjects = [Subject(Page(title=page["title"], text=page["text"])) for page in pages]
        if frozen := tagger.study(subjects):
            tagger = tagger.with_model(frozen, 1, PAGES)
        readings = list(map(tagger.read, subjects))
        first = [tagger.answer(reading) for reading in readings]
        for way in ("readers", "queue", "like pages"):
            shares = session(tagger, readings, first, [page["labels"] for page in pages], way)
            print(folder.name, way, *(f"{share:.1%}" for share in shares), sep="\t", flush=True)


if __name__ == "__main__":
    main()
