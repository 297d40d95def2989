"""The platforms that segments can be synced to."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import httpx2

from tagging_platform.activation.writeback.destination import Destination
from tagging_platform.activation.writeback.destinations.hubspot import HubSpot
from tagging_platform.activation.writeback.destinations.klaviyo import Klaviyo
from tagging_platform.activation.writeback.destinations.klaviyo_fields import (
    PROPERTIES,
    KlaviyoFields,
)
from tagging_platform.activation.writeback.destinations.mailchimp import Mailchimp
from tagging_platform.activation.writeback.destinations.mailchimp_fields import (
    TAGS,
    MailchimpFields,
)
from tagging_platform.activation.writeback.destinations.marketing_cloud import MarketingCloud
from tagging_platform.activation.writeback.field_store import FieldStore
from tagging_platform.core.errors import InputError
from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.ingest.platforms.api_connection import open_client
from tagging_platform.ingest.platforms.platform_accounts import PLATFORMS, account_settings
from tagging_platform.marts.queries.top_interests import TopInterests
from tagging_platform.storage.home import Home


class Lists(NamedTuple):
    """A platform's lists. `also_needs` names the settings that only writing to them needs."""

    noun: str
    connect: Callable[[httpx2.Client, WritebackSettings], Destination]
    also_needs: tuple[str, ...] = ()


DESTINATIONS = {
    "mailchimp": Lists("tag", Mailchimp, ("mailchimp_audience_id",)),
    "klaviyo": Lists("list", Klaviyo),
    "hubspot": Lists("static list", HubSpot),
    "marketing-cloud": Lists("data extension", MarketingCloud),
}


class ContactFields(NamedTuple):
    """A platform's contact fields. `placeholders` put each one's value into an email."""

    connect: Callable[[httpx2.Client, WritebackSettings, str], FieldStore]
    placeholders: TopInterests


FIELD_STORES = {
    "mailchimp": ContactFields(MailchimpFields, TopInterests(*(f"*|{tag}|*" for tag in TAGS))),
    "klaviyo": ContactFields(
        KlaviyoFields, TopInterests(*(f"{{{{ person.{name} }}}}" for name in PROPERTIES))
    ),
}


def missing_settings(home: Home, name: str) -> list[str]:
    """The environment variables that would supply what the destination still lacks."""
    settings = account_settings(home.secrets, home.settings.writeback, name)
    needs = (*PLATFORMS[name].needs, *DESTINATIONS[name].also_needs)
    return [f"TAGGING_WRITEBACK__{key.upper()}" for key in needs if not getattr(settings, key)]


def require_destination(home: Home, name: str) -> None:
    if name not in DESTINATIONS:
        raise InputError(f"{name!r} is not a destination. Choose from {', '.join(DESTINATIONS)}.")
    if missing := missing_settings(home, name):
        raise InputError(
            f"{PLATFORMS[name].title} is not set up. Connect it as a source. "
            f"Or set {' and '.join(missing)}."
        )


@contextmanager
def open_destination(home: Home, name: str) -> Iterator[Destination]:
    require_destination(home, name)
    with open_client() as client:
        yield DESTINATIONS[name].connect(
            client, account_settings(home.secrets, home.settings.writeback, name)
        )


@contextmanager
def open_fields(home: Home, name: str, marker: str) -> Iterator[FieldStore]:
    require_destination(home, name)
    with open_client() as client:
        yield FIELD_STORES[name].connect(
            client, account_settings(home.secrets, home.settings.writeback, name), marker
        )
