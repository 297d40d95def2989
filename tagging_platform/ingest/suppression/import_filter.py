"""Applies the do-not-profile list to imports, both staged and stored.

Every caller holds `import_files.LOCK`, so an import is either seen by a sweep or sees its list.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import polars as pl

from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.import_records import record_rewrite
from tagging_platform.ingest.bronze.staging import Staging
from tagging_platform.ingest.identity.opaque_ids import CLAIMS_SCHEMA
from tagging_platform.ingest.suppression.file_redaction import (
    UnsearchableError,
    holds_anyone,
    requests_in_file,
)
from tagging_platform.ingest.suppression.linked_hashes import (
    hashed_claims,
    known_people,
    with_joined_ids,
)
from tagging_platform.ingest.suppression.listed_claims import may_extend_list, save_listed_claims
from tagging_platform.ingest.suppression.mentions import MentionFinder
from tagging_platform.ingest.suppression.privacy_requests import add_ids
from tagging_platform.ingest.suppression.row_scrubber import SEARCHED_COLUMNS, RowScrubber
from tagging_platform.ingest.suppression.suppression_hashes import SuppressionHashes
from tagging_platform.ingest.suppression.sweep_results import SweepFinding
from tagging_platform.storage.home import Home
from tagging_platform.storage.lake import Lake
from tagging_platform.storage.lake.layout import BRONZE_EVENTS
from tagging_platform.storage.state.database import State

Change = Callable[[pl.DataFrame], pl.DataFrame]

_ORIGINALS = "Copies of original files deleted, in the inbox too"
_UNREADABLE_ORIGINALS = "Copies of original files deleted because they could not be searched"


def extend_list(
    state: State, lake: Lake, more_claims: Mapping[str, Sequence[Path]] | None = None
) -> SuppressionHashes:
    """Adds the ids that have been joined to a listed person, and gives the list as it then is.

    With `more_claims`, the stored imports are read only if these say something new of someone on
    the list. What the stored ones say of a new request is left to its sweep.
    """
    suppressions = SuppressionHashes.read(state)
    if suppressions.listed.is_empty():
        return suppressions
    if more_claims and not may_extend_list(
        lake,
        suppressions,
        hashed_claims(suppressions, import_files.scan_by_import(more_claims, CLAIMS_SCHEMA)),
    ):
        return suppressions
    files = {
        **import_files.all_parts(state, lake, import_files.IDENTITY_CLAIMS),
        **(more_claims or {}),
    }
    claims = hashed_claims(suppressions, import_files.scan_by_import(files, CLAIMS_SCHEMA))
    joined = with_joined_ids(suppressions, known_people(claims))
    new = joined.join(suppressions.listed, ["request_id", "hash"], "anti")
    if not new.is_empty():
        with state.write() as connection:
            add_ids(connection, new)
        suppressions = SuppressionHashes.read(state)
    save_listed_claims(lake, suppressions, claims)
    return suppressions


def suppress_in_staging(home: Home, import_id: str, staging: Staging, original: Path) -> bool:
    """Removes listed people from a staged import. Returns whether its original may be kept."""
    suppressions = extend_list(home.state, home.lake, {import_id: staging.claim_parts})
    if suppressions.listed.is_empty():
        return True
    scrubber = RowScrubber.of(suppressions, import_files.scan(staging.claim_parts, CLAIMS_SCHEMA))
    finder = MentionFinder.of(suppressions.erased(), home.settings.ingest)
    is_dropped = _must_delete(original, scrubber, finder)
    for parts, change in (
        (staging.row_parts, scrubber.rows),
        (staging.claim_parts, scrubber.claims),
    ):
        for path in parts:
            change(pl.read_parquet(path, glob=False)).write_parquet(path, compression_level=1)
    staging.notes[:] = map(finder.redact, staging.notes)
    names = pl.Series([each.name for each in staging.campaigns.values()], dtype=pl.String)
    personal = set(finder.mentioning(names))
    for campaign in (each for each in staging.campaigns.values() if each.name in personal):
        campaign.name = finder.redact(campaign.name)
    if is_dropped:
        staging.note("It names someone who was erased, so no copy of it is kept.")
    return not is_dropped


def drop_profiles(state: State, lake: Lake, suppressions: SuppressionHashes) -> None:
    """Takes the listed people out of the stored rows."""
    for import_id in requests_by_import(state, lake, suppressions):
        _scrub(state, lake, import_id, suppressions)


def erase_from_imports(state: State, lake: Lake, finder: MentionFinder) -> list[SweepFinding]:
    """Rewrites every import that names someone, and deletes its original."""
    findings, claiming = [], requests_by_import(state, lake, finder.suppressions)
    for import_id in import_files.import_ids(state):
        if not lake.exists(original := import_files.original_key(import_id)):
            continue
        owners = claiming.get(import_id, set())
        try:
            owners = owners | requests_in_file(lake.local_path(original), finder)
        except UnsearchableError:
            findings.append(SweepFinding(_UNREADABLE_ORIGINALS, is_counted=True))
        else:
            if not owners:
                continue
            findings.append(SweepFinding(_ORIGINALS, owners, is_counted=True))
        lake.delete(original)
    for import_id in sorted({*claiming, *_imports_mentioning(state, lake, finder)}):
        _scrub(state, lake, import_id, finder.suppressions)
    return findings


def requests_by_import(
    state: State, lake: Lake, suppressions: SuppressionHashes
) -> dict[str, set[str]]:
    """For each import that claims a listed id, the ids of those requests.

    An erased id stays in the claims as its hash, so a sweep does not change the answer.
    """
    claims = hashed_claims(suppressions, import_files.scan_claims(state, lake))
    found = claims.join(suppressions.listed, left_on="source_id", right_on="hash")
    owners = found.group_by("import_id").agg(pl.col("request_id").unique())
    return {import_id: set(request_ids) for import_id, request_ids in owners.iter_rows()}


def _imports_mentioning(state: State, lake: Lake, finder: MentionFinder) -> set[str]:
    """The imports whose text mentions a listed person, as a forwarded link may."""
    rows = import_files.scan_rows(state, lake)
    texts = (
        rows.unpivot(list(SEARCHED_COLUMNS), index="import_id", value_name="text")
        .drop_nulls()
        .unique()
        .collect(engine="streaming")
    )
    mentions = finder.mentioning(texts["text"]).implode()
    return set(texts.filter(pl.col("text").is_in(mentions))["import_id"])


def _scrub(state: State, lake: Lake, import_id: str, suppressions: SuppressionHashes) -> None:
    claims = import_files.parts(lake, import_files.IDENTITY_CLAIMS, import_id)
    scrubber = RowScrubber.of(suppressions, import_files.scan(claims, CLAIMS_SCHEMA))
    # The claims go last: they are how a sweep that was killed finds its rows again.
    rewrite(state, lake, import_id, BRONZE_EVENTS, scrubber.rows)
    rewrite(state, lake, import_id, import_files.IDENTITY_CLAIMS, scrubber.claims)


def rewrite(state: State, lake: Lake, import_id: str, folder: str, change: Change) -> None:
    """Applies `change` to each of an import's files."""
    schema = import_files.SCHEMA if folder == BRONZE_EVENTS else CLAIMS_SCHEMA
    for key in lake.keys(f"{folder}/{import_id}"):
        before = import_files.scan([lake.local_path(key)], schema).collect()
        after = change(before)
        if after.equals(before):
            continue
        # Recorded first, so that a killed rewrite still leaves the events stale.
        with state.write() as connection:
            gone = before.join(after, before.columns, "anti", nulls_equal=True)
            record_rewrite(connection, import_id, set(gone.get_column("campaign_key", default=[])))
        with lake.writing(key) as path:
            after.write_parquet(path, compression_level=1)


def _must_delete(original: Path, scrubber: RowScrubber, finder: MentionFinder) -> bool:
    """Whether the original names an erased person, even in a rejected row or unread column."""
    if finder.suppressions.listed.is_empty():
        return False
    try:
        return bool(scrubber.erased) or holds_anyone(original, finder)
    except UnsearchableError:
        return True
