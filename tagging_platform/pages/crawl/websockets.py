"""Carries a page's WebSocket over the guarded client. Some sites send their text that way."""

import asyncio
from contextlib import suppress

import aiohttp
from playwright import async_api as playwright

from tagging_platform.pages.crawl.fetch_errors import FetchError, RefusedError
from tagging_platform.pages.crawl.guarded_client import Session
from tagging_platform.pages.crawl.page_budget import PageBudget

# Even an empty message costs something, so that a flood of them ends.
_BYTES_PER_MESSAGE = 10_000


async def bridge(
    route: playwright.WebSocketRoute, session: Session, allowance: PageBudget, origin: str
) -> None:
    outgoing: asyncio.Queue[str | bytes] = asyncio.Queue()

    def queue_message(message: str | bytes) -> None:
        with suppress(RefusedError):
            allowance.spend(len(message) + _BYTES_PER_MESSAGE)
            outgoing.put_nowait(message)

    route.on_message(queue_message)
    url = route.url.replace("ws", "http", 1)
    with suppress(FetchError, ValueError):
        allowance.admit(url)
        async with session.websocket(url, origin, route.protocols) as socket:
            sender = asyncio.create_task(_send_all(outgoing, socket))
            try:
                async for message in socket:
                    if isinstance(message.data, str | bytes):
                        allowance.spend(len(message.data) + _BYTES_PER_MESSAGE)
                        route.send(message.data)
            finally:
                sender.cancel()
    with suppress(playwright.Error):
        await route.close()


async def _send_all(
    outgoing: asyncio.Queue[str | bytes], socket: aiohttp.ClientWebSocketResponse
) -> None:
    with suppress(aiohttp.ClientError, ConnectionError):
        while True:
            message = await outgoing.get()
            if isinstance(message, str):
                await socket.send_str(message)
            else:
                await socket.send_bytes(message)
