"""The topics, campaigns, goals and attributes that rules can name."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import sqlalchemy as sa

from tagging_platform.core.errors import InputError
from tagging_platform.ingest.attributes.attribute_store import (
    Attribute,
    attribute_name,
    list_attributes,
)
from tagging_platform.marts.segments.rules import (
    Audience,
    Condition,
    Goal,
    HasAttribute,
    InCampaign,
    OnCampaign,
    OnTopic,
    Rule,
    conditions_of,
    rewritten,
)
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.campaigns import campaigns
from tagging_platform.tagging.tags.withheld_pages import CAMPAIGN, GOAL, WithheldNames, held_ids
from tagging_platform.taxonomy.current_trees import current_trees
from tagging_platform.taxonomy.names import find_topic, name_key
from tagging_platform.taxonomy.scheme import DISCOVERED, TAXONOMY, Scheme
from tagging_platform.taxonomy.sensitive_flag import sensitive_ids

_ORDERS = ("<", "<=", ">", ">=")


@dataclass(frozen=True)
class RuleSubjects:
    """The trees and campaigns, read once, against which a rule's names are resolved."""

    trees: Mapping[str, Scheme]
    """Both schemes, as the marts show them; empty where nothing is published."""
    campaigns: Mapping[str, str]
    """Names by key."""
    withheld: Mapping[str, set[str]]
    """By scheme, the topics that are sensitive or wait for a decision on that."""
    kinds: Mapping[str, str] = field(default_factory=dict)
    """Of the campaigns, by key: `email`, `list` for a draft, or `site`."""
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    withheld_names: WithheldNames = field(default_factory=WithheldNames)

    @classmethod
    def read(cls, home: Home, draft: Scheme | None = None) -> Self:
        trees = {name: Scheme((), name) for name in (TAXONOMY, DISCOVERED)}
        with home.state.read() as connection:
            rows = connection.execute(sa.select(campaigns).order_by(campaigns.c.name)).all()
        names = {row.campaign_key: row.name for row in rows}
        trees |= {
            tree.name: tree for tree in current_trees(home.state, home.exclusions_file, draft)
        }
        withheld = {
            key: sensitive_ids(tree) | held_ids(home.state, tree) for key, tree in trees.items()
        }
        kinds = {row.campaign_key: row.kind for row in rows}
        return cls(
            trees,
            names,
            withheld,
            kinds,
            list_attributes(home.state),
            WithheldNames.read(home.state),
        )

    def identified(self, rule: Rule, goals: Callable[[], Iterable[str]]) -> Rule:
        """Replaces typed names by ids. It refuses unknown ones, which `not` would make true."""
        known_goals = cache(lambda: {goal: goal for goal in goals()})

        def identify(condition: Condition) -> Condition:
            found = {}
            if isinstance(condition, OnCampaign):
                found["campaign"] = find_name("campaign", condition.campaign, self.campaigns)
            elif isinstance(condition, HasAttribute):
                names = {name: name for name in self.attributes}
                found["name"] = find_name("attribute", attribute_name(condition.name), names)
            elif isinstance(condition, Goal):
                if condition.goal:
                    found["goal"] = find_name("goal", condition.goal, known_goals())
            elif isinstance(condition, OnTopic) and condition.topic:
                tree = self.trees[condition.scheme]
                found["topic"] = tree.resolve(condition.topic) or find_topic(tree, condition.topic)
            return condition.model_copy(update=found)

        identified = rewritten(rule, identify)
        if problem := self.problem(identified):
            raise InputError(problem)
        return identified

    def following_merges(self, rule: Rule) -> Rule:
        def follow(condition: Condition) -> Condition:
            if not (isinstance(condition, OnTopic) and condition.topic):
                return condition
            survivor = self.trees[condition.scheme].resolve(condition.topic)
            return condition.model_copy(update={"topic": survivor or condition.topic})

        return rewritten(rule, follow)

    def problem(self, rule: Rule) -> str | None:
        """Why the rule cannot be applied, such as a missing or withheld topic, or None."""
        found = (self._unusable(each) or self._sensitive(each) for each in conditions_of(rule))
        return next(filter(None, found), None)

    def _unusable(self, condition: Condition) -> str | None:
        if isinstance(condition, OnCampaign) and condition.campaign not in self.campaigns:
            return f"The campaign {self.name_of(condition)} is no longer held."
        if isinstance(condition, Audience) and self.kinds.get(condition.campaign) == "site":
            return f"{self.name_of(condition)} is a month of a site, so it has no audience."
        if isinstance(condition, HasAttribute) and (fault := self._fault_in(condition)):
            return f"The attribute {self.name_of(condition)} {fault}."
        if isinstance(condition, OnTopic) and condition.topic:
            is_known = condition.topic in self.trees[condition.scheme]
            return None if is_known else f"The topic {self.name_of(condition)} was retired."
        return None

    def _sensitive(self, condition: Condition) -> str | None:
        if not (subject := _subject_of(condition)):
            return None
        kind, key = subject
        if subject in self.withheld_names.all:
            is_flagged = subject in self.withheld_names.flagged
        elif key in self.withheld.get(kind, ()):
            kind, is_flagged = "topic", self.trees[kind].is_sensitive(key)
        else:
            return None
        state = "is" if is_flagged else "may be"
        return f"The {kind} {self.name_of(condition)} {state} sensitive, so it is kept off people."

    def _fault_in(self, condition: HasAttribute) -> str | None:
        if condition.name not in self.attributes:
            return "was removed"
        kind, is_ordered = self.attributes[condition.name].type, condition.comparison in _ORDERS
        if kind == "text":
            return "holds text, so compare it with = or !=" if is_ordered else None
        # A word among numbers can be asked for, but a misspelt number must not pass for one.
        if not (is_ordered or any(map(str.isdigit, condition.value or ""))):
            return None
        if kind == "number" and condition.as_number() is None:
            return "holds numbers, so give one in plain digits, such as 1500"
        if kind == "date" and condition.as_date() is None:
            return "holds dates, so give one such as 2026-03-31"
        return None

    def name_of(self, condition: Condition) -> str | None:
        """The subject's name, in quotation marks since it may hold a word such as "and"."""
        name: str | None = None
        if isinstance(condition, OnCampaign):
            name = self.campaigns.get(condition.campaign, condition.campaign)
        elif isinstance(condition, Goal):
            name = condition.goal
        elif isinstance(condition, HasAttribute):
            name = condition.name
        elif isinstance(condition, OnTopic) and (name := condition.topic):
            tree = self.trees[condition.scheme]
            if topic := tree[name] if name in tree else tree.former.get(name):
                name = topic.name
        return name and f"\N{LEFT DOUBLE QUOTATION MARK}{name}\N{RIGHT DOUBLE QUOTATION MARK}"


def subjects_of(rule: Rule) -> set[tuple[str, str]]:
    """What it names that can be sensitive: topics with their schemes, campaigns and goals."""
    return set(filter(None, map(_subject_of, conditions_of(rule))))


def _subject_of(condition: Condition) -> tuple[str, str] | None:
    if isinstance(condition, InCampaign):
        return CAMPAIGN, condition.campaign
    if isinstance(condition, Goal) and condition.goal:
        return GOAL, condition.goal
    if isinstance(condition, OnTopic) and condition.topic:
        return condition.scheme, condition.topic
    return None


def find_name(noun: str, text: str, names: Mapping[str, str]) -> str:
    if text in names:
        return text
    found = [key for key, name in names.items() if name_key(name) == name_key(text)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{text!r} names {len(found)} {noun}s, so give one of: {', '.join(found)}")
    close = difflib.get_close_matches(text, list(names.values()), n=1, cutoff=0.4)
    raise InputError(f"No {noun} is called {text!r}." + (f" Try {close[0]!r}." if close else ""))
