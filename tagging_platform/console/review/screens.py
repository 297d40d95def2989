"""The Review screens. Each verdict leads straight to the next link."""

from typing import Annotated, Literal

from fastapi import Form, Response
from pydantic import Field, Json
from starlette.responses import RedirectResponse

from tagging_platform.console.common import AsReviewer, PagingQuery, RequestContext, page_router
from tagging_platform.console.review.review_models import (
    MOST_AT_ONCE,
    MOST_TOPICS,
    GroupJudgement,
    LinkJudgement,
    SeenLink,
)
from tagging_platform.console.review.review_session import QueueFilterQuery, ReviewSession
from tagging_platform.core.errors import FieldError, InputError
from tagging_platform.core.records import LinkId, Record, RowId
from tagging_platform.core.text.words import plural
from tagging_platform.taxonomy.names import find_topic

pages = page_router("/review")


class VerdictForm(Record):
    """`other` is what is still typed in the search box, and `primary` what was chosen first."""

    seen: str
    verdict: Literal["topics", "none"]
    topic_ids: list[str] = Field(default_factory=list, max_length=MOST_TOPICS - 1)
    primary: str = ""
    other: str = ""
    also: list[Json[SeenLink]] = Field(default_factory=list, max_length=MOST_AT_ONCE - 1)


@pages.get("")
def review_page(context: AsReviewer, queue_filter: QueueFilterQuery) -> Response:
    session = ReviewSession(context, queue_filter)
    session.assigner.catch_up(context.home.state)
    if (link_id := session.take_next()) is not None:
        return RedirectResponse(_address(context, session, link_id), 303)
    return _screen(context, session, "review/done.html")


@pages.get("/list")
def list_page(context: AsReviewer, queue_filter: QueueFilterQuery, paging: PagingQuery) -> Response:
    session = ReviewSession(context, queue_filter)
    queue, rules = session.queue(paging), session.suggested_rules() if paging.page == 1 else []
    return _screen(
        context,
        session,
        "review/list.html",
        queue=queue,
        rules=rules,
        in_force=session.standing_rules(),
    )


@pages.post("/list")
def judge_listed(
    context: AsReviewer,
    queue_filter: QueueFilterQuery,
    verdict: Annotated[Literal["confirm", "none", "topic"], Form()],
    chosen: Annotated[list[Json[LinkJudgement]], Form(default_factory=list)],
    topic: Annotated[str, Form()] = "",
) -> Response:
    """Review links in bulk."""
    session = ReviewSession(context, queue_filter)
    if verdict == "topic" and not topic.strip():
        raise FieldError("topic", "Choose the topic to give them.")
    if verdict != "confirm":
        topic_ids = [find_topic(session.scheme, topic)] if verdict == "topic" else []
        chosen = [each.model_copy(update={"topic_ids": topic_ids}) for each in chosen]
    given = session.judge_many(chosen)
    return context.done(context.url(page=None), f"Reviewed {plural(len(given), 'link')}.")


@pages.post("/undo")
def undo(
    context: AsReviewer,
    queue_filter: QueueFilterQuery,
    review_ids: Annotated[list[RowId], Form(max_length=MOST_AT_ONCE)],
) -> Response:
    """Undo a review."""
    session = ReviewSession(context, queue_filter)
    link_ids = session.undo(review_ids)
    address = _address(context, session, link_ids[0] if len(link_ids) == 1 else "list")
    return context.done(address, f"Undid {plural(len(link_ids), 'verdict')}.")


@pages.post("/draw")
def draw(
    context: AsReviewer,
    queue_filter: QueueFilterQuery,
    count: Annotated[int, Form(ge=1, le=10_000)],
) -> Response:
    """Draw more pages for the audit."""
    session = ReviewSession(context, queue_filter)
    if not (drawn := session.draw(count)):
        raise InputError("Every tagged page is in the sample already.")
    return _onward(context, session, f"Drew {plural(drawn, 'more page')} at random.")


@pages.post("/unskip")
def bring_back_skipped(context: AsReviewer, queue_filter: QueueFilterQuery) -> Response:
    session = ReviewSession(context, queue_filter)
    session.assigner.bring_back_skipped(context.author)
    context.skip_log()
    return _onward(context, session)


@pages.get("/{link_id}")
def item_page(context: AsReviewer, link_id: LinkId, queue_filter: QueueFilterQuery) -> Response:
    session = ReviewSession(context, queue_filter)
    item = session.item(link_id)
    template = "review/item.html" if session.scheme else "review/done.html"
    return _screen(context, session, template, item=item)


@pages.post("/{link_id}")
def judge(
    context: AsReviewer,
    link_id: LinkId,
    queue_filter: QueueFilterQuery,
    form: Annotated[VerdictForm, Form()],
) -> Response:
    """Review a link."""
    session, topic_ids = ReviewSession(context, queue_filter), []
    if form.verdict == "topics":
        topic_ids = sorted(form.topic_ids, key=form.primary.__ne__)
        if form.other.strip():
            topic_ids.append(find_topic(session.scheme, form.other))
        if not topic_ids:
            raise InputError("Choose a topic, or say that nothing fits.")
    session.judge(link_id, GroupJudgement(topic_ids=topic_ids, seen=form.seen, also=form.also))
    more = f" and {len(form.also)} like it" if form.also else ""
    context.describe_change(f"{session.name_of(link_id)}{more}: {session.describe(topic_ids)}")
    return _onward(context, session)


@pages.post("/{link_id}/skip")
def skip(context: AsReviewer, link_id: LinkId, queue_filter: QueueFilterQuery) -> Response:
    session = ReviewSession(context, queue_filter)
    session.skip(link_id)
    context.skip_log()
    return _onward(context, session)


def _onward(context: RequestContext, session: ReviewSession, message: str = "") -> Response:
    return context.done(_address(context, session, session.take_next()), message)


def _address(context: RequestContext, session: ReviewSession, part: int | str | None) -> str:
    path = "/review" if part is None else f"/review/{part}"
    return context.url(path, scheme=session.scheme.name, page=None)


def _screen(
    context: RequestContext, session: ReviewSession, template: str, **more: object
) -> Response:
    last = session.last_action()
    variables = {
        "scheme": session.scheme,
        "only_audits": session.only_audits,
        "standing": session.standing(),
        "last_review_ids": list(last),
        "last_title": session.name_of(*last.values()) if len(last) == 1 else None,
    }
    return context.page(template, 200, **variables, **more)
