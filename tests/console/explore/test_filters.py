"""Explore under filters: its figures against plain Python, what it hides, and its menus."""

import csv
import io
import shutil
from collections import Counter
from contextlib import closing
from datetime import date, timedelta

import duckdb
import polars as pl
import pytest
from playwright.sync_api import expect

from tagging_platform.activation.agents.aggregates import query_aggregates
from tagging_platform.activation.insights.insight_requests import InsightRequest
from tagging_platform.activation.insights.payload_builder import build_payload
from tagging_platform.console.common.template_filters import percent
from tagging_platform.ingest.attributes.attribute_import import store_attributes
from tagging_platform.marts.queries import filtered_reading
from tagging_platform.marts.queries.groups import gather_group
from tagging_platform.marts.segments.holdout_store import HoldoutPlan, start_holdout
from tagging_platform.marts.segments.segment_store import (
    create_segment,
    delete_segment,
    update_segment,
)
from tagging_platform.marts.segments.sensitive_names import decide_on_name
from tagging_platform.marts.segments.syntax import parse_rule
from tagging_platform.operations.privacy.objections import add_to_list
from tagging_platform.storage.home import Home
from tagging_platform.tagging.sensitivity.proposals import decide
from tests.console import homes
from tests.console.clients import Client, shared_app
from tests.marts import world
from tests.marts.build.test_reuse import import_log, review, use_taxonomy
from tests.pipeline import select
from tests.sharing import built_once

# The last gift comes after all reading.
LATE = world.Event("", "p1@example.org", "", world.START + timedelta(85), "goal", "", "gift", 7)
EVENTS = [*world.invent_events(3), LATE]
PEOPLE = [f"p{number}@example.org" for number in range(14)]
GOLD, NORTH = set(PEOPLE[:8]), set(PEOPLE[::2])
SENSITIVE_PAGE = world.PAGES[2]
FIRST, LAST = date(2026, 3, 29), date(2026, 4, 25)
DAYS = f"first_day={FIRST}&last_day={LAST}"
FILTERS = {
    "channel=email": (set(PEOPLE), "click"),
    "channel=site": (set(PEOPLE), "page_view"),
    "attribute=tier&value=gold": (GOLD, None),
    "segment=north": (NORTH, None),
    "segment=north&attribute=tier&value=Gold&channel=site": (NORTH & GOLD, "page_view"),
}
TABLES = ("topics", "pages", "days", "goals", "gaps")


def add_groups(home, people):
    rows = [
        (each, "Gold" if n < len(people) * 0.55 else "Plain", "north" if n % 2 == 0 else "south")
        for n, each in enumerate(people)
    ]
    frame = pl.DataFrame(rows, ["email", "tier", "region"], orient="row")
    store_attributes(home, frame, ["tier", "region"], source="CRM")
    create_segment(home, "North", parse_rule('attribute(region) = "north"'), "test")


def show_groups_of(home, people):
    (home.path / "settings.toml").write_text(f"[privacy]\nmin_cell_size = {people}\n")


@pytest.fixture(scope="session")
def audience_original(tmp_path_factory, original, empty_original):
    def build(folder):
        shutil.copytree(empty_original[0], folder / "home")
        show_groups_of(Home(folder / "home"), 1)
        with closing(Home.open(folder / "home")) as home:
            use_taxonomy(home, sensitive={"astronomy"})
            import_log(home, EVENTS)
            review(home, *((url, t) for url, topics in world.REVIEWS.items() for t in topics))
            add_groups(home, PEOPLE)
            homes.publish_marts(home, original.project)
        (folder / "session").write_text(empty_original[1]["viewer"])

    return built_once(tmp_path_factory, "explore_audience", build)


