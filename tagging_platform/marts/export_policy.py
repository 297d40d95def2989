"""Decides who may be shown, exported or synced.

The do-not-profile list, holdouts and the smallest segment are applied to the marts' people here
and nowhere else. The list may be newer than the marts, so it is read at each call.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import polars as pl

from tagging_platform.core.errors import InputError
from tagging_platform.core.text.words import plural
from tagging_platform.ingest.consent.statuses import SUBSCRIBED, Consent, read_consent
from tagging_platform.ingest.suppression.do_not_profile import (
    suppressed_addresses,
    suppressed_people,
    suppressed_recipients,
)
from tagging_platform.ingest.suppression.privacy_requests import has_unfinished_requests
from tagging_platform.storage.home import Home

Row = TypeVar("Row")

_REASONS = {
    "unsubscribed": "unsubscribed",
    "complained": "complained",
    "bounced": "bounced",
    "no_address": "with no address",
    "do_not_profile": "on the do-not-profile list",
    "held_out": "held out",
}


@dataclass(frozen=True)
class Addressees:
    """Some people, divided into those who may be written to and those who are left out."""

    people: pl.DataFrame
    """The contactable, in the order and columns given, each with the `email` to write to."""
    left_out: dict[str, int]
    """How many for each reason: a status, `no_address`, `do_not_profile`, `held_out`."""
    given_addresses: pl.Series
    """Of everyone who was given and is not held out, contactable or not."""
    held_out_addresses: frozenset[str]
    barred_addresses: pl.Series
    """Every address in the home that an opt-out stands against."""
    objection: str | None
    """Why none of them may be handed on."""

    def for_export(self) -> Self:
        """Raises `InputError` if there is an objection."""
        if self.objection:
            raise InputError(f"{self.objection} {self.describe_left_out()}")
        return self

    def summary(self) -> str:
        count = self.people.height
        return f"{plural(count, 'person', 'people')}. {self.describe_left_out()}"

    def list_left_out(self) -> str:
        return ", ".join(f"{count:,} {_REASONS[why]}" for why, count in self.left_out.items())

    def describe_left_out(self) -> str:
        return f"Left out: {self.list_left_out()}." if self.left_out else "Nobody is left out."


def choose_addressees(  # noqa: PLR0913 - who, and each thing that narrows them
    home: Home,
    name: str,
    given: pl.DataFrame,
    *,
    noun: str = "people",
    among: pl.Expr | None = None,
    groups: pl.DataFrame | None = None,
    consent: Consent | None = None,
) -> Addressees:
    """Keeps the contactable people who may be profiled, and objects if they are too few.

    `given` has `recipient_id` and `email` from the marts, and `name` says what they make up.
    Opt-outs and objections are read as they are now, so those since the last build hold too.
    `among` is a cap: it narrows the people who are kept, and counts nobody as left out.
    `groups` has `recipient_id` and `is_held_out` for those whom a running holdout has enrolled.
    `consent` spares reading it again, for a caller that has just done so.
    """
    is_held_out, is_eligible = pl.lit(value=False), pl.lit(value=True) if among is None else among
    if groups is not None:
        ids = pl.col("recipient_id")
        is_held_out = ids.is_in(groups.filter("is_held_out")["recipient_id"].implode())
        # Whoever became contactable after the build has no group yet, and may be drawn into either.
        is_eligible &= ids.is_in(groups["recipient_id"].implode())
    consent = consent or read_consent(home)
    verdicts = consent.addresses.select("email", "recipient_id").join(
        consent.people().rename({"email": "best_email"}), "recipient_id"
    )
    people = given.join(verdicts.drop("recipient_id"), "email", "left", maintain_order="left")
    is_listed = pl.col("recipient_id").is_in(
        list(suppressed_recipients(home.state, given["recipient_id"]))
    ) | pl.col("email").is_in(list(suppressed_addresses(home.state, given["email"].drop_nulls())))
    judged = people.with_columns(
        email=pl.coalesce("best_email", "email"),
        reason=pl.coalesce(
            pl.when(is_listed).then(pl.lit("do_not_profile")),
            pl.when(pl.col("email").is_null()).then(pl.lit("no_address")),
            pl.when(pl.col("status") != SUBSCRIBED).then("status"),
            pl.when(is_held_out).then(pl.lit("held_out")),
        ),
    )
    counts = dict(judged["reason"].value_counts().iter_rows())
    kept = judged.filter(pl.col("reason").is_null(), is_eligible)
    kept = kept.unique("email", keep="first", maintain_order=True).select(given.columns)
    return Addressees(
        kept,
        {reason: counts[reason] for reason in _REASONS if reason in counts},
        given.filter(~is_held_out)["email"].append(kept["email"]).drop_nulls(),
        frozenset(given.filter(is_held_out)["email"].drop_nulls()),
        consent.opted_out()["email"],
        size_objection(home, kept.height, f"{name} has", f"{noun} who are contactable"),
    )


def size_objection(home: Home, size: int, subject: str, noun: str) -> str | None:
    """Why a group of `size` is too small to hand on, or None. `subject` begins the sentence."""
    least = home.settings.privacy.min_segment_size
    if size >= least:
        return None
    return f"{subject} fewer than {least:,} {noun}, the least that the privacy limits allow."


def may_hold_unprofiled(home: Home) -> bool:
    """Whether someone who is on the do-not-profile list may still be in the published marts."""
    return has_unfinished_requests(home.state)


def without_unprofiled(
    home: Home, rows: Sequence[Row], id_and_email: Callable[[Row], tuple[str, str | None]]
) -> list[Row]:
    """Drops the rows of people whose recipient id or address is on the do-not-profile list."""
    listed = suppressed_people(home.state, map(id_and_email, rows))
    return [row for row in rows if id_and_email(row)[0] not in listed]


def unprofiled_contacts(
    home: Home, contacts: Sequence[Row], addresses: Callable[[Row], Sequence[str]]
) -> set[Row]:
    """The contacts of another system that have any address on the do-not-profile list."""
    listed = suppressed_addresses(home.state, [each for row in contacts for each in addresses(row)])
    return {row for row in contacts if not listed.isdisjoint(addresses(row))}


def shown_addresses(home: Home, people: Sequence[tuple[str, str | None]]) -> dict[str, str | None]:
    """By recipient id, the address of each person who may be profiled. None if they opted out."""
    barred = set(read_consent(home).opted_out()["email"])
    kept = without_unprofiled(home, people, lambda person: person)
    return {recipient_id: None if email in barred else email for recipient_id, email in kept}


def suppression_list(home: Home) -> pl.DataFrame:
    """Every address that an opt-out stands against. It says nothing of what anyone read."""
    opted_out = read_consent(home).opted_out().sort("email")
    return opted_out.select(
        "email", "status", "sender", "opted_out_at", use=pl.lit("suppression: do not email")
    )
