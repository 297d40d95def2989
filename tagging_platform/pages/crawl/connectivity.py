"""Tells an offline machine from a host that is down, so that an outage makes no dead letters."""

import asyncio
import re
import time

import sqlalchemy as sa
from ada_url import URL

from tagging_platform.pages.crawl.fetch_errors import FetchError, RefusedError, UnreachableError
from tagging_platform.pages.crawl.guarded_client import Client
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.state.schema.work import link_stages
from tagging_platform.storage.work.stages import Stage, wanted_in

_PROBED_HOSTS = 5
_PROBE_TIMEOUT_S = 10
_RESULT_LIFE_S = 5
_LOOPBACK = re.compile(r"(.+\.)?localhost|127(\.\d+){3}|\[?::1\]?")


class Connectivity:
    """Probes only hosts that the home's own links name, and asks them only for robots.txt."""

    def __init__(self, state: State, client: Client) -> None:
        self._state = state
        self._client = client
        self._lock = asyncio.Lock()
        self._is_offline = False
        self._expires_at = 0.0

    async def is_offline(self, failed_host: str) -> bool:
        """Whether no other host answers either. Loopback says nothing about the network."""
        if _LOOPBACK.fullmatch(failed_host):
            return False
        async with self._lock:
            if time.monotonic() >= self._expires_at:
                origins = await asyncio.to_thread(self._origins)
                self._is_offline = not any(await asyncio.gather(*map(self._answers, origins)))
                self._expires_at = time.monotonic() + _RESULT_LIFE_S
        return self._is_offline

    def _origins(self) -> list[str]:
        """The hosts that most recently gave a page, and then others at random."""
        query = (
            sa.select(links.c.host, sa.func.min(links.c.url).label("url"))
            .where(
                links.c.link_id.in_(
                    sa.select(link_stages.c.link_id).where(wanted_in(Stage.SNAPSHOTS, None))
                )
            )
            .group_by(links.c.host)
            .order_by(sa.func.max(links.c.snapshot_id).desc().nulls_last(), sa.func.random())
        )
        with self._state.read() as connection:
            rows = connection.execute(query).all()
        urls = [row.url for row in rows if not _LOOPBACK.fullmatch(row.host)]
        return [URL(url).origin for url in urls[:_PROBED_HOSTS]]

    async def _answers(self, origin: str) -> bool:
        try:
            async with (
                asyncio.timeout(_PROBE_TIMEOUT_S),
                self._client.session() as session,
                session.request(f"{origin}/robots.txt"),
            ):
                return True
        except (FetchError, TimeoutError) as error:
            return not isinstance(error, UnreachableError | RefusedError | TimeoutError)
