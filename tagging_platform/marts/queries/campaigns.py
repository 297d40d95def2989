"""Queries about campaigns: their results, the account of their rows, and their topics."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from duckdb import DuckDBPyConnection
from pydantic import Field

from tagging_platform.core.errors import NotFoundError
from tagging_platform.core.pagination import Paged, Paging
from tagging_platform.core.records import Record, Time
from tagging_platform.marts.connection import records_of
from tagging_platform.marts.export_policy import Addressees
from tagging_platform.marts.queries.people import Person
from tagging_platform.marts.queries.typed_rows import mart_records
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.campaigns import campaigns

_CAMPAIGNS = """
    with drafts as (
        select
            campaign_key,
            max(people) as people,
            max(expected_clickers) as expected_clickers
        from audience_curves group by all
    ),
    predictions as (from campaign_predictions union all by name from drafts)
    select results.*, if(predictions.people is null, null, predictions) as prediction,
        coalesce(goals, []) as goals
    from (from campaign_clicks inner join campaigns using (campaign_key, campaign)) as results
    left join predictions using (campaign_key)
    left join (
        select campaign_key, list(campaign_goals order by converters desc, goal) as goals
        from campaign_goals group by campaign_key
    ) using (campaign_key)
    where {condition}
"""
_NAMED = _CAMPAIGNS.format(condition="contains(lower(campaign), lower($search))")
_ONE = _CAMPAIGNS.format(condition="campaign_key = $key")
_ROWS = """
    select event, status, rows_read from campaign_rows where campaign_key = ?
    order by sum(rows_read) over (partition by event) desc, event, status
"""
_USUAL_CLICK_RATE = """
    select median(click_rate) from campaigns where campaign_key <> ? having count(click_rate) >= 3
"""
_TOPICS = """
    select topic_id, name, path, campaign_topics.depth, links, share_of_links, clicks
    from campaign_topics inner join topics using (scheme, topic_id)
    where campaign_key = ? and scheme = ?
    order by links desc, path
"""


class Prediction(Record):
    """An estimate of a campaign's results, from only what came before it."""

    people: int
    """Those who were sent it, or were emailed before if its log has no deliveries.

    For a draft, every contactable person.
    """
    expected_clickers: float
    clickers: int | None
    """How many of those people did click. Null for a draft."""
    top_20_share: float | None
    """The share of clicks that came from the fifth who were thought likeliest."""


class CampaignGoal(Record):
    """What a campaign did for one goal."""

    goal: str
    converters: int
    """People who reached it within the lookback after engaging with the campaign."""
    conversions: float
    """The campaign's share of those conversions, under linear attribution."""
    conversion_value: float


class Campaign(Record):
    """An email send, a list of links, or one month of a site."""

    campaign_key: str
    campaign: str
    """Its name, which another campaign may share."""
    kind: str
    """`email`, `site`, or `list` for one that has not been sent."""
    source: str
    clicks_read: int
    """The sum of the next five."""
    counted: int
    duplicate: int
    scanner: int
    excluded: int
    rejected: int
    deliveries_read: int
    page_views_read: int
    goals_read: int
    rows_read: int
    sent_at: Time | None
    """Its first delivery, or its first click if the log has no deliveries."""
    delivered: int | None
    """People. Null if the log has no deliveries."""
    clickers: int
    click_rate: float | None
    unsubscribes: int
    goals: list[CampaignGoal]
    """Those that its readers went on to, the most reached first."""
    prediction: Prediction | None
    """Only drafts and the latest sends have one."""

    def converters_of(self, goal: str) -> int:
        return sum(each.converters for each in self.goals if each.goal == goal)


class RowCount(Record):
    """The rows of a campaign's logs that have one kind of event and one status."""

    event: str
    """`other` stands for opens, and whatever else is not used."""
    status: str
    rows_read: int


class TopicShare(Record):
    """How much of a campaign is about a topic or those beneath it."""

    topic_id: str
    name: str
    path: str
    depth: int
    links: int
    share_of_links: float
    clicks: int


class Reader(Person):
    """A person who is likely to click in a campaign that has not been sent."""

    affinity: float
    """Their recorded affinity for its accepted topics. It does not decide the rank."""
    rank: int
    probability: float
    """An estimate of their chance of clicking any of its links."""


class CampaignAudience(Paged[Reader]):
    """A page of the contactable people who are likeliest to click."""

    left_out: dict[str, int] = Field(
        description="Of all who have read on its topics, how many cannot be written to, by reason."
    )


def list_campaigns(state: State, marts: DuckDBPyConnection, search: str) -> list[Campaign]:
    """The campaigns whose name contains `search`, the last imported first."""
    return _with_kinds(state, records_of(marts, _NAMED, search=search.strip()))


def latest_first(found: Sequence[Campaign]) -> list[Campaign]:
    """Drafts, then sends by their date, then what has no date, such as the months of a site."""
    return sorted(
        found, key=lambda c: (c.kind != "list", -c.sent_at.timestamp() if c.sent_at else 0)
    )


def read_campaign(state: State, marts: DuckDBPyConnection, key: str) -> Campaign:
    rows = records_of(marts, _ONE, key=key)
    if found := _with_kinds(state, rows):
        return found[0]
    raise NotFoundError("There is no such campaign. A new one shows when its run ends.")


def read_row_counts(marts: DuckDBPyConnection, key: str) -> list[RowCount]:
    """The commonest kind of event first."""
    return mart_records(marts, RowCount, _ROWS, [key])


def usual_click_rate(marts: DuckDBPyConnection, key: str) -> float | None:
    """The median of the other sends, if there are at least three."""
    found = marts.execute(_USUAL_CLICK_RATE, [key]).fetchone()
    return float(found[0]) if found else None


def read_topics(marts: DuckDBPyConnection, key: str, scheme: str) -> list[TopicShare]:
    return mart_records(marts, TopicShare, _TOPICS, [key, scheme])


def audience_page(addressees: Addressees, paging: Paging) -> CampaignAudience:
    shown = addressees.people.slice(paging.offset, paging.per_page).to_dicts()
    page = paging.of([Reader(**row) for row in shown], addressees.people.height)
    return CampaignAudience(**dict(page), left_out=addressees.left_out)


def _with_kinds(state: State, rows: list[dict[str, Any]]) -> list[Campaign]:
    """Only the state knows the order of import, and what was taken back since the last build."""
    published = {row["campaign_key"]: row for row in rows}
    query = sa.select(campaigns.c.campaign_key, campaigns.c.kind).order_by(
        campaigns.c.created_at.desc(), campaigns.c.name.desc(), campaigns.c.campaign_key
    )
    with state.read() as connection:
        kinds = connection.execute(query).all()
    return [Campaign(**published[key], kind=kind) for key, kind in kinds if key in published]
