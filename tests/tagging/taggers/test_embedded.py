"""What the embedded tagger accepts before anyone has reviewed a page, and what a site adds."""

import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.storage.page import Page
from tagging_platform.tagging.models.embedder import Embedder
from tagging_platform.tagging.taggers.cached_answers import questions
from tagging_platform.tagging.taggers.embedded import wording_ridge
from tagging_platform.tagging.taggers.embedded.caution import caution, lowered
from tagging_platform.tagging.taggers.embedded.features import content_words
from tagging_platform.tagging.taggers.embedded.learned_model import LearnedModel, thaw
from tagging_platform.tagging.taggers.embedded.tagger import EmbeddedTagger
from tagging_platform.tagging.taggers.embedded.topic_space import TopicSpace
from tagging_platform.tagging.taggers.embedded.topic_words import TopicWords
from tagging_platform.tagging.taggers.embedded.zero_shot import Prediction, candidates
from tagging_platform.tagging.tags.acceptance import accepted_topics
from tagging_platform.tagging.tags.answers import Answer, Subject
from tagging_platform.taxonomy.scheme import Scheme, Topic
from tagging_platform.taxonomy.taxonomy_files import find_taxonomy, read_taxonomy
from tests.tagging.campus import MEALS, ROOMS, STARS, TREE, suggest

RESEARCH = Topic(
    "student-research", "life", "Undergraduate research", "Lab projects for undergraduate students"
)
VAGUE = ("What to know before you arrive", "Sign up by May for a bed in a hall and for your meals.")


def page(title, text, url="", labels=()):
    return Subject(Page(title=title, text=text, publisher_labels=labels), url=url)


def answer(tagger, subject):
    return tagger.answer(tagger.read(subject))


def accepted(tagger, subject):
    return accepted_topics([answer(tagger, subject)], {}, 0.8)[0]


def confidence(tagger, subject, topic_id):
    found = (s.confidence for s in answer(tagger, subject).suggestions if s.topic_id == topic_id)
    return next(found, 0)


@pytest.fixture(scope="module")
def tagger():
    return EmbeddedTagger(ModelSettings(), Scheme([*TREE, RESEARCH]))


@pytest.fixture(scope="module")
def university():
    return EmbeddedTagger(ModelSettings(), read_taxonomy(find_taxonomy("university")))


def test_a_page_on_two_subjects_gets_both_and_a_passing_mention_gets_none(tagger):
    both = page(
        "Undergraduate robotics research",
        "Undergraduate students can join the robotics lab for a summer. They build robots and "
        "autonomous machines with faculty mentors, and undergraduate research grants pay for it.",
    )
    assert sorted(accepted(tagger, both)) == ["robotics", "student-research"]
    in_passing = page(ROOMS[0], f"{ROOMS[1]} One hall is near the robotics lab.")
    assert accepted(tagger, in_passing) == ["housing"]


@pytest.mark.parametrize(
    ("title", "text", "topics"),
    [
        (
            "Undergraduate research in robotics",
            (
                "Undergraduates can spend a year of their bachelor's degree in the robotics lab. "
                "Students from any major build walking robots, drones and grippers beside faculty "
                "mentors. The project counts as two modules of an undergraduate degree, and "
                "first-year undergraduates are welcome. Last year's team taught a four-legged "
                "robot to climb stairs, and presented the work at a robotics conference."
            ),
            ["robotics", "undergraduate"],
        ),
        (
            "Scholarships for robotics students",
            (
                "The new scholarships pay tuition for ten students who build robots. Each "
                "scholarship is awarded on merit and need, and comes with a place in the robotics "
                "lab, where scholars work on drones and robotic arms."
            ),
            ["robotics", "scholarships"],
        ),
        (
            "Undergraduate builds a walking robot",
            (
                "The four-legged robot climbs stairs, and its gripper opens doors. It was built "
                "by an undergraduate in the robotics lab, which also works on drones."
            ),
            ["robotics"],
        ),
    ],
)
def test_the_starter_taxonomy_gives_a_page_each_of_its_subjects(university, title, text, topics):
    assert sorted(accepted(university, page(title, text))) == topics


