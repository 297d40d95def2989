"""The recommendations panel of each Explore view, and its JSON API."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from fastapi import Depends, Form, Query, Response

from tagging_platform.activation.agents.tasks import tasks_of
from tagging_platform.activation.insights.cached_insights import recommend, recommend_for_free
from tagging_platform.activation.insights.insight_models import Insight
from tagging_platform.activation.insights.insight_requests import InsightRequest
from tagging_platform.console.common import (
    AsReviewer,
    AsViewer,
    SchemeQuery,
    api_router,
    page_router,
)
from tagging_platform.console.common.forms import is_local
from tagging_platform.core.errors import NotFoundError
from tagging_platform.storage.link_ids import link_id

pages = page_router("/recommendations")
api = api_router("/recommendations", "Recommendations")


@dataclass(frozen=True)
class InsightParams:
    """The query parameters of an `InsightRequest`."""

    topic_id: Annotated[str | None, Query(description="A cluster or topic; or give `url`.")] = None
    url: Annotated[str | None, Query(description="A page; or give `topic_id`.")] = None
    scheme: SchemeQuery = None
    first_day: Annotated[date | None, Query(description="By default the data's first.")] = None
    last_day: Annotated[date | None, Query(description="By default the data's last.")] = None
    goal: Annotated[str | None, Query(description="By default the most reached.")] = None

    @property
    def request(self) -> InsightRequest:
        return InsightRequest(**vars(self))


InsightQuery = Annotated[InsightParams, Depends()]


@pages.get("")
def recommendations_page(context: AsViewer, params: InsightQuery, back: str = "") -> Response:
    """Renders the panel, which an Explore view loads lazily. `back` is that view's URL."""
    insight = recommend_for_free(context.home, params.request)
    return context.page(
        "insights/recommendations.html",
        insight=insight,
        tasks=tasks_of(context.home, insight) if insight else {},
        back=back if is_local(back) else None,
        link_id=link_id,
    )


@pages.post("")
def write_recommendations(
    context: AsReviewer, params: InsightQuery, back: Annotated[str, Form()]
) -> Response:
    """Ask for recommendations."""
    context.describe_change(recommend(context.home, params.request).subject.name)
    return context.done(f"{back}#recommendations")


@api.get("")
def get_recommendations(context: AsViewer, params: InsightQuery) -> Insight:
    """Give the recommendations that cost nothing: the rules', or a model's that are still fresh."""
    if insight := recommend_for_free(context.home, params.request):
        return insight
    raise NotFoundError("None have been written for these days and data. A POST has them written.")


@api.post("")
def post_recommendations(context: AsReviewer, params: InsightQuery) -> Insight:
    """Ask for recommendations.

    With the `openai` provider this pays for a call, unless fresh ones exist.
    """
    insight = recommend(context.home, params.request)
    context.describe_change(insight.subject.name)
    return insight
