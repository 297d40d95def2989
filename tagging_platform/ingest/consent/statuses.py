"""The status of each address and person. It depends on the events, never on their order.

- A subscribe lifts an earlier unsubscribe of the same address from the same sender, and no more.
- A hard bounce stops one address. An unsubscribe or a complaint stops all of a person's addresses,
  except that an unsubscribe spares one that has since subscribed to that sender.
- An event that has an id and no address holds for each address that the id is known by.
  An opt-out does so even where the id is too doubtful to join those addresses into one person.
"""

import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import polars as pl

from tagging_platform.core.atomic_files import replacing
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.permissions import PRIVATE_FOLDER
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.consent_events import OPT_OUTS, STATUS_OF, read_events
from tagging_platform.ingest.consent.consent_backfill import backfill_consent
from tagging_platform.ingest.identity.opaque_ids import ANY_SCOPE, CLAIMS_SCHEMA, OWN_SCOPE
from tagging_platform.ingest.identity.resolution import join_identities
from tagging_platform.ingest.suppression.suppression_hashes import SuppressionHashes
from tagging_platform.storage.home import Home

SUBSCRIBED = "subscribed"

ClaimFiles = Mapping[str, Sequence[Path]]
"""The files of identity claims, by import."""

_EVENT = pl.col("event")
_IS_ADDRESS = pl.col("identifier").str.contains("@", literal=True)
# An id beside more addresses is a placeholder, and says nothing of who left.
_MOST_SHARERS = 50


@dataclass(frozen=True)
class Consent:
    """The statuses of the people who have a consent event. Nobody else has opted out."""

    addresses: pl.DataFrame
    """`email`, `recipient_id` and `status`; for an opt-out, also `sender` and `opted_out_at`."""

    def people(self) -> pl.DataFrame:
        """Each `recipient_id`, with the `email` that is best to write to and its `status`."""
        order = [SUBSCRIBED, *STATUS_OF.values()]
        best_first = self.addresses.sort(pl.col("status").cast(pl.Enum(order)), "address_id")
        return best_first.unique("recipient_id", keep="first").select(
            "recipient_id", "email", "status"
        )

    def opted_out(self) -> pl.DataFrame:
        """The addresses that must not be written to."""
        return self.addresses.filter(pl.col("status") != SUBSCRIBED)


def read_consent(home: Home) -> Consent:
    """Reads the statuses from the state and the lake, which may be newer than the marts."""
    backfill_consent(home)
    kept = home.cache / "builds" / "consent"
    if (events := read_events(home.state, limit=1)).is_empty():
        shutil.rmtree(kept, ignore_errors=True)
        return Consent(_address_statuses(events, {}))
    with home.lock(import_files.LOCK):
        events = read_events(home.state)
        claim_files = import_files.all_parts(home.state, home.lake, import_files.IDENTITY_CLAIMS)
        addresses = _kept_statuses(kept, events, claim_files)
    # The rows of someone who has just been erased may not have been swept yet.
    return Consent(
        addresses.filter(
            ~SuppressionHashes.read(home.state).erased().contains_ids(addresses["address_id"])
        )
    )


def orphaned_opt_outs(
    events: pl.DataFrame, claim_files: ClaimFiles, leaving: Collection[str]
) -> pl.DataFrame:
    """The opt-outs that reach an `address_id` only through the claims of the `leaving` imports."""
    staying = {key: paths for key, paths in claim_files.items() if key not in leaving}
    if events.is_empty() or len(staying) == len(claim_files):
        return events.clear().with_columns(address_id="source_id")
    before, after = (_standing(events, each)[1] for each in (claim_files, staying))
    indirect = before.filter(pl.col("source_id") != pl.col("address_id"))
    return indirect.join(after, [*events.columns, "address_id"], "anti")


def _kept_statuses(folder: Path, events: pl.DataFrame, claim_files: ClaimFiles) -> pl.DataFrame:
    """Joining a million people's ids takes seconds, so the last answer is kept with the builds'."""
    files = [
        (import_id, path, path.stat().st_size, path.stat().st_mtime_ns)
        for import_id, paths in claim_files.items()
        for path in paths
    ]
    inputs = fingerprint(version("tagging-platform"), events.hash_rows().sum(), files)
    file = folder / f"{inputs}.parquet"
    with suppress(OSError, pl.exceptions.PolarsError):
        return pl.read_parquet(file, glob=False)
    addresses = _address_statuses(events, claim_files)
    shutil.rmtree(folder, ignore_errors=True)
    # An erasure may be deleting the folder.
    with suppress(OSError):
        folder.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        with replacing(file) as draft:
            addresses.write_parquet(draft)
    return addresses


