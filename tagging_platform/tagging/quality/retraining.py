"""Learns from reviews: retrains the embedded tagger, certifies, and re-scores what waits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl
import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.settings.tagging import ModelSettings, TaggingSettings
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake.layout import MODELS
from tagging_platform.storage.state.database import State, upsert
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.state.schema.pages import snapshots
from tagging_platform.storage.state.schema.reviews import audit_draws, reviews
from tagging_platform.storage.state.schema.tags import learned_models, lessons, taggings
from tagging_platform.storage.work.stages import Stage, enqueue
from tagging_platform.tagging.reviews.topic_choices import offered_scheme
from tagging_platform.tagging.reviews.verdicts import OWNER_ID
from tagging_platform.tagging.taggers.cached_answers import (
    as_tagging,
    ask_in_shadow,
    load_stored_page,
    load_stored_pages,
    questions,
)
from tagging_platform.tagging.taggers.embedded.identity import basis
from tagging_platform.tagging.taggers.loader import Taggers
from tagging_platform.tagging.taggers.model_versions import next_version
from tagging_platform.tagging.tags.acceptance import TagStatus
from tagging_platform.tagging.tags.answer_store import store_tagging
from tagging_platform.tagging.tags.answers import EMBEDDED, Answer
from tagging_platform.tagging.tags.correctness import merit
from tagging_platform.tagging.tags.effective_tags import tags_now
from tagging_platform.tagging.tags.labelled_pages import Labelled, labelled_pages
from tagging_platform.tagging.tags.model_lessons import count_model_answers, model_lessons
from tagging_platform.taxonomy.scheme import TAXONOMY, Scheme

FEWEST_REVIEWS = 40
# Training waits until the reviews that are new or undone reach this share of those last used.
RETRAIN_SHARE = 0.1
# Two models are compared on the audits alone where there are this many, else on every review.
_AUDITS_TO_COMPARE = 200


@dataclass(frozen=True)
class Training:
    """The held-out scores of a retrained model and of the model that it would replace."""

    version: int
    merit: float
    merit_to_beat: float

    @property
    def is_adopted(self) -> bool:
        return self.merit > self.merit_to_beat


@dataclass(frozen=True)
class LearningReport:
    """What one round of learning did. `requeued` links are due in the `tags` stage again."""

    reviews: int = 0
    audits: int = 0
    training: Training | None = None
    requeued: int = 0


def is_learning_due(home: Home, scheme_name: str = TAXONOMY) -> bool:
    """Whether anything that `learn` reads has changed. It loads no model and no page."""
    scheme = offered_scheme(home.state, home.exclusions_file, scheme_name)
    inputs = _inputs(home, scheme) if scheme else None
    with home.state.read() as connection:
        last = connection.scalar(sa.select(lessons.c.fingerprint).filter_by(scheme=scheme_name))
    return inputs not in (None, last)


def learn(home: Home, scheme_name: str = TAXONOMY, *, retrain: bool = False) -> LearningReport:
    """Retrains and recertifies, with no paid call. `retrain` trains even on few new reviews."""
    from tagging_platform.tagging.quality.certificates import recertify  # noqa: PLC0415 - slow to import

    taggers = Taggers(home)
    # A model builds on the study of the site, which lapses with it.
    if scheme_name == TAXONOMY and (tree := offered_scheme(home.state, home.exclusions_file)):
        taggers.prepare(tree)
    with home.lock(f"learning-{scheme_name}"):
        scheme = offered_scheme(home.state, home.exclusions_file, scheme_name)
        inputs = _inputs(home, scheme) if scheme else None
        if scheme is None or inputs is None:
            return LearningReport()
        labelled = labelled_pages(home.state, home.exclusions_file, scheme_name)
        usable = [page for page in labelled if page.topics_in(scheme) is not None]
        # Other schemes are certified alike, but their tags come from stages of their own.
        is_taught = scheme_name == TAXONOMY and taggers.uses_embedded
        training = None
        answered = (
            model_lessons(home.state, home.settings.tagging, scheme)
            if is_taught and _model_answers(home, scheme)
            else {}
        )
        if is_taught and len(usable) + len(answered) >= FEWEST_REVIEWS:
            training = _train_challenger(home, taggers, scheme, usable, answered, is_forced=retrain)
        recertify(home.state, home.settings.tagging, scheme_name, labelled)
        is_new_model = training is not None and training.is_adopted
        requeued = (
            _requeue_waiting(
                home.state, home.settings.tagging, taggers, scheme, is_new_model=is_new_model
            )
            if is_taught
            else 0
        )
        with home.state.write(changes_marts=False) as connection:
            row = {"scheme": scheme_name, "fingerprint": inputs}
            upsert(connection, lessons, [row], update=["fingerprint"])
    return LearningReport(len(usable), sum(page.is_audit for page in usable), training, requeued)


def _inputs(home: Home, scheme: Scheme) -> str | None:
    """A digest of all that learning depends on; `None` until there is something to learn from."""
    of_scheme = reviews.c.scheme == scheme.name
    reviewed = sa.select(OWNER_ID).join_from(reviews, links).where(of_scheme)
    queries = (
        sa.select(sa.func.count(), sa.func.count(reviews.c.undone_at)).where(of_scheme),
        sa.select(sa.func.count()).where(
            audit_draws.c.scheme == scheme.name, audit_draws.c.link_id.in_(reviewed)
        ),
        sa.select(sa.func.count())
        .join_from(taggings, snapshots)
        .where(taggings.c.scheme == scheme.name, taggings.c.is_live)
        .where(snapshots.c.link_id.in_(reviewed)),
        # A model that has studied the site is given the pages that wait.
        sa.select(sa.func.count(learned_models.c.model_key)).where(
            learned_models.c.scheme == scheme.name, learned_models.c.pages > 0
        ),
    )
    with home.state.read() as connection:
        counts = [count for query in queries for count in connection.execute(query).one()]
    model, tagging = home.settings.model, home.settings.tagging
    settings = model.provider, tagging.target_precision, tagging.accept_threshold, tagging.cascade
    # Each paid run adds answers, so they are counted in steps as large as a retraining needs.
    steps = int(math.log(_model_answers(home, scheme) or 1, 1 + RETRAIN_SHARE))
    has_lessons = counts[0] or counts[-1] or steps
    return fingerprint(counts, steps, settings, basis(model, scheme)) if has_lessons else None


def _model_answers(home: Home, scheme: Scheme) -> int:
    """How many answers of stronger models there are, if they are enough and can be learned from."""
    from tagging_platform.tagging.models.embedder import find_model  # noqa: PLC0415 - slow to import

    if scheme.name != TAXONOMY or not Taggers(home).uses_embedded:
        return 0
    with home.state.read() as connection:
        count = count_model_answers(connection, scheme)
    return count if count >= FEWEST_REVIEWS and find_model(home.settings.model) else 0


def _train_challenger(
    home: Home,
    taggers: Taggers,
    scheme: Scheme,
    labelled: Sequence[Labelled],
    answered: Mapping[int, list[str]],
    *,
    is_forced: bool,
) -> Training | None:
    """`answered` has a stronger model's topics for further snapshots."""
    found = [(page, load_stored_page(home, page.snapshot_id)) for page in labelled]
    labelled = [page for page, stored in found if stored]
    # The reviews go last, so that they are kept if there are too many pages or two are the same.
    pages = load_stored_pages(home, list(answered))
    labels, first_review = [answered[page.snapshot_id] for page in pages], len(pages)
    pages += [stored for _, stored in found if stored]
    labels += [page.topics_in(scheme) or [] for page in labelled]
    incumbent = taggers.embedded(scheme)
    # Where it learned from a page, the stored answer is a cross-fitted one, so this is fair.
    given = ask_in_shadow(home.state, incumbent, pages)
    old_answers = [a for page in pages if isinstance(a := given[page.snapshot_id], Answer)]
    if not (
        is_forced
        or _has_enough_new_reviews(home.state, home.settings.model, scheme, labelled, first_review)
    ):
        return None
    trained = incumbent.train([incumbent.read(page) for page in pages], labels, first_review)
    if trained is None:
        return None
    frozen, new_answers = trained
    audited = [i for i, page in enumerate(labelled, first_review) if page.is_audit]
    # People judge between two models as soon as their reviews are enough.
    everything = range(first_review if len(labelled) >= FEWEST_REVIEWS else 0, len(pages))
    judged = audited if len(audited) >= _AUDITS_TO_COMPARE else everything
    new_merit, old_merit = (
        merit(scheme, [answers[i] for i in judged], [labels[i] for i in judged])
        for answers in (new_answers, old_answers)
    )
    with home.state.read() as connection:
        training = Training(next_version(connection, scheme.name), new_merit, old_merit)
    key = home.lake.store(MODELS, frozen, ".npz") if training.is_adopted else None
    challenger = incumbent.with_model(frozen, training.version)
    results = zip(pages, questions(challenger, pages), new_answers, strict=True)
    with home.state.write(changes_marts=False) as connection:
        connection.execute(
            learned_models.insert().values(
                **vars(training),
                scheme=scheme.name,
                basis=basis(taggers.settings, scheme),
                model_key=key,
                reviews=len(pages),
                last_review_id=labelled[-1].review_id if labelled else 0,
                trained_at=clock.now(),
            )
        )
        for result in results if training.is_adopted else ():
            store_tagging(connection, as_tagging(challenger, *result), is_live=False)
    return training


