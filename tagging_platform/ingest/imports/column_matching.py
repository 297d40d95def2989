"""Lets a user match the columns of a table that is no known log, and remembers the layout."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tagging_platform.core.errors import FieldError, NotFoundError
from tagging_platform.core.files.fields import field_key, leaf_fields
from tagging_platform.core.files.formats import open_tables
from tagging_platform.core.files.table import Table
from tagging_platform.core.files.unpacked_files import unpacked
from tagging_platform.core.settings import load_settings
from tagging_platform.core.settings.ingest import FileSettings, LayoutSettings
from tagging_platform.core.settings.toml_editor import write_entry
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.campaign_names import tidy_name
from tagging_platform.ingest.bronze.staging import Staging
from tagging_platform.ingest.identity.opaque_ids import IdHasher
from tagging_platform.ingest.logs import plain_log
from tagging_platform.ingest.logs.doubts import is_column_of_links
from tagging_platform.ingest.logs.layout_detection import known_keys
from tagging_platform.ingest.logs.log_reader import LogReader
from tagging_platform.storage.home import Home
from tagging_platform.storage.scratch import import_scratch

MOST_EVENT_WORDS = 50
_EXAMPLES = 3
_LONGEST_EXAMPLE = 80


@dataclass(frozen=True)
class UnmatchedTable:
    """A table that is open for matching. `folder` is scratch space."""

    home: Home
    table: Table
    folder: Path

    def examples(self) -> dict[str, list[str]]:
        """A few values of each column. They may name people."""
        found: dict[str, dict[str, None]] = {}
        for record in self.table.first_records:
            for name, text in leaf_fields(dict(record)):
                found.setdefault(name, {})[text.strip()[:_LONGEST_EXAMPLE]] = None
        # A bar separates the paths of a layout, and makes no difference to a column's key.
        return {
            name.replace("|", " "): list(filter(None, texts))[:_EXAMPLES]
            for name, texts in found.items()
            if field_key(name)
        }

    def suggestions(self) -> dict[str, str]:
        """The likeliest column for some keys of a layout, from its header or its cells."""
        examples = self.examples()
        names = {field_key(name): name for name in examples}
        plain = plain_log.plain_layout(self.table.sample).columns
        paths = plain.paths() | {"recipient": [plain.address, plain.person], "date": []}
        found = {
            fact: name
            for fact, choices in paths.items()
            if (name := next(filter(None, (names.get(field_key(p)) for p in choices)), None))
        }
        links = [name for name in examples if is_column_of_links(self.table, name)]
        addresses = [n for n, texts in examples.items() if n not in links and "@" in "".join(texts)]
        if links and found.get("url") not in links:
            found["url"] = links[0]
        return {"recipient": addresses[0], **found} if addresses else found

    def unknown_events(self, column: str) -> list[str]:
        """The words of the whole column that have no known meaning. Opt-outs are rare words."""
        words: dict[str, str] = {}
        for batch in self.table.batches([column]):
            cells = batch.get_column(field_key(column), default=pl.Series(dtype=pl.String))
            words |= {field_key(word): word for word in cells.drop_nulls().unique()}
            if len(words) > MOST_EVENT_WORDS or any("@" in word for word in words.values()):
                raise FieldError("event", f"{column} does not hold a few words for events.")
        return sorted(word for key, word in words.items() if key not in plain_log.MEANINGS)

    def remember(self, name: str, columns: Mapping[str, object]) -> None:
        """Saves the layout under `name`, once it has been seen to read this table."""
        layout = LayoutSettings.model_validate({**columns, "header": self.table.header})
        self._try(name, layout)
        with self.home.local_lock("settings"):
            if name in load_settings(self.home.settings_file).ingest.layouts:
                raise FieldError("name", "Another layout has that name.")
            values = layout.model_dump(mode="json", exclude_defaults=True)
            write_entry(self.home.settings_file, "ingest", "layouts", name, values)

    def _try(self, name: str, layout: LayoutSettings) -> None:
        staging = Staging(self.folder, IdHasher(self.home.state.identity_key()))
        declared = plain_log.declared_layout(name, layout)
        LogReader(self.table, declared, FileSettings(), self.home.settings.ingest, staging).read()
        rows = import_files.scan(staging.row_parts)
        reading = rows.filter(pl.col("event").is_in(["click", "page_view"]))
        reasons = reading.select(pl.when(status="rejected").then("reason")).collect().to_series()
        if reasons.len() and not reasons.has_nulls():
            raise FieldError("url", f"No click or page view could be used ({reasons[0]}).")


@contextmanager
def open_unmatched(home: Home, file: Path, table_name: str) -> Iterator[UnmatchedTable]:
    """`table_name` is the `file` of the error with which its import was refused."""
    known = known_keys(home.settings.ingest)
    with (
        import_scratch(home.cache) as folder,
        unpacked(file, tidy_name(file.name), folder) as members,
    ):
        holders = (member for member in members if table_name.startswith(member.name))
        tables = (table for member in holders for table in open_tables(member, known))
        table = next((table for table in tables if table.name == table_name), None)
        if table is None:
            raise NotFoundError("That table is not in the file.")
        yield UnmatchedTable(home, table, folder)


def forget_layout(home: Home, name: str) -> None:
    """What was imported with it stays as it was read."""
    with home.local_lock("settings"):
        if name not in load_settings(home.settings_file).ingest.layouts:
            raise NotFoundError("There is no such layout.")
        write_entry(home.settings_file, "ingest", "layouts", name, None)
