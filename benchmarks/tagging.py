"""Scores the embedded tagger on labelled collections, without and with reviews, beside Annif.

    uv venv /tmp/annif && uv pip install --python /tmp/annif 'annif[omikuji]'
    python -m benchmarks.tagging DATA_FOLDER --annif /tmp/annif

Each folder in DATA_FOLDER holds `taxonomy.csv` and `pages.jsonl.gz`. Three tenths of the pages,
chosen by a hash of their ids, are the test split; the rest are the reviews, and Annif's training
set. The tagger runs as `tagging classify`, and its CPU time includes start-up and training. Annif
needs NLTK's `punkt_tab`, which it downloads unless `NLTK_DATA` names a folder that has it.
"""

import argparse
import csv
import gzip
import hashlib
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, Self
from urllib.parse import quote

from tagging_platform.tagging.tags.correctness import right_topics
from tagging_platform.taxonomy.scheme import Scheme
from tagging_platform.taxonomy.taxonomy_files import read_taxonomy

ANNIF_PROJECTS = {
    "tfidf": "backend=tfidf",
    "mllm": "backend=mllm",
    "parabel": "backend=omikuji",
    "bonsai": "backend=omikuji\ncluster_balanced=False\ncluster_k=100\nmax_depth=3",
    "svc": "backend=svc",
    "ensemble": "backend=ensemble\nsources=bonsai:2,mllm:1",
}
TAGGING = [sys.executable, "-m", "tagging_platform.cli"]


class Scored(NamedTuple):
    """Shares. A tag is right if it is one of the publisher's labels, or above one."""

    top_1: float
    confidence: float
    coverage: float
    precision: float
    recall: float
    several: float
    deep: float

    @classmethod
    def of(
        cls, scheme: Scheme, pages: list[dict], firsts: list[tuple], accepted: list[list[str]]
    ) -> Self:
        """`firsts` are each page's first suggestion and its confidence."""
        pairs = [(page["labels"], tags) for page, tags in zip(pages, accepted, strict=True)]
        hits = [tag in right_topics(scheme, labels) for labels, tags in pairs for tag in tags]
        return cls(
            fmean(first in page["labels"] for page, (first, _) in zip(pages, firsts, strict=True)),
            fmean(confidence for _, confidence in firsts),
            fmean(map(bool, accepted)),
            fmean(hits or [float("nan")]),
            fmean(
                label in right_topics(scheme, tags) for labels, tags in pairs for label in labels
            ),
            fmean(len(tags) > 1 for tags in accepted),
            fmean(any(scheme.depth(tag) > 1 for tag in tags) for tags in accepted),
        )

    def __str__(self) -> str:
        return (
            f"top-1 {self.top_1:.1%} (stated {self.confidence:.0%}), accepted {self.coverage:.1%} "
            f"at {self.precision:.1%}, recall {self.recall:.1%}, several {self.several:.1%}, "
            f"subtopics {self.deep:.1%}"
        )


def read_collection(folder: Path) -> list[dict]:
    with gzip.open(folder / "pages.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def is_test(page: dict) -> bool:
    return hashlib.sha256(page["id"].encode()).digest()[0] % 10 < 3


def split(folder: Path) -> tuple[list[dict], list[dict]]:
    """The reviews, and the test pages, on which nothing has been tuned."""
    pages = read_collection(folder)
    return [p for p in pages if not is_test(p)], [p for p in pages if is_test(p)]


def run(command: list, **options: object) -> tuple[str, float]:
    """What the command printed, and its CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return done.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def classify(
    taxonomy: Path, test: list[dict], reviews: list[dict], work: Path, fields: list[str]
) -> tuple[list, float]:
    for name, pages, keys in (("test", test, fields), ("reviews", reviews, [*fields, "labels"])):
        lines = (json.dumps({key: page.get(key) for key in keys}) + "\n" for page in pages)
        (work / name).write_text("".join(lines))
    command = [*TAGGING, "classify", work / "test", "--taxonomy", taxonomy, "--format", "jsonl"]
    command += ["--reviews", work / "reviews"] if reviews else []
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TAGGING_")}
    printed, seconds = run(command, env=environment | {"TAGGING_HOME": str(work / "no-home")})
    records = [json.loads(line) for line in printed.split("\n") if line]
    return records, seconds / (len(test) + len(reviews))


def describe(scheme: Scheme, test: list[dict], records: list[dict]) -> Scored:
    firsts = [tuple(record["suggestions"][0].values()) for record in records]
    return Scored.of(scheme, test, firsts, [record["accepted"] for record in records])


def annif_top_1(annif: Path, scheme: Scheme, reviews: list, test: list, work: Path) -> dict:
    def uri(topic_id: str) -> str:
        return f"<urn:topic:{quote(topic_id)}>"

    def call(*arguments: object) -> str:
        return run([annif / "bin" / "annif", *arguments], cwd=work)[0]

    shared = "language=en\nvocab=topics\nanalyzer=snowball(english)"
    sections = [f"[{name}]\nname={name}\n{shared}\n{own}\n" for name, own in ANNIF_PROJECTS.items()]
    (work / "projects.cfg").write_text("\n".join(sections))
    with (work / "topics.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(uri(topic.id)[1:-1], topic.name) for topic in scheme]
        csv.writer(file).writerows([("uri", "label_en"), *rows])
    for name, pages in (("train.tsv", reviews), ("test.tsv", test)):
        texts = (" ".join(f"{page['title']}. {page['text']}".split()) for page in pages)
        labels = (" ".join(map(uri, page["labels"])) for page in pages)
        lines = "".join(f"{text}\t{uris}\n" for text, uris in zip(texts, labels, strict=True))
        (work / name).write_text(lines, encoding="utf-8")
    call("load-vocab", "topics", "topics.csv")
    scores = {}
    for name in ANNIF_PROJECTS:
        if name != "ensemble":
            call("train", name, "train.tsv", "--jobs", "1")
        call("eval", name, "test.tsv", "--metric", "Precision@1", "--metrics-file", "scores.json")
        scores[name] = json.loads((work / "scores.json").read_text())["Precision@1"]
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--annif", type=Path, help="an environment that has Annif")
    parser.add_argument(
        "--filing", action="store_true", help="show addresses and publishers' labels"
    )
    options = parser.parse_args()
    fields = ["id", "title", "text", *(["url", "publisher_labels"] if options.filing else [])]
    for taxonomy in sorted(options.data.glob("*/taxonomy.csv")) or sys.exit("No collection there."):
        scheme = read_taxonomy(taxonomy)
        reviews, test = split(taxonomy.parent)
        print(f"{taxonomy.parent.name}: {len(scheme)} topics, {len(test)} test pages", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            for given in ([], reviews[:20], reviews[:50], reviews[:200], reviews):
                records, seconds = classify(taxonomy, test, given, Path(folder), fields)
                figures = describe(scheme, test, records)
                print(
                    f"  {len(given):>5} reviews: {figures}; {seconds:.3f} CPU s a page", flush=True
                )
            if options.annif:
                scores = annif_top_1(options.annif.absolute(), scheme, reviews, test, Path(folder))
                listed = ", ".join(f"{name} {score:.1%}" for name, score in scores.items())
                print(f"  Annif, all reviews, top-1: {listed}", flush=True)


if __name__ == "__main__":
    main()
