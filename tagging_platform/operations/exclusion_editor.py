"""Adds to and removes from the lists in `exclusions.json`."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa
from ada_url import URL
from pydantic import ValidationError

from tagging_platform.core.atomic_files import replacing
from tagging_platform.core.errors import FieldError, NotFoundError, cause_of
from tagging_platform.core.text.words import plural
from tagging_platform.core.urls.canonical_urls import canonical_address
from tagging_platform.core.urls.url_patterns import check_pattern
from tagging_platform.storage.exclusions import Exclusions, load_exclusions
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.partitions import campaign_keys
from tagging_platform.storage.state.schema.imports import import_campaigns
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.work.stages import links_of
from tagging_platform.taxonomy.current_trees import current_trees

ListName = Literal["domains", "url_patterns", "parameters", "retired_topics"]


@dataclass(frozen=True)
class AddedExclusion:
    """The entry as it is kept, and how many links in use it matches. A topic has no such count."""

    entry: str
    matching_links: int | None

    @property
    def sentence(self) -> str:
        if self.matching_links is None:
            return f"Added {self.entry}."
        if self.matching_links == 0:
            return f"Added {self.entry}, but it matches no link so far."
        return f"Added {self.entry}, which matches {plural(self.matching_links, 'link')}."


def add_exclusion(home: Home, name: ListName, entry: str) -> AddedExclusion:
    """Adds an entry to a list. A pasted link is stored as its canonical address."""
    try:
        tidied: tuple[str, ...] = getattr(Exclusions.model_validate({name: [entry]}), name)
    except ValidationError as error:
        cause = cause_of(error.errors()[0])
        raise FieldError("entry", f"That cannot be used: {cause}.") from None
    if not tidied:
        raise FieldError("entry", "That names no parameter.")
    if name == "retired_topics" and not any(
        tidied[0] in tree for tree in current_trees(home.state, home.exclusions_file)
    ):
        raise FieldError("entry", f"No topic in use has the id {tidied[0]}.")
    with home.local_lock("exclusions"):
        lists = load_exclusions(home.exclusions_file).model_dump()
        kept = tidied[0]
        if name == "url_patterns":
            kept = check_pattern(kept, [*lists["parameters"], *_proven_parameters(home)])
        _save(home, lists | {name: [*lists[name], kept]})
    return AddedExclusion(
        kept, None if name == "retired_topics" else _count_matches(home, name, kept)
    )


def remove_exclusion(home: Home, name: ListName, entry: str) -> None:
    with home.local_lock("exclusions"):
        lists = load_exclusions(home.exclusions_file).model_dump()
        if name == "url_patterns" and entry not in lists[name]:
            with suppress(ValueError):
                entry = check_pattern(entry, lists["parameters"])
        if entry not in lists[name]:
            raise NotFoundError(f"{entry} is not on that list.")
        _save(home, lists | {name: [each for each in lists[name] if each != entry]})


def _proven_parameters(home: Home) -> set[str]:
    """The recipient parameters that imports found and removed from their links."""
    with home.state.read() as connection:
        found: sa.ScalarResult[list[str]] = connection.scalars(
            sa.select(import_campaigns.c.token_parameters)
        )
        return {name for names in found for name in names}


def _count_matches(home: Home, name: ListName, entry: str) -> int:
    alone = Exclusions.model_validate({name: [entry]})
    in_use = sa.select(links.c.url, links.c.host).where(
        links.c.link_id.in_(links_of(campaign_keys(home.state)))
    )
    with home.state.read() as connection:
        rows = connection.execute(in_use).all()
    if name == "parameters":
        return sum(canonical_address(URL(row.url), alone.parameters) != row.url for row in rows)
    return sum(alone.reason_to_exclude(row.url, row.host) is not None for row in rows)


def _save(home: Home, lists: dict[str, object]) -> None:
    text = Exclusions.model_validate(lists).model_dump_json(indent=2)
    with replacing(home.exclusions_file) as draft:
        draft.write_text(f"{text}\n", encoding="utf-8")
