"""Rules on click rates, conversion rates and shifts of attention in the range."""

from collections.abc import Iterator

from tagging_platform.activation.insights.payload import (
    SUBJECT,
    TARGET,
    Entity,
    Payload,
    Relation,
    Standing,
)
from tagging_platform.activation.insights.points import (
    Aim,
    Point,
    clicks,
    conversions,
    likely_readers,
    prospects,
)
from tagging_platform.activation.insights.recommendation_drafts import RuleDraft, draft_about

_PARTS = (Relation.TOP_PAGE, Relation.SUBTOPIC)
_CLICKED = (
    "Links to {it} were emailed {it.links_sent} times, and {it.click_rate} were clicked, against "
    "{it.peer_click_rate} for "
)
_CONVERTED = (
    "Of the {it.reach} people who read {it}, {it.conversion_rate} went on to the goal {target}, "
    "against {it.peer_conversion_rate} for "
)


def high_conversion_rate(payload: Payload) -> Iterator[RuleDraft]:
    for entity in _standing_out(payload, "conversion_rate", "above"):
        stake = conversions(payload.excess(entity, "conversion_rate", "reach"))
        step = prospects(payload.topic_of(entity), payload.things[TARGET])
        yield draft_about(
            entity,
            Point(Aim.ASK_FOR_GOAL, entity, stake, step),
            "Try {it} in emails that aim for {target}",
            _CONVERTED + _peers(entity),
            f"Make {_a_page_of(payload, entity)} the main link of such an email, and hold some "
            "readers out to see what it adds.",
        )


def high_click_rate(payload: Payload) -> Iterator[RuleDraft]:
    for entity in _standing_out(payload, "click_rate", "above"):
        yield draft_about(
            entity,
            _on_sending(payload, Aim.SEND_MORE, entity),
            "Lead with {it}",
            _CLICKED + _peers(entity),
            f"Put {_a_page_of(payload, entity)} at the top of a coming send, and try it in the "
            "subject line.",
        )


def low_click_rate(payload: Payload) -> Iterator[RuleDraft]:
    """It never says to drop the topic, which may be worth a lot to the few who take it."""
    for entity in _standing_out(payload, "click_rate", "below"):
        yield draft_about(
            entity,
            _on_sending(payload, Aim.SEND_TO_FEWER, entity),
            "Rethink how {it} is emailed",
            _CLICKED + _peers(entity),
            "Test a new headline for it, or send it only to those who are likely to want it."
            if payload.topic_of(entity).may_segment
            else "Test a new headline or angle for it.",
        )


def low_conversion_rate(payload: Payload) -> Iterator[RuleDraft]:
    for entity in _standing_out(payload, "conversion_rate", "below"):
        stake = conversions(payload.excess(entity, "conversion_rate", "reach"))
        yield draft_about(
            entity,
            Point(Aim.EDIT_PAGES, entity, stake),
            "Give readers of {it} a next step",
            _CONVERTED + _peers(entity),
            "If it is meant to lead to that goal, test a clear call to action at the end of "
            f"{'the page' if entity.url else 'its pages'}.",
            "conversion",
        )


def attention_shifts(payload: Payload) -> Iterator[RuleDraft]:
    subject = payload.things[SUBJECT]
    share = payload.fact(subject, "share_of_attention")
    sent, sent_before = (payload.fact(subject, m) for m in ("links_sent", "links_sent_before"))
    if not (share and share.value and sent and sent_before):
        return
    is_popular = payload.standing_out("click_rate", "above", Relation.SUBJECT)
    if share.standing == "above" and sent.value <= sent_before.value:
        aim, title = Aim.SEND_MORE, "Follow up on {it}"
        action = "It grew without more email, so feature it soon."
    elif share.standing == "below" and sent.value >= sent_before.value:
        aim, title = Aim.EDIT_PAGES, "Refresh {it}"
        action = "It fell without less email, so try a new angle or story."
    elif share.standing == "below" and is_popular:
        aim, title = Aim.SEND_MORE, "Bring {it} back"
        action = "It is still clicked readily, so unless it was meant to go quiet, send it again."
    else:
        return  # Reading followed what was sent, which needs no advice.
    change = 1 - payload.value(subject, "share_before") / share.value
    step = likely_readers(payload.topic) if aim == Aim.SEND_MORE else None
    yield draft_about(
        subject,
        Point(aim, subject, clicks(change * payload.value(subject, "engagements")), step),
        title,
        f"It was emailed {'less' if sent.value < sent_before.value else 'no less'} than in as many "
        "days before, {it.links_sent} links against {it.links_sent_before}, and its share of "
        "attention went from {it.share_before} to {it.share_of_attention}.",
        action,
    )


def _on_sending(payload: Payload, aim: Aim, entity: Entity) -> Point:
    stake = clicks(payload.excess(entity, "click_rate", "links_sent"))
    return Point(aim, entity, stake, likely_readers(payload.topic_of(entity)))


def _peers(entity: Entity) -> str:
    if entity.ref != SUBJECT:
        return f"the other {entity.kind}s {'on' if entity.url else 'in'} {{subject}}."
    return "other topics of its level." if entity.kind == "topic" else f"other {entity.kind}s."


def _standing_out(payload: Payload, measure: str, standing: Standing) -> list[Entity]:
    """The subject if it stands out, and the parts that stand out among its parts.

    The best part of a weak topic may be weak too, and its own screen would say so. A part must
    therefore also be on that side of the subject's peers.
    """
    parts = payload.standing_out(measure, standing, *_PARTS)
    if usual := payload.fact(payload.things[SUBJECT], f"peer_{measure}"):
        is_above = standing == "above"
        parts = [p for p in parts if (payload.value(p, measure) > usual.value) == is_above]
    return [*payload.standing_out(measure, standing, Relation.SUBJECT), *parts]


def _a_page_of(payload: Payload, entity: Entity) -> str:
    if entity.url:
        return "this page"
    pages = payload.related(Relation.TOP_PAGE) if entity.ref == SUBJECT else []
    return f"a page on it, such as {{{pages[0].ref}}}," if pages else "a page on it"
