"""Rules on a topic's synergy, goals, content gaps, audiences and pages in review."""

from collections.abc import Iterator

from tagging_platform.activation.insights.insight_models import OfferedStep
from tagging_platform.activation.insights.payload import SUBJECT, Entity, Payload, Relation
from tagging_platform.activation.insights.points import (
    Aim,
    Point,
    clicks,
    conversions,
    likely_readers,
    prospects,
)
from tagging_platform.activation.insights.recommendation_drafts import RuleDraft, draft_about

_FEW_PAGES = 3
# Of the reading that is counted. With less than this waiting, the figures can be relied on.
_MUCH_IN_REVIEW = 0.25


def pairings(payload: Payload) -> Iterator[RuleDraft]:
    topic = f"{{{payload.topic.ref}}}"
    for partner in payload.related(Relation.PARTNER):
        shared, lift = (payload.value(partner, each) for each in ("shared_conversions", "lift"))
        stake = conversions(shared * (1 - 1 / lift) * payload.share_of_days)
        step = prospects(payload.topic, None, unread=partner)
        yield draft_about(
            partner,
            Point(Aim.PAIR, payload.topic, stake, step, other=partner),
            f"Test {topic} together with {{it}}",
            f"People who read both {topic} and {{it}} reached a goal, of any kind, more often "
            "than either topic explains, allowing for how much they read. Over all time, "
            "{it.shared_conversions} converters read both.",
            f"Send something on {{it}} to those who have lately read only {topic}, and hold some "
            "out to see what it adds.",
            "lift",
        )


def goals(payload: Payload) -> Iterator[RuleDraft]:
    topic = f"{{{payload.topic.ref}}}"
    for goal in payload.standing_out("influenced", "above", Relation.GOAL):
        usual = payload.value(goal, "peer_influenced") * payload.value(goal, "goal_conversions")
        stake = conversions((payload.value(goal, "influenced") - usual) * payload.share_of_days)
        yield draft_about(
            goal,
            Point(Aim.ASK_FOR_GOAL, payload.topic, stake, prospects(payload.topic, goal)),
            f"Pair {topic} with the goal {{it}}",
            f"Over all time, people had read {topic} before {{it.influenced}} of the "
            "{it.goal_conversions} conversions of {it}, against {it.peer_influenced} of those of "
            "your other goals.",
            f"Ask recent readers of {topic} for this goal, and hold some out to see what it adds.",
        )


def gaps(payload: Payload) -> Iterator[RuleDraft]:
    for entity in payload.related(Relation.SUBJECT, Relation.SUBTOPIC):
        pages = payload.fact(entity, "pages")
        emailed = payload.value(entity, "links_sent") * payload.value(entity, "click_rate")
        read = payload.value(entity, "engagements") or max(emailed, payload.value(entity, "reach"))
        if not (entity.is_gap and pages and read) or _is_clicked_less(payload, entity):
            continue
        times = payload.value(entity, "read_for_sent")
        unmet = 1 - 1 / times if times else 1
        action = "Give it more of the links in your next sends, and see if its click rate holds."
        if pages.value + payload.value(entity, "pages_in_review") < _FEW_PAGES:
            action = (
                "It has very few pages, so commission another, and link to it in a coming send."
            )
        yield draft_about(
            entity,
            Point(Aim.SEND_MORE, entity, clicks(unmet * read), likely_readers(entity)),
            "Send more on {it}",
            "Over all time, by email and on the site, {it} has been read {it.read_for_sent} times "
            "as much as its part of the links emailed would give."
            if times
            else "People find {it} on the site, although no email has linked to it.",
            action,
            "pages",
        )


def _is_clicked_less(payload: Payload, entity: Entity) -> bool:
    """A gap is over all time, and the demand behind it may have gone since."""
    rate = payload.fact(entity, "click_rate")
    usual = payload.value(payload.things[SUBJECT], "peer_click_rate")
    return rate is not None and rate.value < usual


def first_and_last_touch(payload: Payload) -> Iterator[RuleDraft]:
    topic = f"{{{payload.topic.ref}}}"
    opening = f"Use {topic} early in a series, and follow it with an email that asks for {{it}}."
    closing = f"Use {topic} late in a series, with the link to {{it}} right beside it."
    for goal in payload.related(Relation.GOAL):
        first = payload.fact(goal, "first_touch")
        if not (first and first.standing in ("above", "below")):
            continue
        beyond_even = (first.value - payload.value(goal, "last_touch")) / 2
        stake = conversions(beyond_even * payload.share_of_days)
        yield draft_about(
            goal,
            Point(Aim.ASK_FOR_GOAL, payload.topic, stake, prospects(payload.topic, goal)),
            f"{'Open' if first.standing == 'above' else 'Close'} with {topic}",
            f"Over all time, on the way to the goal {{it}}, {topic} was the first thing read "
            "{it.first_touch} times and the last {it.last_touch} times.",
            opening if first.standing == "above" else closing,
            "influenced",
            "goal_conversions",
        )


def audiences(payload: Payload) -> Iterator[RuleDraft]:
    topic = f"{{{payload.topic.ref}}}"
    for segment in payload.standing_out("share_of_segment", "above", Relation.AUDIENCE):
        share, usual = (payload.value(segment, f"{p}share_of_segment") for p in ("", "peer_"))
        readers = payload.value(segment, "people") * (1 - usual / share) * payload.share_of_days
        step = OfferedStep(kind="holdout", label="Hold some out", target=str(segment.key))
        yield draft_about(
            segment,
            Point(Aim.OFFER, payload.topic, clicks(readers), step, other=segment),
            f"Offer {topic} to the segment {{it}}",
            f"Over all time, {{it.share_of_segment}} of its members have read {topic}, against "
            "{it.peer_share_of_segment} in comparable segments.",
            f"Add a link on {topic} to the next send to this segment.",
            "people",
        )


def unreviewed_pages(payload: Payload) -> Iterator[RuleDraft]:
    subject = payload.things[SUBJECT]
    waiting = payload.value(subject, "engagements_in_review")
    if waiting and waiting >= _MUCH_IN_REVIEW * payload.value(subject, "engagements"):
        step = OfferedStep(kind="review", label="Review them", target=str(subject.scheme))
        yield draft_about(
            subject,
            Point(Aim.REVIEW, subject, clicks(waiting), step),
            "Review the pages that may be on {it}",
            "Its figures leave out {it.engagements_in_review} engagements with pages that may be "
            "on it. Pages that wait for a review: {it.pages_in_review}.",
            "Confirm or correct their topics, so that their readers count for it.",
        )
