"""Accounts for the rows that were not counted."""

import polars as pl

from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.import_records import find_import, list_imports
from tagging_platform.ingest.events.builder import build_events
from tagging_platform.ingest.events.campaign_inputs import campaign_inputs, scan_imports
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake.layout import EVENTS, EVENTS_SCHEMA, partition_key
from tagging_platform.storage.state.database import State


def rejected_rows(home: Home, file: str | None = None) -> pl.DataFrame:
    """Where each rejected row stands in its file, and why it was rejected."""
    with home.lock(import_files.LOCK):
        files = list_imports(home.state).select("import_id", "file")
        import_ids = [find_import(home.state, file)[0]] if file else files["import_id"].to_list()
        rows = (
            scan_imports(home.state, home.lake, import_ids)
            .filter(pl.col("status") == "rejected")
            .collect()
        )
        names = _campaign_names(home.state)
    return (
        rows.join(files, "import_id")
        .join(names, "campaign_key")
        .select(
            pl.concat_str("file", "part", separator="/", ignore_nulls=True),
            "line",
            "campaign",
            "event",
            "reason",
        )
        .sort("file", "line")
    )


def reconciliation(home: Home) -> pl.DataFrame:
    """Every row read, counted by campaign, event, status and reason."""
    names = _campaign_names(home.state)
    build_events(home, names["campaign_key"].to_list())
    with home.lock(import_files.LOCK):
        keys = (partition_key(EVENTS, key) for key in names["campaign_key"])
        paths = [home.lake.local_path(key) for key in keys if home.lake.exists(key)]
        counts = (
            import_files.scan(paths, EVENTS_SCHEMA)
            .group_by("campaign_key", "event", "status", "reason")
            .len("rows")
            .collect(engine="streaming")
        )
    return (
        counts.join(names, "campaign_key")
        .sort("campaign", "campaign_key", "event", "status", "reason")
        .select("campaign", "event", "status", "rows", "reason")
    )


def _campaign_names(state: State) -> pl.DataFrame:
    names = [(key, inputs.name) for key, inputs in campaign_inputs(state).items()]
    return pl.DataFrame(names, {"campaign_key": pl.String, "campaign": pl.String}, orient="row")
