"""Finds and numbers the models that the embedded tagger has learned."""

import sqlalchemy as sa

from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.tags import learned_models
from tagging_platform.tagging.taggers.embedded.identity import PAGES, REVIEWS, basis
from tagging_platform.taxonomy.scheme import Scheme


def model_in_force(
    state: State, settings: ModelSettings, scheme: Scheme
) -> tuple[int | None, str, str | None]:
    """Its version, what it was learned from, and its key in the lake."""
    query = (
        sa.select(*learned_models.c["version", "pages", "model_key"])
        .filter_by(scheme=scheme.name, basis=basis(settings, scheme))
        .where(learned_models.c.model_key.is_not(None))
        .order_by(learned_models.c.version.desc())
    )
    with state.read() as connection:
        newest = connection.execute(query).first()
    if newest is None:
        return None, REVIEWS, None
    return newest.version, PAGES if newest.pages else REVIEWS, newest.model_key


def next_version(connection: sa.Connection, scheme_name: str) -> int:
    """The number of the next model that is learned."""
    newest = sa.select(sa.func.max(learned_models.c.version)).filter_by(scheme=scheme_name)
    return (connection.scalar(newest) or 0) + 1
