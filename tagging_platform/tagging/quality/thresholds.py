"""Chooses, from audits alone, a threshold for each depth that meets the target precision.

The method is Learn-then-Test. Thresholds are tried in an order fixed without a look at the
verdicts, from strict to lenient, each by an exact binomial test, and the first failure ends it.
The claim at a depth covers every tag accepted at that depth or below, which is what a segment on
a topic of that depth is made of.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tagging_platform.tagging.tags.answers import Answer

RISK = 0.05
# A threshold that no confidence reaches, so nothing is accepted.
NEVER = 2.0

_GRID = np.r_[0.9999, 0.9995, 0.999, 0.998, 0.997, np.arange(995, 499, -5) / 1000]
_SMALLEST_START, _LARGEST_START = 0.1, 0.25
_MOST_AUDITS_FACTOR = 50
# At the top level a page that is turned away has no tag, so a near miss that may be chance passes.
_SLACK_AT_TOP = 0.04


@dataclass(frozen=True)
class Certificate:
    """What the audits show at one depth. The counts are of pages, with one tag tried on each."""

    depth: int
    threshold: float | None
    """`None` where the setting applies."""
    is_certified: bool
    target_precision: float
    audits: int
    accepted: int
    wrong: int
    audits_needed: int | None
    """An estimate of how many more would do; `None` if the model seems to fall short."""

    @property
    def verdict(self) -> str:
        if self.is_certified:
            return f"certified at {self.target_precision:.4g} with 95% confidence"
        if self.audits_needed is None:
            return "uncertified: the audits fall short of the target"
        return f"uncertified: needs about {self.audits_needed:,} more audits"

    def verdict_among(self, pages: int) -> str:
        """The verdict where only so many pages could be audited, which asks for no more."""
        left, fewest = pages - self.audits, fewest_audits(self.target_precision)
        if self.is_certified or self.audits_needed is None or self.audits_needed <= left:
            return self.verdict
        if pages < fewest:
            return f"uncertified: too few pages, {pages:,} of the {fewest} that a certificate takes"
        if left <= 0:
            return "uncertified: every page is audited, so it waits for new ones"
        return f"uncertified: may need all {left:,} pages that are left, and new ones too"


class _Count(NamedTuple):
    accepted: int
    wrong: int
    expected_wrong: float
    """By the model's own confidences."""


@dataclass(frozen=True)
class Audits:
    """Arrays of pages by suggestions by depths. A confidence of -1 stands for no tag."""

    confidences: NDArray[np.float64]
    is_right: NDArray[np.bool_]

    @classmethod
    def of(cls, answers: Sequence[Answer], right: Sequence[frozenset[str]], depths: int) -> Self:
        """Builds the arrays. A page's tags are correlated, so one is sampled at random."""
        claims = [[s for s in a.suggestions if not (s.is_runner_up or a.veto)] for a in answers]
        shape = len(answers), max([1, *map(len, claims)]), depths
        confidences, is_right = np.full(shape, -1.0), np.zeros(shape, dtype=bool)
        shuffler = np.random.default_rng(0)
        for page, claimed in enumerate(claims):
            for slot, suggestion in zip(shuffler.permutation(len(claimed)), claimed, strict=True):
                steps = slice(len(suggestion.lineage))
                confidences[page, slot, steps] = suggestion.confidences
                is_right[page, slot, steps] = [step in right[page] for step in suggestion.lineage]
        return cls(confidences, is_right)

    def count(self, thresholds: NDArray[np.float64], depth: int) -> _Count:
        """The pages with a tag accepted at `depth` or below, under a threshold for each depth."""
        return self.counts(thresholds[None], depth)[0]

    def counts(self, choices: NDArray[np.float64], depth: int) -> list[_Count]:
        """A `count` for each row of thresholds. A page's first accepted tag is the one tried."""
        pages, slots, depths = self.confidences.shape
        is_open, totals = np.ones((len(choices), pages), dtype=bool), np.zeros((len(choices), 3))
        for slot, level in product(range(slots), reversed(range(depth - 1, depths))):
            confidence, is_right = self.confidences[:, slot, level], self.is_right[:, slot, level]
            is_tried = is_open & (confidence >= choices[:, level, None])
            totals += is_tried @ np.column_stack([np.ones(pages), ~is_right, 1 - confidence])
            is_open &= ~is_tried
        return [_Count(int(tried), int(wrong), doubt) for tried, wrong, doubt in totals.tolist()]


