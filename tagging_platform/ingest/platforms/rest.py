"""Signed-in connections to the REST APIs of Mailchimp, Klaviyo and HubSpot."""

import re
from collections.abc import Iterator
from itertools import count

import httpx2
from pydantic import AliasPath, BaseModel, Field, SecretStr, ValidationError

from tagging_platform.core.errors import InputError
from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.ingest.platforms.api_connection import Connection, Reply

MAILCHIMP_PAGE_SIZE = 1000
KLAVIYO_REVISION = "2026-07-15"
# HubSpot supports each dated version for 18 months.
HUBSPOT_VERSION = "2026-09"

_JSON_API = "application/vnd.api+json"


class _Page(BaseModel, extra="allow"):
    total_items: int


class _Links(BaseModel):
    next: str | None = Field(None, validation_alias=AliasPath("links", "next"))


def connect_mailchimp(client: httpx2.Client, settings: WritebackSettings) -> Connection:
    """Mailchimp limits connections rather than calls, so its calls need no gap."""
    api = Connection(client, "Mailchimp", "", _explain_mailchimp)
    key = api.reveal(settings.mailchimp_api_key or SecretStr(""))
    api.url = f"{settings.mailchimp_url or _data_centre_url(key)}/3.0"
    api.headers["Authorization"] = f"Bearer {key}"
    return api


def connect_klaviyo(client: httpx2.Client, settings: WritebackSettings) -> Connection:
    url = f"{settings.klaviyo_url}/api"
    api = Connection(client, "Klaviyo", url, lambda reply: reply.json()["errors"][0]["detail"])
    key = api.reveal(settings.klaviyo_api_key or SecretStr(""))
    api.headers |= {
        "Authorization": f"Klaviyo-API-Key {key}",
        "revision": KLAVIYO_REVISION,
        "Accept": _JSON_API,
        "Content-Type": _JSON_API,
    }
    return api


def connect_hubspot(client: httpx2.Client, settings: WritebackSettings) -> Connection:
    """A service key is sent as a private app's token was."""
    api = Connection(client, "HubSpot", settings.hubspot_url, lambda reply: reply.json()["message"])
    key = api.reveal(settings.hubspot_access_token or SecretStr(""))
    api.headers["Authorization"] = f"Bearer {key}"
    return api


def mailchimp_total(api: Connection, path: str) -> int:
    asked = {"count": 1, "fields": "total_items"}
    return api.read(_Page, api.call("GET", path, params=asked)).total_items


def mailchimp_pages(
    api: Connection, item: type[Reply], path: str, key: str, fields: str, **asked: str
) -> Iterator[list[Reply]]:
    """The pages of the list under `key`. `fields` are those wanted of an item, parted by spaces."""
    wanted = ",".join(["total_items", *(f"{key}.{field}" for field in fields.split())])
    for offset in count(step=MAILCHIMP_PAGE_SIZE):
        params = {"count": MAILCHIMP_PAGE_SIZE, "offset": offset, "fields": wanted, **asked}
        page = api.read(_Page, api.call("GET", path, params=params))
        try:
            items = [item.model_validate(each) for each in getattr(page, key, None) or ()]
        except ValidationError:
            raise api.unexpected() from None
        yield items
        # A page may be short, or empty, where people have been deleted.
        if offset + MAILCHIMP_PAGE_SIZE >= page.total_items:
            return


def klaviyo_pages(
    api: Connection, path: str, params: dict[str, str], gap_s: float
) -> Iterator[httpx2.Response]:
    while True:
        yield (reply := api.call("GET", path, gap_s=gap_s, params=params))
        if not (link := api.read(_Links, reply).next):
            return
        # Only the cursor is taken from the link, so the key goes to no other host.
        cursor = httpx2.URL(link).params.get("page[cursor]")
        if cursor in (None, params.get("page[cursor]")):
            raise api.unexpected()
        params = params | {"page[cursor]": cursor}


def _explain_mailchimp(reply: httpx2.Response) -> str:
    """Where there are `errors`, the `detail` only says to look at them."""
    problem = reply.json()
    reasons = dict.fromkeys(each["message"] for each in problem.get("errors") or ())
    return " ".join(reasons) or str(problem["detail"])


def _data_centre_url(key: str) -> str:
    if not (centre := re.search(r"-([a-z]{2}\d{1,3})$", key)):
        raise InputError("A Mailchimp API key ends in its data centre, such as -us21.")
    return f"https://{centre[1]}.api.mailchimp.com"