def _standing(events: pl.DataFrame, claim_files: ClaimFiles) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The addresses of the people in `events`, and each opt-out that stands against one."""
    claims = import_files.scan_by_import(claim_files, CLAIMS_SCHEMA)
    ids = join_identities(claims.with_columns(has_events=True))
    theirs = pl.concat(
        [
            events.join(ids.select("source_id", "recipient_id"), "source_id"),
            _with_doubtful_owners(events.filter(_EVENT.is_in(OPT_OUTS)), claims, ids),
        ]
    )
    addresses = (
        ids.filter(_IS_ADDRESS)
        .join(theirs, "recipient_id", "semi")
        .select("recipient_id", address_id="source_id", email="identifier")
    )
    names_address = pl.col("source_id").is_in(addresses["address_id"].implode())
    by_address = theirs.join(addresses, "recipient_id").filter(
        ~names_address | (pl.col("source_id") == pl.col("address_id"))
    )
    subscribes = by_address.filter(_EVENT == "subscribe")
    standing = _unlifted(by_address.filter(_EVENT.is_in(OPT_OUTS)), subscribes)
    spread = (
        standing.filter(_EVENT != "bounce")
        .drop("address_id", "email")
        .join(addresses, "recipient_id")
    )
    return addresses, pl.concat([standing, _unlifted(spread, subscribes)], how="diagonal")


def _with_doubtful_owners(
    opt_outs: pl.DataFrame, claims: pl.LazyFrame, ids: pl.DataFrame
) -> pl.DataFrame:
    """The opt-outs by an id with no address, once for each `recipient_id` that it was seen with.

    Identity resolution leaves an id apart if several people share it or its address, or if it is a
    plain log's number and a lookup's numbers went to another source.
    """
    unaddressed = ids.filter(pl.col("email").is_null()).join(opt_outs, "source_id", "semi")
    in_lookup = pl.col("source_id").str.replace(rf"^{OWN_SCOPE}\.", f"{ANY_SCOPE}.")
    spellings = unaddressed.select("source_id", claimed=pl.concat_list("source_id", in_lookup))
    owners = (
        claims.select("joins", claimed="source_id")
        .join(spellings.explode("claimed").lazy(), "claimed")
        .join(ids.lazy().filter(_IS_ADDRESS), left_on="joins", right_on="source_id")
        .select("source_id", "recipient_id")
        .unique()
        .filter(pl.len().over("source_id") <= _MOST_SHARERS)
    )
    return opt_outs.join(owners.collect(engine="streaming"), "source_id")


def _address_statuses(events: pl.DataFrame, claim_files: ClaimFiles) -> pl.DataFrame:
    addresses, standing = _standing(events, claim_files)
    gravest = (
        standing.sort(_EVENT.cast(pl.Enum(OPT_OUTS)), "occurred_at", "sender")
        .unique("address_id", keep="first")
        .select(
            "address_id", "sender", status=_EVENT.replace(STATUS_OF), opted_out_at="occurred_at"
        )
    )
    return addresses.join(gravest, "address_id", "left").with_columns(
        pl.col("status").fill_null(SUBSCRIBED)
    )


def _unlifted(opt_outs: pl.DataFrame, subscribes: pl.DataFrame) -> pl.DataFrame:
    """The opt-outs that stand. A subscribe to one list lifts only an unsubscribe from that list."""
    numbered = opt_outs.with_row_index()
    lifted = (
        numbered.filter(_EVENT == "unsubscribe")
        .join(subscribes, ["address_id", "sender"], suffix="_of_subscribe")
        .filter(
            pl.col("occurred_at_of_subscribe") > pl.col("occurred_at"),
            (pl.col("mailing_list_of_subscribe") == "")
            | (pl.col("mailing_list_of_subscribe") == pl.col("mailing_list")),
        )
    )
    return numbered.join(lifted, "index", "anti").drop("index")
