"""The crawler's HTTP client, behind the SSRF guard. The browser's requests use it too."""

import ssl
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from importlib.metadata import version
from urllib.parse import quote

import ada_url
import aiohttp
import certifi
from aiohttp.http_exceptions import ContentEncodingError
from yarl import URL

from tagging_platform.core.proxies import Proxies
from tagging_platform.core.settings.crawl import CrawlSettings
from tagging_platform.core.settings.host_list import HostList
from tagging_platform.pages.crawl.fetch_errors import FetchError, PermanentError, UnreachableError
from tagging_platform.pages.crawl.ssrf import SsrfGuard
from tagging_platform.pages.links.holds import HeldTokens

ROBOT_NAME = "TaggingPlatformBot"
MAX_REDIRECTS = 10
MEGABYTE = 1_000_000

_CONNECT_TIMEOUT_S = 10
_CHUNK_BYTES = 1 << 16
# Real content security policies outgrow aiohttp's default of 8 kB.
_MAX_HEADER_BYTES = 1 << 16
_PRINTABLE = bytes(range(0x20, 0x7F))


def user_agent(settings: CrawlSettings) -> str:
    contact = f"; +{settings.contact}" if settings.contact else ""
    return f"Mozilla/5.0 (compatible; {ROBOT_NAME}/{version('tagging-platform')}{contact})"


