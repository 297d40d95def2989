"""Fetches one file that a user named by its address, such as a sitemap."""

import asyncio
from contextlib import aclosing

import ada_url

from tagging_platform.core.errors import InputError
from tagging_platform.core.settings.crawl import CrawlSettings
from tagging_platform.pages.crawl.fetch_errors import FetchError
from tagging_platform.pages.crawl.guarded_client import Client, read_body
from tagging_platform.pages.crawl.responses import raise_for_status


def download(url: str, settings: CrawlSettings, max_bytes: int) -> bytes:
    """The body at `url`, under the crawler's guard and deadline. Raises `InputError`."""
    address = ada_url.URL(url) if ada_url.check_url(url) else None
    if address is None or address.protocol not in ("http:", "https:"):
        raise InputError(f"{url} is not a web address")
    try:
        return asyncio.run(_get(address.href, settings, max_bytes))
    except FetchError as error:
        cause = str(error)
    except TimeoutError:
        cause = f"it took more than {settings.page_timeout_s:g} s"
    # A query or a password may be secret.
    raise InputError(f"Cannot download {address.origin}{address.pathname}: {cause}")


async def _get(url: str, settings: CrawlSettings, max_bytes: int) -> bytes:
    async with (
        asyncio.timeout(settings.page_timeout_s),
        aclosing(Client(settings)) as client,
        client.session() as session,
        session.follow(url) as response,
    ):
        raise_for_status(response)
        return await read_body(response, max_bytes)