@pytest.fixture
def audience(audience_original, tmp_path):
    """A viewer of `world`'s audience, in which Astronomy is sensitive and no group is too small."""
    copy = shutil.copytree(audience_original / "home", tmp_path / "audience", symlinks=True)
    with closing(Home.open(copy)) as home:
        client = Client(shared_app("empty", home), (audience_original / "session").read_text())
        client.home = home
        yield client


def rows(client, table, query):
    response = client.get(f"/api/explore/{table}?{query}")
    assert response.status_code == 200, response.text
    found = response.json()
    return found["items"] if isinstance(found, dict) else found


def visible(people, kind=None, goal=None):
    """The events that a filter may rest on."""
    return [
        each
        for each in EVENTS
        if each.person in people
        and each.url != SENSITIVE_PAGE
        and (each.event not in ("click", "page_view") or kind in (None, each.event))
        and (each.event != "goal" or goal in (None, each.goal))
    ]


def in_range(events):
    """Less the goals of other days."""
    return [e for e in events if e.event != "goal" or FIRST <= e.time.date() <= LAST]


def sent_and_clicked(people, urls):
    links = {(e.campaign, e.url) for e in world.of_kind(EVENTS, "click") if e.url in urls}
    sends = {
        (e.person, e.campaign)
        for e in world.of_kind(EVENTS, "delivered")
        if e.person in people and FIRST <= e.time.date() <= LAST
    }
    offers = {(person, name, url) for person, name in sends for c, url in links if c == name}
    clicks = {(e.person, e.campaign, e.url) for e in world.of_kind(EVENTS, "click")}
    return len(offers), len(offers & clicks)


@pytest.mark.parametrize("few", [63, 1], ids=["by bits", "one by one"])
def test_each_filter_gives_the_figures_of_its_own_people_and_sends(audience, monkeypatch, few):
    monkeypatch.setattr(filtered_reading, "_FEW", few)
    measures = ["reach", "engagements", "share_of_attention", "trend", "return_rate"]
    for query, (people, kind) in FILTERS.items():
        for table, key, subjects_of in [
            ("topics", "topic_id", lambda url: {"arts", "research"} & set(world.SHARES[url])),
            ("pages", "url", lambda url: [url]),
        ]:
            found = {row[key]: row for row in rows(audience, table, f"{query}&{DAYS}&goal=gift")}
            expected = list(world.overview(visible(people, kind), subjects_of, FIRST, LAST))

            assert expected
            assert found.keys() == {each[0] for each in expected}, query
            for subject, reach, read, share, trend, depth, returns, *_ in expected:
                row = found[subject]
                wanted = [reach, read, share, trend, returns]
                assert [row[name] for name in measures] == pytest.approx(wanted), (query, subject)
                assert row["reading_depth"] == pytest.approx(depth)
                urls = {u for u in world.PAGES if subject in subjects_of(u)} - {SENSITIVE_PAGE}
                sent, clicked = (0, 0) if kind == "page_view" else sent_and_clicked(people, urls)
                assert row["links_sent"] == sent
                assert row["clicks_per_link_sent"] == pytest.approx(
                    clicked / sent if sent else None
                )


