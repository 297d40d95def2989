"""Salesforce Marketing Cloud: a list is a sendable data extension.

It goes by SOAP, which can delete rows; the REST calls can only add and change them. Each row has
the key of an existing subscriber. Under any other key, a send would create a subscriber, who would
know nothing of the first one's having unsubscribed.
"""

from collections.abc import Iterator, Sequence

import httpx2

from tagging_platform.activation.writeback.destination import Contact, addresses_of
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.ingest.platforms.api_connection import ApiError
from tagging_platform.ingest.platforms.soap import E, Element, Soap, of_type, text_of

_KEY, _ADDRESS = "SubscriberKey", "EmailAddress"
# One that has bounced is still sent to, until it is held.
_SENDABLE = ("Active", "Bounced")


class MarketingCloud:
    """A list's id is its external key, and a contact's is their subscriber key."""

    lookup_size = 200
    batch_size = 50

    def __init__(self, client: httpx2.Client, settings: WritebackSettings) -> None:
        self._soap = Soap(client, settings)

    def find_list(self, name: str) -> str | None:
        return self._extension("CustomerKey", where=("Name", [name]))

    def name_of_list(self, list_id: str) -> str | None:
        return self._extension("Name", where=("CustomerKey", [list_id]))

    def create_list(self, name: str) -> str:
        key, size, required = fingerprint(name), "254", "true"
        extension = E.Objects(
            of_type("DataExtension"),
            E.CustomerKey(key),
            E.Name(name),
            E.IsSendable("true"),
            E.SendableDataExtensionField(E.Name(_KEY), E.FieldType("Text")),
            E.SendableSubscriberField(E.Name("Subscriber Key")),
            E.Fields(
                E.Field(
                    *(E.Name(_KEY), E.MaxLength(size), E.IsRequired(required)),
                    *(E.IsPrimaryKey("true"), E.FieldType("Text")),
                ),
                E.Field(E.Name(_ADDRESS), E.IsRequired(required), E.FieldType("EmailAddress")),
            ),
        )
        [reason] = self._soap.change("Create", [extension])
        if reason:
            raise ApiError(f"Marketing Cloud did not make the data extension: {reason}")
        return key

    def members(self, list_id: str) -> Iterator[Contact]:
        kind = f"DataExtensionObject[{self.name_of_list(list_id)}]"
        for row in self._soap.retrieve(kind, [_KEY, _ADDRESS]):
            cells = {text_of(c, "Name"): text_of(c, "Value") for c in row.iter("{*}Property")}
            yield Contact(cells.get(_KEY, ""), addresses_of(cells.get(_ADDRESS)))

    def find_contacts(self, addresses: Sequence[str]) -> Iterator[Contact]:
        where = (_ADDRESS, addresses)
        for found in self._soap.retrieve("Subscriber", [_KEY, _ADDRESS, "Status"], where):
            address, status = addresses_of(text_of(found, _ADDRESS)), text_of(found, "Status")
            yield Contact(text_of(found, _KEY), address, status in _SENDABLE)

    def add(self, list_id: str, contacts: Sequence[Contact]) -> dict[str, str]:
        upsert = E.SaveOptions(E.SaveOption(E.PropertyName("*"), E.SaveAction("UpdateAdd")))
        rows = [
            E.Properties(_cell("Property", _KEY, c.id), _cell("Property", _ADDRESS, c.addresses[0]))
            for c in contacts
        ]
        return _refusals(contacts, self._soap.change("Update", _in(list_id, rows), [upsert]))

    def remove(self, list_id: str, contacts: Sequence[Contact]) -> dict[str, str]:
        rows = [E.Keys(_cell("Key", _KEY, contact.id)) for contact in contacts]
        return _refusals(contacts, self._soap.change("Delete", _in(list_id, rows)))

    def _extension(self, wanted: str, where: tuple[str, list[str]]) -> str | None:
        found = self._soap.retrieve("DataExtension", ["CustomerKey", "Name"], where)
        return next((text_of(extension, wanted) for extension in found), None)


def _cell(tag: str, name: str, value: str) -> Element:
    return E(tag, E.Name(name), E.Value(value))


def _in(list_id: str, rows: Sequence[Element]) -> list[Element]:
    return [E.Objects(of_type("DataExtensionObject"), E.CustomerKey(list_id), row) for row in rows]


def _refusals(contacts: Sequence[Contact], reasons: Sequence[str | None]) -> dict[str, str]:
    # A reason can quote the subscriber's key, which names them as well as an address does.
    return {
        contact.id: reason.replace(contact.id, "[key]")
        for contact, reason in zip(contacts, reasons, strict=True)
        if reason
    }
