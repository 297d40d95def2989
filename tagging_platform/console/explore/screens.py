"""The Explore screens, and their tables as downloads."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

from fastapi import Response

from tagging_platform.console.common import (
    AsViewer,
    PagingQuery,
    RequestContext,
    SchemeQuery,
    csv_download,
    page_router,
)
from tagging_platform.console.explore import charts
from tagging_platform.console.explore.comparison import (
    MOST_LINES,
    ChartParams,
    ChartQuery,
    draw_chart,
    read_before,
)
from tagging_platform.console.explore.filter_menus import filter_menus
from tagging_platform.console.explore.parameters import (
    DateQuery,
    ExploreParams,
    ExploreQuery,
    FilterParams,
    FilterQuery,
)
from tagging_platform.console.explore.selection import ExploreSelection
from tagging_platform.console.explore.views import COLUMNS, SERIES, VIEWS
from tagging_platform.core.errors import InputError
from tagging_platform.core.pagination import Paging
from tagging_platform.core.records import LinkId, Record
from tagging_platform.marts.connection import StaleMartsError
from tagging_platform.marts.queries import all_time_metrics, metric_records, topics_and_pages
from tagging_platform.marts.queries.coverage import read_coverage
from tagging_platform.marts.queries.goals_and_gaps import goal_credits, goal_totals
from tagging_platform.marts.queries.reading import Subjects

pages = page_router("/explore")

Breakdown = Literal["topics", "pages", "goals", "gaps", "funnel", "synergy", "audiences"]
TableName = Literal[Breakdown, "days"]
_OF_ALL_TIME = ("funnel", "synergy", "audiences")
_TABLES: dict[TableName, tuple[type[Record], Callable[[ExploreSelection], Sequence[Record]]]] = {
    "topics": (metric_records.TopicFigures, ExploreSelection.topics),
    "pages": (metric_records.PageFigures, ExploreSelection.pages),
    "days": (metric_records.DailyMetrics, ExploreSelection.daily),
    "goals": (metric_records.GoalCredit, ExploreSelection.goal_credits),
    "gaps": (metric_records.ContentGap, ExploreSelection.gaps),
    "funnel": (metric_records.FunnelRole, lambda chosen: chosen.scope.funnel()),
    "synergy": (metric_records.TopicPair, lambda chosen: chosen.scope.pairs()),
    "audiences": (metric_records.TopicAudience, ExploreSelection.audiences),
}


@pages.get("")
def explore_page(
    context: AsViewer,
    params: ExploreQuery,
    paging: PagingQuery,
    chart: ChartQuery,
    show: Breakdown = "topics",
) -> Response:
    params = replace(params, sort=params.sort or VIEWS[chart.view].columns[0].name)
    needs_subtopics = show in ("topics", "gaps", "audiences") or bool(chart.compare)
    selection = ExploreSelection(
        context, params, wanted=chart.shown, measures_subtopics=needs_subtopics
    )
    if not selection.has_data:
        return context.page("explore/no_data.html")
    topic, frame = selection.topic, _frame(context, selection, chart)
    frame["ancestors"] = topics_and_pages.ancestors(context.marts, topic) if topic else []
    if "measures" in frame:
        frame |= _breakdown(selection, frame, paging, show)
    return context.page("explore/topic.html", **frame, topic=topic)


@pages.get("/{table}.csv")
def download_table(context: AsViewer, table: TableName, params: ExploreQuery) -> Response:
    if table in _OF_ALL_TIME:
        params.filters.refuse()
    selection = ExploreSelection(context, params)
    kind, read = _TABLES[table]
    name = f"{selection.topic.name if selection.topic else selection.scheme} {table}"
    return _download(name, params.filters, kind, read(selection))


@pages.get("/pages/{link_id}")
def page_metrics_page(
    context: AsViewer,
    link_id: LinkId,
    dates: DateQuery,
    filters: FilterQuery,
    chart: ChartQuery,
    scheme: SchemeQuery = None,
) -> Response:
    marts = context.marts
    page = topics_and_pages.find_page(marts, link_id)
    selection = ExploreSelection(context, ExploreParams(dates, filters, scheme), page, chart.shown)
    if not selection.has_data:
        return context.page("explore/no_data.html")
    shown = selection.scheme
    topics = [t for t in topics_and_pages.topics_of(marts, page, shown) if t.scheme == shown]
    journey = None if selection.filters else all_time_metrics.read_journey(marts, page)
    return context.page(
        "explore/page.html",
        **_frame(context, selection, chart),
        page=page,
        target=topics_and_pages.redirect_target(marts, page),
        topics=topics,
        ancestors=[*topics_and_pages.ancestors(marts, topics[0]), topics[0]] if topics else [],
        journey=journey,
        flow=journey and charts.flow_figure(journey.steps),
    )


@pages.get("/pages/{link_id}/days.csv")
def download_page_days(
    context: AsViewer, link_id: LinkId, dates: DateQuery, filters: FilterQuery
) -> Response:
    page = topics_and_pages.find_page(context.marts, link_id)
    daily = ExploreSelection(context, ExploreParams(dates, filters), page).daily()
    return _download(f"{page.title or 'page'} days", filters, metric_records.DailyMetrics, daily)


@pages.get("/pages/{link_id}/journey.csv")
def download_journey(context: AsViewer, link_id: LinkId, filters: FilterQuery) -> Response:
    filters.refuse()
    page = topics_and_pages.find_page(context.marts, link_id)
    steps = all_time_metrics.read_steps(context.marts, page)
    return _download(f"{page.title or 'page'} journey", filters, metric_records.JourneyStep, steps)


def _frame(
    context: RequestContext, selection: ExploreSelection, chart: ChartParams
) -> dict[str, Any]:
    """The variables of `explore/frame.html`. It has `measures` only if the filters allow any."""
    earlier = selection.params.dates.earlier(selection.days)
    frame = {
        "scheme": selection.scheme,
        "days": selection.days,
        "earlier": earlier,
        "view": chart.view,
        "refusal": None,
        "is_filtered": bool(selection.filters),
        "menus": filter_menus(context, selection),
    }
    try:
        goal, own = selection.goal, selection.figures.get(selection.key)
    except (InputError, StaleMartsError) as error:
        return frame | {"refusal": str(error)}
    if own is None:
        return frame
    compared = [each for each in selection.topics() if each.topic_id in (chart.compare or ())][
        :MOST_LINES
    ]
    figure, step = draw_chart(selection, chart, compared, earlier)
    return frame | {
        "views": VIEWS,
        "columns": COLUMNS,
        "series_labels": SERIES,
        "series": chart.series,
        "step": step,
        "goal": goal,
        "measures": own,
        "key": selection.key,
        "before": read_before(selection, selection.subjects, selection.figures, earlier),
        "subtopics": selection.subtopics,
        "compared": [each.topic_id for each in compared],
        "figure": figure,
    }


def _breakdown(
    selection: ExploreSelection, frame: dict[str, Any], paging: Paging, show: Breakdown
) -> dict[str, Any]:
    """The one table that stands beneath the chart."""
    has_topics = bool(selection.subtopics)
    if selection.topic is None and show == "audiences":
        show = "topics"
    elif selection.topic and not has_topics and show == "topics":
        show = "pages"
    shown: dict[str, Any] = {
        "show": show,
        "has_topics": has_topics,
        "is_of_all_time": show in _OF_ALL_TIME,
        "coverage": read_coverage(selection.marts, selection.scheme),
    }
    if show in ("topics", "pages"):
        return shown | _measured_rows(selection, frame, paging, lists_pages=show == "pages")
    if show == "goals":
        return shown | _goals(selection, frame)
    if selection.filters and show in _OF_ALL_TIME:
        return shown
    rows: Sequence[Any] = _TABLES[show][1](selection)
    if show == "gaps":
        own = selection.key
        rows = sorted(
            rows, key=lambda g: (g.topic_id != own, g.supply_share / (g.demand_share or 1e-9))
        )
    if show == "synergy":
        level = {selection.key, *(each.topic_id for each in selection.subtopics)}
        support = selection.home.settings.interest.synergy_min_support
        shown["heat_map"] = charts.heat_map(rows, level, support, is_square=not selection.topic)
    return shown | {"rows": rows}


def _measured_rows(
    selection: ExploreSelection, frame: dict[str, Any], paging: Paging, *, lists_pages: bool
) -> dict[str, Any]:
    """The subtopics or the pages."""
    listed_pages = selection.pages() if lists_pages else []
    rows = listed_pages if lists_pages else selection.topics()
    shown, before = paging.cut(rows), frame["before"]
    if lists_pages:
        now = {row.url: row for row in paging.cut(listed_pages).items}
        before = read_before(selection, Subjects(tuple(now)), now, frame["earlier"])
    listed = len(selection.listed_pages if lists_pages else selection.subtopics)
    return {
        "rows": shown,
        "rows_before": before,
        "left_out": listed - len(rows),
        "sort": selection.sort,
        "most": max((abs(getattr(row, selection.sort) or 0) for row in rows), default=0),
    }


def _goals(selection: ExploreSelection, frame: dict[str, Any]) -> dict[str, Any]:
    """Every goal's conversions or, in the Conversion view, the topics' credits for one."""
    reading, days, earlier = selection.reading, selection.days, frame["earlier"]
    if frame["view"] == "conversion":
        goal = [selection.goal] if selection.goal else []
        return {"rows": goal_credits(reading, selection.scope, goal, days)}
    own = Subjects((selection.key,), selection.scheme)
    return {
        "rows": list(goal_totals(reading, own, selection.goals, days).values()),
        "rows_before": earlier and goal_totals(reading, own, selection.goals, earlier.days),
    }


def _download(
    name: str, filters: FilterParams, kind: type[Record], rows: Sequence[Record]
) -> Response:
    # A spreadsheet would round a 64-bit `link_id`, and the URL identifies the page anyway.
    columns = [
        key for key, field in kind.model_fields.items() if key != "link_id" and not field.exclude
    ]
    cells = ([getattr(row, column) for column in columns] for row in rows)
    words = [name, *filter(None, vars(filters).values())]
    return csv_download(f"{' '.join(words)}.csv", columns, cells)
