"""Limits on what one rendered page may load."""

from ada_url import URL

from tagging_platform.core.settings.host_list import HostList, port_of
from tagging_platform.pages.crawl.analytics_hosts import is_collector
from tagging_platform.pages.crawl.fetch_errors import RefusedError
from tagging_platform.pages.crawl.guarded_client import MEGABYTE

MAX_REQUESTS = 500
MAX_TOTAL_MB = 50


class PageBudget:
    """Counts a page's loads. Each method raises `RefusedError` past a limit."""

    def __init__(self, blocked_hosts: HostList) -> None:
        self._blocked_hosts = blocked_hosts
        self._requests_left = MAX_REQUESTS
        self._bytes_left = MAX_TOTAL_MB * MEGABYTE

    def admit(self, url: str) -> None:
        address = URL(url)
        if is_collector(address) or self._blocked_hosts.has(address.hostname, port_of(address)):
            raise RefusedError("an analytics collector")
        self._requests_left -= 1
        self.spend(0)

    def spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._requests_left < 0 or self._bytes_left < 0:
            raise RefusedError("the page has loaded enough")

    def end(self) -> None:
        self._requests_left = -1
