"""What each campaign is built from, as the record of imports has it."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from types import MappingProxyType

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
from tagging_platform.storage.state.database import Revision, State
from tagging_platform.storage.state.schema.campaigns import campaigns
from tagging_platform.storage.state.schema.imports import import_campaigns


@dataclass(frozen=True)
class CampaignInputs:
    """One campaign's imports. `previous_imports` are those of a site's previous month."""

    name: str
    imports: frozenset[str] = frozenset()
    event_rows: int = 0
    # By import, the key that its rows are stored under, which differs for a list that has moved.
    stored_keys: frozenset[tuple[str, str]] = frozenset()
    token_parameters: frozenset[str] = frozenset()
    trap_links: frozenset[str] = frozenset()
    previous_key: str | None = None
    previous_imports: frozenset[str] = frozenset()
    # An import's rows change when people or old events are taken out, and differ each time that
    # the same file is read under another list.
    versions: frozenset[str] = frozenset()
    previous_versions: frozenset[str] = frozenset()
    _by_rules: dict[str, str] = field(default_factory=dict, init=False, repr=False, compare=False)

    def fingerprint(self, rules: str) -> str:
        if rules not in self._by_rules:
            sets = (self.versions, self.token_parameters, self.trap_links, self.previous_versions)
            self._by_rules[rules] = fingerprint(rules, *map(sorted, sets))
        return self._by_rules[rules]


def campaign_inputs(state: State) -> Mapping[str, CampaignInputs]:
    """By key, every campaign that has an import."""
    return _inputs_at(state, state.revision())


@lru_cache(maxsize=1)
def _inputs_at(state: State, _revision: Revision) -> Mapping[str, CampaignInputs]:
    """A run asks some fifteen times. Whatever changes an import raises the revision."""
    columns = [
        sa.cast(each, sa.Text) if isinstance(each.type, sa.JSON) else each
        for each in SHARES.selected_columns
    ]
    query = SHARES.with_only_columns(*columns, campaigns.c.name.label("settled_name"))
    with state.read() as connection:
        shares = connection.execute(query.join_from(import_campaigns, campaigns)).all()
    return _inputs_of(tuple(shares))


@lru_cache(maxsize=1)
def _inputs_of(shares: tuple[Share, ...]) -> Mapping[str, CampaignInputs]:
    """Most revisions leave the imports as they were."""
    by_key: dict[str, list[Share]] = defaultdict(list)
    traps: dict[str, set[str]] = defaultdict(set)
    for share in without_replaced(shares):
        by_key[share.campaign_key].append(share)
        traps[_shared_name(share)].update(json.loads(share.trap_links))

    def gathered(own: list[Share]) -> CampaignInputs:
        previous_key = next((each.previous_key for each in own if each.previous_key), None)
        previous = by_key.get(previous_key or "", [])
        return CampaignInputs(
            own[0].settled_name,
            imports=frozenset(each.import_id for each in own),
            event_rows=sum(each.event_rows for each in own),
            stored_keys=frozenset((each.import_id, each.stored_key) for each in own),
            token_parameters=frozenset(
                name for each in own for name in json.loads(each.token_parameters)
            ),
            trap_links=frozenset(traps[_shared_name(own[0])]),
            previous_key=previous_key,
            previous_imports=frozenset(each.import_id for each in previous),
            versions=frozenset(map(_version, own)),
            previous_versions=frozenset(map(_version, previous)),
        )

    return MappingProxyType({key: gathered(own) for key, own in by_key.items()})


def _shared_name(share: Share) -> str:
    """An email and its provider's log are different campaigns; their name is what they share."""
    return str(share.settled_name).removesuffix(NAME_SUFFIX).lower()


def _version(share: Share) -> str:
    return f"{share.import_id} {share.imported_at} {share.rewrites}"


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
