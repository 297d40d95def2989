"""Links that recur in nearly every send, such as a footer's, and so say little about interest."""

from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from tagging_platform.storage.exclusions import load_exclusions
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.campaigns import campaigns
from tagging_platform.storage.state.schema.links import campaign_links, links

MIN_SENDS = 4
MIN_SHARE = 0.8


@dataclass(frozen=True)
class SuggestedExclusion:
    """`url` is in `sends` of the `all_sends` that have any link."""

    url: str
    sends: int
    all_sends: int


def suggest_exclusions(state: State, exclusions_file: Path) -> list[SuggestedExclusion]:
    """The most widespread first. None is excluded until the user puts it in `exclusions.json`."""
    is_send = campaigns.c.kind == "email"
    has_link = sa.exists().where(campaign_links.c.campaign_key == campaigns.c.campaign_key)
    # Counted by id before the links are joined, since there is a row for every send of each.
    uses = (
        sa.select(campaign_links.c.link_id, sa.func.count().label("sends"))
        .join_from(campaign_links, campaigns)
        .where(is_send)
        .group_by(campaign_links.c.link_id)
        .subquery()
    )
    with state.read() as connection:
        total = connection.execute(sa.select(sa.func.count()).where(is_send, has_link)).scalar_one()
        recurring = connection.execute(
            sa.select(links.c.url, links.c.host, uses.c.sends)
            .join_from(uses, links, uses.c.link_id == links.c.link_id)
            .where(links.c.is_taggable, uses.c.sends >= max(MIN_SENDS, MIN_SHARE * total))
            .order_by(uses.c.sends.desc(), links.c.url)
        ).all()
    exclusions = load_exclusions(exclusions_file)
    return [
        SuggestedExclusion(link.url, link.sends, total)
        for link in recurring
        if not exclusions.reason_to_exclude(link.url, link.host)
    ]
