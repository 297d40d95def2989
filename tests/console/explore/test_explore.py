import csv
import io
import json

import pytest
from playwright.sync_api import expect

from tagging_platform.console.common.charts import as_text
from tagging_platform.console.explore.charts import flow_figure, heat_map
from tagging_platform.marts.queries.metric_records import Figures, JourneyStep, TopicPair
from tagging_platform.taxonomy import tree_edits
from tests.console.homes import HOSTILE
from tests.pipeline import select
from tests.schemes import publish_edit

MEASURES = [name for name in Figures.model_fields if name != "goal"]


def measures_by(key, records):
    return {row[key]: pytest.approx([row[name] for name in MEASURES]) for row in records}


def link_to(home, path):
    return select(home, f"select link_id from links where url like '%{path}'")[0][0]


@pytest.mark.parametrize(
    ("query", "ends"),
    [
        ("", "null, null"),
        ("first_day=2026-03-09&last_day=2026-03-15", "'2026-03-09', '2026-03-15'"),
        ("days=7", "'2026-03-18', '2026-03-24'"),
    ],
)
def test_the_measures_are_those_of_the_published_overviews(viewer, home, query, ends):
    columns, asked = ", ".join(MEASURES), f"{ends}, goal := 'gift'"
    for path, key, rows in [
        ("topics", "topic_id", f"topic_overview({asked}) where scheme = 'taxonomy' and depth = 1"),
        ("pages", "url", f"page_overview({asked}) where true"),
    ]:
        published = select(home, f"select {key}, {columns} from {rows} and reach > 0")
        shown = viewer.get(f"/api/explore/{path}?{query}").json()["items"]

        assert published
        assert measures_by(key, [row for row in shown if row["reach"]]) == {
            name: list(values) for name, *values in published
        }


def test_the_days_add_up_to_the_total_and_quiet_days_are_zero(viewer):
    days = viewer.get("/api/explore/days?topic_id=research").json()
    summary = viewer.get("/api/explore?topic_id=research").json()

    assert len(days) == 23
    assert min(day["engagements"] for day in days) == 0
    assert sum(day["engagements"] for day in days) == summary["topic"]["engagements"]


def test_a_range_outside_the_data_or_backwards_says_so(viewer):
    assert "outside the data" in viewer.read("/explore?first_day=2030-01-01")
    assert "Needs a shorter range" in viewer.read("/explore?topic_id=research&last_day=9999-12-31")
    backwards = viewer.get("/explore?first_day=2026-03-09&last_day=2026-03-01")
    assert backwards.status_code == 400
    assert "comes after the last" in backwards.text
    assert viewer.get("/explore?topic_id=wizardry").status_code == 404


def test_days_yet_to_come_are_not_shown_as_a_fall(viewer):
    to = "explore?topic_id=research&first_day=2026-03-20&last_day=2026-03-"

    assert viewer.get(f"/api/{to}24").json()["topic"]["trend"] is not None
    assert viewer.get(f"/api/{to}25").json()["topic"]["trend"] is None
    assert "The range runs past the data" in viewer.read(f"/{to}25")


def test_funnel_scores_are_shown_out_of_a_hundred(viewer, home):
    [(score,)] = select(home, "select awareness from topic_funnel where topic_id = 'research'")

    titles = viewer.document("/explore?topic_id=research&show=funnel").xpath(
        "//*[@class='awareness']/@title"
    )

    assert titles[0] == f"Awareness: {score:.0f} of 100"


def test_the_clusters_credits_add_up_to_each_goal(viewer):
    credits_ = viewer.get("/api/explore/goals").json()

    assert sum(row["linear_touch"] for row in credits_) == pytest.approx(6)
    assert {row["goal_conversions"] for row in credits_} == {6}


def test_a_journey_accounts_for_every_view(viewer, home):
    journey = viewer.get(f"/api/explore/pages/{link_to(home, '/robots')}/journey").json()

    for direction in ("from", "to"):
        steps = [step["transitions"] for step in journey["steps"] if step["direction"] == direction]
        assert sum(steps) == journey["page_views"] > 0


