"""The tables of the state database, one module per subject."""

from tagging_platform.storage.state.schema import (  # noqa: F401 - each adds its tables to `metadata`
    accounts,
    attributes,
    campaigns,
    consent,
    crawl,
    discovery,
    extract,
    holdouts,
    holds,
    imports,
    inbox,
    infrastructure,
    insights,
    ledger,
    links,
    pages,
    privacy,
    reviews,
    schemes,
    segments,
    sources,
    tags,
    work,
)
from tagging_platform.storage.state.schema.base import metadata

__all__ = ["metadata"]
