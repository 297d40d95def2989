"""Loads the taggers that the settings ask for, each when it is first needed."""

from typing import TYPE_CHECKING

import sqlalchemy as sa

from tagging_platform.core.errors import PlatformError
from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.tags import certifications, learned_models
from tagging_platform.tagging.models.api_keys import api_key
from tagging_platform.tagging.taggers.embedded.identity import (
    PAGES,
    REVIEWS,
    basis,
    embedded_identity,
)
from tagging_platform.tagging.taggers.hosted.prompts import Prompter
from tagging_platform.tagging.tags.answer_store import is_of
from tagging_platform.tagging.tags.answers import EMBEDDED, Identity, Tagger
from tagging_platform.taxonomy.scheme import Scheme

if TYPE_CHECKING:
    from tagging_platform.tagging.taggers.embedded.tagger import EmbeddedTagger
    from tagging_platform.tagging.taggers.hosted.tagger import HostedTagger


class Taggers:
    """Loads taggers lazily, and reloads them when the scheme or the learned model changes."""

    def __init__(self, home: Home, settings: ModelSettings | None = None, job: str = "tag") -> None:
        self.settings = settings or home.settings.model
        self._home = home
        self._job = job
        self._embedded: EmbeddedTagger | None = None
        self._hosted: HostedTagger | None = None

    def main(self, scheme: Scheme) -> Tagger:
        """The tagger of `model.provider`."""
        return self.embedded(scheme) if self.settings.provider == EMBEDDED else self.hosted(scheme)

    def embedded(self, scheme: Scheme) -> "EmbeddedTagger":
        from tagging_platform.tagging.taggers.embedded.tagger import EmbeddedTagger  # noqa: PLC0415

        version, source, key = self._learned_model(scheme)
        identity = embedded_identity(self.settings, scheme, version, source)
        old = self._embedded
        if old and (old.identity, old.scheme.topics) == (identity, scheme.topics):
            return old
        tagger = EmbeddedTagger(self.settings, scheme, self._home.cache)
        if version and key:
            try:
                tagger = tagger.with_model(self._home.lake.read(key), version, source)
            except FileNotFoundError:
                raise PlatformError(
                    f"The learned model {key} is missing from the lake. Restore it from a backup."
                ) from None
        self._embedded = tagger
        return tagger

    def hosted(self, scheme: Scheme) -> "HostedTagger":
        from tagging_platform.tagging.taggers.hosted.tagger import HostedTagger  # noqa: PLC0415

        old = self._hosted
        if old and (old.scheme.version, old.scheme.topics) == (scheme.version, scheme.topics):
            return old
        home = self._home
        own_hosts = home.settings.crawl.own_hosts
        prompter = Prompter(self.settings, home.settings.tagging, scheme, self._job, own_hosts)
        key = api_key(home.secrets, self.settings)
        self._hosted = HostedTagger(prompter, self.settings, home.state, key)
        return self._hosted

    def embedded_identity(self, scheme: Scheme) -> Identity:
        return embedded_identity(self.settings, scheme, *self._learned_model(scheme)[:2])

    @property
    def uses_embedded(self) -> bool:
        return self.settings.provider == EMBEDDED or self._home.settings.tagging.cascade

    def is_cascading(self, scheme: Scheme) -> bool:
        """Whether the embedded tagger is certified, so only unsure pages reach the paid one."""
        if self.settings.provider == EMBEDDED or not self.uses_embedded:
            return False
        is_embedded = is_of(certifications, self.embedded_identity(scheme))
        with self._home.state.read() as connection:
            certified = sa.exists().where(is_embedded, certifications.c.is_certified)
            return bool(connection.scalar(sa.select(certified)))

    def _learned_model(self, scheme: Scheme) -> tuple[int | None, str, str | None]:
        query = (
            sa.select(*learned_models.c["version", "pages", "model_key"])
            .filter_by(scheme=scheme.name, basis=basis(self.settings, scheme))
            .where(learned_models.c.model_key.is_not(None))
            .order_by(learned_models.c.version.desc())
        )
        with self._home.state.read() as connection:
            newest = connection.execute(query).first()
        if newest is None:
            return None, REVIEWS, None
        return newest.version, PAGES if newest.pages else REVIEWS, newest.model_key


def next_version(connection: sa.Connection, scheme_name: str) -> int:
    """The number of the next model that is learned."""
    newest = sa.select(sa.func.max(learned_models.c.version)).filter_by(scheme=scheme_name)
    return (connection.scalar(newest) or 0) + 1
