"""Politeness: per-host concurrency, robots.txt and crawl delays."""

import asyncio
import re
import time
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from ada_url import URL
from protego import Protego

from tagging_platform.core.settings.crawl import CrawlSettings
from tagging_platform.core.settings.host_list import HostList, port_of
from tagging_platform.pages.crawl.circuit_breaker import CircuitBreaker
from tagging_platform.pages.crawl.fetch_errors import FetchError, PermanentError, UnreachableError
from tagging_platform.pages.crawl.guarded_client import ROBOT_NAME, Client, read_start
from tagging_platform.pages.crawl.responses import raise_for_status
from tagging_platform.pages.crawl.shared_hosts import SharedHosts

_CHECK_TIMEOUT_S = 10
_ROBOTS_BYTES = 512_000
_ROBOTS_LIFE_S = 24 * 3600
_LONGEST_CRAWL_DELAY_S = 10
_SITES_REMEMBERED = 2_000
# A rule should name a robot without its version, but people copy both from their logs.
_VERSIONED = re.compile(rf"(?im)^([ \t]*user-agent[ \t]*:)[^\r\n#]*\b{ROBOT_NAME}/[^\r\n]*")


@dataclass
class _Site:
    """One origin. Fetching its robots.txt is also the check of whether it is up."""

    is_own: bool
    breaker: CircuitBreaker
    check: asyncio.Task[Protego] | None = None
    checked_at: float = 0
    next_request_at: float = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class Politeness:
    """What one run knows of the sites that it visits. Other machines' runs count if `shared`."""

    def __init__(self, client: Client, settings: CrawlSettings, shared: SharedHosts | None) -> None:
        self._shared = shared
        self._client = client
        self._settings = settings
        self._own_hosts = HostList(settings.own_hosts)
        self._seats = asyncio.Semaphore(settings.concurrency)
        self._host_seats: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._sites: OrderedDict[str, _Site] = OrderedDict()

    @asynccontextmanager
    async def seat(self, url: str) -> AsyncIterator[None]:
        """Waits until `url` may be fetched, or raises why it may not."""
        address = URL(url)
        site = self._site(address)
        host_seats = self._host_seats.setdefault(
            address.hostname, asyncio.Semaphore(self._settings.per_host)
        )
        async with host_seats:
            delay_s = await self._obey_robots(site, address)
            async with self._turn(site, address, delay_s), self._seats:
                with site.breaker.watching(url):
                    yield

    @asynccontextmanager
    async def _turn(self, site: _Site, address: URL, delay_s: float) -> AsyncIterator[None]:
        if self._shared:
            async with self._shared.seat(address, delay_s):
                yield
            return
        if delay_s:
            async with site.turn:
                await asyncio.sleep(site.next_request_at - time.monotonic())
                site.next_request_at = time.monotonic() + delay_s
        yield

    def _site(self, address: URL) -> _Site:
        site = self._sites.pop(address.origin, None) or _Site(
            is_own=self._own_hosts.has(address.hostname, port_of(address)),
            breaker=CircuitBreaker(self._settings.page_timeout_s),
        )
        self._sites[address.origin] = site
        if len(self._sites) > _SITES_REMEMBERED:
            self._sites.popitem(last=False)
        return site

    async def _obey_robots(self, site: _Site, address: URL) -> float:
        """Returns the seconds that it asks for between requests."""
        site.breaker.raise_if_paused()
        is_old = time.monotonic() - site.checked_at > _ROBOTS_LIFE_S
        if site.check is None or (site.check.done() and (is_old or site.breaker.is_doubtful)):
            site.checked_at = time.monotonic()
            site.check = asyncio.create_task(self._check(site, address.origin))
        robots = await site.check
        if not robots.can_fetch(address.origin + address.pathname + address.search, ROBOT_NAME):
            raise PermanentError(
                "robots.txt forbids it; list your own sites under Organisation (crawl.own_hosts)"
            )
        return min(robots.crawl_delay(ROBOT_NAME) or 0, _LONGEST_CRAWL_DELAY_S)

    async def _check(self, site: _Site, origin: str) -> Protego:
        try:
            async with self._seats:
                rules = await self._fetch_robots(site, origin)
        except PermanentError:
            # A permanent failure means that there are no rules, or that the page will fail too.
            rules = ""
        except FetchError as error:
            site.check = None
            site.breaker.check_failed(error)
            raise
        site.breaker.check_passed()
        return await asyncio.to_thread(Protego.parse, _VERSIONED.sub(rf"\1 {ROBOT_NAME}", rules))

    async def _fetch_robots(self, site: _Site, origin: str) -> str:
        timeout_s = min(_CHECK_TIMEOUT_S, self._settings.page_timeout_s)
        try:
            async with (
                asyncio.timeout(timeout_s),
                self._client.session() as session,
                session.follow(f"{origin}/robots.txt") as response,
            ):
                if site.is_own:
                    return ""
                try:
                    raise_for_status(response)
                except FetchError as error:
                    raise type(error)(f"robots.txt gave {error}", error.retry_after) from None
                return (await read_start(response, _ROBOTS_BYTES)).decode("utf-8-sig", "replace")
        except TimeoutError:
            raise UnreachableError(f"the host did not answer within {timeout_s:g} s") from None
