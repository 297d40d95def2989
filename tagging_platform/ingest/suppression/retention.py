"""Expiry: events past `privacy.retention_days`, their originals, and people left with none."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

import polars as pl
import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.core.settings.privacy import PrivacySettings
from tagging_platform.ingest.bronze import import_files, import_records
from tagging_platform.ingest.bronze.consent_events import OPT_OUTS, read_events
from tagging_platform.ingest.bronze.import_files import ID_COLUMNS
from tagging_platform.ingest.identity.resolution import join_identities
from tagging_platform.ingest.logs.lookups import LABEL as LOOKUP
from tagging_platform.ingest.suppression.import_filter import rewrite
from tagging_platform.ingest.suppression.suppression_hashes import IS_SUPPRESSION_HASH
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake import Lake
from tagging_platform.storage.lake.layout import BRONZE_EVENTS
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.imports import import_campaigns, imports

_IS_EVENT = pl.col("event") != "link"


@dataclass(frozen=True)
class ExpiryCounts:
    """Counts of what an expiry deleted."""

    events: int = 0
    originals: int = 0
    identities: int = 0

    def __bool__(self) -> bool:
        return any((self.events, self.originals, self.identities))

    def __str__(self) -> str:
        return (
            f"events: {self.events:,}; copies of files: {self.originals:,}; "
            f"addresses and ids: {self.identities:,}"
        )


def cutoff(settings: PrivacySettings) -> datetime | None:
    """The time before which events expire: a UTC midnight, so it moves once a day."""
    days = settings.retention_days
    if days is None:
        return None
    return datetime.combine(clock.now().date() - timedelta(days=days), time(), UTC)


def expire_imports(home: Home, only: str | None = None) -> ExpiryCounts:
    """Expires every import, or `only` that one. The caller holds `import_files.LOCK`."""
    if (before := cutoff(home.settings.privacy)) is None:
        return ExpiryCounts()
    query = sa.select(*imports.c["import_id", "imported_at"])
    with home.state.read() as connection:
        files = connection.execute(query.filter_by(import_id=only) if only else query).all()
    events = originals = 0
    for file in files:
        # A row with no time is as old as the oldest beside it.
        age = pl.coalesce("occurred_at", pl.col("occurred_at").min(), pl.lit(file.imported_at))
        is_expired = _IS_EVENT & (age < before)
        counts = _count(home.lake, file.import_id, is_expired)
        events += (expired := int(counts["expired"].sum()))
        original = import_files.original_key(file.import_id)
        if (expired or file.imported_at < before) and home.lake.exists(original):
            home.lake.delete(original)
            originals += 1
        if expired:
            _delete_rows(home.state, home.lake, file.import_id, is_expired, counts)
    if only and not events:
        return ExpiryCounts()
    # A lookup often comes before its log, and is given the same time to find its people.
    lookups = query.where(imports.c.source == LOOKUP, imports.c.imported_at >= before)
    with home.state.read() as connection:
        awaiting = [each.import_id for each in connection.execute(lookups)]
    return ExpiryCounts(events, originals, _expire_identities(home.state, home.lake, awaiting))


def _count(lake: Lake, import_id: str, is_expired: pl.Expr) -> pl.DataFrame:
    """By campaign, the events that have `expired`, those `kept`, and all `rows` that are left."""
    parts = import_files.parts(lake, BRONZE_EVENTS, import_id)
    marked = pl.concat(
        import_files.scan(paths)
        .select("campaign_key", is_event=_IS_EVENT, is_expired=is_expired)
        .collect()
        for paths in [[part] for part in parts] or [[]]
    )
    is_left = ~pl.col("is_expired")
    return marked.group_by("campaign_key").agg(
        expired=pl.col("is_expired").sum(),
        kept=(is_left & pl.col("is_event")).sum(),
        rows=is_left.sum(),
    )


def _delete_rows(
    state: State, lake: Lake, import_id: str, is_expired: pl.Expr, counts: pl.DataFrame
) -> None:
    """Updates the counts and then deletes the rows, so that a killed run can be repeated."""
    shares = import_campaigns.c
    with state.write() as connection:
        for key, kept, rows in counts.select("campaign_key", "kept", "rows").iter_rows():
            is_it = (shares.import_id == import_id) & (shares.campaign_key == key)
            counted = import_campaigns.update().values(event_rows=kept)
            connection.execute((counted if rows else import_campaigns.delete()).where(is_it))
        emptied = import_records.settle_campaigns(
            connection, lake, counts["campaign_key"].to_list()
        )
    import_records.delete_from_lake(lake, [], emptied)
    rewrite(state, lake, import_id, BRONZE_EVENTS, lambda rows: rows.filter(~is_expired))


def _expire_identities(state: State, lake: Lake, awaiting: list[str]) -> int:
    """Deletes the claims of people with no event or opt-out left under any of their ids."""
    rows = import_files.scan_rows(state, lake)
    claims = import_files.scan_claims(state, lake)
    in_use = pl.concat(rows.select(source_id=pl.col(name).unique()) for name in ID_COLUMNS).collect(
        engine="streaming"
    )
    people = join_identities(claims.with_columns(has_events=True))
    # An opt-out never expires, and needs the address that it stands against.
    opted_out = read_events(state).filter(pl.col("event").is_in(OPT_OUTS)).select("source_id")
    active = people.join(pl.concat([in_use, opted_out]), "source_id", "semi")
    needed = people.join(active, "recipient_id", "semi")["source_id"].implode()
    is_kept = IS_SUPPRESSION_HASH | pl.any_horizontal(
        pl.col("source_id", "joins").is_in(needed)
    ).fill_null(value=False)
    gone = claims.filter(~is_kept, ~pl.col("import_id").is_in(awaiting)).collect()
    for import_id in gone["import_id"].unique():
        rewrite(
            state,
            lake,
            import_id,
            import_files.IDENTITY_CLAIMS,
            lambda found: found.filter(is_kept),
        )
    return gone["source_id"].n_unique()