@pytest.mark.parametrize(
    ("query", "events"), [("", EVENTS), ("attribute=tier&value=gold", visible(GOLD))]
)
def test_conversions_are_of_one_goal_and_of_the_days_on_which_it_was_reached(
    audience, query, events
):
    reached = Counter(each.goal for each in world.of_kind(in_range(events), "goal"))
    expected = {
        (topic, goal): pytest.approx(credit)
        for topic, goal, *credit in world.credits_by_topic(in_range(events))
        if topic in ("arts", "research")
    }
    columns = ("first_touch", "last_touch", "linear_touch", "linear_touch_value")

    credits_ = rows(audience, "goals", f"{query}&{DAYS}")

    assert reached.keys() == {"gift", "visit"}
    assert expected == {
        (row["topic_id"], row["goal"]): [row[name] for name in columns]
        for row in credits_
        if row["topic_id"]
    }
    for goal, count in reached.items():
        asked, own = f"{query}&{DAYS}&goal={goal}", [r for r in credits_ if r["goal"] == goal]
        assert rows(audience, "goals", asked) == own
        assert {row["goal_conversions"] for row in own} == {count}
        assert all(row["linear_touch"] - 1e-9 <= row["influenced"] <= count for row in own)
        assert sum(row["linear_touch"] for row in own) == pytest.approx(count)
        assert sum(r["conversions"] for r in rows(audience, "days", asked)) == pytest.approx(count)
        assert f"Conversions {count} " in audience.read(f"/explore?view=conversion&{asked}")
        of_goal = [each for each in events if each.goal in ("", goal)]
        converters = world.overview(of_goal, world.SHARES.__getitem__, FIRST, LAST)
        converters = {each[0]: each[7] for each in converters}
        credited = {row["topic_id"]: row["linear_touch"] for row in own}
        for row in rows(audience, "topics", asked):
            assert row["goal"] == goal
            assert row["conversions"] == pytest.approx(credited.get(row["topic_id"], 0))
            assert row["converters"] == converters[row["topic_id"]]


@pytest.mark.parametrize("goal", ["gift", "visit"])
def test_overviews_campaigns_advice_and_agents_count_one_goal_as_explore_does(audience, goal):
    home, measures = audience.home, ["converters", "conversions", "conversion_value"]
    for days, ends in (("", "null, null"), (DAYS, f"'{FIRST}', '{LAST}'")):
        sql = f"select url, {', '.join(measures)} from page_overview({ends}, '{goal}')"
        published = {url: found for url, *found in select(home, sql)}
        for row in rows(audience, "pages", f"{days}&goal={goal}"):
            assert published.get(row["url"], [0] * 3) == pytest.approx([row[m] for m in measures])
    arts = audience.get(f"/api/explore?topic_id=arts&goal={goal}").json()["topic"]
    sql = "select goal, converters from topic_overview where topic_id = 'arts'"
    campaigns = audience.get("/api/campaigns").json()["items"]
    own = [each for campaign in campaigns for each in campaign["goals"] if each["goal"] == goal]
    credited = sum(row["conversions"] for row in rows(audience, "pages", f"goal={goal}"))

    payload = build_payload(home, InsightRequest("arts", goal=goal))

    assert payload.things["target"].key == goal
    assert query_aggregates(home, sql, goal=goal).rows == [[goal, arts["converters"]]]
    assert sum(each["conversions"] for each in own) == pytest.approx(credited)
    assert f"Converted: {goal}" in audience.read("/campaigns")


def test_a_filtered_screen_has_the_api_s_figures_on_every_tab(audience):
    query = f"attribute=tier&value=gold&{DAYS}&goal=gift"
    totals = audience.get(f"/api/explore?{query}").json()["totals"]
    arts = audience.get(f"/api/explore?{query}&topic_id=arts").json()["topic"]
    span = f"first_day={FIRST - (LAST - FIRST) - timedelta(1)}&last_day={FIRST - timedelta(1)}"
    before = audience.get(f"/api/explore?attribute=tier&value=gold&{span}&topic_id=arts").json()

    for show in ("topics", "pages", "goals", "gaps"):
        screen = f"/explore?{query}&show={show}"
        assert f"Engagements {totals['engagements']} " in audience.read(screen)
        assert f"Converters {arts['converters']} " in audience.read(
            f"{screen}&topic_id=arts&view=conversion"
        )
        returns = [percent(each["return_rate"]) for each in (arts, before["topic"])]
        assert "Return rate {} Against {} ".format(*returns) in audience.read(
            f"{screen}&topic_id=arts&view=engagement"
        )