def test_a_section_waits_unless_it_is_described_or_the_site_files_the_page_there():
    def tagger_of(description):
        names = ("About us", "Handouts and resources", "Frequent questions", "Dining")
        topics = [Topic(name, None, name) for name in names]
        guides = Topic("guidelines", None, "Guidelines", description)
        return EmbeddedTagger(ModelSettings(), Scheme([*topics, guides]))

    guide = ("Guidelines for authors", "These guidelines say how to write. Follow each guideline.")
    bare = tagger_of("")
    assert answer(bare, page(*guide)).primary.topic_id == "guidelines"
    assert accepted(bare, page(*guide)) == []
    assert accepted(bare, page(*guide, "https://example.edu/guidelines/authors")) == ["guidelines"]
    assert accepted(tagger_of("Rules for authors on how to write"), page(*guide)) == ["guidelines"]


def test_look_alike_siblings_with_no_description_back_off_to_their_parent():
    names = {"space": "Space", "planets": "Planets", "exoplanets": "Exoplanets", "stars": "Stars"}
    topics = [Topic(key, None if key == "space" else "space", name) for key, name in names.items()]
    tagger = EmbeddedTagger(ModelSettings(), Scheme([*topics, Topic("food", None, "Food")]))
    assert accepted(tagger, page(*STARS)) == ["space"]


def test_unsure_topics_keep_their_confidences(tagger):
    first, *others = answer(tagger, page(*VAGUE)).suggestions
    assert {first.topic_id, others[0].topic_id} == {"housing", "dining"}
    assert first.confidence > others[0].confidence > 0.05
    assert all(other.is_runner_up for other in others)


def test_a_topic_that_is_backed_off_to_is_not_listed_beside_one_beneath_it():
    given = Answer((suggest("housing", 0.95, 0.9), suggest("dining", 0.95, 0.76)))
    assert accepted_topics([given], {}, 0.8) == [["housing"]]


@pytest.mark.parametrize(
    ("name", "text", "uses"),
    [
        ("E-commerce", "Ecommerce and e-commerce", 2),
        ("Poetry and opera", "An opera, and more operas", 2),
        ("C++", "Written in C, and in C#", 0),
        ("Community", "Communication", 0),
        ("天文学", "この大学の天文学科", 1),
    ],
)
def test_a_name_is_found_however_it_is_spaced(name, text, uses):
    assert TopicWords(Scheme([Topic("a", None, name)])).uses(content_words(text))[0] == [uses]


def test_a_name_within_a_longer_one_is_no_use_of_it():
    names = ("React", "React Native", "Native")
    words = TopicWords(Scheme([Topic(name, None, name) for name in names]))
    uses, early = words.uses(content_words("React Native apps, React Native tools and React"))
    assert uses.tolist() == [1, 2, 0]
    assert 1 == early[1] > early[0] > early[2] == 0


def test_a_lead_is_trusted_most_where_the_title_names_the_topic_and_no_rival():
    def kept(title, parent=None):
        names = {"Databases": None, "SQLite": parent, "Docker": None}
        scheme = Scheme([Topic(name, above, name) for name, above in names.items()])
        tagger = EmbeddedTagger(ModelSettings(), scheme)
        space = TopicSpace(scheme, Embedder(ModelSettings()))
        read = tagger.read(page(title, "SQLite keeps its tables in one file. Back SQLite up."))
        evidence = space.matches([read.features])
        found = candidates(space, evidence, evidence["whole"])
        return found.kept[found.topics == space.index["SQLite"]].item()

    assert kept("SQLite backups") > kept("Backups") > kept("Backups in Docker")
    assert kept("SQLite backups") > kept("SQLite backups in Docker")
    assert kept("SQLite backups", "Databases") == kept("SQLite databases", "Databases")


@pytest.mark.parametrize(
    "filing", [{"url": "https://example.edu/dining/arrival"}, {"labels": ("News", "Dining")}]
)
def test_where_the_site_files_a_page_counts_but_does_not_overrule_its_text(tagger, filing):
    plain, filed = page(*VAGUE), page(*VAGUE, **filing)
    doubts = [1 - confidence(tagger, subject, "dining") for subject in (plain, filed)]
    assert doubts[1] < 0.7 * doubts[0]
    assert accepted(tagger, page(*STARS, **filing)) == ["astronomy"]
    assert len(set(questions(tagger, [plain, filed]))) == 2


