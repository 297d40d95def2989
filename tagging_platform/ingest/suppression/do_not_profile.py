"""The do-not-profile list: people who objected, and people who were erased.

The published marts can be older than the list, so whatever hands people on asks here first.
"""

from collections.abc import Iterable

import polars as pl

from tagging_platform.ingest.logs.pseudonyms import tidy_identifiers
from tagging_platform.ingest.suppression.suppression_hashes import SuppressionHashes
from tagging_platform.storage.state.database import State


def suppressed_addresses(state: State, addresses: Iterable[str]) -> set[str]:
    """The addresses that must not be handed on, matched in any case and returned as given."""
    given = _series(addresses)
    return set(
        given.filter(SuppressionHashes.read(state).contains_identifiers(tidy_identifiers(given)))
    )


def suppressed_recipients(state: State, recipient_ids: Iterable[str]) -> set[str]:
    """The given recipient ids that must not be handed on."""
    given = _series(recipient_ids)
    return set(given.filter(SuppressionHashes.read(state).contains_ids(given)))


def suppressed_people(state: State, people: Iterable[tuple[str, str | None]]) -> set[str]:
    """Of pairs of a recipient id and an address, the ids of those who are listed under either."""
    addresses = dict(people)
    listed = suppressed_addresses(state, filter(None, addresses.values()))
    by_address = {person for person, address in addresses.items() if address in listed}
    return by_address | suppressed_recipients(state, addresses)


def _series(texts: Iterable[str]) -> pl.Series:
    return pl.Series("given", texts if isinstance(texts, pl.Series) else list(texts), pl.String)
