"""A request for recommendations, and the lookup of its cluster, topic or page."""

from dataclasses import dataclass
from datetime import date

from duckdb import DuckDBPyConnection

from tagging_platform.activation.insights.payload import InsightSubject
from tagging_platform.core.errors import InputError, NotFoundError
from tagging_platform.marts.queries.date_range import check_day_order
from tagging_platform.marts.queries.topics_and_pages import measured_page, scheme_versions
from tagging_platform.pages.links.link_verdicts import judge_link
from tagging_platform.storage.exclusions import load_exclusions
from tagging_platform.storage.home import Home
from tagging_platform.taxonomy.scheme import TAXONOMY
from tagging_platform.taxonomy.versions import load_scheme


@dataclass(frozen=True)
class InsightRequest:
    """Names a topic or a page. Missing days default to the first and last of the data."""

    topic_id: str | None = None
    url: str | None = None
    scheme: str | None = None
    """By default the taxonomy is searched first."""
    first_day: date | None = None
    last_day: date | None = None
    goal: str | None = None
    """Whose conversion rates to compare. By default the most reached goal's."""

    def __post_init__(self) -> None:
        if bool(self.topic_id) == bool(self.url):
            raise InputError("Name either a topic or a page.")
        check_day_order(self.first_day, self.last_day)


def find_subject(home: Home, marts: DuckDBPyConnection, request: InsightRequest) -> InsightSubject:
    if request.url:
        canonical = judge_link(request.url, load_exclusions(home.exclusions_file)).canonical
        page = measured_page(marts, request.url, canonical)
        return InsightSubject(kind="page", name=page.title or page.url, url=page.url)
    # Use the versions that the marts were built from, so that names and numbers agree.
    versions = scheme_versions(marts)
    names = [request.scheme] if request.scheme else sorted(versions, key=TAXONOMY.__ne__)
    for scheme in (load_scheme(home.state, versions[n], n) for n in names if n in versions):
        if heir := scheme.resolve(request.topic_id or ""):
            merged = [
                scheme.former[old].name for old, new in scheme.merges().items() if new == heir
            ]
            return InsightSubject(
                kind="cluster" if scheme.depth(heir) == 1 else "topic",
                name=scheme[heir].name,
                scheme=scheme.name,
                topic_id=heir,
                merged=tuple(sorted(merged)),
            )
        if request.topic_id in scheme.former:
            raise NotFoundError(f"The topic {request.topic_id!r} has been retired.")
    where = f"The {request.scheme} scheme of the marts has" if request.scheme else "The marts have"
    raise NotFoundError(f"{where} no topic {request.topic_id!r}.")
