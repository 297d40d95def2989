"""Mailchimp: a list is a tag (a static segment) in one audience."""

import hashlib
import sys
from collections.abc import Iterator, Sequence

import httpx2
from pydantic import BaseModel

from tagging_platform.activation.writeback.destination import Contact, addresses_of
from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.ingest.platforms.api_connection import Connection
from tagging_platform.ingest.platforms.rest import (
    MAILCHIMP_PAGE_SIZE,
    connect_mailchimp,
    mailchimp_pages,
    mailchimp_total,
)

# Unless asked, Mailchimp leaves these out, and they would keep the tag for ever.
_EVERY_STATUS = {f"include_{kind}": "true" for kind in ("unsubscribed", "cleaned", "transactional")}


class _Tag(BaseModel):
    id: int
    name: str


class _Member(BaseModel):
    email_address: str
    status: str

    def contact(self) -> Contact:
        addresses = addresses_of(self.email_address)
        return Contact("".join(addresses), addresses, self.status == "subscribed")


class _Refusal(BaseModel):
    email_addresses: list[str]
    error: str


class _Outcome(BaseModel):
    errors: list[_Refusal] = []


class Mailchimp:
    """A contact's id is their address."""

    lookup_size = sys.maxsize
    batch_size = 500

    def __init__(self, client: httpx2.Client, settings: WritebackSettings) -> None:
        self._api = connect_audience(client, settings)

    def find_list(self, name: str) -> str | None:
        pages = mailchimp_pages(self._api, _Tag, "/segments", "segments", "id name", type="static")
        return next((str(tag.id) for page in pages for tag in page if tag.name == name), None)

    def name_of_list(self, list_id: str) -> str | None:
        tag = self._api.get_if_found(_Tag, f"/segments/{list_id}")
        return tag.name if tag else None

    def create_list(self, name: str) -> str:
        body = {"name": name, "static_segment": []}
        made = self._api.call("POST", "/segments", is_idempotent=False, json=body)
        return str(self._api.read(_Tag, made).id)

    def members(self, list_id: str) -> Iterator[Contact]:
        return self._contacts(f"/segments/{list_id}/members", **_EVERY_STATUS)

    def find_contacts(self, addresses: Sequence[str]) -> Iterator[Contact]:
        """Asks for each, or reads the whole audience, whichever takes fewer calls."""
        if len(addresses) * MAILCHIMP_PAGE_SIZE > mailchimp_total(self._api, "/members"):
            wanted = set(addresses)
            yield from (contact for contact in self._contacts("/members") if contact.id in wanted)
            return
        for address in addresses:
            member = self._api.get_if_found(_Member, member_path(address))
            if member and member.status != "archived":
                yield member.contact()

    def add(self, list_id: str, contacts: Sequence[Contact]) -> dict[str, str]:
        return self._change(list_id, "members_to_add", contacts)

    def remove(self, list_id: str, contacts: Sequence[Contact]) -> dict[str, str]:
        return self._change(list_id, "members_to_remove", contacts)

    def _change(self, list_id: str, key: str, contacts: Sequence[Contact]) -> dict[str, str]:
        body = {key: [contact.id for contact in contacts]}
        reply = self._api.call("POST", f"/segments/{list_id}", json=body)
        return {
            address: self._api.scrubbed(refusal.error)
            for refusal in self._api.read(_Outcome, reply).errors
            for address in addresses_of(*refusal.email_addresses)
        }

    def _contacts(self, path: str, **params: str) -> Iterator[Contact]:
        fields = "email_address status"
        pages = mailchimp_pages(self._api, _Member, path, "members", fields, **params)
        return (member.contact() for page in pages for member in page)


def connect_audience(client: httpx2.Client, settings: WritebackSettings) -> Connection:
    api = connect_mailchimp(client, settings)
    api.url += f"/lists/{settings.mailchimp_audience_id}"
    return api


def member_path(address: str) -> str:
    return f"/members/{hashlib.md5(address.encode(), usedforsecurity=False).hexdigest()}"
