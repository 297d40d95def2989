"""Lookup files, which say whose address each id is."""

import polars as pl

from tagging_platform.core.errors import FileError
from tagging_platform.core.files.fields import field_key
from tagging_platform.core.files.table import FAULT, LINE, Table
from tagging_platform.ingest.bronze.campaign_names import PLAIN_SOURCE
from tagging_platform.ingest.bronze.staging import Staging
from tagging_platform.ingest.identity.opaque_ids import ANY_SCOPE, OWN_SCOPE
from tagging_platform.ingest.logs import plain_log
from tagging_platform.ingest.logs.opt_out_words import (
    OPT_OUT_NOTE,
    opt_out_columns,
    stated_opt_outs,
)
from tagging_platform.ingest.logs.pseudonyms import pseudonymise, tidy_identifiers

LABEL = "lookup"

ADDRESSES = [
    *plain_log.COLUMNS.address.split("|"),
    "attributes.email",
    "properties.email",
    "address",
]
# Each id column, with the fact that it holds and the scope of its numbers.
_IDS = {
    **dict.fromkeys(
        "id uuid uid key external_id crm_id profile_id email_id subscriber_uuid vid record_id "
        f"{plain_log.COLUMNS.person.replace('|', ' ')}".split(),
        ("alias", ANY_SCOPE),
    ),
    **dict.fromkeys(["user_id", "distinct_id"], ("alias", OWN_SCOPE)),
    **dict.fromkeys(
        [*plain_log.COLUMNS.visitor.split("|"), "user_pseudo_id", "domain_userid"],
        ("visitor", OWN_SCOPE),
    ),
}
# A log's own word for a person's id comes before a table's row number.
PERSON_IDS = [*plain_log.COLUMNS.person.split("|"), *(n for n in _IDS if _IDS[n][0] == "alias")]
_MOST_NAMES_SHOWN = 20
PATHS = [*ADDRESSES, *_IDS]


def address_column(table: Table) -> str | None:
    """Finds the column of addresses by its header or, among two columns, by its content."""
    names = ADDRESSES if len(table.header) > 2 else [*ADDRESSES, *table.header]
    holding = (n for n in names if any("@" in cell for cell in table.sample.get(field_key(n), ())))
    return next(holding, None)


def id_columns(table: Table, *, is_known_lookup: bool) -> dict[str, tuple[str, str]]:
    """Finds the id columns. In a known lookup, a sole other column may have any name."""
    address = field_key(address_column(table) or "")
    found = {name: use for name, use in _IDS.items() if table.sample.get(field_key(name))}
    others = [name for name in table.header if field_key(name) not in (address, "")]
    if not found and len(others) == 1 and (is_known_lookup or field_key(others[0]).endswith("id")):
        found = {others[0]: ("alias", ANY_SCOPE)}
    return {name: use for name, use in found.items() if field_key(name) != address}


def read_lookup(table: Table, staging: Staging) -> None:
    address, ids = address_column(table), id_columns(table, is_known_lookup=True)
    if not address or not ids:
        cause = "a lookup needs a column of addresses, such as email, and one of ids, such as id"
        raise FileError(table.name, cause, table.header_line)
    statuses = opt_out_columns(table.header)
    used = set(map(field_key, [address, *ids, *statuses, ""]))
    if others := [name for name in table.header if field_key(name) not in used]:
        staging.note(
            f"Columns not read: {', '.join(others[:_MOST_NAMES_SHOWN])}. To use any in segments, "
            "import them as attributes."
        )
    nothing = pl.lit(None, pl.String)
    for batch in table.batches([address, *ids, *statuses]):
        for line, fault in batch.select(LINE, FAULT).drop_nulls().head(1).rows():
            raise FileError(table.name, f"this row has {fault}", line)
        staging.rows_read += batch.height
        if statuses and field_key(address) in batch:
            event = stated_opt_outs(batch, statuses, is_of_sends=False)
            _stage_opt_outs(batch.select(address=field_key(address), event=event), staging)
        for name, (fact, scope) in ids.items():
            if {field_key(name), field_key(address)} <= set(batch.columns):
                people = batch.select(
                    address=pl.when(pl.col(field_key(address)).str.contains("@")).then(
                        field_key(address)
                    ),
                    person=nothing,
                    alias=field_key(name) if fact == "alias" else nothing,
                    visitor=field_key(name) if fact == "visitor" else nothing,
                    has_events=False,
                )
                staging.add_claims(pseudonymise(people, staging.hasher, scope, scope)[1])


def _stage_opt_outs(people: pl.DataFrame, staging: Staging) -> None:
    """Stages a lookup's opt-outs, of which listmonk and many a CRM keep no other record."""
    found = people.drop_nulls()
    source_ids = staging.hasher.source_ids(tidy_identifiers(found["address"]), OWN_SCOPE)
    staging.add_consent(found.with_columns(source_id=source_ids, sender=pl.lit(PLAIN_SOURCE)))
    if found.height:
        staging.note(OPT_OUT_NOTE)
