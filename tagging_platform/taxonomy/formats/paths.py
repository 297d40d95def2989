"""Text with a path on each line, `A > B > C`, each perhaps after an id."""

import csv
import re
from itertools import takewhile

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.fields import field_key
from tagging_platform.taxonomy.formats.entries import (
    PATH_STEP,
    ParsedTaxonomy,
    TopicRecord,
    split_path,
)
from tagging_platform.taxonomy.formats.topic_fields import FIELDS
from tagging_platform.taxonomy.formats.topic_tables import KNOWN_HEADERS

# Google writes "1 - A > B", and Shopify "gid://shopify/TaxonomyCategory/ap : A > B".
_AFTER_ID = r"(?:([^\s,;]+)(?:\s+[-:\u2013]|:)\s+|(\d+)[,;\t]\s*)(.+)"
_WITH_ID = re.compile(rf"(?=[^\s,;]*[\d/]){_AFTER_ID}")
# Once the lines are known to begin with ids, one of letters alone is an id too.
_WITH_ANY_ID = re.compile(_AFTER_ID)
_COMMENT = re.compile(r"^#.*|\s#\s+\D.*")
_HEADERS = frozenset([*FIELDS["path"], *FIELDS["name"], "taxonomy"])
_PADDING = " \t,;\u00a0\u200b\ufeff"


def is_path_list(text: str) -> bool:
    """Whether the lines are paths alone. A table has a header, or a separator on every line."""
    lines = [line for _, line in _lines(text)][:200]
    paths = [match[3] if (match := _WITH_ID.fullmatch(line)) else line for line in lines]
    above = takewhile(lambda line: not PATH_STEP.search(line), lines)
    headers = [cells for line in above if len(cells := re.split(r"[,;\t|]", line)) > 1]
    return (
        any(map(PATH_STEP.search, paths))
        and not any(_is_header(field_key(cell)) for cells in headers for cell in cells)
        and not any(sum(mark in path for path in paths) > 0.9 * len(paths) for mark in ",;\t|")
    )


def _is_header(key: str) -> bool:
    return key in KNOWN_HEADERS or key.endswith(("code", "title"))


def has_ids(text: str) -> bool:
    """Whether most lines begin with an id. With a colon after it, they would pass for YAML."""
    lines = _lines(text)
    numbered = sum(bool(_WITH_ID.fullmatch(line)) for _, line in lines)
    matches = [found for _, line in lines if (found := _WITH_ANY_ID.fullmatch(line))]
    ids = {found[1] or found[2] for found in matches}
    are_distinct = len(ids) == len(matches) == len(lines)
    return numbered * 2 > len(lines) or (are_distinct and (numbered > 0 or " : " in text))


def read_paths(file: str, text: str) -> ParsedTaxonomy:
    lines = _lines(text)
    for index, (_, line) in enumerate(takewhile(lambda row: not PATH_STEP.search(row[1]), lines)):
        if field_key(line) in _HEADERS and not lines[index + 1][1].startswith(line):
            lines = lines[index + 1 :]
            break
    are_ids_given = has_ids("\n".join(line for _, line in lines))
    matches = [_WITH_ANY_ID.fullmatch(line) if are_ids_given else None for _, line in lines]
    # A title such as "Version: 2" has the shape of an id, but no other line lies beneath it.
    if are_ids_given and not _WITH_ID.fullmatch(lines[0][1]) and (first := matches[0]):
        is_named_again = any(first[3] in line for _, line in lines[1:])
        matches[0] = first if is_named_again or " : " in lines[0][1] else None
    listing = ParsedTaxonomy(file)
    for (number, line), match in zip(lines, matches, strict=True):
        topic_id, path = (match[1] or match[2], match[3]) if match else (None, line)
        if are_ids_given and not match:
            if listing.entries or PATH_STEP.search(line):
                raise FileError(file, "the other lines begin with an id, and this does not", number)
            continue
        steps = split_path(_unquoted(path))
        listing.add_at(steps, TopicRecord(number, steps[-1], topic_id))
    return listing


def _lines(text: str) -> list[tuple[int, str]]:
    trimmed = (_unquoted(line.strip(_PADDING)) for line in text.split("\n"))
    bare = (_COMMENT.sub("", line).rstrip() for line in trimmed)
    return [(number, line) for number, line in enumerate(bare, start=1) if line]


def _unquoted(text: str) -> str:
    """Removes the quotes that a spreadsheet puts round a line with a comma."""
    cells = next(csv.reader([text])) if text.startswith('"') and text.endswith('"') else ()
    return cells[0] if len(cells) == 1 else text
