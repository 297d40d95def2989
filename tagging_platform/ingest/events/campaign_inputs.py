"""What each campaign is built from, as the record of imports has it."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl
import sqlalchemy as sa

from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.list_placement import (
    NAME_SUFFIX,
    SHARES,
    Share,
    without_replaced,
)
from tagging_platform.ingest.events.future_events import with_future_rejected
from tagging_platform.storage.lake import Lake
from tagging_platform.storage.lake.layout import BRONZE_EVENTS
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.campaigns import campaigns
from tagging_platform.storage.state.schema.imports import import_campaigns


@dataclass
class CampaignInputs:
    """One campaign's imports. `previous_imports` are those of a site's previous month."""

    name: str
    imports: set[str] = field(default_factory=set)
    event_rows: int = 0
    # By import, the key that its rows are stored under, which differs for a list that has moved.
    stored_keys: set[tuple[str, str]] = field(default_factory=set)
    token_parameters: set[str] = field(default_factory=set)
    trap_links: set[str] = field(default_factory=set)
    previous_key: str | None = None
    previous_imports: set[str] = field(default_factory=set)
    # An import's rows change when people or old events are taken out, and differ each time that
    # the same file is read under another list.
    versions: set[str] = field(default_factory=set)
    previous_versions: set[str] = field(default_factory=set)

    def fingerprint(self, rules: str) -> str:
        sets = (self.versions, self.token_parameters, self.trap_links, self.previous_versions)
        return fingerprint(rules, *map(sorted, sets))


def campaign_inputs(state: State) -> Mapping[str, CampaignInputs]:
    """By key, every campaign that has an import."""
    columns = [
        sa.cast(each, sa.Text) if isinstance(each.type, sa.JSON) else each
        for each in SHARES.selected_columns
    ]
    query = SHARES.with_only_columns(*columns, campaigns.c.name.label("settled_name"))
    with state.read() as connection:
        return _inputs_of(tuple(connection.execute(query.join_from(import_campaigns, campaigns))))


@lru_cache(maxsize=1)
def _inputs_of(shares: tuple[Share, ...]) -> Mapping[str, CampaignInputs]:
    """A run asks some fifteen times, and nearly always finds the same rows."""
    found: dict[str, CampaignInputs] = {}
    # An email and its provider's log are different campaigns; their name is what they share.
    traps: dict[str, set[str]] = defaultdict(set)
    for share in without_replaced(shares):
        name = share.settled_name
        hidden = traps[name.removesuffix(NAME_SUFFIX).lower()]
        inputs = found.setdefault(share.campaign_key, CampaignInputs(name, trap_links=hidden))
        inputs.imports.add(share.import_id)
        inputs.stored_keys.add((share.import_id, share.stored_key))
        inputs.event_rows += share.event_rows
        inputs.versions.add(f"{share.import_id} {share.imported_at} {share.rewrites}")
        inputs.token_parameters.update(json.loads(share.token_parameters))
        inputs.trap_links.update(json.loads(share.trap_links))
        inputs.previous_key = inputs.previous_key or share.previous_key
    for inputs in found.values():
        if inputs.previous_key in found:
            inputs.previous_imports = found[inputs.previous_key].imports
            inputs.previous_versions = found[inputs.previous_key].versions
    return found


def scan_imports(state: State, lake: Lake, import_ids: Collection[str]) -> pl.LazyFrame:
    """The imports' bronze rows, with `import_id`. The caller holds `import_files.LOCK`."""
    files = {key: import_files.parts(lake, BRONZE_EVENTS, key) for key in sorted(import_ids)}
    return with_future_rejected(import_files.scan_by_import(files, import_files.SCHEMA), state)


def scan_own_rows(state: State, lake: Lake, inputs: Mapping[str, CampaignInputs]) -> pl.LazyFrame:
    """The campaigns' events and links, under their present keys."""
    owners = pl.DataFrame(
        [(*stored, key) for key, each in inputs.items() for stored in each.stored_keys],
        dict.fromkeys(("import_id", "stored", "campaign_key"), pl.String),
        orient="row",
    )
    return (
        scan_imports(state, lake, imports_of(inputs))
        .filter(pl.col("campaign_key").is_in(owners["stored"].unique().to_list()))
        .rename({"campaign_key": "stored"})
        .join(owners.lazy(), ["import_id", "stored"])
        .drop("stored")
    )


def imports_of(inputs: Mapping[str, CampaignInputs]) -> set[str]:
    return {import_id for each in inputs.values() for import_id in each.imports}
