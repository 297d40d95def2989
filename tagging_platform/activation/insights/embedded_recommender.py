"""Derives recommendations from the payload by rules, with no language model."""

from dataclasses import replace
from operator import attrgetter

from tagging_platform.activation.insights import rules
from tagging_platform.activation.insights.insight_models import (
    MOST_RECOMMENDATIONS,
    RULES,
    Advice,
    Recommendation,
)
from tagging_platform.activation.insights.payload import SUBJECT, Payload, quoted
from tagging_platform.activation.insights.points import Aim
from tagging_platform.activation.insights.recommendation_drafts import RuleDraft, render

# Less than this is not worth anyone's time, however sure the difference is.
_LEAST_AT_STAKE = {"clicks": 10, "conversions": 3}


class EmbeddedRecommender:
    """Applies the rules. Their texts name each measure, so only a fact's value is filled in."""

    source = RULES
    version = "4"  # Raise it when a rule changes, so that stored insights are not reused.

    def recommend(self, payload: Payload) -> Advice:
        return Advice([in_rules_words(draft, payload) for draft in chosen_drafts(payload)])


def chosen_drafts(payload: Payload) -> list[RuleDraft]:
    """What there is to advise, whoever words it: ranked, merged and reconciled."""
    found = _reconciled([draft for rule in rules.RULES for draft in rule(payload)])
    drafts = [d for d in found if d.point.stake.amount >= _LEAST_AT_STAKE[d.point.stake.unit]]
    return _merged(drafts, payload)[:MOST_RECOMMENDATIONS]


def in_rules_words(draft: RuleDraft, payload: Payload) -> Recommendation:
    return render(draft, payload, quoted, attrgetter("shown")).model_copy(
        update={"point": draft.point.key, "at_stake": draft.point.stake, "step": draft.point.step}
    )


def _reconciled(drafts: list[RuleDraft]) -> list[RuleDraft]:
    """What is seldom clicked in email should not be emailed more, whatever is read on the site."""
    weak = [draft.point.about for draft in drafts if draft.point.aim == Aim.SEND_TO_FEWER]
    return [d for d in drafts if not (d.point.aim == Aim.SEND_MORE and d.point.about in weak)]


def _merged(drafts: list[RuleDraft], payload: Payload) -> list[RuleDraft]:
    """One draft for each aim, with the most at stake first.

    Of the drafts that make one point, the earliest rule's speaks for it. It takes in one more
    finding: about the best part of the subject if there is one, since that says where to start.
    """
    # A conversion is worth as many clicks as the home takes to get one.
    worth = {"clicks": 1, "conversions": payload.clicks_per_conversion}
    points = {draft.point.key: draft for draft in reversed(drafts)}.values()
    ranked = sorted(points, key=lambda d: -d.point.stake.amount * worth[d.point.stake.unit])
    merged = []
    for aim in dict.fromkeys(draft.point.aim for draft in ranked):
        first, *others = (draft for draft in ranked if draft.point.aim == aim)
        has_parts = first.point.about.ref == SUBJECT and not first.point.other
        repeats = [d for d in drafts if d.point.key == first.point.key and d is not first]
        for second in [*(others if has_parts else ()), *repeats][:1]:
            finding, cites = f"{first.finding} {second.finding}", [*first.cites, *second.cites]
            first = replace(first, finding=finding, cites=cites)
        merged.append(first)
    return merged
