"""The Campaigns screens, and their JSON."""

from typing import Annotated

from fastapi import Form, Query, Response

from tagging_platform.console.common import (
    AsAdmin,
    AsReviewer,
    AsViewer,
    PagingQuery,
    RequestContext,
    SchemeQuery,
    addressees_download,
    api_router,
    mart_download,
    page_router,
)
from tagging_platform.core.pagination import Paged
from tagging_platform.marts.queries import campaigns
from tagging_platform.marts.queries.audience_curves import CurvePoint, read_curve, suggested_point
from tagging_platform.marts.queries.backtest import read_backtest
from tagging_platform.marts.queries.campaign_links import CampaignLink, CampaignLinks, LinkStatus
from tagging_platform.marts.queries.campaigns import (
    Campaign,
    CampaignAudience,
    RowCount,
    TopicShare,
)
from tagging_platform.marts.queries.coverage import read_coverage
from tagging_platform.marts.queries.goals_and_gaps import list_goals
from tagging_platform.marts.queries.schemes import shown_scheme
from tagging_platform.marts.segments.catalogue import list_segments
from tagging_platform.marts.segments.draft_audiences import audiences_of, read_audience
from tagging_platform.marts.segments.rules import Audience
from tagging_platform.marts.segments.segment_store import create_segment
from tagging_platform.taxonomy.names import MAX_NAME_LENGTH

pages = page_router("/campaigns")
api = api_router("/campaigns", "Campaigns")

Search = Annotated[str, Query(max_length=200, description="Part of the name.")]


@pages.get("")
def campaigns_page(context: AsViewer, paging: PagingQuery, search: Search = "") -> Response:
    found = campaigns.list_campaigns(context.home.state, context.marts, search)
    return context.page(
        "campaigns/list.html",
        campaigns=paging.cut(campaigns.latest_first(found)),
        goals=list_goals(context.marts),
        search=search,
    )


@pages.get("/{campaign_key}")
def campaign_page(
    context: AsViewer,
    campaign_key: str,
    paging: PagingQuery,
    scheme: SchemeQuery = None,
    status: LinkStatus | None = None,
) -> Response:
    campaign, shown = _campaign(context, campaign_key), shown_scheme(context.marts, scheme)
    links = _links(context, campaign)
    curve = read_curve(context.redacted_marts, campaign_key) if campaign.kind == "list" else []
    fewest = context.home.settings.privacy.min_segment_size
    return context.page(
        "campaigns/campaign.html",
        campaign=campaign,
        scheme=shown,
        status=status,
        counts=links.counts(),
        links=links.page(shown, status, paging),
        topics=campaigns.read_topics(context.marts, campaign_key, shown),
        rows=campaigns.read_row_counts(context.marts, campaign_key),
        usual_click_rate=campaigns.usual_click_rate(context.marts, campaign_key),
        goals=list_goals(context.marts),
        coverage=read_coverage(context.marts, shown),
        curve=curve,
        saved=audiences_of(list_segments(context.home), campaign_key) if curve else [],
        suggested=suggested_point(curve, fewest) if curve else None,
        backtest=read_backtest(context.marts),
        longest_name=MAX_NAME_LENGTH,
    )


@pages.get("/{campaign_key}/tags.csv")
def download_tags(context: AsViewer, campaign_key: str) -> Response:
    campaign = _campaign(context, campaign_key)
    return mart_download(f"{campaign.campaign} tags.csv", _links(context, campaign).tags())


@pages.get("/{campaign_key}/audience")
def audience_page(
    context: AsAdmin, campaign_key: str, paging: PagingQuery, scheme: SchemeQuery = None
) -> Response:
    campaign, shown = _campaign(context, campaign_key), shown_scheme(context.marts, scheme)
    addressees = read_audience(context.home, context.redacted_marts, campaign_key, shown)
    return context.page(
        "campaigns/audience.html",
        campaign=campaign,
        scheme=shown,
        audience=campaigns.audience_page(addressees, paging),
        left_out=addressees.describe_left_out(),
    )