def certify(audits: Audits, target: float, default: float) -> list[Certificate]:
    """A certificate for each depth, from 1. `default` is the threshold in the settings."""
    pages, _, depths = audits.confidences.shape
    thresholds = np.zeros(depths)
    searches = {}
    for depth in range(depths, 0, -1):
        # A deeper level is never the more lenient, so trying a threshold here raises those too.
        counts = audits.counts(np.maximum(thresholds, _GRID[:, None]), depth)
        start = _start(counts, target)
        found = None
        for step, count in zip(_GRID[start:], counts[start:], strict=True):
            if not _passes(count.accepted, count.wrong, target):
                break
            found = step
        searches[depth] = found, counts[start]
        if found is None:
            thresholds[depth - 1] = _fallback(audits, thresholds, depth, target, default)
        else:
            thresholds[depth - 1 :] = np.maximum(thresholds[depth - 1 :], found)
    certificates: list[Certificate] = []
    for depth, (found, first) in sorted(searches.items()):
        # A depth is certified only if those above it are, so the tests' risks do not add up.
        barrier = next((above for above in certificates if not above.is_certified), None)
        if barrier:
            thresholds[depth - 1] = max(thresholds[depth - 1], default)
        accepted, wrong, _ = audits.count(thresholds, depth)
        has_passed = found is not None and _passes(accepted, wrong, target)
        is_certified = has_passed and not barrier
        threshold = float(thresholds[depth - 1])
        is_fixed = is_certified or threshold != default or any(c.is_certified for c in certificates)
        needed = 0 if has_passed else _audits_needed(first, pages, target)
        if barrier and needed == 0:
            needed = barrier.audits_needed
        counted = pages, accepted, wrong, needed
        certificates.append(
            Certificate(depth, threshold if is_fixed else None, is_certified, target, *counted)
        )
    return certificates


def thresholds_of(certificates: Sequence[Certificate]) -> Mapping[int, float]:
    return {c.depth: c.threshold for c in certificates if c.threshold is not None}


def is_sure(answer: Answer, certificates: Sequence[Certificate]) -> bool:
    """Whether the primary topic itself is accepted under a certified threshold."""
    primary = answer.primary
    certified = thresholds_of([c for c in certificates if c.is_certified])
    if primary is None or answer.veto:
        return False
    return primary.confidence >= certified.get(len(primary.lineage), NEVER)


def fewest_audits(target: float) -> int:
    """How many accepted tags, none of them wrong, certify the target."""
    return int(np.ceil(np.log(RISK) / np.log(target)))


def _passes(accepted: int, wrong: int, target: float) -> bool:
    return accepted > 0 and bool(special.bdtr(wrong, accepted, 1 - target) <= RISK)


def _misses(count: _Count, target: float) -> bool:
    accepted, wrong, _ = count
    return wrong > 0 and bool(special.bdtrc(wrong - 1, accepted, 1 - target) <= RISK)


def _start(counts: Sequence[_Count], target: float) -> int:
    """Where the model's own confidences promise the clearest pass, on enough pages.

    An overconfident model promises most where it is too lenient, so the start is never later
    than the first threshold that accepts plenty.
    """
    accepted, _, expected_wrong = np.array(counts).T
    fewest, most = fewest_audits(target), accepted[-1]
    enough = min(max(fewest, _SMALLEST_START * most), most)
    plenty = min(max(1.6 * fewest, _LARGEST_START * most), most)
    promise = ((1 - target) * accepted - expected_wrong) / np.sqrt(accepted + 1)
    clearest = np.where(accepted >= enough, promise, -np.inf).argmax()
    return int(min(clearest, (accepted >= plenty).argmax()))


def _fallback(
    audits: Audits, deeper: NDArray[np.float64], depth: int, target: float, default: float
) -> float:
    """The setting, unless the audits prove it too lenient: then the best guess at a safe one."""
    if not _misses(audits.count(np.maximum(deeper, default), depth), target):
        return default
    steps = _GRID[default < _GRID][::-1]
    counts = audits.counts(np.maximum(deeper, steps[:, None]), depth)
    least = target - _SLACK_AT_TOP if depth == 1 else target
    for step, count in zip(steps, counts, strict=True):
        is_near = count.accepted and count.wrong <= (1 - least) * count.accepted
        if is_near and not _misses(count, target):
            return float(step)
    return NEVER


def _audits_needed(first: _Count, pages: int, target: float) -> int | None:
    """Estimates the further audits needed, assuming the coverage and error rate so far."""
    fewest = fewest_audits(target)
    sizes = np.arange(first.accepted + 1, first.accepted + _MOST_AUDITS_FACTOR * fewest)
    # Too few audits say nothing of the rate of errors, so only those already seen are counted.
    is_rate_known = first.accepted >= fewest
    wrong = first.wrong * sizes // first.accepted if is_rate_known else first.wrong
    passing = sizes[special.bdtr(wrong, sizes, 1 - target) <= RISK]
    if not passing.size:
        return None
    return int(np.ceil((passing[0] - first.accepted) * (pages + 1) / (first.accepted + 1)))