def test_all_time_has_every_conversion_and_names_the_goal_that_it_counts(audience):
    [(goal, count)] = Counter(e.goal for e in world.of_kind(EVENTS, "goal")).most_common(1)
    gifts = sum(each.goal == "gift" for each in EVENTS)

    totals = audience.get("/api/explore").json()["totals"]

    assert (totals["goal"], totals["conversions"]) == (goal, count)
    assert audience.get("/api/explore?goal=gift").json()["totals"]["conversions"] == gifts
    assert audience.get("/api/explore?goal=wizardry").status_code == 404


@pytest.mark.parametrize(
    ("query", "people", "events"), [("", PEOPLE, EVENTS), ("segment=north", NORTH, visible(NORTH))]
)
def test_gaps_follow_the_range_and_the_filter(audience, query, people, events):
    clusters = ("arts", "research")
    read = {e[0]: e[2] for e in world.overview(events, world.SHARES.__getitem__, FIRST, LAST)}
    pages = {each.url for each in events}
    sent = {
        topic: sent_and_clicked(people, {url for url in pages if topic in world.SHARES[url]})[0]
        for topic in clusters
    }

    gaps = rows(audience, "gaps", f"{query}&{DAYS}")

    assert {row["topic_id"]: [row["demand_share"], row["supply_share"]] for row in gaps} == {
        topic: pytest.approx(
            [read[topic] / sum(map(read.get, clusters)), sent[topic] / sum(sent.values())]
        )
        for topic in clusters
    }
    assert {row["is_gap"] for row in gaps} == {None if query else False}


def test_a_sensitive_page_is_in_the_totals_and_under_no_filter(audience):
    [(link,)] = select(audience.home, f"select link_id from links where url = '{SENSITIVE_PAGE}'")

    assert "astronomy" in {row["topic_id"] for row in rows(audience, "topics", "topic_id=research")}
    for query in FILTERS:
        assert audience.get(f"/api/explore?topic_id=astronomy&{query}").json()["topic"] is None
        assert audience.get(f"/api/explore/pages/{link}?{query}").status_code == 400
        assert rows(audience, f"pages/{link}/days", query) == []
        assert "or it is sensitive" in audience.read(f"/explore/pages/{link}?{query}")
    for table in TABLES:
        assert rows(audience, table, "topic_id=astronomy&segment=north") == [], table


def test_a_figure_of_too_few_people_is_hidden_in_every_table(audience):
    query = "attribute=tier&value=gold&goal=gift"
    in_full = {table: rows(audience, table, f"{query}&{DAYS}") for table in TABLES}
    readers, converters = {}, {}
    for each in world.engagements(visible(GOLD)):
        readers.setdefault(str(each.last.date()), set()).add(each.person)
    for each in world.of_kind(in_range(visible(GOLD, goal="gift")), "goal"):
        converters.setdefault(str(each.time.date()), set()).add(each.person)

    show_groups_of(audience.home, 2)
    days = rows(audience, "days", f"{query}&{DAYS}")
    show_groups_of(audience.home, 5)
    pages = rows(audience, "pages", f"{query}&{DAYS}")

    assert {len(readers.get(day["day"], ())) for day in days} >= {0, 1, 2}
    assert 0 < len(set().union(*converters.values())) < 5
    for day, whole in zip(days, in_full["days"], strict=True):
        for name, people in (("engagements", readers), ("conversion_value", converters)):
            assert day[name] == (None if len(people.get(day["day"], ())) == 1 else whole[name])
    assert 0 < len(pages) < len(in_full["pages"])
    assert [row["url"] for row in pages] == [r["url"] for r in in_full["pages"] if r["reach"] >= 5]
    assert rows(audience, "goals", f"{query}&{DAYS}") == [] != in_full["goals"]
    totals = audience.get(f"/api/explore?{query}&{DAYS}").json()["totals"]
    assert totals["conversions"] is totals["conversion_value"] is None
    assert "left out, as sensitive or read by too few" in audience.read(
        f"/explore?show=pages&{query}&{DAYS}"
    )
    for by, step in (("", ("Weeks", "Months")), ("&by=day", ("Days",))):
        screen = audience.document(f"/explore?{query}&{DAYS}{by}")
        assert screen.xpath("//nav[@aria-label='By']/a[@aria-current]/text()")[0] in step
    for address in ("/api/explore/topics", "/explore/topics.csv"):
        both = audience.get(f"{address}?{query}&segment=north")
        assert both.status_code == 400
        assert "Fewer than 5 people match" in both.text


