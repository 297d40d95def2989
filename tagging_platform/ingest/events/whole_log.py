"""What a campaign's events depend on beyond its own imports: who is who, and what repeats it."""

import json
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

import polars as pl
import sqlalchemy as sa

from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.events.campaign_inputs import campaign_inputs, imports_of, scan_imports
from tagging_platform.ingest.events.identity_map import IdentityMap
from tagging_platform.ingest.events.repeated_campaigns import (
    Repeat,
    counted_elsewhere,
    find_repeats,
)
from tagging_platform.ingest.identity_table import read_identities
from tagging_platform.storage.lake import Lake
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.markers import read_marker, write_marker
from tagging_platform.storage.state.schema.imports import import_campaigns, imports

# Raise it when ids would be joined or repeats found differently, so that they are worked out again.
_RULES_VERSION = 2
_DIGESTS, _REPEATS = "identity_digests", "repeated_campaigns"


class WholeLog:
    """Reads every import, but only when it must. The caller holds `import_files.LOCK`."""

    def __init__(self, state: State, lake: Lake) -> None:
        self._state, self._lake = state, lake

    @cached_property
    def people(self) -> IdentityMap:
        return IdentityMap.of(read_identities(self._state, self._lake))

    def digests(self) -> dict[str, str]:
        """For each campaign that other imports bear on, a digest of how they do."""
        if (stored := current_digests(self._state)) is not None:
            return stored
        rows = scan_imports(self._state, self._lake, import_files.import_ids(self._state))
        digests, inputs = self.people.digests(rows), campaign_inputs(self._state)
        emails = rows.filter(pl.col("event").is_in(["click", "delivered", "sent"]))
        repeats = find_repeats(self._state, self.people.name(emails))
        originals = defaultdict(list)
        for each in repeats:
            version = inputs[each.original].fingerprint(digests.get(each.original, ""))
            originals[each.campaign_key].append((version, each.is_same_send))
        digests |= {key: fingerprint(digests.get(key), each) for key, each in originals.items()}
        write_marker(self._state, _REPEATS, json.dumps(repeats))
        write_marker(self._state, _DIGESTS, json.dumps([_imports_version(self._state), digests]))
        return digests

    def counted_elsewhere(self, campaign_keys: Collection[str]) -> pl.Series:
        """The events of those campaigns that count in another. It follows a call of `digests`."""
        stored = stored_repeats(self._state)
        if not (repeats := [each for each in stored if each.campaign_key in campaign_keys]):
            return pl.Series(dtype=pl.UInt64)
        known = campaign_inputs(self._state)
        originals = {each.original: known[each.original] for each in repeats}
        rows = scan_imports(self._state, self._lake, imports_of(originals))
        theirs = rows.filter(pl.col("campaign_key").is_in(list(originals)))
        return counted_elsewhere(repeats, self.people.name(theirs))


def stored_repeats(state: State) -> list[Repeat]:
    """The repeats that were found when the campaigns' events were last checked."""
    return list(map(Repeat._make, json.loads(read_marker(state, _REPEATS) or "[]")))


def current_digests(state: State) -> dict[str, str] | None:
    """The digests that were stored last, unless the imports have changed. It needs no lock."""
    version, digests = json.loads(read_marker(state, _DIGESTS) or "[null, null]")
    return digests if version == _imports_version(state) else None


def _imports_version(state: State) -> str:
    files = sa.select(*imports.c["import_id", "imported_at"]).order_by(imports.c.import_id)
    with state.read() as connection:
        rewrites = connection.scalar(sa.select(sa.func.sum(import_campaigns.c.rewrites)))
        return fingerprint(_RULES_VERSION, rewrites, connection.execute(files).all())
