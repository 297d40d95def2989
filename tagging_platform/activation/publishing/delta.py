"""Writes the marts, and dbt's sources if asked, as Delta tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
import yaml

from tagging_platform.activation.publishing.published_marts import (
    OURS,
    Mart,
    not_ours,
    read_marts,
    scan_in_utc,
)
from tagging_platform.core.bundled_data import DBT_PROJECT
from tagging_platform.core.errors import InputError, UnavailableError
from tagging_platform.core.permissions import PRIVATE_FOLDER
from tagging_platform.core.settings import Settings
from tagging_platform.ingest.suppression.privacy_requests import has_unfinished_requests
from tagging_platform.marts.build.build_cache import BuildCache
from tagging_platform.marts.build.frozen_sources import freeze_sources
from tagging_platform.marts.build.lasting_sources import leave_out_withheld_holdouts
from tagging_platform.storage.home import Home
from tagging_platform.storage.scratch import import_scratch
from tagging_platform.storage.state.markers import read_marker, write_marker

if TYPE_CHECKING:
    from deltalake import DeltaTable

SOURCE_PREFIX = "lake_"
_NAMES = "delta_table_names"

# Statistics would put addresses in the log, which no vacuum clears.
_PROPERTIES = {"delta.dataSkippingNumIndexedCols": "0"}


class DeltaFolder:
    """The tables beneath `publish.delta_url`."""

    def __init__(self, settings: Settings) -> None:
        self.url = str(settings.publish.delta_url).rstrip("/")
        self._options = {k: v.get_secret_value() for k, v in settings.publish.delta_options.items()}
        if self.url.startswith("s3://") and (endpoint := settings.lake.endpoint_url):
            self._options = {"aws_endpoint_url": endpoint, "allow_http": "true", **self._options}

    def find(self, name: str) -> "DeltaTable | None":
        from deltalake import DeltaTable  # noqa: PLC0415 - an extra
        from deltalake.exceptions import TableNotFoundError  # noqa: PLC0415

        try:
            return DeltaTable(f"{self.url}/{name}", storage_options=self._options)
        except TableNotFoundError:
            return None

    def overwrite(self, name: str, rows: pl.LazyFrame, description: str) -> None:
        if (table := self.find(name)) and not _is_ours(table):
            raise not_ours(f"{self.url}/{name}", "publish.delta_url")
        rows.sink_delta(
            f"{self.url}/{name}",
            mode="overwrite",
            storage_options=self._options,
            credential_provider=None,
            delta_write_options={
                "schema_mode": "overwrite",
                "description": description,
                "configuration": _PROPERTIES,
            },
        )


@contextmanager
def open_delta(settings: Settings) -> Iterator[DeltaFolder]:
    try:
        from deltalake.exceptions import DeltaError  # noqa: PLC0415 - an extra
    except ImportError:
        raise InputError("publish.delta_url needs the `delta` extra.") from None
    folder = DeltaFolder(settings)
    try:
        if "://" not in folder.url:
            # The tables name people. A folder that exists keeps the access that it was given.
            Path(folder.url).mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        yield folder
    except (DeltaError, OSError) as error:
        cause = " ".join(str(error).split())[:300]
        raise UnavailableError(f"Cannot write Delta tables to {folder.url}: {cause}") from None


def publish_to_delta(home: Home, marts: Sequence[Mart]) -> list[str]:
    # Noted first: a model of the home's may be gone by the time that an erasure must empty it.
    names = {*_known_names(home), *(mart.name for mart in read_marts(home))}
    write_marker(home.state, _NAMES, " ".join(sorted(names)))
    with open_delta(home.settings) as folder:
        for mart in marts:
            folder.overwrite(mart.name, _with_topic_key(mart.scan()), mart.description)
        written = [mart.name for mart in marts]
        if home.settings.publish.delta_sources:
            written += _write_sources(home, folder)
        _drop_old_versions(home, folder, written)
    return written


def _with_topic_key(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Power BI relates tables by one column, and Direct Lake cannot compute one."""
    if not {"scheme", "topic_id"} <= set(rows.collect_schema()):
        return rows
    return rows.with_columns(topic_key=pl.concat_str("scheme", "topic_id", separator=":"))


def _write_sources(home: Home, folder: DeltaFolder) -> list[str]:
    written = []
    with import_scratch(home.cache) as scratch, BuildCache(home).writing():
        sources = freeze_sources(home, scratch / "sources").folder
        leave_out_withheld_holdouts(sources)
        for source in sorted(sources.iterdir()):
            written.append(SOURCE_PREFIX + source.name)
            rows = scan_in_utc(sorted(source.iterdir()))
            folder.overwrite(written[-1], rows, f"A source of the dbt project. {OURS}")
    return written


def _drop_old_versions(home: Home, folder: DeltaFolder, written: Sequence[str]) -> None:
    """Vacuums old versions. An unpublished table is emptied, so that it keeps no erased person."""
    must_forget = has_unfinished_requests(home.state) or home.settings.privacy.retention_days
    hours = 0 if must_forget else home.settings.publish.delta_keep_hours
    names = [*_known_names(home), *_source_names()]
    for name in names:
        if (table := folder.find(name)) and _is_ours(table):
            if name not in written and table.file_uris():
                table.delete()
            table.vacuum(hours, dry_run=False, enforce_retention_duration=False, full=True)
    if must_forget and folder.url.startswith("s3://"):
        bucket = home.bucket(folder.url)
        if not all(bucket.drop_old_versions(f"{name}/") for name in names):
            raise UnavailableError(
                f"Old versions in {folder.url} could not be removed. Allow s3:ListBucketVersions "
                "and s3:DeleteObjectVersion on it."
            )


def _known_names(home: Home) -> list[str]:
    return (read_marker(home.state, _NAMES) or "").split()


def _source_names() -> list[str]:
    declared = (DBT_PROJECT / "models/staging/_sources.yml").read_text(encoding="utf-8")
    [lake] = yaml.safe_load(declared)["sources"]
    return [SOURCE_PREFIX + table["name"] for table in lake["tables"]]


def _is_ours(table: "DeltaTable") -> bool:
    return bool((table.metadata().description or "").endswith(OURS))
