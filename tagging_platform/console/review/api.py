"""Review, as JSON."""

from typing import Annotated

from fastapi import Body

from tagging_platform.console.common import AsReviewer, PagingQuery, api_router
from tagging_platform.console.review import review_models
from tagging_platform.console.review.review_session import QueueFilterQuery, ReviewSession
from tagging_platform.core.pagination import Paged
from tagging_platform.core.records import LinkId, RowId
from tagging_platform.core.text.words import plural

api = api_router("/review", "Review")


@api.get("")
def get_standing(context: AsReviewer, queue_filter: QueueFilterQuery) -> review_models.Standing:
    """Say how much waits, and give coverage and certified precision."""
    return ReviewSession(context, queue_filter).standing()


@api.get("/queue")
def get_queue(
    context: AsReviewer, queue_filter: QueueFilterQuery, paging: PagingQuery
) -> Paged[review_models.Waiting]:
    """List the links that wait, those whose reviews would settle most clicks first."""
    return ReviewSession(context, queue_filter).queue(paging)


@api.post("/next")
def take_next(context: AsReviewer, queue_filter: QueueFilterQuery) -> review_models.Item | None:
    """Take the next link, which may be an audit. Others are not offered it for five minutes."""
    context.skip_log()
    return ReviewSession(context, queue_filter).next_item()


@api.get("/links/{link_id}")
def get_item(
    context: AsReviewer, link_id: LinkId, queue_filter: QueueFilterQuery
) -> review_models.Item:
    """Give any link as a reviewer sees it."""
    return ReviewSession(context, queue_filter).item(link_id)


@api.post("/links/{link_id}")
def judge_link(
    context: AsReviewer,
    link_id: LinkId,
    queue_filter: QueueFilterQuery,
    judgement: review_models.GroupJudgement,
) -> review_models.Judged:
    """Review a link, and take the next."""
    session = ReviewSession(context, queue_filter)
    review_id, is_audit = session.judge(link_id, judgement)
    context.describe_change(f"{session.name_of(link_id)}: {session.describe(judgement.topic_ids)}")
    return review_models.Judged(review_id=review_id, is_audit=is_audit, next=session.next_item())


@api.post("/links/{link_id}/skip")
def skip_link(
    context: AsReviewer, link_id: LinkId, queue_filter: QueueFilterQuery
) -> review_models.Item | None:
    """Pass over a link, and take the next. A skipped audit holds back the later ones."""
    session = ReviewSession(context, queue_filter)
    session.skip(link_id)
    context.skip_log()
    return session.next_item()


@api.post("/bulk")
def judge_links(
    context: AsReviewer,
    queue_filter: QueueFilterQuery,
    judgements: list[review_models.LinkJudgement],
) -> list[int]:
    """Review links in bulk.

    Up to 200 are recorded, all or none, and none counts as an audit. Gives the reviews' ids.
    """
    review_ids = ReviewSession(context, queue_filter).judge_many(judgements)
    context.describe_change(plural(len(review_ids), "link"))
    return review_ids


@api.post("/undo")
def undo_reviews(
    context: AsReviewer,
    queue_filter: QueueFilterQuery,
    review_ids: Annotated[list[RowId], Body(embed=True, max_length=review_models.MOST_AT_ONCE)],
) -> list[LinkId]:
    """Undo reviews of your own.

    Gives their links.
    """
    context.describe_change(plural(len(review_ids), "verdict"))
    return ReviewSession(context, queue_filter).undo(review_ids)


@api.post("/draw")
def draw_audits(
    context: AsReviewer,
    queue_filter: QueueFilterQuery,
    count: Annotated[int, Body(embed=True, ge=1, le=10_000)],
) -> int:
    """Draw more pages for the audit.

    Gives how many there were to draw.
    """
    return ReviewSession(context, queue_filter).draw(count)
