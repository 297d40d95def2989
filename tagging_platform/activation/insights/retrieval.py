"""Retrieves a topic's top pages and their text."""

import logging
from collections.abc import Sequence
from datetime import date

import sqlalchemy as sa
from duckdb import DuckDBPyConnection

from tagging_platform.activation.clickhouse.client import open_clickhouse
from tagging_platform.activation.clickhouse.synced_tables import scores_of_topic
from tagging_platform.activation.insights.payload import Entity
from tagging_platform.core.errors import UnavailableError
from tagging_platform.marts.queries.top_pages import page_weights, rank_pages
from tagging_platform.storage.home import Home
from tagging_platform.storage.link_ids import link_id
from tagging_platform.storage.page import load_page
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.state.schema.pages import pages
from tagging_platform.tagging.models.prices import cut_to_tokens

# Short, because a user is waiting for the screen.
_CLICKHOUSE_TIMEOUT_S = 5

_log = logging.getLogger(__name__)


def top_pages(
    home: Home, marts: DuckDBPyConnection, scheme: str, topic_id: str, days: tuple[date, date]
) -> list[str]:
    """The pages that score highest: the topic's weight on the page times its engagements."""
    weights = _live_weights(home, scheme, topic_id)
    if weights is None:
        weights = page_weights(marts, scheme, topic_id)
    ranked = rank_pages(marts, weights, days, home.settings.privacy.min_cell_size)
    return ranked[: home.settings.insights.pages]


def attach_markdown(home: Home, things: Sequence[Entity]) -> None:
    """Sets `markdown` to the start of the text of each page that has been crawled."""
    by_link = {link_id(entity.url): entity for entity in things if entity.url}
    query = (
        sa.select(links.c.link_id, pages.c.page_key)
        .join_from(links, pages, links.c.snapshot_id == pages.c.snapshot_id)
        .where(links.c.link_id.in_(by_link))
    )
    with home.state.read() as connection:
        stored: Sequence[sa.Row[int, str]] = connection.execute(query).all()
    for link, page_key in stored:
        markdown = load_page(home.lake, page_key).markdown
        by_link[link].link_id = link
        by_link[link].markdown = cut_to_tokens(markdown, home.settings.insights.page_tokens)


def _live_weights(home: Home, scheme: str, topic_id: str) -> dict[str, float] | None:
    """ClickHouse's weights, which are newer than the last build, or None if it is unavailable."""
    if home.settings.clickhouse.url:
        impatient = home.settings.clickhouse.model_copy(update={"timeout_s": _CLICKHOUSE_TIMEOUT_S})
        try:
            with open_clickhouse(impatient) as clickhouse:
                live = scores_of_topic(clickhouse, scheme, topic_id).to_dict(as_series=False)
        except UnavailableError as error:
            _log.warning("Pages are looked up in the marts instead. %s", error)
        else:
            return dict(zip(live["url"], live["weight"], strict=True))
    return None
