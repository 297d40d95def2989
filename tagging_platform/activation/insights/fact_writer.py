"""Writes facts into a payload, with small-cell suppression and minimum sample sizes."""

from dataclasses import replace

from tagging_platform.activation.insights.measures import MEASURES, Unit
from tagging_platform.activation.insights.payload import (
    SUBJECT,
    TARGET,
    Entity,
    Fact,
    Payload,
    Relation,
    Standing,
    quoted,
)
from tagging_platform.activation.insights.significance import FEWEST_TRIALS, Baseline, Rate, compare
from tagging_platform.core.text.words import tidy
from tagging_platform.tagging.tags.withheld_pages import TopicKey

_LONGEST_NAME = 120
# A float sum's last digits depend on row order. Rounding keeps the cache key stable.
_DIGITS = 6


class FactWriter:
    """Writes into `payload`. No fact rests on fewer than `min_cell_size` people."""

    def __init__(
        self, payload: Payload, min_cell_size: int, withheld: frozenset[TopicKey] = frozenset()
    ) -> None:
        self.payload = payload
        self.min_cell_size = min_cell_size
        self.fewest_trials = max(FEWEST_TRIALS, min_cell_size)
        subject = payload.subject
        self.subject = Entity(SUBJECT, subject.kind, _tidy_name(subject.name), Relation.SUBJECT)
        self.subject.url = subject.url
        self._withheld = withheld
        if subject.scheme and subject.topic_id:
            self._identify(self.subject, subject.scheme, subject.topic_id)
        payload.things[SUBJECT] = self.subject

    def add_entity(self, kind: str, name: str, relation: Relation) -> Entity:
        number = 1 + sum(ref.startswith(kind) for ref in self.payload.things)
        entity = Entity(f"{kind}{number}", kind, _tidy_name(name), relation)
        self.payload.things[entity.ref] = entity
        return entity

    def add_topic(self, scheme: str, topic_id: str, name: str, relation: Relation) -> Entity:
        self._identify(entity := self.add_entity("topic", name, relation), scheme, topic_id)
        return entity

    def add_target(self, goal: str) -> None:
        """Names the goal of the conversion rates, and so must come before them."""
        target = Entity(TARGET, "goal", _tidy_name(goal), Relation.TARGET, key=goal)
        self.payload.things[TARGET] = target

    def is_small(self, people: float) -> bool:
        return 0 < people < self.min_cell_size

    def add(
        self, entity: Entity, measure: str, value: float | None, standing: Standing | None = None
    ) -> None:
        if value is not None:
            self._write(entity, measure, value, _shown(measure, value), standing=standing)

    def add_rate(
        self,
        entity: Entity,
        measure: str,
        rate: Rate,
        standing: Standing | None = None,
        peers: str = "",
    ) -> None:
        """Adds a rate. If its numerator is a small cell, only an upper bound is given."""
        if rate.trials < self.fewest_trials:
            return
        if self.is_small(rate.hits):
            most = replace(rate, hits=self.min_cell_size).value
            self._write(entity, measure, most, f"under {_shown(measure, most)}", standing, peers)
        else:
            self._write(entity, measure, rate.value, _shown(measure, rate.value), standing, peers)

    def add_comparison(
        self, entity: Entity, measure: str, rate: Rate, baseline: Baseline, family: int = 1
    ) -> None:
        """Adds the rate with its standing, and its peers' rate beside it."""
        standing = self.standing(rate, baseline.pooled, family)
        # A difference must hold against the median too, or one outlier puts all others below.
        if standing and baseline.median is not None:
            typical = replace(baseline.pooled, hits=baseline.median * baseline.pooled.trials)
            standing = standing if compare(rate, typical, family) == standing else "within chance"
        self.add_rate(entity, measure, rate, standing)
        if standing:
            self.add_rate(entity, f"peer_{measure}", baseline.pooled, peers=baseline.name)

    def standing(self, rate: Rate, other: Rate, family: int = 1) -> Standing | None:
        """Compares two rates. A small cell counts as its upper bound, and is never the higher."""
        if min(rate.trials, other.trials) < self.fewest_trials:
            return None
        rates = [
            replace(each, hits=self.min_cell_size) if self.is_small(each.hits) else each
            for each in (rate, other)
        ]
        standing = compare(rates[0], rates[1], family)
        higher = rate if standing == "above" else other
        return "within chance" if self.is_small(higher.hits) else standing

    def _identify(self, topic: Entity, scheme: str, topic_id: str) -> None:
        topic.scheme, topic.key = scheme, topic_id
        topic.may_segment = (scheme, topic_id) not in self._withheld

    def _write(
        self,
        entity: Entity,
        measure: str,
        value: float,
        shown: str,
        standing: Standing | None = None,
        peers: str = "",
    ) -> None:
        phrase = MEASURES[measure].phrase.format(
            value=shown,
            it=f"the {entity.kind} {quoted(entity)}" if entity.kind in _NAMED else quoted(entity),
            peers=peers,
            topic=quoted(self.payload.topic),
            subject=quoted(self.subject),
            target=quoted(self.payload.things.get(TARGET, self.subject)),
        )
        fact = Fact(entity.ref, measure, round(value, _DIGITS), shown, phrase, standing)
        self.payload.facts[fact.ref] = fact


# These kinds are named in phrases, since a segment or goal often shares a topic's name.
_NAMED = ("segment", "goal")


def _shown(measure: str, value: float) -> str:
    unit = MEASURES[measure].unit
    is_tiny_share = unit is Unit.SHARE and 0 < value < 0.001
    return format(round(value, _DIGITS), ".3%" if is_tiny_share else unit)


def _tidy_name(name: str) -> str:
    """Shortens a name and replaces its double quotes, so that it stays inside ours."""
    name = tidy(name).translate(str.maketrans("“”", "‘’"))  # noqa: RUF001
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
