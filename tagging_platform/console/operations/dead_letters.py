"""Links that failed: their causes, and retrying or excluding them."""

from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Body, Form, Query, Response

from tagging_platform.console.common import (
    AsAdmin,
    AsReviewer,
    AsViewer,
    PagingQuery,
    api_router,
    csv_download,
    page_router,
)
from tagging_platform.core.pagination import Paged
from tagging_platform.core.records import Record
from tagging_platform.core.text.words import plural
from tagging_platform.core.urls.url_patterns import only_this_page
from tagging_platform.operations.exclusion_editor import add_exclusion
from tagging_platform.pages.dead_letters import (
    DeadLetter,
    dead_letters,
    list_dead_letters,
    retry_dead_letters,
)
from tagging_platform.storage.exclusions import load_exclusions

pages = page_router("/operations")
api = api_router("/dead-letters", "Operations")

Search = Annotated[str, Query(max_length=200, description="Part of the address or of the cause.")]
# SQLite nests an expression no deeper than 1,000.
_MOST_NAMED = 200


class Retried(Record):
    """How many links were queued again."""

    links: int


@pages.get("")
def dead_letters_page(context: AsViewer, paging: PagingQuery, search: Search = "") -> Response:
    found = list_dead_letters(context.home.state, search, paging)
    # A link leaves the list only when a run has seen its exclusion.
    reason_to_exclude = load_exclusions(context.home.exclusions_file).reason_to_exclude
    urls = (each.url for each in found.items)
    excluded = {url for url in urls if reason_to_exclude(url, urlsplit(url).hostname or "")}
    return context.page(
        "operations/dead_letters.html", letters=found, excluded=excluded, search=search
    )


@pages.get("/dead-letters.csv")
def download_dead_letters(context: AsViewer) -> Response:
    rows = dead_letters(context.home.state)
    return csv_download("dead letters.csv", rows.columns, rows.iter_rows())


@pages.post("/retry")
def retry_from_page(context: AsReviewer, url: Annotated[str | None, Form()] = None) -> Response:
    """Retry dead letters."""
    retried = retry(context, [url] if url else None)
    return context.back(f"Queued {plural(retried.links, 'link')} to be tried again.")


@pages.post("/exclude")
def exclude_from_page(context: AsAdmin, url: Annotated[str, Form(max_length=10_000)]) -> Response:
    """Exclude a link."""
    add_exclusion(context.home, "url_patterns", only_this_page(url))
    return context.back(f"Excluded {url}")


@api.get("")
def get_dead_letters(
    context: AsViewer, paging: PagingQuery, search: Search = ""
) -> Paged[DeadLetter]:
    """List the dead letters, with their causes."""
    return list_dead_letters(context.home.state, search, paging)


@api.post("/retry")
def retry(
    context: AsReviewer,
    urls: Annotated[
        list[str] | None, Body(embed=True, min_length=1, max_length=_MOST_NAMED)
    ] = None,
) -> Retried:
    """Retry dead letters.

    Up to 200 by their `urls` or, if that is left out, all of them.
    """
    count = retry_dead_letters(context.home.state, context.home.exclusions_file, urls or ())
    context.describe_change(" ".join(urls or [f"All {count:,}"]))
    return Retried(links=count)