def _has_enough_new_reviews(
    state: State,
    settings: ModelSettings,
    scheme: Scheme,
    labelled: Sequence[Labelled],
    answered: int,
) -> bool:
    query = (
        sa.select(learned_models.c.reviews, learned_models.c.last_review_id)
        .filter_by(scheme=scheme.name, basis=basis(settings, scheme))
        .order_by(learned_models.c.version.desc())
    )
    with state.read() as connection:
        last = connection.execute(query).first()
    if last is None:
        return True
    new = sum(page.review_id > last.last_review_id for page in labelled)
    changed = new + abs(last.reviews - (len(labelled) + answered - new))
    # Many answers of a model must not put off learning from a few reviews.
    is_reviewed_anew = new > 0 and new >= RETRAIN_SHARE * (len(labelled) - new)
    return bool(changed >= RETRAIN_SHARE * last.reviews or is_reviewed_anew)


def _requeue_waiting(
    state: State, settings: TaggingSettings, taggers: Taggers, scheme: Scheme, *, is_new_model: bool
) -> int:
    """Queues the waiting links that today's embedded model has not scored, where that is free."""
    model, identity = pl.col("model"), taggers.embedded_identity(scheme)
    if taggers.settings.provider == EMBEDDED:
        is_free = model.str.starts_with(f"{EMBEDDED}:") & (model != identity.model)
    elif is_new_model and taggers.is_cascading(scheme):
        # A page that stays unsure reuses the paid model's cached answer.
        is_free = model == taggers.hosted(scheme).identity.model
    else:
        return 0
    # Tags under an older tree stay as they are until a backfill is asked for.
    waiting = tags_now(state, settings, scheme.name).filter(
        is_free, scheme_version=scheme.version, rank=1, status=TagStatus.IN_REVIEW.value
    )
    if not waiting.is_empty():
        with state.write() as connection:
            enqueue(connection, Stage.TAGS, waiting["link_id"], again=True)
    return waiting.height
