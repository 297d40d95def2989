"""Explore's charts, as data for `ui.chart`."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from markupsafe import Markup

from tagging_platform.console.common.template_filters import day, short_url, words
from tagging_platform.core.text.words import plural
from tagging_platform.marts.queries.metric_records import JourneyStep, TopicPair
from tagging_platform.marts.queries.timelines import Point

Figure = dict[str, Any]
Line = tuple[str, Sequence[Point]]

_MOST_SIDE = 10
_MOST_STEPS = 7
_LONGEST_LABEL = 26
_FEW_DAYS = 14
_YEAR_DAYS = 366
_LINE_COLOURS = ("#0f6f68", "#d9a441", "#7b8fc7", "#c9776b", "#5fb0a7", "#1b2422")
# Colours lifts from 0.25 to 4 on a log scale that is neutral at 1.
_LIFT_SCALE = [[0, "#b9c3e0"], [0.5, "#f3f5f4"], [1, "#3f9a90"]]
_PAGE, _END, _BAND = "#0f6f68", "#8a9491", "rgba(95, 176, 167, 0.3)"


def timeline_figure(lines: Sequence[Line], series: str, earlier: Line | None) -> Figure:
    """The `earlier` line is laid under the first, step for step."""
    points = lines[0][1]
    dates, is_rate = [each.day for each in points], series == "clicks_per_link_sent"

    def traces(name: str, own: Sequence[Point], style: Figure) -> list[Figure]:
        """Part of a week would look like a fall, so it stands apart as an open circle."""
        own = own[: len(dates)]
        shared: Figure = {"name": name, "x": dates, "customdata": [_span(each) for each in own]}
        hover = f"%{{y:{'.1%' if is_rate else ',.0f'}}} · %{{customdata}}"
        whole = [getattr(each, series) if each.is_whole or is_rate else None for each in own]
        part = [None if each.is_whole or is_rate else getattr(each, series) for each in own]
        has_dots = len(dates) <= _FEW_DAYS or any(getattr(each, series) is None for each in own)
        # A week with no send has no rate, but a count is missing only where it is hidden.
        line = {
            "y": whole,
            "mode": "lines+markers" if has_dots else "lines",
            "connectgaps": is_rate,
        }
        circle: Figure = {"y": part, "mode": "markers", "showlegend": False}
        circle["marker"] = {"symbol": "circle-open", "color": style["color"], "size": 8}
        shared |= {"hovertemplate": hover, "legendgroup": name, "cliponaxis": False}
        return [shared | line | {"line": style}, shared | circle]

    drawn = [
        traces(name, own, {"color": colour})
        for (name, own), colour in zip(lines, _LINE_COLOURS, strict=False)
    ]
    if earlier:
        name = words(earlier[0].removeprefix("in "))
        drawn.append(traces(name, earlier[1], {"color": _END, "dash": "dot", "width": 1.5}))
    across: Figure = {"type": "date", "showgrid": False, "unifiedhovertitle": {"text": " "}}
    across["tickformat"] = "%-d %b" if (dates[-1] - dates[0]).days <= _YEAR_DAYS else "%b %Y"
    if len(dates) <= _FEW_DAYS:
        across["tickvals"] = dates[:: 1 + len(dates) // 5]
    up = {"rangemode": "tozero", "tickformat": ".1~%" if is_rate else ",~r"}
    layout = {"xaxis": across, "yaxis": up, "showlegend": True, "hovermode": "x unified"}
    return {"data": [trace for pair in drawn for trace in pair], "layout": layout}


def heat_map(
    pairs: Sequence[TopicPair], level: set[str], support: int, *, is_square: bool
) -> Figure | None:
    """Plots the lift of the `level`'s topics with each other, or with their main partners.

    A pair with fewer shared conversions than `support` gets no colour, since its lift is noise.
    """
    cells = {(p.topic_b, p.topic_a): p for p in pairs} | {(p.topic_a, p.topic_b): p for p in pairs}
    names = {p.topic_a: p.name_a for p in pairs} | {p.topic_b: p.name_b for p in pairs}
    shown = [p for p in pairs if p.topic_a in level and (p.topic_b in level or not is_square)]
    if is_square:
        rows = columns = _first(end for p in shown for end in (p.topic_a, p.topic_b))
    else:
        rows = _first(p.topic_a for p in shown)
        columns = _first(p.topic_b for p in shown if p.topic_a in rows)
    if not rows:
        return None

    def grid(
        solid: Callable[[TopicPair], object], thin: Callable[[TopicPair], object]
    ) -> list[list[object]]:
        lines = ([cells.get((row, column)) for column in columns] for row in rows)
        return [
            [p and (solid if p.shared_conversions >= support else thin)(p) for p in line]
            for line in lines
        ]

    labels = grid(lambda p: f"{p.lift:.1f}{'★' * p.is_significant}", lambda p: f"({p.lift:.1f})")
    trace = {
        "type": "heatmap",
        "z": grid(lambda p: math.log2(p.lift), lambda _: 0),
        "text": [[label or "" for label in line] for line in labels],
        "hovertext": grid(_described, _described),
        "texttemplate": "%{text}",
        "hoverinfo": "text",
        "hoverongaps": False,
        "colorscale": _LIFT_SCALE,
        "showscale": False,
        "zmin": -2,
        "zmax": 2,
        "xgap": 3,
        "ygap": 3,
    }
    across = _named_axis([_wrapped(names[each]) for each in columns])
    down = _named_axis([_clipped(names[each]) for each in rows])
    layout = {
        "xaxis": across | {"side": "top", "tickangle": 0, "tickfont": {"size": 11}},
        "yaxis": down | {"autorange": "reversed"},
    }
    return {"data": [trace], "layout": layout}


def flow_figure(steps: Sequence[JourneyStep]) -> Figure:
    """A Sankey diagram. A page on both sides is two nodes, so that nothing flows backwards."""
    labels, colours, flows = ["This page"], [_PAGE], []
    for direction, end in (("from", "Began here"), ("to", "Ended here")):
        side = [step for step in steps if step.direction == direction]
        pages = [step for step in side if step.url]
        named, rest = pages[:_MOST_STEPS], pages[_MOST_STEPS:]
        parts = [
            *((step.title or short_url(step.url or ""), step.transitions, _PAGE) for step in named),
            (plural(len(rest), "other page"), sum(step.transitions for step in rest), _END),
            (end, sum(step.transitions for step in side if not step.url), _END),
        ]
        for label, count, colour in parts:
            if count:
                node = len(labels)
                flows.append((node, 0, count) if direction == "from" else (0, node, count))
                labels.append(label)
                colours.append(colour)
    sources, targets, counts = zip(*flows, strict=True)
    nodes = {"label": [_clipped(label) for label in labels], "customdata": labels, "color": colours}
    look = {"pad": 14, "thickness": 10, "line": {"width": 0}}
    hover = {"hovertemplate": "%{customdata}: %{value}<extra></extra>"}
    bands = {"source": sources, "target": targets, "value": counts, "color": _BAND}
    trace = {"node": nodes | look | hover, "link": bands | {"hoverinfo": "none"}}
    style = {"arrangement": "fixed", "valueformat": ",d", "textfont": {"shadow": "none"}}
    return {"data": [{"type": "sankey", **trace, **style}], "layout": {}}


def _span(point: Point) -> str:
    is_day = point.day == point.last_day
    return day(point.day) if is_day else f"{day(point.day)} to {day(point.last_day)}"


def _first(topic_ids: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(topic_ids))[:_MOST_SIDE]


def _named_axis(names: Sequence[str]) -> Figure:
    """An axis keyed by position, since two topics may share a name."""
    return {"showgrid": False, "ticks": "", "tickvals": list(range(len(names))), "ticktext": names}


def _wrapped(label: str) -> Markup:
    return Markup("<br>").join(textwrap.wrap(label, 13, max_lines=3, placeholder="…"))


def _clipped(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1].rstrip()}…"


def _described(pair: TopicPair) -> Markup:
    return Markup("{} and {}<br>Lift {:.2f}, from {}<br>{}").format(
        pair.name_a,
        pair.name_b,
        pair.lift,
        plural(pair.shared_conversions, "converter"),
        "Significant" if pair.is_significant else "Not significant",
    )
