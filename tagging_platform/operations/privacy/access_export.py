"""The GDPR subject access export: everything that the home holds on one person."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from tagging_platform.core import clock
from tagging_platform.ingest.attributes.attribute_store import stored_ids, values_of
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.consent_events import CONSENT_SCHEMA, read_events
from tagging_platform.ingest.bronze.import_records import list_imports
from tagging_platform.ingest.consent.consent_backfill import backfill_consent
from tagging_platform.ingest.events.campaign_inputs import campaign_inputs
from tagging_platform.ingest.logs.pseudonyms import ADDRESS
from tagging_platform.ingest.suppression.file_redaction import UnsearchableError, texts_in
from tagging_platform.ingest.suppression.linked_hashes import (
    hashed_claims,
    hashes_of_identifiers,
    known_people,
    normalise_identifiers,
)
from tagging_platform.ingest.suppression.mentions import MentionFinder
from tagging_platform.ingest.suppression.row_scrubber import is_row_of
from tagging_platform.ingest.suppression.suppression_hashes import SuppressionHashes
from tagging_platform.marts.connection import records_of
from tagging_platform.marts.freshness import are_marts_current, published_database
from tagging_platform.marts.holdouts.enrolments import read_enrolments
from tagging_platform.marts.prediction_redaction import has_predictions
from tagging_platform.marts.redaction import open_redacted_marts
from tagging_platform.marts.segments.holdout_store import list_holdouts
from tagging_platform.operations.privacy.objections import requests_of
from tagging_platform.storage.home import Home

Records = list[dict[str, Any]]

_LONGEST_ROW = 20_000
_FROM_MARTS = {
    "interests": """
        select scheme, topic_id, path as topic, engagements, score, affinity, last_engaged_at,
            is_arrival
        from recipient_interest inner join topics using (scheme, topic_id)
        where recipient_id in $ids order by scheme desc, score desc, path""",
    "evidence": """
        select scheme, topic_id, campaign, url, engaged_at, clicks, page_views, score, weight,
            tagged_topic_id, status, model
        from interest_evidence left join campaign_clicks using (campaign_key)
        where recipient_id in $ids order by engaged_at, url""",
    "goals": """
        select goal, conversions, last_reached_at from recipient_goals
        where recipient_id in $ids order by goal""",
    "segments": """
        select name as segment, description from segment_members inner join segments
            using (segment_id)
        where recipient_id in $ids order by name""",
    "suggested_audiences": """
        select * exclude (recipient_id, campaign_key) from campaign_audiences
        where recipient_id in $ids order by campaign, scheme""",
}
_PREDICTIONS = {
    "predicted_interests": """
        select scheme, topic_id, path as topic, lift, rank, confirmed_share
        from predicted_interest inner join topics using (scheme, topic_id)
        where recipient_id in $ids order by scheme desc, lift desc, path""",
    "predicted_clicks": """
        select campaign, rank, probability
        from audience_ranks inner join campaigns using (campaign_key)
        where recipient_id in $ids order by campaign""",
    "next_pages": """
        select rank, url, probability, reason from recipient_next_pages
        where recipient_id in $ids order by rank""",
}


def export_person(home: Home, given: str) -> dict[str, Any]:
    """Gathers the person's data as a document that can be written as JSON."""
    backfill_consent(home)
    suppressions, identifier = SuppressionHashes.read(home.state), normalise_identifiers([given])
    with home.lock(import_files.LOCK):
        claims = import_files.scan_claims(home.state, home.lake)
        people = known_people(hashed_claims(suppressions, claims))
        named = hashes_of_identifiers(suppressions, identifier, people)
        theirs = people.join(people.join(named, "hash"), "person", "semi").drop_nulls("identifier")
        ids = claims.join(theirs.lazy(), "identifier", "semi").collect()
        ids = ids.filter(suppressions.hash_ids(ids["source_id"]).is_in(theirs["hash"].implode()))
        opaque_ids = ids["source_id"].unique().to_list()
        finder = MentionFinder(
            SuppressionHashes(suppressions.hasher, pl.concat([theirs[["hash"]], named[["hash"]]]))
        )
        events = _events(home, opaque_ids)
        files = list(_files(home, set(ids["import_id"]), finder))
    return {
        "exported_at": clock.now(),
        "identifiers": theirs.select("kind", "identifier").unique().sort(pl.all()).to_dicts(),
        "requests": [
            {"kind": each.kind, "requested_at": each.requested_at, "status": each.status}
            for each in requests_of(home, given)
        ],
        "events": events,
        "consent": _consent(home, finder.suppressions),
        "attributes": _attributes(home, finder.suppressions),
        "holdouts": _holdouts(home, finder.suppressions),
        "are_marts_current": are_marts_current(home),
        **_profile(home, opaque_ids),
        "files": files,
    }


