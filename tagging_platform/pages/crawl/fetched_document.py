"""A fetched document, read far enough to decide what to do with it."""

import hashlib
from dataclasses import dataclass
from typing import Self

from ada_url import URL

from tagging_platform.core.text.charsets import decode
from tagging_platform.pages.crawl.guarded_client import resolve_url
from tagging_platform.pages.crawl.markup import Markup, read_markup, refresh_target
from tagging_platform.pages.crawl.outcomes import Capture, PageVersion, Redirect
from tagging_platform.pages.crawl.responses import HTML, PDF, Document


@dataclass(frozen=True)
class FetchedDocument:
    """A page before any script has run."""

    document: Document
    text: str
    markup: Markup

    @classmethod
    def read(cls, document: Document) -> Self:
        text = "" if document.media_type == PDF else decode(document.body, document.content_type)
        if document.media_type == HTML:
            return cls(document, text, read_markup(text))
        return cls(document, text, Markup(hashlib.sha256(document.body).hexdigest()))

    @property
    def needs_scripts(self) -> bool:
        is_route = URL(self.document.url).hash.startswith(("#/", "#!"))
        return self.markup.needs_scripts or (is_route and self.markup.has_scripts)

    def redirect(self) -> Redirect | None:
        here = self.document.url
        target = refresh_target(self.document.refresh or self.markup.refresh)
        url = resolve_url(here, target) if target else here
        return Redirect(url) if url.partition("#")[0] != here.partition("#")[0] else None

    def as_fetched(self) -> Capture:
        document, digest = self.document, self.markup.digest
        version = PageVersion(document.etag, document.last_modified, digest, digest)
        pdf = document.body if document.media_type == PDF else None
        return Capture(version, document.content_type, document.body, pdf=pdf)
