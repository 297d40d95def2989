"""Which topics, pages, campaigns and goals are withheld from people now. Every reader asks here.

A topic is withheld if it is flagged, or held while its proposal is open. A page is withheld if it
has such a topic, or is held for its main subject. `TagHistory` applies this to each page's tags
over time, and `marts.redaction` to marts that were built before a decision.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl
import sqlalchemy as sa

from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.frames import read_frame
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.state.schema.pages import snapshots
from tagging_platform.storage.state.schema.privacy import (
    name_screenings,
    page_screenings,
    sensitive_proposals,
)
from tagging_platform.storage.state.schema.reviews import reviews, url_rules
from tagging_platform.storage.state.schema.schemes import scheme_versions, topics
from tagging_platform.tagging.reviews.verdicts import standing_reviews
from tagging_platform.taxonomy.current_trees import whole_trees
from tagging_platform.taxonomy.scheme import DISCOVERED, Scheme
from tagging_platform.taxonomy.sensitive_flag import sensitive_ids
from tagging_platform.taxonomy.versions import load_scheme

# An unreviewed suggestion that is not the page's first needs this much confidence to count.
LIKELY = 0.5
# Unreviewed tags count, or they would leak until reviewed, but low-confidence ones do not.
TAG_COUNTS = (pl.col("weight") > 0) | (pl.col("rank") == 1) | (pl.col("confidence") >= LIKELY)

TopicKey = tuple[str, str]
"""A scheme and a topic's id."""

# The kinds of `name_screenings`.
CAMPAIGN, GOAL, LINK = "campaign", "goal", "link"
# Nothing but its address says what such a link is about.
IS_UNREAD = links.c.snapshot_id.is_(None) & links.c.target_link_id.is_(None)
SCREENED_ADDRESSES = links.join(
    name_screenings,
    (name_screenings.c.kind == LINK) & (name_screenings.c.key == links.c.link_id.cast(sa.Text)),
)


@dataclass(frozen=True)
class WithheldTopics:
    """The topics that must reach no person, each with all beneath it."""

    flagged: frozenset[TopicKey]
    """Flagged topics, including those that were flagged when they were retired."""
    held: frozenset[TopicKey]
    """Proposed, and waiting for a decision."""

    @classmethod
    def read(cls, state: State, trees: Sequence[Scheme] | None = None) -> Self:
        """By default for today's trees, with the topics that the exclusions retire."""
        flagged: set[TopicKey] = set()
        held: set[TopicKey] = set()
        for tree in whole_trees(state) if trees is None else trees:
            flagged |= {(tree.name, t) for t in sensitive_ids(tree) | _retired_ids(state, tree)}
            held |= {(tree.name, t) for t in held_ids(state, tree)}
        return cls(frozenset(flagged), frozenset(held - flagged))

    @property
    def all(self) -> frozenset[TopicKey]:
        return self.flagged | self.held


@dataclass(frozen=True)
class WithheldNames:
    """The campaigns and goals that must show on no person, each as its kind and its key."""

    flagged: frozenset[tuple[str, str]] = frozenset()
    held: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def read(cls, state: State) -> Self:
        query = name_screenings.select().where(name_screenings.c.kind != LINK)
        with state.read() as connection:
            verdicts = {(row.kind, row.key): row.is_sensitive for row in connection.execute(query)}
        return cls(
            frozenset(key for key, verdict in verdicts.items() if verdict),
            frozenset(key for key, verdict in verdicts.items() if verdict is None),
        )

    @property
    def all(self) -> frozenset[tuple[str, str]]:
        return self.flagged | self.held

    def of_kind(self, kind: str) -> list[str]:
        return sorted(key for each, key in self.all if each == kind)


def withheld_subjects(state: State) -> WithheldNames:
    """The campaigns and goals together with the topics, whose kind is their scheme."""
    topics, names = WithheldTopics.read(state), WithheldNames.read(state)
    return WithheldNames(topics.flagged | names.flagged, topics.held | names.held)


def is_among(keys: frozenset[TopicKey]) -> pl.Expr:
    """Whether a row's `scheme` and `topic_id` are one of `keys`."""
    found = pl.lit(value=False)
    for name in {scheme for scheme, _ in keys}:
        ids = [topic_id for scheme, topic_id in keys if scheme == name]
        found |= (pl.col("scheme") == name) & pl.col("topic_id").is_in(ids)
    return found


def held_ids(state: State, tree: Scheme) -> set[str]:
    """The topics that wait for a decision on a proposal, or lie beneath one."""
    query = sa.select(sensitive_proposals.c.topic_id).filter_by(scheme=tree.name, decided_by=None)
    with state.read() as connection:
        proposed = {tree.resolve(row.topic_id) for row in connection.execute(query)}
    return {topic.id for topic in tree if not proposed.isdisjoint(tree.lineage(topic.id))}


def once_flagged_ids(state: State, tree: Scheme) -> set[str]:
    """Today's ids of the topics that had the flag itself in any version."""
    query = sa.select(topics.c.topic_id).filter_by(scheme=tree.name, is_sensitive=True).distinct()
    with state.read() as connection:
        return {today for row in connection.execute(query) if (today := tree.resolve(row.topic_id))}


