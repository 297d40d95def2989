"""Connections are tried only to sites that the test starts; other ranges are only classified."""

from contextlib import ExitStack
from ipaddress import ip_address
from urllib.parse import quote

import pytest
import trustme
from ada_url import URL

from tagging_platform.core.errors import InputError
from tagging_platform.core.settings.host_list import HostList
from tagging_platform.pages.crawl.analytics_hosts import is_collector
from tagging_platform.pages.crawl.ssrf import is_public
from tests.web import Site, article, page, prose, scripted

NOT_PUBLIC = """
0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.8.8.8 168.63.129.16 169.254.1.1 172.16.0.1 192.0.0.192
192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1
64:ff9b::a00:1 64:ff9b:1::1 2001::1 2002:a00:1::1 fc00::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1
"""
PUBLIC = "8.8.8.8 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808"


@pytest.mark.parametrize("address", [*NOT_PUBLIC.split(), *PUBLIC.split()])
def test_only_addresses_on_the_open_internet_are_public(address):
    assert is_public(ip_address(address)) == (address in PUBLIC.split())


@pytest.mark.parametrize(
    ("entry", "host", "address", "is_listed"),
    [
        ("Intranet.example.edu", "intranet.example.edu.", "10.0.0.1", True),
        ("example.edu", "intranet.example.edu", "10.0.0.1", False),
        ("*.example.edu", "intranet.example.edu", "10.0.0.1", True),
        ("*.example.edu", "example.edu", "10.0.0.1", True),
        ("*.example.edu", "badexample.edu", "10.0.0.1", False),
        ("bücher.example", "xn--bcher-kva.example", "10.0.0.1", True),
        ("localhost:80", "localhost", "127.0.0.1", True),
        ("localhost:81", "localhost", "127.0.0.1", False),
        ("127.0.0.1", "stranger.example", "127.0.0.1", False),
        ("10.0.0.0/8", "intranet.example.edu", "10.0.0.1", True),
        ("10.0.0.0/8", "intranet.example.edu", "192.168.0.1", False),
        ("0:0::1", "[::1]", "::1", True),
        ("[::1]:80", "::1", "::1", True),
    ],
)
def test_a_host_list_matches_names_ports_and_networks(entry, host, address, is_listed):
    assert HostList([entry]).has(host, 80, address) == is_listed


def test_a_url_in_a_host_list_is_an_error_that_shows_the_right_form(open_home):
    with pytest.raises(InputError, match=r"crawl\.allow_hosts: .* is not a host; write it as"):
        open_home(crawl__allow_hosts='["https://intranet.example.edu/"]')


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1"])
def test_an_unlisted_address_gets_no_connection_however_it_is_spelt(crawl, site, forbidden, host):
    address = f"http://{host}:{forbidden.port}/report"
    urls = [URL(address).href, site.redirect("/away", f"{address}/other")]

    crawl(*urls)

    assert forbidden.connections == 0
    for url in urls:
        [reason] = crawl.failures(url)
        assert reason.endswith("is a private address that is not allowed (crawl.allow_hosts)")


def test_a_listed_name_is_fetched(crawl, site):
    site.add("/report", article("robotics"))

    tally = crawl(f"http://localhost:{site.port}/report", allow_hosts=[f"localhost:{site.port}"])

    assert tally.done == 1


def test_robots_txt_cannot_redirect_past_the_guard(crawl, site, forbidden):
    site.redirect("/robots.txt", forbidden.url("/robots.txt"))

    assert crawl(site.add("/report", article("robotics"))).done == 1
    assert forbidden.connections == 0


def test_a_certificate_that_nobody_vouches_for_is_refused(crawl):
    with Site(authority=trustme.CA()) as site:
        url = site.add("/report", article("robotics"))
        crawl(url, allow_hosts=[site.address])

    assert crawl.work(url).reason.startswith("the site's certificate is not valid")
    assert site.requests == []


@pytest.fixture(params=["http", "https"])
def sites(request, authority):
    """A listed site and an unlisted one."""
    with ExitStack() as stack:
        signer = authority if request.param == "https" else None
        yield [stack.enter_context(Site(authority=signer)) for _ in range(2)]


def test_no_way_of_leaving_a_page_reaches_an_action_link_or_an_unlisted_address(crawl, sites):
    site, forbidden = sites
    unsubscribe = site.add("/unsubscribe?u=1")
    urls = [unsubscribe, site.url(f"/out?url={quote(unsubscribe, safe='')}")]
    for name, target in [("action", unsubscribe), ("private", forbidden.url("/report"))]:
        refresh = f"<meta http-equiv='refresh' content='0; url={target}'>"
        hop = site.redirect(f"/{name}/hop", target, status=307)
        urls += [
            site.redirect(f"/{name}/two-hops", hop),
            site.add(f"/{name}/meta", page("Moved", head=refresh)),
            site.add(f"/{name}/header", "Moved", headers={"Refresh": f"0;{target}"}),
            site.add(f"/{name}/script", scripted(f"location.href = '{target}'")),
            site.add(f"/{name}/script-hop", scripted(f"location.replace('{hop}')")),
        ]

    tally = crawl(*urls, allow_hosts=[site.address])

    assert (tally.dead_letters, tally.retried) == (len(urls), 0)
    assert (site.hits("/unsubscribe"), site.hits("/out"), forbidden.connections) == ([], [], 0)
    assert crawl.failures(urls[2]) == [
        "it redirects to an unsubscribe or preference link, never opened"
    ]


