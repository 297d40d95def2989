"""Predictions from a real home, through dbt's compiled SQL."""

import json
from unittest.mock import Mock

import numpy as np
import pytest

from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.build.frozen_sources import freeze_sources
from tagging_platform.marts.connection import open_marts
from tagging_platform.marts.predictions import frozen_history
from tagging_platform.marts.predictions.frozen_history import FrozenHistory
from tagging_platform.marts.redaction import open_redacted_marts
from tagging_platform.marts.segments.segment_store import create_segment
from tagging_platform.marts.segments.syntax import parse_rule
from tagging_platform.operations.privacy.access_export import export_person
from tagging_platform.operations.privacy.objections import add_to_list
from tagging_platform.storage.link_ids import link_id
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.state.schema.work import link_stages
from tagging_platform.tagging.models.embedder import find_model
from tagging_platform.tagging.reviews.review_import import import_reviews
from tagging_platform.tagging.sensitivity.proposals import decide
from tagging_platform.tagging.tags.answer_store import Tagging, store_tagging
from tagging_platform.tagging.tags.answers import Answer, Identity, Suggestion
from tagging_platform.taxonomy.scheme import TAXONOMY, Scheme, Topic
from tagging_platform.taxonomy.versions import current_scheme
from tests.logs import ADA, BEN, SITE, delivery, load, row
from tests.marts.compiled import rows_of
from tests.pipeline import write_rows
from tests.schemes import publish
from tests.seeds import seed_page

pytestmark = pytest.mark.slow

CY, DEV = "cy@example.org", "dev@example.org"
TOPICS = [
    Topic("robots", None, "Robots"),
    Topic("music", None, "Music"),
    Topic("support", None, "Support", is_sensitive=True),
]
PAGES = {
    "arms": ("robots", "Robot arms that sort parcels"),
    "drones": ("robots", "Drones and robots that map forests"),
    "rovers": ("robots", "A rover for the Moon"),
    "choir": ("music", "The choir sings Bach"),
    "jazz": ("music", "A night of jazz"),
    "talk": ("support", "Singing together when life is hard"),
}
ABOUT_PEOPLE = "predicted_interest", "audience_ranks", "campaign_audiences", "recipient_next_pages"


def tag(home, name, topic, title):
    """The tag is too unsure to be accepted."""
    snapshot = seed_page(home, f"{SITE}/{name}", title, f"{title}.", "seeds")
    tree = current_scheme(home.state)
    answer = Answer((Suggestion((topic,), (0.55,)),))
    with home.state.write() as connection:
        tagging = Tagging(
            snapshot, snapshot, Identity(TAXONOMY, tree.version, "t", "1"), "", answer
        )
        store_tagging(connection, tagging, is_live=True)


@pytest.fixture
def home(open_home):
    goals = json.dumps({"joined": {"url_patterns": ["/welcome"]}})
    home = open_home(ingest__goals=goals, interest__audience_size=3)
    publish(home, Scheme(TOPICS), "test", "")
    for name, page in PAGES.items():
        tag(home, name, *page)
    clicks = [row(ADA, "arms"), row(ADA, "drones", 2000), row(BEN, "choir"), row(BEN, "jazz", 2000)]
    load(home, [*map(delivery, (ADA, BEN, CY, DEV)), *clicks, row(CY, "arms")])
    load(home, f"{SITE}/rovers\n", "draft.txt")
    return home


@pytest.fixture
def built(home, project):
    def _built(*queries):
        project.build_and_publish(home)
        with open_marts(home) as marts:
            return [rows_of(marts, query) for query in queries]

    return _built


def of_people(columns, mart, where="true"):
    return f"select email, {columns} from {mart} join recipients using (recipient_id) where {where}"


def test_unsure_tags_give_predictions_and_no_record(built):
    record, interests, audience, [(verdict,)], [(people, clickers)] = built(
        "from recipient_interest",
        of_people("topic_id, lift > 1, confirmed_share", "predicted_interest"),
        of_people("rank", "campaign_audiences", "rank <= 2"),
        "select verdict from backtest",
        "select max(people), max(expected_clickers) from audience_curves",
    )

    assert record == []
    assert interests == [(ADA, "robots", True, 0), (BEN, "music", True, 0), (CY, "robots", True, 0)]
    # Ada and Ben are as active as each other.
    assert (verdict, audience) == ("too_little_history", [(ADA, 1), (BEN, 2)])
    assert people == 4
    assert 0 < clickers < 4


def test_an_opt_out_makes_room_and_an_objection_reaches_every_mart(home, built):
    queries = [of_people("1", mart) for mart in ABOUT_PEOPLE]
    [[(ben,)]] = built(f"select recipient_id from recipients where email = '{BEN}'")
    export = export_person(home, BEN)
    assert all(export[part] for part in ("predicted_interests", "predicted_clicks", "next_pages"))

    load(home, [row(ADA, None, 9000, event="unsubscribe")], "left.csv")
    interests, *mailed = ({email for email, _ in rows} for rows in built(*queries))
    assert ADA in interests
    assert mailed == [{BEN, CY, DEV}] * 3

    add_to_list(home, [BEN], "test")
    assert not any(built(*(f"from {mart} where recipient_id = '{ben}'" for mart in ABOUT_PEOPLE)))


