"""Downloads sitemaps, and follows sitemap indexes."""

from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from tagging_platform.core.errors import FileError, InputError
from tagging_platform.core.files import limits
from tagging_platform.core.files.text import TextFile
from tagging_platform.core.files.unpacked_files import unpacked
from tagging_platform.core.settings.crawl import CrawlSettings
from tagging_platform.ingest.imports.feeds import FEED
from tagging_platform.ingest.imports.link_documents import LinkDocument, read_markup, read_pasted

MAX_SITEMAPS = 1_000
MAX_LINKS = 2_000_000


def download_to(path: Path, url: str, settings: CrawlSettings) -> None:
    """Downloads under the crawler's SSRF guard, which also refuses action links."""
    from tagging_platform.pages.crawl.download import download  # noqa: PLC0415 - slow to import

    path.write_bytes(download(url, settings, limits.MAX_DOCUMENT_BYTES))


def follow_index(
    index: LinkDocument, name: str, origin: Path | str, settings: CrawlSettings, scratch: Path
) -> None:
    """Adds the links of every sitemap beneath `index`. Raises `FileError` if any one fails."""
    waiting = list(dict.fromkeys(index.sitemaps))
    seen = set(waiting)
    while waiting:
        if len(seen) > MAX_SITEMAPS or len(index.links) > MAX_LINKS:
            limit = f"{MAX_SITEMAPS:,} sitemaps or {MAX_LINKS:,} links"
            raise FileError(name, f"it leads to over {limit}; import its sitemaps one by one")
        try:
            found = _read(waiting.pop(0), origin, settings, scratch)
        except InputError as error:
            raise FileError(name, f"a sitemap in it cannot be read. {error}") from None
        for document in found:
            index.links += [(url, None) for url, _ in document.links]
            waiting += [url for url in dict.fromkeys(document.sitemaps) if url not in seen]
            seen.update(document.sitemaps)


def _read(
    url: str, origin: Path | str, settings: CrawlSettings, scratch: Path
) -> list[LinkDocument]:
    """Reads one sitemap, from a copy beside a local index if there is one, else by download."""
    try:
        address = urlsplit(url)
    except ValueError:
        raise InputError("Its address is malformed") from None
    file_name = PurePosixPath(unquote(address.path)).name
    path = origin / file_name if isinstance(origin, Path) and not address.query else None
    if path is None or not file_name.endswith((".xml", ".xml.gz")) or not path.is_file():
        path = scratch / "sitemap"
        download_to(path, url, settings)
    with unpacked(path, file_name, scratch) as members:
        texts = [TextFile(member) for member in members]
        documents = [read_markup(text) or read_pasted(text.whole(), "sitemap") for text in texts]
    if any(document.label not in ("sitemap", FEED) for document in documents):
        raise FileError(file_name, "it is a web page, not a sitemap")
    return documents
