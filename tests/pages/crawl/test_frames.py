import pytest

from tagging_platform.core.settings.host_list import HostList
from tagging_platform.pages.crawl.iframes import is_same_site
from tagging_platform.pages.extract.html_pages import extract_html
from tagging_platform.pages.extract.passages import as_text
from tagging_platform.storage.link_ids import link_id
from tagging_platform.storage.work.stages import Stage, enqueue
from tests.web import Site, article, page, prose, scripted

FRAME = "<main><h1>Catalogue</h1><iframe title=x src='/inner?a=1&amp;b=2'></iframe></main>"


def read(crawl, url):
    return as_text(extract_html(crawl.body(url).decode()).passages)


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        (page(FRAME), article("marées")),
        ('<frameset><frame src="inner"></frameset>', article("marées")),
        (page(FRAME), scripted("fetch('text').then(reply => reply.text()).then(show)")),
        (scripted(f'show("{FRAME}")'), article("marées")),
    ],
    ids=["plain", "frameset", "scripted frame", "added by a script"],
)
def test_a_frame_of_the_same_site_is_read(crawl, site, outer, inner):
    site.add("/inner", inner)
    site.add("/text", prose("marées"))

    crawl(url := site.add("/outer", outer), per_host=1, concurrency=1)

    assert "report on marées" in read(crawl, url)


def test_a_change_in_the_frame_alone_is_noticed(crawl, site):
    site.redirect("/inner", site.add("/moved", article("tides")))
    crawl(url := site.add("/outer", page(FRAME), headers={"ETag": '"1"'}))
    site.add("/moved", article("comets"))
    with crawl.home.state.write() as connection:
        enqueue(connection, Stage.SNAPSHOTS, [link_id(url)], again=True)

    crawl()

    assert "report on comets" in read(crawl, url)
    assert "If-None-Match" not in site.hits("/outer")[-1].headers


def test_frames_keep_to_the_rules_for_links_and_a_broken_one_costs_no_page(crawl, site, forbidden):
    site.add("/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
    with Site() as other:
        foreign = f"http://localhost:{other.port}/advert"
        groups = [
            ["/unsubscribe?u=1", "/private", forbidden.url("/report")],
            [foreign, site.redirect("/away", foreign), site.add("/down", status=500)],
        ]
        urls = [
            site.add(
                f"/{n}", article("tides", "".join(f"<iframe src='{u}'></iframe>" for u in group))
            )
            for n, group in enumerate(groups)
        ]
        tally = crawl(*urls, allow_hosts=[site.address, f"localhost:{other.port}"])

    assert (tally.done, other.connections, forbidden.connections) == (2, 0, 0)
    assert site.hits("/unsubscribe") == site.hits("/private") == []


@pytest.mark.parametrize(
    ("other", "own", "is_same"),
    [
        ("https://forms.example.edu/", [], True),
        ("https://badexample.edu/", [], False),
        ("https://giving.example.org/", ["*.example.edu", "*.example.org"], True),
        ("ftp://example.edu/", [], False),
    ],
)
def test_a_site_is_its_host_those_beneath_it_and_the_user_s_own(other, own, is_same):
    assert is_same_site("https://www.example.edu/a", other, HostList(own)) == is_same
