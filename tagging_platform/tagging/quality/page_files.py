"""Reads the JSON Lines of pages that `classify` and `eval` take."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StrictInt,
    StrictStr,
    ValidationError,
)

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.text import TextFile
from tagging_platform.core.files.unpacked_files import unpacked
from tagging_platform.storage.page import Page
from tagging_platform.tagging.reviews.topic_choices import unknown_topic
from tagging_platform.tagging.tags.answers import Subject
from tagging_platform.taxonomy.scheme import Scheme


def _as_list(labels: object) -> object:
    return [labels] if isinstance(labels, str | int) else labels


def _checked_url(url: str) -> str:
    urlsplit(url)
    return url


class _Line(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: StrictInt | StrictStr
    title: str | None = None
    text: str | None
    description: str | None = None
    url: Annotated[str, AfterValidator(_checked_url)] | None = None
    publisher_labels: list[str] | None = None
    labels: Annotated[list[str] | None, BeforeValidator(_as_list)] = None


@dataclass(frozen=True)
class FilePage:
    """A page from a file. Empty `labels` means that no topic fits, or that none were read."""

    id: int | str
    page: Page
    labels: list[str]
    url: str = ""

    @property
    def subject(self) -> Subject:
        return Subject(self.page, url=self.url)


def read_pages(path: Path, labels_of: Scheme | None = None) -> list[FilePage]:
    """The pages in the file. Given `labels_of`, each must have `labels` from that scheme."""
    with unpacked(path, str(path)) as members:
        texts = [(member.name, TextFile(member)) for member in members]
        pages = [
            _page(name, number, line, labels_of)
            for name, text in texts
            for first, block in text.blocks()
            for number, line in enumerate(block.split(b"\n"), start=first)
            if line.strip()
        ]
    if not pages:
        raise FileError(str(path), "it holds no pages")
    return pages


def _page(file: str, number: int, line: bytes, labels_of: Scheme | None) -> FilePage:
    try:
        # Half of a surrogate pair, left by a text cut short, is valid JSON but not valid text.
        mended = json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace")
        record = _Line.model_validate_json(mended)
    except ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            raise FileError(file, "each line must be one JSON object", number) from None
        raise FileError(file, f"{fault['loc'][0]}: {fault['msg']}", number) from None
    except (ValueError, RecursionError):
        raise FileError(file, "it is not JSON Lines, with one page to a line", number) from None
    page = Page(
        title=record.title or "",
        description=record.description or "",
        text=record.text or "",
        publisher_labels=tuple(record.publisher_labels or ()),
    )
    if labels_of is None:
        return FilePage(record.id, page, [], record.url or "")
    if record.labels is None:
        raise FileError(file, "the page has no labels; write [] where no topic fits", number)
    labels = [label.strip() for label in record.labels]
    if unknown := [label for label in labels if label not in labels_of]:
        raise FileError(file, unknown_topic(labels_of, unknown[0]), number)
    return FilePage(record.id, page, labels, record.url or "")
