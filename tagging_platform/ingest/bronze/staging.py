"""Gathers what is read from a file in a scratch folder, so that a failure changes nothing."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.campaign_names import ImportedCampaign, best_name
from tagging_platform.ingest.bronze.consent_events import CONSENT_SCHEMA
from tagging_platform.ingest.identity.opaque_ids import CLAIMS_SCHEMA, IdHasher


@dataclass
class Staging:
    """One file's rows and claims, as Parquet parts in `folder`, and what else is known of it."""

    folder: Path
    hasher: IdHasher
    is_part: bool = False
    rows_read: int = 0
    sources: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    campaigns: dict[str, ImportedCampaign] = field(default_factory=dict)
    row_parts: list[Path] = field(default_factory=list)
    claim_parts: list[Path] = field(default_factory=list)
    consent: list[pl.DataFrame] = field(default_factory=list)

    @property
    def source(self) -> str:
        return ", ".join(dict.fromkeys(self.sources))

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def campaign(self, found: ImportedCampaign) -> ImportedCampaign:
        """Registers the campaign, and returns its record with the best name seen so far."""
        known = self.campaigns.setdefault(found.key, found)
        known.name_rank, known.name = best_name(
            (each.name_rank, each.name) for each in (known, found)
        )
        return known

    def add_rows(self, rows: pl.DataFrame) -> None:
        self.rows_read += rows.height
        self._write(import_files.conform(rows), self.row_parts, "rows")

    def add_claims(self, claims: pl.DataFrame) -> None:
        self._write(import_files.conform(claims, CLAIMS_SCHEMA), self.claim_parts, "claims")

    def merge_claims(self) -> None:
        """Keeps each claim once. Each part of a long log names most of its people again."""
        if len(self.claim_parts) > 1:
            merged = self.folder / "claims.parquet"
            claims = import_files.scan(self.claim_parts, CLAIMS_SCHEMA)
            claims.unique().sink_parquet(merged, compression_level=1)
            self.claim_parts = [merged]

    def add_consent(self, events: pl.DataFrame) -> None:
        self.consent.append(import_files.conform(events, CONSENT_SCHEMA))

    def _write(self, frame: pl.DataFrame, parts: list[Path], stem: str) -> None:
        if not frame.is_empty():
            parts.append(self.folder / f"{stem}-{len(parts):06}.parquet")
            frame.write_parquet(parts[-1], compression_level=1)
