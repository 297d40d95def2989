"""Mailchimp: contact fields are an audience's merge fields, with our marker in their names.

A member is updated with PATCH, one at a time. PUT and the call for many members create contacts.
"""

from collections.abc import Iterator
from functools import cached_property

import httpx2
from more_itertools import flatten
from pydantic import BaseModel

from tagging_platform.activation.writeback.destination import addresses_of
from tagging_platform.activation.writeback.destinations.mailchimp import (
    connect_audience,
    member_path,
)
from tagging_platform.activation.writeback.field_store import FieldContact
from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.ingest.platforms.api_connection import ApiError
from tagging_platform.ingest.platforms.rest import mailchimp_pages
from tagging_platform.marts.queries.top_interests import TopInterests

TAGS = TopInterests("TP_TOP1", "TP_TOP2", "TP_PRED1", "TP_PRED2", "TP_URL", "TP_TITLE")
_LONGEST_BYTES = 255
_MEMBER_FIELDS = "email_address status merge_fields"


class _MergeField(BaseModel):
    merge_id: int
    tag: str
    name: str


class _Member(BaseModel):
    email_address: str
    status: str
    merge_fields: dict[str, object] = {}


class MailchimpFields:
    """A field is found by its name, so its tag may be changed."""

    def __init__(self, client: httpx2.Client, settings: WritebackSettings, marker: str) -> None:
        self._api = connect_audience(client, settings)
        self._marks = [f"{marker}-{number}" for number, _ in enumerate(TAGS, start=1)]

    def contacts(self) -> Iterator[FieldContact]:
        # Mailchimp lists archived members only when asked, and they keep their fields.
        for params in ({}, {"status": "archived"}):
            pages = mailchimp_pages(
                self._api, _Member, "/members", "members", _MEMBER_FIELDS, **params
            )
            for member in flatten(pages):
                addresses = addresses_of(member.email_address)
                yield FieldContact(
                    "".join(addresses),
                    addresses,
                    member.status == "subscribed",
                    self._values_of(member),
                    is_dormant=member.status in ("archived", "cleaned"),
                )

    def fit(self, values: TopInterests) -> TopInterests:
        if len(values.predicted_next_page_url.encode()) > _LONGEST_BYTES:
            values = values._replace(predicted_next_page_url="", predicted_next_page_title="")
        cut = (each.encode()[:_LONGEST_BYTES].decode(errors="ignore").strip() for each in values)
        return TopInterests(*cut)

    def make_fields(self) -> None:
        for index, column in enumerate(TopInterests._fields):
            if index not in self._ours:
                name = f"{column.replace('_', ' ').capitalize()} {self._marks[index]}"
                # A public field would show on the sign-up form, and on a member's own profile.
                body = {"tag": TAGS[index], "name": name, "type": "text", "public": False}
                made = self._api.call("POST", "/merge-fields", is_idempotent=False, json=body)
                self._ours[index] = self._api.read(_MergeField, made)

    def write(self, contact: FieldContact, values: TopInterests) -> TopInterests:
        body = {"merge_fields": {field.tag: values[index] for index, field in self._ours.items()}}
        # Otherwise a member who lacks one of the audience's required fields is refused.
        params = {"skip_merge_validation": "true"}
        reply = self._api.call("PATCH", member_path(contact.id), params=params, json=body)
        return self._values_of(self._api.read(_Member, reply))

    def drop_fields(self) -> None:
        for index, field in list(self._ours.items()):
            self._api.call("DELETE", f"/merge-fields/{field.merge_id}")
            del self._ours[index]

    @cached_property
    def _ours(self) -> dict[int, _MergeField]:
        """The merge fields that we made, by their place in `TopInterests`."""
        pages = mailchimp_pages(
            self._api, _MergeField, "/merge-fields", "merge_fields", "merge_id tag name"
        )
        fields, ours = list(flatten(pages)), {}
        for index, (tag, mark) in enumerate(zip(TAGS, self._marks, strict=True)):
            if found := next((field for field in fields if mark in field.name), None):
                ours[index] = found
            elif any(field.tag == tag for field in fields):
                raise ApiError(
                    f"The name of Mailchimp's field {tag} lacks {mark}, so no field is touched. If "
                    "it is ours, put that back in its name. If not, give it another merge tag."
                )
        return ours

    def _values_of(self, member: _Member) -> TopInterests:
        held = {index: member.merge_fields.get(field.tag) for index, field in self._ours.items()}
        return TopInterests(*(str(held.get(index) or "") for index in range(len(TAGS))))