def test_a_models_answers_teach_topics_but_only_reviews_teach_confidence(tagger):
    """All the lessons are plain, which must not make the tagger sure of a page that is not."""
    plain = [(ROOMS, "housing"), (MEALS, "dining"), (STARS, "astronomy")] * 15
    readings = [
        tagger.read(page(title, f"{text} Ask at desk {'abcdefghi'[n % 9]}x{'klmno'[n // 9]}."))
        for n, ((title, text), _) in enumerate(plain)
    ]
    frozen, _ = tagger.train(readings, [[topic] for _, topic in plain], lessons=len(plain))
    taught = tagger.with_model(frozen, 1)
    assert accepted(taught, page(*STARS)) == ["astronomy"]
    assert answer(taught, page(*VAGUE)).primary.confidence < 0.8
    all_wrong, _ = tagger.train(readings, [["robotics"]] * len(plain), lessons=len(plain))
    models = (LearnedModel.from_arrays(thaw(each, "main"), None) for each in (frozen, all_wrong))
    assert_array_equal(*(model.ranker.arrays["weights"] for model in models))


def test_reviews_teach_what_each_sites_sections_mean(tagger):
    """Both sites have the same two folders, with opposite contents. The text says nothing."""
    choose, words = random.Random(0), "notice update week campus term office open news form".split()  # noqa: SIM905

    def filed(host, folder):
        text = f"This is the {' and the '.join(choose.sample(words, 5))} for our students."
        return page("Notice", text, f"https://{host}/{folder}/page")

    meanings = {
        ("a.example", "housing"): "housing",
        ("a.example", "dining"): "dining",
        ("b.example", "housing"): "dining",
        ("b.example", "dining"): "housing",
    }
    places = list(meanings) * 15
    readings = [tagger.read(filed(*place)) for place in places]
    frozen, _ = tagger.train(readings, [[meanings[place]] for place in places])
    taught = tagger.with_model(frozen, 1)
    assert {p: answer(taught, filed(*p)).primary.topic_id for p in meanings} == meanings


def cut_for(right, stated, reviews):
    """The caution of a model with these out-of-fold tags, of which the last are on reviews."""
    space = TopicSpace(Scheme([Topic("a", None, "Food")]), Embedder(ModelSettings()))
    given = [Prediction(each, each, is_off_topic=False) for each in stated[:, None]]
    return caution(space, given, 1.0 * right[:, None], np.arange(len(right))[::-1] < reviews)


@pytest.mark.parametrize(("doubtful_right", "is_accepted"), [(95, True), (70, False)])
def test_tags_that_reviews_do_not_bear_out_fall_below_the_threshold(doubtful_right, is_accepted):
    """Of 300 out-of-fold tags, 200 are sure and nearly all right, and 100 barely pass."""
    right = np.r_[np.arange(200) < 195, np.arange(100) < doubtful_right]
    cut = cut_for(right, np.repeat([0.99, 0.85], [200, 100]), reviews=300)
    sure, doubtful, unsure = lowered(
        Prediction(None, np.array([0.99, 0.85, 0.3]), is_off_topic=False), cut
    ).confidence
    assert (sure > 0.95, doubtful >= 0.8, unsure) == (True, is_accepted, pytest.approx(0.3))


def test_neither_a_few_unlucky_reviews_nor_a_models_answers_move_the_caution():
    stated, wrong_in_ten = np.r_[np.full(40, 0.5), np.linspace(0.88, 0.98, 10)], np.arange(50) < 48
    usual = cut_for(np.full(50, fill_value=True), stated, reviews=50)
    assert cut_for(wrong_in_ten, stated, reviews=50) == usual
    taught = [cut_for(np.full(50, is_right), stated, reviews=0) for is_right in (True, False)]
    assert taught[0] == taught[1] > usual


def test_reviews_teach_which_topics_names_can_be_trusted():
    """No two pages are alike. Naming the first topic means it, and naming the second does not."""
    named = np.random.default_rng(0).random((200, 2, 1)) < 0.5
    table, labels = named.astype("f4"), named[..., 0] * [1.0, 0.0]
    arrays, left_out = wording_ridge.fit(np.eye(200, dtype="f4"), table, labels)
    unseen = wording_ridge.predict(arrays, np.zeros((1, 200), "f4"), np.ones((1, 2, 1), "f4"))
    assert unseen[0] == pytest.approx([1, 0], abs=0.06)
    # A page's own label must not reach its score, on which the ranker is fitted.
    page = named.all(axis=1).argmax()
    labels[page] = 0, 1
    flipped = wording_ridge.fit(np.eye(200, dtype="f4"), table, labels)[1]
    assert flipped[page] == pytest.approx(left_out[page], abs=1e-3)
