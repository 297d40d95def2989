"""Taxonomies as files: the user's own, and the starters."""

import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tagging_platform.core.bundled_data import STARTER_TAXONOMIES
from tagging_platform.core.errors import FileError, InputError
from tagging_platform.core.files import limits
from tagging_platform.core.files.formats import open_tables
from tagging_platform.core.files.json_tables import is_json
from tagging_platform.core.files.table import Table
from tagging_platform.core.files.text import TextFile
from tagging_platform.core.files.unpacked_files import Member, unpacked
from tagging_platform.taxonomy.formats import annif, nested, paths, topic_tables
from tagging_platform.taxonomy.formats.entries import ParsedTaxonomy
from tagging_platform.taxonomy.formats.tree_assembly import assemble
from tagging_platform.taxonomy.scheme import Scheme

MAX_BYTES = 32 * limits.MB

_PASTED = re.compile(r"^(?:```\w*|//.*)$", re.MULTILINE)
# Quoted cells are matched too, so that a line inside one is never taken for a comment.
_COMMENT = re.compile(
    r"^(?P<comment> *(?:#[ #].*|#[^,;\t|\n\d]* [^,;\t|\n]*|#|//.*))$"
    r'|(?<![^,;\t|\n])"(?:[^"]|"")*+"',
    re.MULTILINE,
)
_XML_START = re.compile(r"\s*<[?!\w]")
_TURTLE_START = re.compile(
    r"(?:\s*#.*\n)*+\s*(?:@prefix|@base|(?i:prefix|base) .*<|<\w+:[^ >]*>\s+[<a])"
)


@dataclass(frozen=True)
class TaxonomyFile:
    """A file's tree, with notes on whatever was left out, mended or decided."""

    tree: Scheme
    notes: list[str]


def read_taxonomy(path: Path) -> Scheme:
    return read_taxonomy_file(path).tree


def read_taxonomy_file(
    path: Path, known: Scheme | None = None, language: str | None = None
) -> TaxonomyFile:
    """The tree in a file of any layout. Topics with no id keep the one they have in `known`."""
    with unpacked(path, str(path)) as members:
        if len(members) > 1:
            raise FileError(str(path), f"it holds {len(members)} files; import one of them")
        listing = _read(members[0], language)
    return TaxonomyFile(assemble(listing, known), listing.notes)


def _read(member: Member, language: str | None) -> ParsedTaxonomy:
    if member.path.stat().st_size > MAX_BYTES:
        raise FileError(member.name, f"it is over {limits.megabytes(MAX_BYTES)}, the limit")
    if member.form == "text":
        listing = _read_text(member, source := TextFile(member), language)
        listing.notes += source.notes
        return listing
    return topic_tables.read_rows(_one_table(member), language)


def _read_text(member: Member, source: TextFile, language: str | None) -> ParsedTaxonomy:
    file, text = member.name, _PASTED.sub("", source.whole())
    if annif.is_subject_list(bare := _without_comments(text)):
        return annif.read_subjects(file, bare)
    is_turtle = bool(_TURTLE_START.match(text))
    if is_turtle or _XML_START.match(text):
        from tagging_platform.taxonomy.formats.skos import read_skos  # noqa: PLC0415 - slow

        return read_skos(file, text, language, is_xml=not is_turtle)
    if is_json(source) and nested.is_nested(text):
        return nested.read_json(file, text, language)
    if file.lower().endswith((".yaml", ".yml")):
        return nested.read_yaml(file, text, language)
    return _read_unmarked(member, text, language, is_of_json=is_json(source))


def _read_unmarked(
    member: Member, text: str, language: str | None, *, is_of_json: bool
) -> ParsedTaxonomy:
    """Text that does not declare its kind is a table, unless it plainly is something else."""
    is_yaml = nested.is_yaml(text) and not (paths.has_ids(text) and paths.is_path_list(text))
    if not is_of_json and not is_yaml and paths.is_path_list(text):
        return paths.read_paths(member.name, text)
    with tempfile.TemporaryDirectory() as folder:
        try:
            table = _table_without_comments(member, Path(folder))
        except FileError:
            if is_of_json:
                return nested.read_json(member.name, text, language)
            if is_yaml and not re.search(r"[,;\t].*\n.*[,;\t]", text):
                return nested.read_yaml(member.name, text, language)
            raise
        return topic_tables.read_rows(table, language)


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: "" if found["comment"] else found[0], text)


def _table_without_comments(member: Member, folder: Path) -> Table:
    text = TextFile(member).whole()
    if (bare := _without_comments(text)) != text:
        (folder / "table").write_text(bare, encoding="utf-8")
        # If this fails, the header itself may be written as a comment.
        with suppress(FileError):
            return _one_table(replace(member, path=folder / "table"))
    return _one_table(member)


def _one_table(member: Member) -> Table:
    found = open_tables(member, topic_tables.KNOWN_HEADERS)
    if not found:
        raise FileError(member.name, "it is empty")
    fitting = [table for table in found if topic_tables.is_taxonomy(table)]
    if not fitting:
        raise topic_tables.explain_header(found[0])
    if len(fitting) > 1:
        cause = f"both {fitting[0].name} and {fitting[1].name} could be meant; keep one"
        raise FileError(member.name, cause)
    return fitting[0]


def starters() -> dict[str, Path]:
    """The newest version of each starter taxonomy, by name."""
    files = STARTER_TAXONOMIES.glob("*.v*.csv")
    oldest_first = sorted(files, key=lambda file: int(file.suffixes[-2].removeprefix(".v")))
    return {file.name.partition(".")[0]: file for file in oldest_first}


def find_taxonomy(file_or_starter: str) -> Path:
    """The file of that name if there is one, else the starter of that name."""
    if (path := Path(file_or_starter)).is_file():
        return path
    if starter := starters().get(file_or_starter.lower()):
        return starter
    names = ", ".join(sorted(starters()))
    raise InputError(f"{file_or_starter} is neither a file nor a starter taxonomy ({names})")