@pytest.mark.parametrize(
    ("segment", "value", "is_shown"),
    [
        ("half", None, True),
        ("half", "gold", True),
        (None, "gold", True),
        ("all", None, True),
        ("all but two", None, False),
        ("twin", None, False),
        ("nearly gold", "gold", False),
        ("third", None, True),
        ("third", "silver", False),
        (None, "silver", True),
        (None, "bronze", False),
    ],
)
def test_no_subtraction_leaves_a_few_people(segment, value, is_shown):
    """Two people have no tier that is shown. Among silver, `third` is `half` and one more."""
    groups = {
        ("all", None): range(100),
        ("all but two", None): range(98),
        ("half", None): range(0, 100, 2),
        ("third", None): [*range(40, 80, 2), 41, *range(81, 99, 2)],
        ("twin", None): range(1, 60, 3),
        ("other twin", None): range(1, 63, 3),
        ("nearly gold", None): range(8, 42),
        (None, "gold"): range(40),
        (None, "silver"): range(40, 80),
        (None, "bronze"): range(80, 98),
    }
    if segment != "all but two":
        del groups["all but two", None]
    with duckdb.connect() as marts:
        marts.execute("create table recipients as from range(100)")
        marts.execute("create table filter_members (group_number int, recipient_number int)")
        marts.execute(
            "create table filter_groups "
            "(group_number int, segment_id text, attribute text, value text, people int)"
        )
        for number, ((name, tier), people) in enumerate(groups.items()):
            group = [number, name, tier and "tier", tier, len(people)]
            marts.execute("insert into filter_groups values (?, ?, ?, ?, ?)", group)
            marts.execute("insert into filter_members select ?, unnest(?)", [number, list(people)])

        why = gather_group(marts, 5, segment, value and "tier", value)

    assert (why is None) == is_shown
    assert is_shown or "subtracting it" in why


@pytest.mark.parametrize(
    "change",
    [
        lambda home: add_to_list(home, [PEOPLE[0]], "test"),
        lambda home: decide(home, "taxonomy", ["music"], "test", is_sensitive=True),
        lambda home: decide_on_name(home, "campaign", "Issue 1", "test", is_sensitive=True),
    ],
    ids=["an objection", "a flag", "a sensitive campaign"],
)
def test_a_privacy_decision_stops_filters_on_people_until_it_is_built(audience, original, change):
    before = audience.get("/api/explore?segment=north").json()["totals"]
    create_segment(audience.home, "Other", parse_rule("engaged()"), "test")
    assert audience.get("/api/explore?segment=north").json()["totals"] == before
    assert "is new or has changed" in audience.read("/explore?segment=other")

    change(audience.home)

    for query in ("segment=north", "attribute=tier&value=gold"):
        assert audience.get(f"/api/explore?{query}").status_code == 503
        assert "A privacy decision has yet to reach" in audience.read(f"/explore?{query}")
    homes.publish_marts(audience.home, original.project)
    after = audience.get("/api/explore?segment=north").json()["totals"]
    assert after["links_sent"] < before["links_sent"]