def test_a_sensitive_page_feeds_nothing_by_its_tags_or_its_text(home, built):
    assert find_model(home.settings.model), "Likeness needs the model. Run `tagging setup`."
    queries = [f"from {mart}" for mart in (*ABOUT_PEOPLE, "audience_curves")]
    before = built(*queries)

    load(home, [row(each, "talk", 1500) for each in (ADA, DEV)], "talk.csv")
    load(home, f"{SITE}/rovers\n{SITE}/talk\n", "draft.txt")
    load(home, f"{SITE}/talk\n", "only.txt")
    assert built(*queries) == before

    decide(home, TAXONOMY, ["support"], "test", is_sensitive=False)
    assert all(now != then for now, then in zip(built(*queries), before, strict=True))


def test_only_live_unread_pages_are_next(home, built):
    for name in ("dead", "excluded", "welcome", "old"):
        tag(home, name, "music", f"A concert that is {name}")
    seed_page(home, f"{SITE}/untagged", "Not yet seen by the tagger", "It may be sensitive.")
    pages = ("dead", "excluded", "welcome", "untagged", "talk", "")
    views = [row(CY, f"{SITE}/{page}", campaign="", event="page_view") for page in pages]
    load(home, [*views, row(CY, "old", -200 * 86_400, campaign="Autumn")], "more.csv")
    built()
    with home.state.write() as connection:
        dead = link_stages.update().filter_by(link_id=link_id(f"{SITE}/dead"))
        connection.execute(dead.values(status="dead_letter", reason="HTTP 404"))
        excluded = links.update().filter_by(link_id=link_id(f"{SITE}/excluded"))
        connection.execute(excluded.values(is_taggable=False, reason="a rule"))

    offered, adas, reasons = built(
        "select distinct url from recipient_next_pages",
        of_people("url", "recipient_next_pages", f"email = '{ADA}'"),
        of_people("reason", "recipient_next_pages", f"email = '{DEV}'"),
    )

    assert offered == [(f"{SITE}/{page}",) for page in ("arms", "choir", "drones", "jazz")]
    assert adas == [(ADA, f"{SITE}/choir"), (ADA, f"{SITE}/jazz")]
    assert reasons == [(DEV, "Popular with other readers")] * 3


def test_a_clicks_landing_is_no_second_read(home, tmp_path):
    view = {"campaign": "", "event": "page_view"}
    load(home, [row(CY, "arms", 1005, **view), row(CY, "jazz", 1060, **view)], "site.csv")

    frozen = FrozenHistory.read(home, freeze_sources(home, tmp_path / "sources").folder)

    assert frozen.history.reads["is_site"].sort().to_list() == [False] * 5 + [True]


def test_someone_who_read_only_a_withheld_page_can_be_mailed(home, built):
    load(home, [row("eve@example.org", "talk", 1500)], "talk.csv")

    [ranked] = built(of_people("1", "audience_ranks"))

    assert ("eve@example.org", 1) in ranked


def test_a_sent_campaigns_audience_is_those_who_were_known_before_it(home, built):
    eve, fay, summer = "eve@example.org", "fay@example.org", {"campaign": "Summer"}
    sent = [delivery(each, 90_000, **summer) for each in (ADA, eve, fay)]
    load(home, [row(eve, "talk", 1500), *sent, row(fay, "jazz", 91_000, **summer)], "more.csv")
    create_segment(home, "Likely", parse_rule("audience(Summer) <= 2"), "test")

    [ranked] = built(of_people("1", "audience_ranks", "campaign_key like 'summer%'"))

    assert [email for email, _ in ranked] == [ADA, BEN, CY, DEV, eve]


def test_the_history_outlasts_a_review_but_not_a_flag(home, built, tmp_path, monkeypatch):
    def review(topic):
        path = write_rows(tmp_path / "r.csv", (f"{SITE}/arms", topic), header="url,topic_id")
        import_reviews(home.state, home.exclusions_file, path, "test")
        return built(of_people("topic_id", "predicted_interest", f"email = '{CY}'"))

    def kept_reads():
        files = map(np.load, BuildCache(home).prediction_steps.iterdir())
        return [len(each["reads.page"]) for each in files if "reads.page" in each]

    review("robots")
    monkeypatch.setattr(frozen_history, "arranged", read := Mock(wraps=frozen_history.arranged))

    assert review("music") == [[(CY, "music")]]
    assert (read.call_count, kept_reads()) == (0, [5])
    assert review("support") == [[]]
    assert (read.call_count, kept_reads()) == (1, [3])


def test_a_flag_hides_what_rests_on_an_unsure_tag_before_the_next_build(home, built):
    built()

    decide(home, TAXONOMY, ["robots"], "test", is_sensitive=True)

    with open_redacted_marts(home) as marts:
        assert rows_of(marts, of_people("topic_id", "predicted_interest")) == [(BEN, "music")]
        offered = rows_of(marts, of_people("topic_id", "recipient_next_pages"))
        assert set(offered) == {(DEV, "music")}
        for mart in ("campaign_audiences", "audience_ranks", "audience_curves"):
            assert rows_of(marts, f"from {mart}") == []
