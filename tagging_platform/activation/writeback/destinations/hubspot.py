"""HubSpot: a segment is synced to a static (manual) list of contacts."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

import httpx2
from more_itertools import chunked
from pydantic import AliasPath, BaseModel, Field

from tagging_platform.activation.writeback.destination import Contact, addresses_of
from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.ingest.platforms.rest import HUBSPOT_VERSION, connect_hubspot

# The lowest tier allows 100 calls in 10 seconds.
_GAP_S = 0.11
_PAGE = 250
_LISTS = f"/crm/lists/{HUBSPOT_VERSION}"
_CONTACT_RECORDS = f"/crm/objects/{HUBSPOT_VERSION}/contacts"
_CONTACTS = "0-1"
_PROPERTIES = ["email", "hs_additional_emails", "hs_email_optout"]


class _List(BaseModel):
    id: str = Field(validation_alias=AliasPath("list", "listId"))
    name: str = Field(validation_alias=AliasPath("list", "name"))
    deleted_at: str | None = Field(None, validation_alias=AliasPath("list", "deletedAt"))


class _Membership(BaseModel):
    record_id: str = Field(alias="recordId")


class _Memberships(BaseModel):
    results: list[_Membership]
    after: str | None = Field(None, validation_alias=AliasPath("paging", "next", "after"))


class _Record(BaseModel):
    id: str
    properties: dict[str, str | None]

    def contact(self) -> Contact:
        main, others, has_opted_out = (self.properties.get(name) or "" for name in _PROPERTIES)
        return Contact(self.id, addresses_of(main, *others.split(";")), has_opted_out != "true")


class _Records(BaseModel):
    results: list[_Record]


class _Outcome(BaseModel):
    missing: list[str] | None = Field(None, alias="recordIdsMissing")


class HubSpot:
    """A contact's id is their record id, and they may have several addresses."""

    lookup_size = 100
    # HubSpot's SDK states no limit, so this is a modest one.
    batch_size = 500

    def __init__(self, client: httpx2.Client, settings: WritebackSettings) -> None:
        self._api = connect_hubspot(client, settings)

    def find_list(self, name: str) -> str | None:
        found = self._list(f"object-type-id/{_CONTACTS}/name/{quote(name, safe='')}")
        return found.id if found else None

    def name_of_list(self, list_id: str) -> str | None:
        found = self._list(list_id)
        return found.name if found else None

    def create_list(self, name: str) -> str:
        body = {"name": name, "objectTypeId": _CONTACTS, "processingType": "MANUAL"}
        made = self._api.call("POST", _LISTS, gap_s=_GAP_S, is_idempotent=False, json=body)
        return self._api.read(_List, made).id

    def members(self, list_id: str) -> Iterator[Contact]:
        ids: list[str] = []
        params: dict[str, str | int] = {"limit": _PAGE}
        while True:
            path = f"{_LISTS}/{list_id}/memberships"
            reply = self._api.call("GET", path, gap_s=_GAP_S, params=params)
            page = self._api.read(_Memberships, reply)
            ids += [membership.record_id for membership in page.results]
            if not (page.results and page.after):
                break
            if page.after == params.get("after"):
                raise self._api.unexpected()
            params["after"] = page.after
        for batch in chunked(ids, self.lookup_size):
            yield from self._read(batch)

    def find_contacts(self, addresses: Sequence[str]) -> list[Contact]:
        return self._read(addresses, idProperty="email")

    def add(self, list_id: str, contacts: Sequence[Contact]) -> dict[str, str]:
        return self._change(list_id, "add", contacts)

    def remove(self, list_id: str, contacts: Sequence[Contact]) -> dict[str, str]:
        return self._change(list_id, "remove", contacts)

    def _change(self, list_id: str, action: str, contacts: Sequence[Contact]) -> dict[str, str]:
        path, ids = f"{_LISTS}/{list_id}/memberships/{action}", [contact.id for contact in contacts]
        outcome = self._api.read(_Outcome, self._api.call("PUT", path, gap_s=_GAP_S, json=ids))
        return dict.fromkeys(outcome.missing or (), "HubSpot no longer has the contact")

    def _list(self, path: str) -> _List | None:
        found = self._api.get_if_found(_List, f"{_LISTS}/{path}", _GAP_S)
        return None if found and found.deleted_at else found

    def _read(self, ids: Sequence[str], **options: str) -> list[Contact]:
        """Reads a batch of contacts. HubSpot lists the unknown ones as errors in a 207 reply."""
        body = {"inputs": [{"id": each} for each in ids], "properties": _PROPERTIES, **options}
        reply = self._api.call("POST", f"{_CONTACT_RECORDS}/batch/read", gap_s=_GAP_S, json=body)
        return [record.contact() for record in self._api.read(_Records, reply).results]
