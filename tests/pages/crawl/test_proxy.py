"""The proxy knows only the test's own sites, and names resolve only as the test says."""

import asyncio
import socket
from base64 import b64encode

import pytest

from tagging_platform.core import webhook_sender
from tagging_platform.core.proxies import Proxies, exempt_loopback
from tagging_platform.core.settings.host_list import HostList
from tagging_platform.ingest.platforms.api_connection import open_client
from tagging_platform.pages.crawl.fetch_errors import RefusedError
from tagging_platform.pages.crawl.ssrf import SsrfGuard
from tests.proxy import Proxy, use_proxy
from tests.web import Site, article, prose, scripted

NEWS = "news.example.test"
ADDRESSES = {"127.0.0.1": ["127.0.0.1"], "inside.example.test": ["127.0.0.1"]}


@pytest.fixture(autouse=True)
def addresses(monkeypatch):
    """By name, what it resolves to. As in many offices, no outside name does."""
    known, resolve = dict(ADDRESSES), socket.getaddrinfo

    def look_up(host, *arguments, **options):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [each for found in known[host] for each in resolve(found, *arguments, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return known


@pytest.fixture
def proxy(monkeypatch, site):
    with Proxy({NEWS: site}, f"Basic {b64encode(b'ada:p@ss').decode()}") as proxy:
        use_proxy(monkeypatch, f"http://ada:p%40ss@{proxy.address}")
        yield proxy


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_page_and_its_scripts_go_through_the_proxy(crawl, proxy, authority, forbidden, scheme):
    with Site(authority=authority if scheme == "https" else None, names=[NEWS]) as news:
        proxy.sites = {NEWS: news, "127.0.0.1": forbidden, "inside.example.test": forbidden}
        news.add("/text", prose("tides"))
        inside = [forbidden.url(), f"http://inside.example.test:{forbidden.port}/"]
        script = f"""Promise.allSettled({inside}.map(url => fetch(url)))
            .then(() => fetch('/text')).then(reply => reply.text()).then(show)"""
        news.add("/app", scripted(script))
        crawl(url := f"{scheme}://{NEWS}/app")

    assert "report on tides" in crawl.text(url)
    assert (set(proxy.asked), forbidden.connections) == ({NEWS}, 0)
    assert not any("Proxy-Authorization" in each.headers for each in news.requests)


def test_the_guard_refuses_before_the_proxy_is_asked(crawl, proxy, site, forbidden):
    hosts = ["127.0.0.1", "inside.example.test", "wiki", "wiki.corp."]
    urls = [f"http://{host}:{forbidden.port}/a" for host in hosts] + [proxy.url("/a")]
    site.redirect("/away", f"{urls[1]}/b")

    crawl(*urls, away := f"http://{NEWS}/away")

    for url in (*urls, away):
        assert "is a private address" in crawl.work(url).reason
    assert set(proxy.asked) == {NEWS}


def test_one_private_address_among_a_name_s_is_enough_to_refuse_it(addresses):
    """Nothing is connected to: the addresses are only classified."""
    guard = SsrfGuard(HostList([]))
    addresses |= {"open.test": ["8.8.8.8"], "mixed.test": ["8.8.8.8", "127.0.0.1"]}

    asyncio.run(guard.check_for_proxy("open.test", 80))
    with pytest.raises(RefusedError):
        asyncio.run(guard.check_for_proxy("mixed.test", 80))


def test_an_exempt_host_is_fetched_directly_under_the_guard(
    crawl, proxy, site, forbidden, monkeypatch
):
    use_proxy(monkeypatch, proxy.url(), exempt="127.0.0.0/8")

    tally = crawl(site.add("/a", article("tides")), forbidden.url("/a"))

    assert (tally.done, proxy.asked, forbidden.connections) == (1, [], 0)


@pytest.mark.parametrize(
    ("scheme", "named", "cause"),
    [
        ("http", "http://{}", "needs a name and password"),
        ("https", "http://ada:secret@{}", "needs a name and password"),
        ("https", "socks5://ada:secret@{}", "not an http or https address"),
    ],
)
def test_a_proxy_that_refuses_costs_no_attempt(crawl, proxy, monkeypatch, scheme, named, cause):
    use_proxy(monkeypatch, named.format(proxy.address))

    crawl(url := f"{scheme}://{NEWS}/a")

    assert (cause in crawl.work(url).reason, crawl.work(url).attempts) == (True, 0)
    assert "secret" not in crawl.work(url).reason


def test_webhooks_and_email_platforms_go_through_the_proxy(proxy, site):
    site.add("/hook")

    assert webhook_sender.post(f"http://{NEWS}/hook", b"", "1", b"{}", 5).is_accepted
    with open_client() as client:
        assert client.get(f"http://{NEWS}/hook").is_success
    assert proxy.asked == [NEWS, NEWS]


@pytest.mark.parametrize(
    ("exempt", "host", "is_direct"),
    [
        ("*", NEWS, True),
        ("a.test, .Example.test", NEWS, True),
        ("*.example.test", f"{NEWS}.", True),
        ("ample.test", NEWS, False),
        (f"{NEWS}:443", NEWS, True),
        (f"{NEWS}:8443", NEWS, False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("[::1]", "::1", True),
        ("", NEWS, False),
    ],
)
def test_no_proxy_is_read_as_other_tools_read_it(monkeypatch, exempt, host, is_direct):
    use_proxy(monkeypatch, "proxy.test:3128", exempt)
    assert Proxies().of("https", host, 443) == (None if is_direct else "http://proxy.test:3128")


def test_loopback_is_not_sent_to_a_proxy_on_another_machine(monkeypatch):
    use_proxy(monkeypatch, "http://proxy.test:3128", "a.test")
    exempt_loopback()
    found = [Proxies().of("http", host, 80) for host in ("localhost", "a.test", "b.test")]
    assert found == [None, None, "http://proxy.test:3128"]