def test_what_rests_on_a_sensitive_attribute_or_topic_is_no_filter(audience, original):
    home = audience.home
    faiths = pl.DataFrame({"email": PEOPLE, "religion": ["a", "b"] * 7})
    store_attributes(home, faiths, ["religion"], source="CRM", confirmed=["religion"])
    create_segment(home, "Faithful", parse_rule('attribute(religion) = "a"'), "test")
    create_segment(home, "Fans", parse_rule("engaged(music)"), "test")
    start_holdout(home, "fans", HoldoutPlan(), "test")
    assert rows(audience, "audiences", "topic_id=music")

    decide(home, "taxonomy", ["music"], "test", is_sensitive=True)

    assert rows(audience, "audiences", "topic_id=music") == []
    decide_on_name(home, "goal", "gift", "test", is_sensitive=True)
    update_segment(home, "fans", "test", rule=parse_rule("engaged(research)"))
    homes.publish_marts(home, original.project)
    for query in (
        "attribute=religion&value=a",
        "segment=faithful",
        "segment=fans",
        "segment=north&goal=gift",
    ):
        refused = audience.get(f"/api/explore?{query}")
        assert (refused.status_code, "sensitive" in refused.text) == (400, True), query
    kept = "select count(*) from filter_groups where segment_id = 'fans' or attribute = 'religion'"
    assert select(home, kept) == [(0,)]
    assert select(home, "select distinct goal from filter_touches") == [("visit",)]


def test_downloads_follow_a_filter_and_what_cannot_follow_one_refuses_it(audience):
    for table in TABLES:
        response = audience.get(f"/explore/{table}.csv?segment=north&{DAYS}")
        listed = rows(audience, table, f"segment=north&{DAYS}")

        downloaded = list(csv.DictReader(io.StringIO(response.text)))
        name = {"goals": "linear_touch", "gaps": "gap"}.get(table, "engagements")
        assert [float(row[name]) for row in downloaded] == pytest.approx([r[name] for r in listed])
        assert f"{table}-north.csv" in response.headers["content-disposition"]
    [(link,), *_] = select(audience.home, "select link_id from links order by url")
    for table in ("funnel", "synergy", "audiences", f"pages/{link}/journey"):
        for address in (f"/api/explore/{table}", f"/explore/{table}.csv"):
            assert audience.get(f"{address}?topic_id=arts&channel=site").status_code == 400
    for query in ("topic_id=arts", "show=funnel"):
        assert "cannot follow a filter" in audience.read(f"/explore?{query}&channel=site")
    assert "needs both" in audience.get("/explore?attribute=tier").text


def test_filters_stay_in_the_address_through_back_reload_and_a_deleted_segment(
    home, original, open_page
):
    show_groups_of(home, 2)
    add_groups(home, homes.PEOPLE)
    with closing(Home.open(home.path)) as changed:
        homes.publish_marts(changed, original.project)
    page = open_page("viewer")
    filters = page.get_by_role("navigation", name="Filters")
    engagements = page.locator(".stats dd").first

    def choose(menu, choice):
        filters.locator("summary", has_text=menu).click()
        filters.get_by_role("link", name=choice, exact=True).click()

    page.goto("/explore")
    everyone = engagements.inner_text()
    choose("Segment", "North")
    expect(filters).to_contain_text("Segment: North")
    north = engagements.inner_text()
    choose("Channel", "Site")
    expect(engagements).not_to_have_text(north)
    page.go_back()
    page.reload()
    expect(engagements).to_have_text(north)
    expect(filters.locator("[open]")).to_have_count(0)
    assert 0 < int(north) < int(everyone)

    page.get_by_role("region", name="Clusters").get_by_role("link", name="Research").click()
    choose("Goal", "gift")
    expect(page.get_by_text("Conversion rate").first).to_be_visible()
    choose("Attribute", "Region: south")
    expect(page.get_by_text("Fewer than 2 people match")).to_be_visible()
    page.get_by_role("link", name="Remove the filter by attribute").click()
    expect(filters).to_contain_text("Segment: North")

    delete_segment(home, "north", "test")
    page.reload()
    expect(page.get_by_text("There is no such segment")).to_be_visible()
    page.get_by_role("link", name="Remove the filters").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Research")
    expect(engagements).to_be_visible()
    assert "segment" not in page.url
