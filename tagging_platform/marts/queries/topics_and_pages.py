"""Looks up topics and pages in the marts."""

from duckdb import DuckDBPyConnection

from tagging_platform.core.errors import NotFoundError
from tagging_platform.marts.queries.metric_records import MartPage, MartTopic, PageRef, PlacedTopic
from tagging_platform.marts.queries.typed_rows import mart_records

_TOPIC = "select * from topics where scheme = ? and topic_id = ?"
_PAGE_TOPICS = """
    select topics.* from page_tags inner join topics using (scheme, topic_id)
    where url = $url and weight > 0
    order by scheme <> $scheme, rank, topic_id
"""
# A page that was sent or read before it began to redirect keeps its own metrics. Any other
# redirecting link is measured under its target.
_MEASURED_PAGE = """
    select pages.*
    from (
        select url, unnest([url, redirects_to]) as page_url from links
        where url in ($url, $canonical)
    ) as links
    inner join links as pages on pages.url = page_url
    where pages.redirects_to is null or exists (from page_days where page_days.url = page_url)
    order by links.url <> $url, pages.url <> links.url
"""
_REDIRECT_TARGET = """
    select pages.* from links inner join links as pages on links.redirects_to = pages.url
    where links.link_id = ? and links.url not in (select url from page_days)
"""


def scheme_versions(marts: DuckDBPyConnection) -> dict[str, int]:
    """The version of each scheme that the marts were built from."""
    return dict(marts.execute("select distinct scheme, scheme_version from topics").fetchall())


def find_topic(marts: DuckDBPyConnection, scheme: str, topic_id: str) -> PlacedTopic:
    if found := mart_records(marts, PlacedTopic, _TOPIC, [scheme, topic_id]):
        return found[0]
    raise NotFoundError(
        "The results have no such topic. It may have been merged or retired, or be too new."
    )


def ancestors(marts: DuckDBPyConnection, topic: MartTopic) -> list[MartTopic]:
    """The topics above this one, from its cluster down to its parent."""
    if topic.parent_id is None:
        return []
    parent = find_topic(marts, topic.scheme, topic.parent_id)
    return [*ancestors(marts, parent), parent]


def find_page(marts: DuckDBPyConnection, link: int | str) -> MartPage:
    """Finds a page by its link id or its exact URL."""
    by_id, by_url = "select * from links where link_id = ?", "select * from links where url = ?"
    if found := mart_records(marts, MartPage, by_url if isinstance(link, str) else by_id, [link]):
        return found[0]
    raise NotFoundError("The results have no such page. A new one shows when its run ends.")


def measured_page(marts: DuckDBPyConnection, url: str, canonical: str | None) -> MartPage:
    """The page under which a URL, or else its canonical form, is measured."""
    if found := mart_records(marts, MartPage, _MEASURED_PAGE, {"url": url, "canonical": canonical}):
        return found[0]
    raise NotFoundError("The marts have no page at that address.")


def redirect_target(marts: DuckDBPyConnection, page: PageRef) -> MartPage | None:
    """The page that this one redirects to, unless this one has metrics of its own."""
    return next(iter(mart_records(marts, MartPage, _REDIRECT_TARGET, [page.link_id])), None)


def topics_of(marts: DuckDBPyConnection, page: PageRef, first_scheme: str) -> list[MartTopic]:
    """The page's topics that earn interest now, by rank, with those of `first_scheme` first."""
    return mart_records(marts, MartTopic, _PAGE_TOPICS, {"url": page.url, "scheme": first_scheme})