def holds_anything(export: dict[str, Any]) -> bool:
    parts = ("identifiers", "requests", "consent", "attributes", "holdouts", "files")
    return any(export[part] for part in parts)


def _events(home: Home, opaque_ids: list[str]) -> Records:
    """Every row stored under their ids: scanners' clicks, opens and sensitive pages too."""
    rows = import_files.scan_rows(home.state, home.lake)
    claims = import_files.scan_claims(home.state, home.lake)
    theirs = rows.filter(is_row_of(opaque_ids, claims))
    names = {key: inputs.name for key, inputs in campaign_inputs(home.state).items()}
    return (
        theirs.collect(engine="streaming")
        .join(list_imports(home.state).select("import_id", "file"), "import_id")
        .with_columns(campaign=pl.col("campaign_key").replace(names), time="occurred_at")
        .select("time", "campaign", "event", "name", "url", "value", "file", "line")
        .sort("time", "file", "line")
        .to_dicts()
    )


def _consent(home: Home, theirs: SuppressionHashes) -> Records:
    """The person's consent events, which outlast the rows that they were read from."""
    events = read_events(home.state)
    return (
        events.filter(theirs.contains_ids(events["source_id"]))
        .unique(CONSENT_SCHEMA.names())
        .select("event", "sender", time="occurred_at")
        .sort("time", "event", "sender")
        .to_dicts()
    )


def _attributes(home: Home, theirs: SuppressionHashes) -> Records:
    """From the state, since the marts lack the people who are in no log."""
    ids = stored_ids(home.state)
    rows = values_of(home.state, ids.filter(theirs.contains_ids(ids)))
    return rows.drop("source_id").sort("attribute", "changed_at").to_dicts()


def _holdouts(home: Home, theirs: SuppressionHashes) -> Records:
    segment_ids = {holdout.holdout_id: holdout.segment_id for holdout in list_holdouts(home)}
    rows = read_enrolments(home.state)
    return (
        rows.filter(theirs.contains_ids(rows["source_id"]))
        .select("is_held_out", "enrolled_at", segment=pl.col("holdout_id").replace(segment_ids))
        .sort("enrolled_at", "segment")
        .to_dicts()
    )


def _files(home: Home, claiming: set[str], finder: MentionFinder) -> Iterator[dict[str, Any]]:
    """The person's lines in the original files, which may have an IP address or user agent."""
    for file, path, is_claimed in _originals(home, claiming):
        is_kept, lines = path is not None, []
        with suppress(UnsearchableError):
            for batch in texts_in(path) if path else ():
                found = set(finder.mentioning(pl.Series(batch, dtype=pl.String)))
                lines += [line for line in batch if line in found]
        if lines or is_claimed:
            own = [line for line in lines if _is_theirs_alone(line, finder)]
            yield {
                "file": file,
                "is_copy_kept": is_kept,
                "lines": own,
                "lines_left_out": len(lines) - len(own),
            }


def _originals(home: Home, claiming: set[str]) -> Iterator[tuple[str, Path | None, bool]]:
    """Each file's name, its copy if one is kept, and whether its import is known to name them."""
    for import_id, file in list_imports(home.state).select("import_id", "file").iter_rows():
        is_kept = home.lake.exists(key := import_files.original_key(import_id))
        yield file, home.lake.local_path(key) if is_kept else None, import_id in claiming
    for path in sorted(home.spool.glob("*/*")):
        yield f"posts to {path.parent.name}, not yet imported", path, False


def _is_theirs_alone(line: str, finder: MentionFinder) -> bool:
    """Whether a line is about this person only, and is no list of many people's records."""
    is_list = len(line) > _LONGEST_ROW or line.lstrip().startswith(("[", "<?xml", "<sst"))
    return not is_list and not re.search(ADDRESS, finder.redact(line))


def _profile(home: Home, opaque_ids: list[str]) -> dict[str, Records]:
    found: dict[str, Records] = {name: [] for name in _FROM_MARTS | _PREDICTIONS}
    if opaque_ids and published_database(home).exists():
        with open_redacted_marts(home) as marts:
            queries = _FROM_MARTS | (_PREDICTIONS if has_predictions(marts) else {})
            found |= {name: records_of(marts, sql, ids=opaque_ids) for name, sql in queries.items()}
    behind: dict[tuple[str, str], Records] = {}
    for row in found.pop("evidence"):
        behind.setdefault((row.pop("scheme"), row.pop("topic_id")), []).append(row)
    for interest in found["interests"]:
        interest["evidence"] = behind.get((interest["scheme"], interest["topic_id"]), [])
    return found
