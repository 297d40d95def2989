"""Loads the taggers that the settings ask for, each when it is first needed."""

from typing import TYPE_CHECKING

import sqlalchemy as sa

from tagging_platform.core.errors import PlatformError
from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.schema.tags import certifications
from tagging_platform.tagging.models.api_keys import api_key
from tagging_platform.tagging.taggers.embedded.identity import embedded_identity
from tagging_platform.tagging.taggers.hosted.prompts import Prompter
from tagging_platform.tagging.taggers.model_versions import model_in_force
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

    def prepare(self, scheme: Scheme) -> None:
        """Does what the main tagger needs before a run: the embedded one studies the site."""
        if self.settings.provider == EMBEDDED:
            from tagging_platform.tagging.taggers.site_study import study_site  # noqa: PLC0415

            study_site(self._home, self.settings, scheme, self.embedded)

    def main(self, scheme: Scheme) -> Tagger:
        """The tagger of `model.provider`."""
        return self.embedded(scheme) if self.settings.provider == EMBEDDED else self.hosted(scheme)

    def embedded(self, scheme: Scheme) -> "EmbeddedTagger":
        from tagging_platform.tagging.taggers.embedded.tagger import EmbeddedTagger  # noqa: PLC0415

        version, source, key = model_in_force(self._home.state, self.settings, scheme)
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
        version, source, _ = model_in_force(self._home.state, self.settings, scheme)
        return embedded_identity(self.settings, scheme, version, source)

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
