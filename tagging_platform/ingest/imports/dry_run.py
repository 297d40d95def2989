"""Shows how a file would be read, by the code that imports it. Nothing is stored."""

import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.import_files import ID_COLUMNS
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.bronze.staging import Staging
from tagging_platform.ingest.events.campaign_inputs import CampaignInputs
from tagging_platform.ingest.events.identity_map import IdentityMap
from tagging_platform.ingest.events.link_status import LinkJudge
from tagging_platform.ingest.events.row_status import CampaignFacts, judge_events
from tagging_platform.ingest.identity.opaque_ids import CLAIMS_SCHEMA, IdHasher
from tagging_platform.ingest.identity.resolution import join_identities
from tagging_platform.ingest.imports.file_reader import FileReader
from tagging_platform.ingest.imports.named_inputs import Source, open_source
from tagging_platform.storage.exclusions import load_exclusions
from tagging_platform.storage.home import Home

_COLUMNS = ("event", "campaign", "recipient", "url", "time", "status", "reason", "line")


@dataclass(frozen=True)
class Inspection:
    """The result of a dry run. `rows` has one record for each row of the file, in order."""

    source: str
    rows_read: int
    rows: pl.DataFrame
    notes: list[str]


def inspect_file(home: Home, source: Source, options: ImportOptions) -> Inspection:
    """Reads the file as an import would, without regard to the home's other imports."""
    exclusions = load_exclusions(home.exclusions_file)
    hasher = IdHasher(secrets.token_bytes(32))
    with tempfile.TemporaryDirectory() as scratch:

        def read(file: Source, given: ImportOptions, *, is_lookup: bool) -> Staging:
            staging = Staging(Path(tempfile.mkdtemp(dir=scratch)), hasher)
            with open_source(file, home.settings.crawl) as opened:
                stated = given.stated_for(opened.name, home.settings.ingest)
                FileReader(opened, stated, home.settings, staging, is_lookup).read(opened.path)
            return staging

        lookups = [read(Path(file), ImportOptions(), is_lookup=True) for file in options.lookups]
        main = read(source, options, is_lookup=False)
        claims = {each.folder.name: each.claim_parts for each in (main, *lookups)}
        people = join_identities(import_files.scan_by_import(claims, CLAIMS_SCHEMA))
        rows = import_files.scan_by_import(
            {"": main.row_parts}, import_files.SCHEMA
        ).with_row_index("position")
        inputs = {
            key: CampaignInputs(
                each.name,
                token_parameters=frozenset(each.token_parameters),
                trap_links=frozenset(each.trap_links),
            )
            for key, each in main.campaigns.items()
        }
        judged = _judge(
            IdentityMap.of(people).name(rows), LinkJudge(inputs, exclusions, home.settings.ingest)
        )
    names = {key: each.name for key, each in inputs.items()}
    named = pl.coalesce("source_id", *ID_COLUMNS)
    records = (
        judged.with_columns(source_id=named).join(people, "source_id", "left").sort("position")
    )
    shown = records.with_columns(
        campaign=pl.col("campaign_key").replace(names),
        recipient=pl.coalesce("email", "identifier"),
        url="canonical",
        time="occurred_at",
    )
    extras = [name for name in ("goal", "value") if shown[name].null_count() < shown.height]
    return Inspection(main.source, main.rows_read, shown.select(*_COLUMNS, *extras), main.notes)


def _judge(rows: pl.LazyFrame, judge: LinkJudge) -> pl.DataFrame:
    """Judges rows as the events build does. A list's repeated links count as duplicates."""
    overview = CampaignFacts.of(rows, counted_elsewhere=pl.Series())
    is_link = pl.col("event") == "link"
    people = rows.with_columns(
        is_context=False, actor=pl.when(is_link).then("event").otherwise("actor")
    )
    return judge_events(people.collect(), overview, judge)