def test_the_flow_folds_small_steps_and_loses_none():
    steps = [
        JourneyStep(
            direction=side, link_id=n, url=f"https://a.org/{n}", title=None, transitions=20 - n
        )
        for side in ("from", "to")
        for n in range(10)
    ]

    [trace] = flow_figure(steps)["data"]

    assert trace["node"]["label"].count("3 other pages") == 2
    assert sum(trace["link"]["value"]) == sum(step.transitions for step in steps)


def test_the_heat_map_marks_significant_pairs_and_does_not_colour_thin_ones():
    def pair(other, shared, **more):
        ends = {"topic_a": "a", "name_a": HOSTILE, "topic_b": other, "name_b": "Twin"}
        return TopicPair(**ends, shared_conversions=shared, lift=4, lift_low=1, lift_high=9, **more)

    pairs = [pair("b", 9, is_significant=True), pair("c", 2, is_significant=False)]

    figure = as_text(heat_map(pairs, {"a", "b", "c"}, 5, is_square=True))

    assert figure["data"][0]["text"] == [["", "4.0★", "(4.0)"], ["4.0★", "", ""], ["(4.0)", "", ""]]
    assert figure["data"][0]["z"][0] == [None, 2, 0]
    assert "<" not in json.dumps(figure).replace("<br>", "")


@pytest.mark.parametrize(
    "query", ["view=impact", "topic_id=research&days=7", "topic_id=robotics&view=conversion"]
)
def test_each_tab_beneath_the_chart_shows_one_table_and_downloads_it(viewer, query):
    tabs = viewer.document(f"/explore?{query}").xpath("//nav[@aria-label='Breakdown']/a")

    assert len(tabs) >= 6
    for tab in tabs:
        screen = viewer.document(tab.get("href"))
        card = screen.get_element_by_id("breakdown")
        assert card.xpath(".//nav/a[@aria-current]/text()") == [tab.text]
        assert len(screen.xpath("//table")) <= 1
        assert viewer.get(card.xpath(".//a[.='Download']/@href")[0]).status_code == 200


def test_every_table_downloads(viewer):
    for table in ("topics", "pages", "days", "funnel", "synergy", "goals", "gaps", "audiences"):
        listed = viewer.get(f"/api/explore/{table}?topic_id=research").json()
        text = viewer.get(f"/explore/{table}.csv?topic_id=research").text

        rows = listed["items"] if isinstance(listed, dict) else listed
        assert len(list(csv.DictReader(io.StringIO(text)))) == len(rows), table


def test_drilling_down_keeps_the_view_and_hostile_names_stay_text(
    open_page, viewer, home, publish_marts
):
    publish_edit(
        home, "taxonomy", lambda tree: tree_edits.rename(tree, "robotics", HOSTILE), "t", ""
    )
    publish_marts()
    page = open_page("viewer")

    page.goto("/explore")
    page.get_by_role("link", name="Conversion", exact=True).click()
    page.get_by_role("link", name="30 days").click()
    page.get_by_role("region", name="Clusters").get_by_role("link", name="Research").click()
    page.get_by_role("region", name="Topics").get_by_role("link", name=HOSTILE).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    breakdown = page.get_by_role("navigation", name="Breakdown")
    breakdown.get_by_role("link", name="Synergy").click()
    page.locator("[data-drawn] .heatmaplayer").wait_for(state="attached")
    assert page.locator("main img, main b, .chart tspan[style*=bold]").count() == 0
    breakdown.get_by_role("link", name="Pages").click()
    pages = page.get_by_role("region", name="Pages")
    expect(pages.get_by_role("link", name=HOSTILE)).to_be_visible()
    pages.get_by_role("row").filter(has_text="/robots").get_by_role("link").click()

    expect(page.locator(".sankey-node").first).to_be_visible()
    expect(page.get_by_role("link", name="30 days")).to_have_attribute("aria-current", "true")
    expect(page.get_by_text("Conversion rate").first).to_be_visible()
    for table in ("topics.csv?topic_id=research", "pages.csv"):
        cells = {
            c for row in csv.reader(io.StringIO(viewer.get(f"/explore/{table}").text)) for c in row
        }
        assert f"'{HOSTILE}" in cells
        assert HOSTILE not in cells
