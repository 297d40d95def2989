"""Campaigns as partitions, and the fingerprints that tell which are out of date."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.storage.state.database import State, upsert
from tagging_platform.storage.state.schema.campaigns import campaigns, partitions


def campaign_keys(state: State) -> list[str]:
    """Every campaign, oldest first."""
    query = sa.select(campaigns.c.campaign_key).order_by(
        campaigns.c.created_at, campaigns.c.campaign_key
    )
    with state.read() as connection:
        return list(connection.scalars(query))


def built_fingerprints(state: State, asset: str) -> dict[str, str]:
    """By campaign, the fingerprint of the inputs from which `asset` was last built."""
    query = sa.select(partitions.c.campaign_key, partitions.c.fingerprint).where(
        partitions.c.asset == asset
    )
    with state.read() as connection:
        return dict(connection.execute(query).all())


def record_fingerprints(connection: sa.Connection, asset: str, built: Mapping[str, str]) -> None:
    built_at = clock.now()
    rows = [
        {"asset": asset, "campaign_key": key, "fingerprint": digest, "built_at": built_at}
        for key, digest in built.items()
    ]
    upsert(connection, partitions, rows, update=["fingerprint", "built_at"])


def forget_built_from_events(state: State, campaign_keys: Collection[str]) -> None:
    """Makes stale all that may have been built from these campaigns' damaged events files."""
    if campaign_keys:
        follows_events = partitions.c.asset.not_in(["events", "links"])
        is_theirs = partitions.c.campaign_key.in_(list(campaign_keys))
        with state.write(changes_marts=False) as connection:
            connection.execute(partitions.delete().where(follows_events, is_theirs))
