import gzip
import itertools
import time
import tracemalloc

import pytest

from tagging_platform.core.errors import InputError
from tagging_platform.core.settings.crawl import CrawlSettings
from tagging_platform.pages.crawl.download import download
from tests.web import article, pdf


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"status": 404}, "HTTP 404: not found"),
        ({"status": 401}, "HTTP 401: unauthorized"),
        ({"status": 204}, "HTTP 204: no content"),
        ({"status": 302}, "HTTP 302: found"),
        ({"status": 999}, "HTTP 999: an unknown status"),
        ({"status": 503, "headers": {"cf-mitigated": "challenge"}}, "a bot challenge"),
        ({"content_type": "video/mp4"}, "not a web page or a PDF, but video/mp4"),
        ({"body": "<div>" * 3000}, "its HTML is nested more than 2,000 deep"),
        ({"body": "<br>" * 300_001}, "its HTML has more than 300,000 elements"),
    ],
)
def test_a_permanent_failure_goes_straight_to_the_dead_letters(crawl, site, answer, reason):
    url = site.add("/report", **answer)

    crawl(url)

    assert (crawl.work(url).status, crawl.failures(url)) == ("dead_letter", [reason])
    assert crawl.snapshots(url) == []


def test_a_passing_failure_is_retried_in_the_same_run(crawl, site):
    statuses = iter([502, 500, 200])
    url = site.route("/a", lambda exchange: exchange.reply(article("it"), status=next(statuses)))

    assert crawl(url).done == 1
    assert crawl.failures(url) == ["HTTP 502: bad gateway", "HTTP 500: internal server error"]


@pytest.mark.parametrize(
    "answer",
    [
        b"",
        b"this is not HTTP\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n<html><p>The first half",
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 8\r\n\r\nnot gzip",
        b"HTTP/1.1 200 OK\r\nX-Long: " + b"a" * 100_000,
    ],
    ids=["nothing", "not HTTP", "cut short", "bad gzip", "endless header"],
)
def test_a_broken_answer_is_retried_and_never_stored(crawl, site, answer):
    def send(exchange):
        exchange.wfile.write(answer)
        exchange.close_connection = True

    url = site.route("/report", send)

    tally = crawl(url)

    assert (tally.retried, tally.dead_letters, crawl.snapshots(url)) == (2, 1, [])
    assert crawl.work(url).reason.startswith(("the connection broke", "the host's answer"))


def test_huge_endless_and_highly_compressed_pages_stop_at_the_limit(crawl, site):
    bomb = gzip.compress(b" " * 200_000_000, compresslevel=1)
    urls = [
        site.add("/huge", b"<p>a" * 500_000),
        site.route("/endless", lambda exchange: exchange.stream(itertools.repeat(b"<p>a" * 9000))),
        site.add("/bomb", bomb, headers={"Content-Encoding": "gzip"}),
    ]
    crawl(site.add("/report.pdf", pdf("a" * 2_000_000)), max_page_mb=1)
    tracemalloc.start()

    crawl(*urls)

    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [crawl.failures(url) for url in urls] == [["larger than the limit of 1 MB"]] * 3
    assert peak < 20_000_000
    assert crawl.work(site.url("/report.pdf")).status == "done"


def test_an_element_with_countless_attributes_is_read_within_the_deadline(crawl, site):
    attributes = " ".join(f"a{number}=1" for number in range(200_000))

    assert crawl(site.add("/report", article("robotics", f"<p {attributes}>"))).done == 1


def test_slow_pages_end_at_their_deadline_and_cost_the_pages_behind_them_nothing(crawl, site):
    def drip():
        while True:
            time.sleep(0.1)
            yield b"<p>a"

    slow = [site.add("/hang", delay_s=60), site.route("/drip", lambda it: it.stream(drip()))]
    good = [site.add(f"/report?page={number}", article("robotics")) for number in range(4)]

    crawl(*slow, *good, page_timeout_s=1, per_host=1, max_attempts=1)

    assert [crawl.failures(url) for url in slow] == [["the page took more than 1 s"]] * 2
    assert {crawl.work(url).status for url in good} == {"done"}


def test_a_download_follows_redirects(site):
    site.add("/sitemap.xml", "<urlset/>", "application/xml")
    settings = CrawlSettings(allow_hosts=[site.address])

    assert download(site.redirect("/map", "/sitemap.xml"), settings, 100) == b"<urlset/>"


@pytest.mark.slow
def test_a_failed_download_names_the_cause(site, forbidden):
    settings = CrawlSettings(allow_hosts=[site.address])
    causes = {
        site.url("/gone?key=secret"): "/gone: HTTP 404: not found",
        site.add("/large", "a" * 101): "larger than the limit",
        site.redirect("/away", forbidden.url()): "a private address that is not allowed",
        site.redirect("/loop", "/loop"): "more than 10 redirects",
        "sitemap.xml": "not a web address",
    }

    for url, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            download(url, settings, 100)
    impatient = settings.model_copy(update={"page_timeout_s": 1})
    with pytest.raises(InputError, match="more than 1 s"):
        download(site.add("/slow", delay_s=60), impatient, 100)
    assert forbidden.connections == 0
