"""Chooses the provider that the settings ask for, and loads each part when it is first needed."""

from functools import cached_property
from typing import TYPE_CHECKING

from tagging_platform.storage.home import Home
from tagging_platform.storage.page import Page
from tagging_platform.tagging.discovery.answers import Clusterer, Profiler
from tagging_platform.tagging.discovery.embedded.background import Background
from tagging_platform.tagging.discovery.embedded.foreign_pages import ForeignPages
from tagging_platform.tagging.discovery.embedded.profiler import EmbeddedProfiler
from tagging_platform.tagging.discovery.hosted.clusterer import HostedClusterer
from tagging_platform.tagging.discovery.hosted.profiler import HostedProfiler
from tagging_platform.tagging.discovery.page_excerpt import PageExcerpt, excerpt_page
from tagging_platform.tagging.discovery.vocabulary import NameVectors
from tagging_platform.tagging.models import languages
from tagging_platform.tagging.models.api_keys import api_key
from tagging_platform.tagging.models.embedder import Embedder
from tagging_platform.tagging.tags.answers import EMBEDDED, OPENAI

if TYPE_CHECKING:
    from tagging_platform.tagging.models.chat import ChatClient

# Pages that are read together can share a topic that none of them would have created alone.
_EMBEDDED_BATCH = 1000
# A hosted model sees the topics of earlier batches only, so these are small.
_HOSTED_BATCH = 24


class Provider:
    """The discovery models. Both providers use the local embedder to compare names."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._is_hosted = home.settings.model.provider == OPENAI
        self.embedded_model = f"{EMBEDDED}:{home.settings.model.embedder}"
        self._foreign: ForeignPages | None = None
        self.batch_size = _HOSTED_BATCH if self._is_hosted else _EMBEDDED_BATCH

    @cached_property
    def vectors(self) -> NameVectors:
        return NameVectors(Embedder(self._home.settings.model))

    @cached_property
    def background(self) -> Background:
        return Background(self._home.settings.discovery, self.vectors, self._home.cache)

    def foreign_pages(self, page: Page) -> ForeignPages | None:
        """What reads this page, if it needs the multilingual model and that can be had."""
        settings = self._home.settings.model
        if self._is_hosted or not languages.needs_multilingual(
            settings, languages.language_of(page)
        ):
            return None
        if self._foreign is None and (embedder := languages.multilingual_embedder(settings)):
            self._foreign = ForeignPages(embedder, self.background, self._home.cache)
        return self._foreign

    def excerpt(self, page: Page, host: str) -> PageExcerpt:
        if foreign := self.foreign_pages(page):
            return foreign.excerpt(page, host)
        return excerpt_page(self.vectors.embedder, page, host, self._home.cache)

    @cached_property
    def profiler(self) -> Profiler:
        if self._is_hosted:
            return HostedProfiler(self._home.settings, self._client)
        return EmbeddedProfiler(
            self._home.settings, self.embedded_model, self.background, self.foreign_pages
        )

    @cached_property
    def clusterer(self) -> Clusterer | None:
        """`None` for the embedded provider, whose grouping is the one that every run ends with."""
        return HostedClusterer(self._home.settings, self._client) if self._is_hosted else None

    @cached_property
    def _client(self) -> "ChatClient":
        from tagging_platform.tagging.models.chat import ChatClient  # noqa: PLC0415 - slow to import

        model = self._home.settings.model
        return ChatClient(model, self._home.state, api_key(self._home.secrets, model))
