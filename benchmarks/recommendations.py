"""How often the rules take noise for a finding, and how often they find a planted habit.

python -m benchmarks.recommendations [--runs 500]
"""

import argparse

import numpy as np

from tagging_platform.activation.insights.fact_writer import FactWriter
from tagging_platform.activation.insights.payload import InsightSubject, Payload, Relation
from tagging_platform.activation.insights.period_facts import PeerGroup, RateCounts, add_rates
from tagging_platform.activation.insights.rules import RULES

# The number of pages in each topic. The subject is drawn from these.
TOPIC_SIZES = (1, 1, 2, 2, 3, 4, 4, 6, 8, 8, 12, 20)


def findings(rng: np.random.Generator, people: int, planted: float) -> list[str]:
    """Titles for one topic. A quarter of the people read far more, and they convert more too."""
    topic = np.repeat(np.arange(len(TOPIC_SIZES)), TOPIC_SIZES)
    subject = rng.integers(len(TOPIC_SIZES))
    appetite = np.where(rng.random(people) < 0.25, 0.15, 0.03) * rng.lognormal(0, 0.3, people)
    chance = appetite[:, None] * np.where(topic == subject, planted, 1)
    read = rng.random(chance.shape) < chance
    converts = rng.random(people) < appetite

    def overview(pages: np.ndarray) -> RateCounts:
        clicks, readers = int(read[:, pages].sum()), read[:, pages].any(axis=1)
        return RateCounts(
            reach=int(readers.sum()),
            engagements=clicks,
            links_sent=people * len(pages),
            links_clicked=clicks,
            converters=int((readers & converts).sum()),
        )

    topics = {str(n): overview(np.flatnonzero(topic == n)) for n in range(len(TOPIC_SIZES))}
    pages = {str(n): overview(np.array([n])) for n in np.flatnonzero(topic == subject)}
    writer = FactWriter(
        Payload(InsightSubject(kind="topic", name="Subject"), None, None), min_cell_size=5
    )
    writer.add_target("Gift")
    add_rates(writer, writer.subject, PeerGroup(topics, "other topics"), str(subject))
    for key in sorted(pages, key=lambda key: -pages[key].engagements)[:8]:
        page = writer.add_entity("page", key, Relation.TOP_PAGE)
        add_rates(writer, page, PeerGroup(pages, "other pages"), key, len(pages))
    return [draft.title for rule in RULES for draft in rule(writer.payload)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    print("| People | Any finding, with none planted | Twice the clicks, found |\n|---|---|---|")
    for people in (100, 1000, 10_000):
        alarms = sum(bool(findings(rng, people, 1)) for _ in range(runs))
        found = sum("Lead with {subject}" in findings(rng, people, 2) for _ in range(runs))
        print(f"| {people:,} | {alarms / runs:.1%} | {found / runs:.0%} |")


if __name__ == "__main__":
    main()
