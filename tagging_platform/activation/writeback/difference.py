"""Computes the additions and removals that make a list equal to its segment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tagging_platform.activation.writeback.destination import Contact
from tagging_platform.activation.writeback.managed_list import ManagedList
from tagging_platform.activation.writeback.run_history import Counts
from tagging_platform.core.settings.writeback import WritebackSettings
from tagging_platform.marts.export_policy import Addressees, size_objection, unprofiled_contacts
from tagging_platform.storage.home import Home


@dataclass
class ListDifference:
    """Kept in memory only, since it names people."""

    on_list: int
    to_remove: list[Contact]
    opted_out: list[Contact]
    objection: str | None
    """Why nobody may be added. People are still removed."""
    held_out: list[Contact] = field(default_factory=list)
    """Those of `to_remove` who are held out. Starting the holdout confirmed their removal."""
    to_add: list[Contact] = field(default_factory=list)
    no_contact: list[str] = field(default_factory=list)
    unsubscribed: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """Addresses that the platform would not look up, with its reasons."""

    def counts(self) -> Counts:
        groups = ("to_add", "to_remove", "opted_out", "no_contact", "unsubscribed")
        sizes = {group: len(getattr(self, group)) for group in groups}
        return Counts(on_list=self.on_list, failed=len(self.refused), **sizes)

    def is_large_removal(self, settings: WritebackSettings) -> bool:
        allowed = max(settings.small_removal, settings.max_removal_share * self.on_list)
        return len(self.to_remove) - len(self.held_out) > allowed

    def rows(self) -> Iterator[tuple[str, str]]:
        """Each address and what is to become of it. Those who opted out are not named again."""
        yield from ((name_of(contact), "add") for contact in self.to_add)
        yield from ((name_of(contact), "remove") for contact in self.to_remove)
        yield from ((address, "no_contact") for address in self.no_contact)
        yield from ((address, "unsubscribed") for address in self.unsubscribed)
        yield from ((address, "refused") for address in self.refused)


def find_difference(home: Home, remote: ManagedList, segment: Addressees) -> ListDifference:
    wanted = set(segment.people["email"])
    members = remote.members()
    opted_out = suppressed_contacts(home, members)
    others = [contact for contact in members if contact not in opted_out]
    # A member who is on the list stays there: the platform knows best whether to write to them.
    given = frozenset(segment.given_addresses)
    leavers = [each for each in others if given.isdisjoint(each.addresses)]
    difference = ListDifference(len(members), leavers, list(opted_out), segment.objection)
    held_out = segment.held_out_addresses
    difference.held_out = [each for each in leavers if not held_out.isdisjoint(each.addresses)]
    if segment.objection:
        return difference

    absent = wanted.difference(*(contact.addresses for contact in members))
    found, difference.refused = remote.find_contacts(sorted(filter(str.isprintable, absent)))
    barred_addresses = frozenset(segment.barred_addresses)
    # Where contacts share an address, one is enough to write to it, and any one's refusal holds.
    refusing = {
        address
        for each in found
        if not each.is_subscribed or name_of(each) in barred_addresses
        for address in each.addresses
    }
    barred = suppressed_contacts(home, found)
    joiners = {
        address: contact
        for contact in sorted(found, key=lambda contact: contact.id, reverse=True)
        if refusing.isdisjoint(contact.addresses) and contact not in barred
        for address in absent.intersection(contact.addresses)
    }
    difference.to_add = list(dict.fromkeys(joiners[address] for address in sorted(joiners)))
    difference.unsubscribed = sorted(absent & refusing)
    difference.no_contact = sorted(
        absent.difference(difference.refused, *(contact.addresses for contact in found))
    )
    size = len(others) - len(leavers) + len(difference.to_add)
    if objection := size_objection(home, size, "The list would hold", "people"):
        difference.to_add, difference.objection = [], objection
    return difference


def stopped_difference(
    home: Home, remote: ManagedList, why: str, *, keeps_members: bool
) -> ListDifference:
    """The removals for a paused or emptied list. People who opted out are always removed."""
    members = remote.members()
    opted_out = suppressed_contacts(home, members)
    leavers = [] if keeps_members else [each for each in members if each not in opted_out]
    return ListDifference(len(members), leavers, list(opted_out), why)


def suppressed_contacts(home: Home, contacts: Sequence[Contact]) -> set[Contact]:
    """The contacts with any address on the do-not-profile list."""
    return unprofiled_contacts(home, contacts, lambda contact: contact.addresses)


def name_of(contact: Contact) -> str:
    return contact.addresses[0] if contact.addresses else contact.id