class Session:
    """The requests of one page, which share cookies with each other and with nothing else."""

    def __init__(
        self,
        http: aiohttp.ClientSession,
        proxied: aiohttp.ClientSession,
        proxies: Proxies,
        guard: SsrfGuard,
    ) -> None:
        self._http, self._proxied, self._proxies = http, proxied, proxies
        self._guard = guard

    def check(self, url: str) -> URL:
        """The address as it would be sent, if the guard lets it go."""
        target = URL(url, encoded=True)
        self._guard.check(target)
        return target.with_user(None).with_fragment(None)

    @asynccontextmanager
    async def request(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        method: str = "GET",
        body: bytes | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Makes one request, and does not follow a redirect."""
        with _explained():
            target = self.check(url)
            http, proxy = await self._route(target)
            async with http.request(
                method, target, headers=headers, data=body, allow_redirects=False, proxy=proxy
            ) as response:
                if proxy and response.status == 407:
                    raise _proxy_refusal(response.status)
                yield response

    @asynccontextmanager
    async def follow(self, url: str) -> AsyncIterator[aiohttp.ClientResponse]:
        """The response at the end of the redirects from `url`."""
        for _ in range(MAX_REDIRECTS + 1):
            async with self.request(url) as response:
                location = redirect_of(url, response)
                if location is None:
                    yield response
                    return
            url = location
        raise PermanentError(f"more than {MAX_REDIRECTS} redirects")

    @asynccontextmanager
    async def websocket(
        self, url: str, origin: str, protocols: list[str]
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        # aiohttp follows a handshake's redirects by itself; `_one_hop_only` stops it.
        target = self.check(url)
        with _explained():
            http, proxy = await self._route(target)
            async with http.ws_connect(
                target, origin=origin, protocols=protocols, proxy=proxy
            ) as socket:
                yield socket

    async def _route(self, target: URL) -> tuple[aiohttp.ClientSession, URL | None]:
        """The way to `target`, and its proxy. The direct way has the guard for its resolver."""
        host, port = target.raw_host or "", target.port or 0
        if (named := self._proxies.of(target.scheme, host, port)) is None:
            return self._http, None
        await self._guard.check_for_proxy(host, port)
        with suppress(ValueError):
            if (proxy := URL(named)).scheme in ("http", "https") and proxy.host:
                return self._proxied, proxy
        raise UnreachableError("the proxy in the environment is not an http or https address")

    def keep_cookies(self, url: str, header: str) -> None:
        """Remembers the cookies that the browser would have sent to `url`."""
        pairs = (pair.strip().partition("=") for pair in header.split(";"))
        cookies = [f"{name}={value}; Path=/" for name, _, value in pairs if name]
        self._http.cookie_jar.update_cookies_from_headers(cookies, URL(url, encoded=True))


class Client:
    """A pool of connections, all to addresses that the guard has passed."""

    def __init__(self, settings: CrawlSettings, held: HeldTokens | None = None) -> None:
        self.held = held or HeldTokens()
        self._guard = SsrfGuard(HostList(settings.allow_hosts), self.held)
        self._headers = {"User-Agent": user_agent(settings), "Accept-Encoding": "gzip, deflate"}
        # The system's certificates cover an intranet; certifi's cover a Python that has none.
        tls = ssl.create_default_context()
        tls.load_verify_locations(certifi.where())
        self._connector = aiohttp.TCPConnector(resolver=self._guard, ssl=tls, limit=0)
        # A proxy is usually at a private address, which links must still not reach.
        self._to_proxies = aiohttp.TCPConnector(ssl=tls, limit=0)
        self._proxies = Proxies()

    @asynccontextmanager
    async def session(self) -> AsyncIterator[Session]:
        cookies = aiohttp.CookieJar(unsafe=True, quote_cookie=False)
        async with (
            self._over(self._connector, cookies) as direct,
            self._over(self._to_proxies, cookies) as proxied,
        ):
            yield Session(direct, proxied, self._proxies, self._guard)

    def _over(
        self, connector: aiohttp.TCPConnector, cookies: aiohttp.CookieJar
    ) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=connector,
            connector_owner=False,
            headers=self._headers,
            cookie_jar=cookies,
            timeout=aiohttp.ClientTimeout(connect=_CONNECT_TIMEOUT_S),
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            middlewares=(_one_hop_only,),
        )

    async def aclose(self) -> None:
        await self._connector.close()
        await self._to_proxies.close()


def resolve_url(base: str, reference: str) -> str:
    """Where a redirect from `base` leads, as a browser would work it out."""
    escaped = quote(reference.strip().encode(errors="surrogateescape"), safe=_PRINTABLE)
    try:
        url = ada_url.URL(escaped, base)
    except ValueError:
        raise PermanentError("it redirects to something that is not an address") from None
    if url.protocol not in ("http:", "https:"):
        raise PermanentError("it redirects to something that is not a web page")
    if "#" not in reference:
        url.hash = ada_url.URL(base).hash
    return url.href


def redirect_of(url: str, response: aiohttp.ClientResponse) -> str | None:
    if response.status in (301, 302, 303, 307, 308) and "Location" in response.headers:
        return resolve_url(url, response.headers["Location"])
    return None


async def read_start(response: aiohttp.ClientResponse, size: int) -> bytes:
    """The next `size` bytes of the decompressed body, or all that is left of it."""
    content = bytearray()
    while chunk := await response.content.read(min(_CHUNK_BYTES, size - len(content))):
        content += chunk
    return bytes(content)


async def read_body(
    response: aiohttp.ClientResponse,
    max_bytes: int,
    start: bytes = b"",
    on_chunk: Callable[[int], object] | None = None,
) -> bytes:
    """The decompressed body, of which `start` was read already. Reading stops at the limit."""
    body = bytearray(start)
    while max(len(body), response.content_length or 0) <= max_bytes:
        chunk = await response.content.read(_CHUNK_BYTES)
        if not chunk:
            return bytes(body)
        body += chunk
        if on_chunk:
            on_chunk(len(chunk))
    raise PermanentError(f"larger than the limit of {max_bytes / MEGABYTE:g} MB")


async def _one_hop_only(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    response = await send(request)
    if "Sec-WebSocket-Key" in request.headers and response.status != 101:
        response.close()
        raise PermanentError("the WebSocket was not accepted")
    return response


def _proxy_refusal(status: int) -> FetchError:
    """The error for a proxy's refusal. If it refuses every host, links wait as when offline."""
    cause = "it needs a name and password" if status == 407 else "it cannot or may not connect"
    return UnreachableError(f"the proxy answered {status}: {cause}")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except aiohttp.ClientHttpProxyError as error:
        raise _proxy_refusal(error.status) from None
    except aiohttp.ClientProxyConnectionError:
        raise UnreachableError("the proxy does not accept connections") from None
    except aiohttp.ClientConnectorCertificateError as error:
        cause = getattr(error.certificate_error, "verify_message", "it cannot be verified")
        raise PermanentError(f"the site's certificate is not valid: {cause}") from None
    except aiohttp.ClientSSLError:
        raise FetchError("no secure connection could be made") from None
    except aiohttp.ClientConnectorDNSError:
        raise UnreachableError("the host's name was not found") from None
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
        raise UnreachableError("the host does not accept connections") from None
    except (aiohttp.InvalidURL, UnicodeError):
        raise PermanentError("not an address that can be fetched") from None
    except (aiohttp.ClientResponseError, ContentEncodingError):
        raise FetchError("the host's answer could not be read") from None
    except aiohttp.ClientError:
        raise FetchError("the connection broke before the page had arrived") from None
