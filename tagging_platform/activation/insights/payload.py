"""The input of a recommender: page content and aggregates, with no personal data."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict

from tagging_platform.activation.insights.measures import MEASURES, Period

SUBJECT, TARGET = "subject", "target"

Standing = Literal["above", "below", "within chance"]


class InsightSubject(BaseModel):
    """What an insight is about: a cluster or topic by scheme and id, or a page by URL."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["cluster", "topic", "page"]
    name: str
    scheme: str | None = None
    topic_id: str | None = None
    url: str | None = None
    merged: tuple[str, ...] = ()
    """The names of the topics that were merged into it."""


class Relation(StrEnum):
    """How an entity relates to the subject."""

    SUBJECT = "the subject"
    TOP_PAGE = "a top page of the subject"
    NEXT_PAGE = "a page that visitors open next"
    SUBTOPIC = "a topic directly beneath the subject"
    MAIN_TOPIC = "the main topic of the subject"
    PARTNER = "a topic whose joint readers convert significantly more"
    GOAL = "a goal"
    TARGET = "the goal that the conversion rates count"
    AUDIENCE = "a saved segment that reads the topic"
    OWN_AUDIENCE = "a segment that is defined by reading these pages"


@dataclass
class Entity:
    """A page, topic, goal or segment that the text may name."""

    ref: str
    kind: str
    name: str
    relation: Relation
    url: str | None = None
    link_id: int | None = None
    markdown: str | None = None
    role: str | None = None
    """In the funnel: attracts, persuades, closes or retains."""
    is_gap: bool | None = None
    scheme: str | None = None
    key: str | None = None
    """A topic's or segment's id, or a goal's whole name."""
    may_segment: bool = False
    """Whether it is a topic that a segment's rule may name."""

    @property
    def identity(self) -> str:
        return self.url or f"{self.scheme or self.kind}:{self.key}"


@dataclass(frozen=True)
class Fact:
    """One measured value about an entity."""

    about: str
    measure: str
    value: float
    shown: str
    """The value alone, as it is printed."""
    phrase: str
    """The value with its measure, and the name of what was measured."""
    standing: Standing | None = None
    """How it compares with the same measure for its peers, or for the previous range."""

    @property
    def ref(self) -> str:
        return f"{self.about}.{self.measure}"

    @property
    def period(self) -> Period:
        return MEASURES[self.measure].period


@dataclass
class Payload:
    """Entities and facts, each keyed by the reference that a draft cites it by."""

    subject: InsightSubject
    first_day: date | None
    last_day: date | None
    things: dict[str, Entity] = field(default_factory=dict)
    """The entities. This name is part of the prompt, and of the key of stored insights."""
    facts: dict[str, Fact] = field(default_factory=dict)
    why_empty: str | None = None
    """Why there is too little data, if so. No recommender is called then."""
    share_of_days: float = 1
    """The range's share of all the days with data, which scales a count over all time to it."""
    clicks_per_conversion: float = 1
    """For all pages together, in the range."""

    def related(self, *relations: Relation) -> list[Entity]:
        return [entity for entity in self.things.values() if entity.relation in relations]

    def fact(self, entity: Entity, measure: str) -> Fact | None:
        return self.facts.get(f"{entity.ref}.{measure}")

    def value(self, entity: Entity, measure: str) -> float:
        """0 where there is no such fact."""
        return fact.value if (fact := self.fact(entity, measure)) else 0

    def excess(self, entity: Entity, rate: str, trials: str) -> float:
        """How many more hits it had than it would have had at its peers' rate."""
        difference = self.value(entity, rate) - self.value(entity, f"peer_{rate}")
        return difference * self.value(entity, trials)

    def topic_of(self, entity: Entity) -> Entity:
        return self.topic if entity.url else entity

    def standing_out(self, measure: str, standing: Standing, *relations: Relation) -> list[Entity]:
        """The entities whose measure has that standing, the most extreme first."""
        facts = (self.fact(entity, measure) for entity in self.related(*relations))
        found = [fact for fact in facts if fact and fact.standing == standing]
        found.sort(key=lambda fact: fact.value, reverse=standing == "above")
        return [self.things[fact.about] for fact in found]

    @property
    def topic(self) -> Entity:
        """The topic of the all-time facts: a page's main topic, or else the subject."""
        return next(iter(self.related(Relation.MAIN_TOPIC)), self.things[SUBJECT])


def quoted(entity: Entity) -> str:
    return f"“{entity.name}”"