def with_sensitivity(
    tags: pl.DataFrame, withheld: WithheldTopics, within: Sequence[str]
) -> pl.DataFrame:
    """Adds whether each group `within` `is_sensitive` as a whole, or `is_held`.

    An open proposal on a discovered topic is less certain, so it holds only the discovered tags.
    The tags' merges are folded.
    """
    guessed = frozenset(key for key in withheld.held if key[0] == DISCOVERED)
    return tags.with_columns(
        is_sensitive=(is_among(withheld.all - guessed) & TAG_COUNTS).any().over(within),
        is_held=(is_among(guessed) & TAG_COUNTS).any().over(within),
    )


def page_holds(state: State, tags: pl.DataFrame, trees: Sequence[Scheme]) -> pl.DataFrame:
    """A row for each link that is held for its subject or address, with `category` and `reason`.

    Unless it `is_confirmed`, a page is released by its dismissal, by a review made since it took
    that subject, or by a tag that someone has said is not sensitive.
    """
    verdict = "category", "reason", "is_sensitive"
    query = sa.union_all(
        sa.select(
            *snapshots.c["link_id", "snapshot_id", "captured_at"], *page_screenings.c[verdict]
        )
        .join_from(page_screenings, snapshots)
        .where(page_screenings.c.category.is_not(None)),
        sa.select(*links.c["link_id", "snapshot_id", "first_seen_at"], *name_screenings.c[verdict])
        .select_from(SCREENED_ADDRESSES)
        .where(IS_UNREAD | name_screenings.c.is_sensitive.is_(True)),
    )
    with state.read() as connection:
        screened = read_frame(connection, query.subquery().select()).sort("snapshot_id")
        reviewed = standing_reviews(connection, [] if screened.is_empty() else None)
    subjects = screened.group_by("link_id", "category", maintain_order=True).agg(
        pl.col("snapshot_id", "captured_at").first(),
        pl.col("reason").last(),
        verdict=pl.col("is_sensitive").drop_nulls().last(),
    )
    # A review made before the first crawl speaks of the first snapshot.
    has_seen = pl.col("seen_id").is_null() | (pl.col("seen_id") >= pl.col("snapshot_id"))
    seen = subjects.join(reviewed.select("link_id", seen_id="snapshot_id"), "link_id")
    cleared = tags.filter(TAG_COUNTS).join(_cleared_topics(state, trees), ["scheme", "topic_id"])
    is_cleared = pl.col("cleared_of").is_null() | (pl.col("cleared_of") == pl.col("category"))
    tagged = subjects.join(cleared.select("link_id", "cleared_of"), "link_id")
    undecided = (
        subjects.filter(pl.col("verdict").is_null())
        .join(seen.filter(has_seen), ["link_id", "category"], how="anti")
        .join(tagged.filter(is_cleared), ["link_id", "category"], how="anti")
    )
    return (
        pl.concat([subjects.filter("verdict"), undecided])
        .unique("link_id", keep="first", maintain_order=True)
        .select(
            "link_id",
            "captured_at",
            "category",
            "reason",
            is_confirmed=pl.col("verdict").is_not_null(),
        )
    )


def decisions_fingerprint(state: State) -> str:
    """Changes with every decision that can withhold a page, and not with a crawl. Cheap to ask."""
    count = sa.func.count
    queries = (
        sa.select(count()).select_from(scheme_versions),
        sa.select(sensitive_proposals).order_by(*sensitive_proposals.primary_key),
        sa.select(page_screenings.c.snapshot_id, page_screenings.c.is_sensitive)
        .where(page_screenings.c.category.is_not(None))
        .order_by(page_screenings.c.snapshot_id),
        name_screenings.select().order_by(*name_screenings.primary_key),
        sa.select(count(), count(reviews.c.undone_at)),
        sa.select(count(), count(url_rules.c.removed_at)),
    )
    with state.read() as connection:
        return fingerprint([[str(row) for row in connection.execute(query)] for query in queries])


def _cleared_topics(state: State, trees: Sequence[Scheme]) -> pl.DataFrame:
    """Each topic at or beneath a dismissed proposal, which is `cleared_of` that one's category.

    A flag that was cleared had no category, and so clears its topics of any.
    """
    query = sa.select(sensitive_proposals).where(sensitive_proposals.c.decided_by.is_not(None))
    with state.read() as connection:
        decided = connection.execute(query).all()
    rows = []
    for tree in trees:
        roots = {tree.resolve(r.topic_id): r.category for r in decided if r.scheme == tree.name}
        roots |= dict.fromkeys(once_flagged_ids(state, tree))
        rows += [
            (tree.name, topic_id, category)
            for root, category in roots.items()
            if root and not tree.is_sensitive(root)
            for topic_id in tree.branch(root)
        ]
    schema = dict.fromkeys(("scheme", "topic_id", "cleared_of"), pl.String)
    return pl.DataFrame(rows, schema, orient="row")


def _retired_ids(state: State, tree: Scheme) -> set[str]:
    """Ids that were sensitive when they were retired, and so stay withheld."""
    retired = {topic_id for topic_id in tree.former if tree.resolve(topic_id) is None}
    if not retired:
        return set()
    last_seen = (
        sa.select(topics.c.topic_id, sa.func.max(topics.c.version).label("version"))
        .filter_by(scheme=tree.name)
        .group_by(topics.c.topic_id)
    )
    with state.read() as connection:
        versions = sorted((row.version, row.topic_id) for row in connection.execute(last_seen))
    return {
        topic_id
        for version, topic_id in versions
        if topic_id in retired and load_scheme(state, version, tree.name).is_sensitive(topic_id)
    }
