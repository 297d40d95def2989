"""What would be done with a link, as far as can be told without the network."""

from collections.abc import Iterable
from dataclasses import replace
from ipaddress import ip_address

from ada_url import URL

from tagging_platform.core.settings.host_list import HostList, port_of
from tagging_platform.pages.crawl.ssrf import is_public
from tagging_platform.pages.links.holds import REASON, shared_token_ids, token_ids
from tagging_platform.pages.links.link_verdicts import LinkVerdict, judge_link
from tagging_platform.storage.exclusions import load_exclusions
from tagging_platform.storage.home import Home

_PRIVATE = "a private address that is not allowed (crawl.allow_hosts)"


def preview_verdicts(home: Home, urls: Iterable[str]) -> list[LinkVerdict]:
    """Each link's verdict, with the crawler's refusal where its host or its token shows it."""
    exclusions = load_exclusions(home.exclusions_file)
    allowed = HostList(home.settings.crawl.allow_hosts)
    shared: set[int] = set()
    if home.exists:
        with home.state.read() as connection:
            shared = shared_token_ids(connection)

    def refusal(address: str) -> str | None:
        if _is_refused(URL(address), allowed):
            return _PRIVATE
        return REASON if token_ids(address) - shared else None

    return [
        replace(each, is_crawlable=False, is_taggable=False, reason=reason)
        if each.is_crawlable and each.canonical and (reason := refusal(each.canonical))
        else each
        for each in (judge_link(url, exclusions) for url in urls)
    ]


def _is_refused(url: URL, allowed: HostList) -> bool:
    host = url.hostname.strip("[]")
    try:
        address = ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return False
    return not is_public(address) and not allowed.has(host, port_of(url), str(address))
