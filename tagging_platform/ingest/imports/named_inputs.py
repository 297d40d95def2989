"""What users name on the command line: files, folders and the addresses of sitemaps."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from tagging_platform.core.errors import InputError
from tagging_platform.core.files.unpacked_files import check_file
from tagging_platform.core.settings.crawl import CrawlSettings
from tagging_platform.ingest.bronze.campaign_names import name_of_file, tidy_name
from tagging_platform.ingest.imports.sitemaps import download_to

Source = Path | str

_CLUTTER = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class OpenedSource:
    """A source as a local file. `origin` is the folder or the address that it came from."""

    name: str
    path: Path
    origin: Path | str
    campaign: str | None = None


def expand_sources(arguments: Iterable[Source]) -> list[Source]:
    """Replaces each folder by its files. A missing file stays, for its import to report."""
    sources: list[Source] = []
    for argument in arguments:
        if _is_address(argument):
            sources.append(argument)
        elif (path := Path(argument)).is_dir():
            files = sorted(file for file in path.rglob("*") if _is_wanted(file, path))
            if not files:
                raise InputError(f"The folder {path} holds no files")
            # Oldest first, so that the latest revision of a draft is the one that stands.
            sources += sorted(files, key=os.path.getmtime)
        else:
            sources.append(path)
    return list(dict.fromkeys(sources))


@contextmanager
def open_source(source: Source, settings: CrawlSettings) -> Iterator[OpenedSource]:
    if not _is_address(source):
        path = Path(source)
        check_file(path, str(path))
        yield OpenedSource(tidy_name(path.name), path, path.parent)
        return
    with tempfile.TemporaryDirectory() as folder:
        download_to(Path(folder, "download"), str(source), settings)
        # A query or a password may be secret, so the name has neither.
        address = urlsplit(str(source))
        name, title = f"{address.hostname}{address.path}", name_of_file(address.path)
        yield OpenedSource(
            name, Path(folder, "download"), source, f"{address.hostname} {title}".strip()
        )


def _is_address(source: Source) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def _is_wanted(file: Path, folder: Path) -> bool:
    is_hidden = any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    return file.is_file() and not is_hidden and file.name.lower() not in _CLUTTER
