"""Links that are held back from the crawler, and releasing them.

Only an admin sees the list, since each address may be the key to a person's page.
"""

from typing import Annotated

from fastapi import Body, Form, Query, Response

from tagging_platform.console.common import AsAdmin, PagingQuery, api_router, page_router
from tagging_platform.core.pagination import Paged
from tagging_platform.core.records import Record
from tagging_platform.core.text.words import plural
from tagging_platform.pages.links.holds import HeldLink, list_held_links, release_links
from tagging_platform.pages.links.link_verdicts import MAX_URL_LENGTH

pages = page_router("/operations/held-links")
api = api_router("/held-links", "Operations")

Search = Annotated[str, Query(max_length=200, description="Part of the address.")]


class Released(Record):
    """How many links were freed: those named, and any others that waited on the same tokens."""

    links: int


@pages.get("")
def held_links_page(context: AsAdmin, paging: PagingQuery, search: Search = "") -> Response:
    held = get_held_links(context, paging, search)
    return context.page("operations/held_links.html", held=held, search=search)


@pages.post("/release")
def release_from_page(
    context: AsAdmin, url: Annotated[str, Form(max_length=MAX_URL_LENGTH)]
) -> Response:
    """Release a held link."""
    released = release_links(context.home.state, context.home.exclusions_file, [url])
    return context.back(f"Released {plural(released, 'link')} to be fetched.")


@api.get("")
def get_held_links(context: AsAdmin, paging: PagingQuery, search: Search = "") -> Paged[HeldLink]:
    """List the held links, with the reason."""
    return list_held_links(context.home.state, search, paging)


@api.post("/release")
def release(
    context: AsAdmin, urls: Annotated[list[str], Body(embed=True, min_length=1, max_length=1000)]
) -> Released:
    """Release held links.

    Each is then fetched with its token, so name only links that are the same for everyone.
    """
    count = release_links(context.home.state, context.home.exclusions_file, urls)
    context.describe_change(plural(count, "link"))
    return Released(links=count)
