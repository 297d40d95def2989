"""The Start screen."""

from contextlib import suppress

from duckdb import CatalogException
from fastapi import Response

from tagging_platform.console.common import AsViewer, api_router, page_router
from tagging_platform.console.start.briefing import Briefing, read_briefing
from tagging_platform.console.start.progress import Progress, read_progress
from tagging_platform.core.pagination import Paging
from tagging_platform.ingest.import_history import list_imports, read_left_out
from tagging_platform.ingest.sources.source_store import list_sources
from tagging_platform.marts.connection import NoMartsError
from tagging_platform.marts.queries.goals_and_gaps import list_goals
from tagging_platform.marts.queries.overview import read_headline_counts
from tagging_platform.marts.segments.catalogue import list_segments
from tagging_platform.taxonomy.taxonomy_files import starters
from tagging_platform.taxonomy.versions import current_version

pages = page_router()
api = api_router("/progress", "Imports")
briefing_api = api_router("/briefing", "Explore")

_FEW = 5


@pages.get("/")
def start_page(context: AsViewer) -> Response:
    home, segments = context.home, list_segments(context.home)
    totals, briefing, goals = None, None, []
    progress = read_progress(home)
    # An earlier release's marts lack some tables, and data can still be added until the next build.
    with suppress(NoMartsError, CatalogException):
        totals = read_headline_counts(context.marts)
        goals = list_goals(context.marts)
        briefing = read_briefing(context, segments)
    with home.state.read() as connection:
        version = current_version(connection)
    left_out = read_left_out(home) if context.can("admin") else []
    return context.page(
        "start/start.html",
        totals=totals,
        briefing=briefing,
        goals=goals,
        has_segment=not all(segment.is_ready_made for segment in segments),
        progress=progress,
        sources=list_sources(home),
        imports=list_imports(home.state, Paging(per_page=_FEW)),
        taxonomy_version=version,
        starters=sorted(starters(), reverse=True),
        left_out=[file for file in left_out if file.is_set_aside],
    )


@api.get("")
def get_progress(context: AsViewer) -> Progress:
    """Say how far all the work has come."""
    return read_progress(context.home)


@briefing_api.get("")
def get_briefing(context: AsViewer) -> Briefing | None:
    """Say what stands out, what to do next and what needs attention. Null until there is data."""
    return read_briefing(context, list_segments(context.home))