def reaching_for(target):
    """A page that asks for `target` in every way that a page can."""
    socket = target.replace("http", "ws", 1)
    in_worker = f"fetch('{target}'); new WebSocket('{socket}')"
    return f"""
        <link rel=stylesheet href="{target}"><link rel=prefetch href="{target}">
        <link rel=preconnect href="{target}"><img src="{target}"><iframe src="{target}"></iframe>
        <object data="{target}"></object><video autoplay src="{target}"></video>
        <iframe sandbox=allow-scripts srcdoc="<script>{in_worker}</script>"></iframe>
        <script type=speculationrules>{{"prefetch": [{{"urls": ["{target}"]}}]}}</script>
        <script src="{target}"></script>
        <form method=post action="{target}" target=_blank></form>
        <script>
            {in_worker}; fetch('{target}', {{method: 'POST', body: 'x'}});
            fetch('{target}', {{method: 'HEAD'}}); navigator.sendBeacon('{target}');
            new EventSource('{target}'); window.open('{target}');
            new Worker(URL.createObjectURL(new Blob([`{in_worker}`])));
            document.currentScript.previousElementSibling.submit();
        </script>"""


def check_that_a_rendered_page_reaches_nothing_forbidden(crawl, site, forbidden, **settings):
    targets = [site.add("/unsubscribe"), forbidden.url("/report")]
    targets += [site.redirect(f"/hop{number}", url) for number, url in enumerate(targets)]
    allowed = site.add("/allowed")
    urls = [
        site.add(f"/page{number}", article("robotics", reaching_for(target)))
        for number, target in enumerate([*targets, allowed])
    ]

    crawl(*urls, evidence="full", allow_hosts=[site.address], **settings)

    assert all("report on robotics" in crawl.text(url) for url in urls)
    assert (site.hits("/unsubscribe"), forbidden.connections) == ([], 0)
    # The pages did run: the same requests arrive where they are allowed.
    for path in ("/allowed", "/hop0", "/hop1"):
        assert {hit.method for hit in site.hits(path)} == {"GET", "HEAD", "POST"}
        assert any("Sec-WebSocket-Key" in hit.headers for hit in site.hits(path))


def test_a_rendered_page_reaches_no_action_link_and_no_unlisted_address(crawl, sites):
    check_that_a_rendered_page_reaches_nothing_forbidden(crawl, *sites)


def test_the_guard_holds_in_a_remote_browser(crawl, site, forbidden, remote_browser):
    check_that_a_rendered_page_reaches_nothing_forbidden(
        crawl, site, forbidden, browser_endpoint=remote_browser, browser_path="/nowhere"
    )


def test_a_page_may_read_its_text_from_an_allowed_websocket(crawl, sites):
    site, _ = sites
    socket = site.route("/live", lambda exchange: exchange.echo_websocket())
    script = f"""const socket = new WebSocket('{socket.replace("http", "ws", 1)}');
        socket.onopen = () => socket.send('robotics');
        socket.onmessage = ({{data}}) => show(`{prose("${data}")}`)"""
    url = site.add("/report", scripted(script))

    crawl(url, allow_hosts=[site.address])

    assert "report on robotics" in crawl.text(url)


def test_rendering_is_no_visit_in_analytics_and_changes_nothing_on_the_site(crawl, site):
    with Site() as collector:
        extra = f"""
            <script src="/matomo.js"></script><img src="/matomo.php?idsite=1&rec=1">
            <script>
                fetch('/g/collect?v=2'); fetch('/api/event', {{method: 'POST'}});
                navigator.sendBeacon('/seen'); fetch('{collector.url("/hit")}');
                fetch('/cart', {{method: 'DELETE'}}); fetch('/data.json');
            </script>"""
        crawl(
            site.add("/report", article("robotics", extra)),
            evidence="full",
            allow_hosts=[site.address, collector.address],
            blocked_hosts=[collector.address],
        )

    assert (site.paths, collector.paths) == (["/robots.txt", "/report", "/data.json"], [])


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://region1.google-analytics.com/anything", True),
        ("https://www.googletagmanager.com/gtm.js?id=GTM-1", True),
        ("https://www.facebook.com/tr/?id=1&ev=PageView", True),
        ("https://metrics.example.edu/b/ss/suite/1/JS-2.22", True),
        ("https://t.example.edu/com.snowplowanalytics.snowplow/tp2", True),
        ("https://example.edu/api/events", False),
        ("https://example.edu/api/event?id=7", False),
        ("https://example.edu/collections/maps.json", False),
        ("https://notsegment.com/app.js", False),
    ],
)
def test_collectors_are_known_by_domain_or_path(url, expected):
    assert is_collector(URL(url)) == expected
