"""Lets the embedded tagger study the home's pages, until there are reviews to learn from."""

from collections.abc import Callable

import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake.layout import MODELS
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.state.schema.pages import pages
from tagging_platform.storage.state.schema.tags import learned_models
from tagging_platform.storage.state.schema.work import link_stages
from tagging_platform.storage.work.stages import Stage, wanted_in
from tagging_platform.tagging.taggers.cached_answers import load_stored_pages
from tagging_platform.tagging.taggers.embedded.identity import basis
from tagging_platform.tagging.taggers.embedded.site_model import FEWEST_PAGES, MOST_PAGES
from tagging_platform.tagging.taggers.embedded.tagger import EmbeddedTagger
from tagging_platform.tagging.taggers.model_versions import next_version
from tagging_platform.taxonomy.scheme import Scheme


def study_site(
    home: Home, settings: ModelSettings, scheme: Scheme, load: Callable[[Scheme], EmbeddedTagger]
) -> None:
    """Freezes a new model once there are enough pages, and again each time that they double."""
    if not _due_sample(home, settings, scheme):
        return
    with home.lock(f"learning-{scheme.name}"):
        # Another worker may have held the lock to do the same.
        if not (sample := _due_sample(home, settings, scheme)):
            return
        frozen = load(scheme).study(load_stored_pages(home, sample))
        key = home.lake.store(MODELS, frozen, ".npz") if frozen else None
        with home.state.write(changes_marts=False) as connection:
            connection.execute(
                learned_models.insert().values(
                    scheme=scheme.name,
                    version=next_version(connection, scheme.name),
                    basis=basis(settings, scheme),
                    model_key=key,
                    pages=len(sample),
                    reviews=0,
                    last_review_id=0,
                    merit=0,
                    merit_to_beat=0,
                    trained_at=clock.now(),
                )
            )


def _due_sample(home: Home, settings: ModelSettings, scheme: Scheme) -> list[int]:
    """The snapshots to study, if it is time. The order in which they came plays no part."""
    newest = (
        sa.select(learned_models.c.reviews, learned_models.c.pages)
        .filter_by(scheme=scheme.name, basis=basis(settings, scheme))
        .order_by(learned_models.c.version.desc())
    )
    taggable = sa.select(link_stages.c.link_id).where(wanted_in(Stage.TAGS))
    texts = (
        sa.select(sa.func.min(pages.c.snapshot_id))
        .join(links, links.c.snapshot_id == pages.c.snapshot_id)
        .where(links.c.link_id.in_(taggable))
        .group_by(pages.c.text_hash)
        .order_by(pages.c.text_hash)
        .limit(MOST_PAGES)
    )
    with home.state.read() as connection:
        last = connection.execute(newest).first()
        studied: int = last.pages if last else 0
        # A new model would cost the present one the certificates that reviews have earned it.
        if (last and last.reviews) or studied >= MOST_PAGES:
            return []
        sample = list(connection.scalars(texts))
    return sample if len(sample) >= min(max(FEWEST_PAGES, 2 * studied), MOST_PAGES) else []
