"""The SSRF guard: refuses private addresses and action links for every crawler connection."""

import asyncio
import re
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from tagging_platform.core.settings.host_list import HostList
from tagging_platform.pages.crawl.fetch_errors import RefusedError
from tagging_platform.pages.links.holds import HeldTokens
from tagging_platform.pages.links.link_verdicts import is_action_link

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python releases disagree about the first two; the last is Azure's host agent.
_NOT_PUBLIC = [ip_network(text) for text in ("192.0.0.0/24", "2001::/23", "168.63.129.16/32")]
_INTERNAL_NAME = re.compile(
    r"[^.]*|.*\.(localhost|localdomain|local|internal|intranet|lan|corp|home|private|arpa|svc)"
)


def is_public(address: IPv4Address | IPv6Address) -> bool:
    """Whether `address` is on the open internet, looking through IPv6 forms that carry IPv4."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if carried := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(carried)
        if address not in _GLOBAL_UNICAST:
            return False
    is_special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not is_special


class SsrfGuard(AbstractResolver):
    """Acts as the DNS resolver, so the checked address is the one used: no DNS rebinding."""

    def __init__(self, allow_hosts: HostList, held: HeldTokens | None = None) -> None:
        self._allow_hosts = allow_hosts
        self._held = held or HeldTokens()
        self._unresolved: set[str] = set()

    def check(self, url: URL) -> None:
        """Refuses an action link, a held token, and a forbidden address that needs no resolving."""
        if is_action_link(str(url)):
            raise RefusedError("it leads to an unsubscribe or one-click link, never opened")
        if self._held.found_in(str(url)):
            raise RefusedError("it leads to an address with a token that may be one person's")
        host = url.raw_host or ""
        try:
            ip_address(host)
        except ValueError:
            return
        if not self._permits(host, url.port or 0, host):
            raise _private(host)

    async def check_for_proxy(self, host: str, port: int) -> None:
        """A proxy looks the name up by itself and may take any address, so all must be permitted.

        Many networks with a proxy resolve no outside names. Such a name passes unless it is
        spelt like an internal one.
        """
        addresses = await self._addresses(host, port)
        is_internal = not addresses and _INTERNAL_NAME.fullmatch(host.rstrip(".").lower())
        if is_internal and not self._allow_hosts.has(host, port):
            raise _private(host)
        if not all(self._permits(host, port, address) for address in addresses):
            raise _private(host)

    async def _addresses(self, host: str, port: int) -> list[str]:
        # A look-up that fails can take seconds, and a page may make hundreds of requests.
        if host in self._unresolved:
            return []
        try:
            found = await asyncio.get_running_loop().getaddrinfo(
                host, port, type=socket.SOCK_STREAM
            )
        except socket.gaierror:
            self._unresolved.add(host)
            return []
        return [str(address) for *_, (address, *_) in found]

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        loop = asyncio.get_running_loop()
        found = await loop.getaddrinfo(host, port, family=family, type=socket.SOCK_STREAM)
        flags = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        permitted = [
            ResolveResult(
                hostname=host, host=str(address), port=port, family=kind, proto=proto, flags=flags
            )
            for kind, _, proto, _, (address, *_) in found
            if self._permits(host, port, str(address))
        ]
        if not permitted:
            raise _private(host)
        return permitted

    async def close(self) -> None:
        """There is nothing to release."""

    def _permits(self, host: str, port: int, address: str) -> bool:
        return is_public(ip_address(address)) or self._allow_hosts.has(host, port, address)


def _private(host: str) -> RefusedError:
    return RefusedError(f"{host} is a private address that is not allowed (crawl.allow_hosts)")