@pages.post("/{campaign_key}/audience/export")
def export_audience(context: AsAdmin, campaign_key: str, scheme: SchemeQuery = None) -> Response:
    """Export a likely audience."""
    campaign, shown = _campaign(context, campaign_key), shown_scheme(context.marts, scheme)
    addressees = read_audience(
        context.home, context.redacted_marts, campaign_key, shown
    ).for_export()
    context.describe_change(f"{campaign.campaign}: {addressees.summary()}")
    return addressees_download(f"{campaign.campaign} audience.csv", addressees)


@pages.post("/{campaign_key}/audience/segment")
def save_audience(
    context: AsReviewer,
    campaign_key: str,
    name: Annotated[str, Form()],
    size: Annotated[int, Form(ge=1, le=10**9)],
) -> Response:
    """Save a likely audience as a segment."""
    rule = Audience(campaign=_campaign(context, campaign_key).campaign_key, at_most=size)
    segment = create_segment(context.home, name, rule, context.author)
    return context.done(f"/segments/{segment.segment_id}", f"Saved {segment.name}.")


@api.get("")
def get_campaigns(context: AsViewer, paging: PagingQuery, search: Search = "") -> Paged[Campaign]:
    """List the campaigns with their results, the last imported first."""
    return paging.cut(campaigns.list_campaigns(context.home.state, context.marts, search))


@api.get("/{campaign_key}")
def get_campaign(context: AsViewer, campaign_key: str) -> Campaign:
    """Give a campaign's results, and account for every click."""
    return _campaign(context, campaign_key)


@api.get("/{campaign_key}/rows")
def get_campaign_rows(context: AsViewer, campaign_key: str) -> list[RowCount]:
    """Account for every row of a campaign's logs."""
    return campaigns.read_row_counts(context.marts, _campaign(context, campaign_key).campaign_key)


@api.get("/{campaign_key}/links")
def get_campaign_links(
    context: AsViewer,
    campaign_key: str,
    paging: PagingQuery,
    scheme: SchemeQuery = None,
    status: LinkStatus | None = None,
) -> Paged[CampaignLink]:
    """List a campaign's links, with their status and tags."""
    links = _links(context, _campaign(context, campaign_key))
    return links.page(shown_scheme(context.marts, scheme), status, paging)


@api.get("/{campaign_key}/topics")
def get_campaign_topics(
    context: AsViewer, campaign_key: str, scheme: SchemeQuery = None
) -> list[TopicShare]:
    """Give a campaign's links and clicks by topic."""
    key = _campaign(context, campaign_key).campaign_key
    return campaigns.read_topics(context.marts, key, shown_scheme(context.marts, scheme))


@api.get("/{campaign_key}/audience")
def get_campaign_audience(
    context: AsAdmin, campaign_key: str, paging: PagingQuery, scheme: SchemeQuery = None
) -> CampaignAudience:
    """List the likeliest contactable readers of a campaign that has not been sent."""
    key = _campaign(context, campaign_key).campaign_key
    addressees = read_audience(
        context.home, context.redacted_marts, key, shown_scheme(context.marts, scheme)
    )
    return campaigns.audience_page(addressees, paging)


@api.get("/{campaign_key}/curve")
def get_campaign_curve(context: AsViewer, campaign_key: str) -> list[CurvePoint]:
    """Estimate a draft's clickers for each number of people mailed, the likeliest first."""
    return read_curve(context.redacted_marts, _campaign(context, campaign_key).campaign_key)


def _campaign(context: RequestContext, campaign_key: str) -> Campaign:
    return campaigns.read_campaign(context.home.state, context.marts, campaign_key)


def _links(context: RequestContext, campaign: Campaign) -> CampaignLinks:
    return CampaignLinks(context.home.state, context.marts, [campaign.campaign_key])
