"""What a site teaches with no review. Here, each subject has words that no model knows."""

import random

import numpy as np
import pytest

from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.storage.lake.layout import MODELS
from tagging_platform.storage.page import Page
from tagging_platform.storage.state.schema.tags import learned_models
from tagging_platform.tagging.quality.retraining import is_learning_due, learn
from tagging_platform.tagging.taggers import site_study
from tagging_platform.tagging.taggers.embedded import identity, site_model
from tagging_platform.tagging.taggers.embedded.identity import PAGES
from tagging_platform.tagging.taggers.embedded.learned_model import LearnedModel, freeze, thaw
from tagging_platform.tagging.taggers.embedded.tagger import EmbeddedTagger
from tagging_platform.tagging.tags.answers import Subject
from tests.seeds import seed_page
from tests.tagging.campus import TREE, in_force, publish_tree, review, run_stage, select, url

pytestmark = pytest.mark.slow

SUBJECTS = {
    "astronomy": (
        "Quillon Varda",
        "stars planets telescopes comet nebula galaxy eclipse orbit",
    ),
    "housing": ("Ostrel Wyndam", "residence halls renting room lease landlord dorm bedroom tenant"),
    "dining": ("Brannoc Tessaly", "meal plans cafeterias lunch dinner menu vegan soup breakfast"),
}
MODEL = "embedded:Xenova/all-MiniLM-L6-v2"
FEWEST = 30


@pytest.fixture(autouse=True)
def small_site(monkeypatch):
    for module in (site_model, site_study):
        monkeypatch.setattr(module, "FEWEST_PAGES", FEWEST)


def invent(count):
    choose = random.Random(0)
    for number in range(count):
        name, words = list(SUBJECTS.values())[number % 3]
        title, *rest = choose.sample(words.split(), 5)
        yield title, f"At {name} this is about the {' and the '.join(rest)}, item {number}."


def subject(title, text):
    return Subject(Page(title=title, text=text, language="en"))


def test_a_site_teaches_its_own_words_whatever_the_order_of_its_pages():
    tagger, pages = EmbeddedTagger(ModelSettings(), TREE), [subject(*page) for page in invent(60)]
    notices = [subject(name, f"{name} is open again.") for name, _ in SUBJECTS.values()]

    def answers(by):
        return [answer for _, answer in by.tag(notices)]

    forwards, backwards = (
        answers(tagger.with_model(tagger.study(order), 1, PAGES)) for order in (pages, pages[::-1])
    )
    assert forwards == backwards
    assert [answer.primary.topic_id for answer in forwards] == list(SUBJECTS)
    assert [answer.primary.topic_id for answer in answers(tagger)] != list(SUBJECTS)
    assert tagger.study(pages[:1] * FEWEST) is None


def test_a_home_is_studied_when_it_has_enough_pages_and_when_they_double(home):
    publish_tree(home)
    seed_page(home, url("waiting"), "Tariffs", "The senate voted to raise the duty on steel.")
    pages = list(enumerate(invent(2 * FEWEST)))

    def add(start, stop):
        for number, page in pages[start:stop]:
            seed_page(home, url(f"p{number}"), *page)
        run_stage(home)
        return in_force(home, f"p{stop - 1}", ["model"])[0][0]

    assert add(0, 3) == MODEL
    assert not is_learning_due(home)
    assert add(3, FEWEST) == f"{MODEL}+pages.v1"
    assert is_learning_due(home)
    assert learn(home).training is None
    assert add(FEWEST, FEWEST + 3) == f"{MODEL}+pages.v1"
    assert in_force(home, "waiting", ["model", "status"])[0] == (f"{MODEL}+pages.v1", "in_review")
    assert not is_learning_due(home)
    seed_page(home, url("last"), "Tort reform", "The court held that the statute bars the claim.")
    assert add(FEWEST + 3, 2 * FEWEST) == f"{MODEL}+pages.v2"
    assert sorted(select(home, learned_models.c.pages)) == [(FEWEST + 1,), (2 * FEWEST + 2,)]


def test_models_of_an_older_recipe_lapse_and_the_site_is_studied_and_learned_again(
    home, monkeypatch
):
    publish_tree(home)
    pages = list(invent(61))
    for number, page in enumerate(pages[:60]):
        seed_page(home, url(f"p{number}"), *page)
    with monkeypatch.context() as older:
        older.setattr(identity, "RECIPE", identity.RECIPE - 1)
        run_stage(home)
        # House habits, which only reviews can teach.
        for number, topic_id in enumerate(["drones", "dining", "housing"] * 14):
            review(home, f"p{number}", topic_id)
        assert learn(home).training.is_adopted
        assert not is_learning_due(home)
    unreadable = home.lake.store(MODELS, freeze({"main": {"old": np.zeros(1)}}), ".npz")
    with home.state.write() as connection:
        connection.execute(learned_models.update().values(model_key=unreadable))

    assert is_learning_due(home)
    assert learn(home).training.is_adopted
    seed_page(home, url("new"), *pages[60])
    run_stage(home)
    assert in_force(home, "new", ["topic_id", "model"])[0] == ("drones", f"{MODEL}+reviews.v4")
    key = max(select(home, *learned_models.c["version", "model_key"]))[1]
    model = LearnedModel.from_arrays(thaw(home.lake.read(key), "main"), None)
    assert (len(model.corpus.vectors), len(model.site.corpus.vectors)) == (42, 60)
