"""Checks a file's entries and makes a tree of them."""

from collections import Counter, defaultdict

from ftfy import fix_encoding

from tagging_platform.core.errors import FileError, InputError
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.taxonomy.diff import reused_ids
from tagging_platform.taxonomy.formats.entries import ParsedTaxonomy, TopicRecord
from tagging_platform.taxonomy.names import checked_description, checked_name, name_key, slug
from tagging_platform.taxonomy.scheme import (
    MAX_DEPTH,
    TAXONOMY,
    FormerTopic,
    Scheme,
    Topic,
    TreeError,
)
from tagging_platform.taxonomy.sensitive_flag import flagged

_NO_PARENT = frozenset(["0", "-1", "-", "null", "none", "nil", "nan", "n/a", "na", "root", "\\n"])


def assemble(listing: ParsedTaxonomy, known: Scheme | None = None) -> Scheme:
    """Builds the tree. A topic with no id reuses its id in `known`, or gets one from its path."""
    _clean(listing)
    _link_parents(listing)
    lineages = {entry: _lineage(listing.file, entry) for entry in listing.entries}
    live = [entry for entry in listing.entries if not entry.is_retired]
    if not live:
        raise FileError(listing.file, "it holds no topics")
    listing.note("Retired topics left out", [e for e in listing.entries if e.is_retired])
    listing.note(
        "Topics moved up because their parent is retired",
        [
            entry
            for entry in live
            if isinstance(entry.parent, TopicRecord) and entry.parent.is_retired
        ],
    )
    paths = {entry: [step for step in lineages[entry] if not step.is_retired] for entry in live}
    ids = _ids(listing.file, paths, known or Scheme([]))
    topics = [
        Topic(
            ids[entry],
            ids[path[-2]] if len(path) > 1 else None,
            entry.name,
            entry.description,
            bool(entry.is_sensitive),
        )
        for entry, path in paths.items()
    ]
    try:
        tree = Scheme(topics, TAXONOMY, former=_merged(listing.file, ids, known))
    except TreeError as error:
        raise FileError(listing.file, str(error), live[error.position].line) from None
    cleared = {ids[entry] for entry in live if entry.is_sensitive is False}
    return flagged(tree, _still_sensitive(known or Scheme([]), tree, cleared))


def _still_sensitive(known: Scheme, tree: Scheme, cleared: set[str]) -> set[str]:
    """The topics that keep their flag, which a file clears only by an explicit false."""
    return {
        topic.id
        for topic in known
        if any(known[step].is_sensitive and step not in cleared for step in known.lineage(topic.id))
    }.difference(reused_ids(known, tree))


def _clean(listing: ParsedTaxonomy) -> None:
    mended = []
    for entry in listing.entries:
        texts = fix_encoding(entry.name), fix_encoding(entry.description)
        if texts != (entry.name, entry.description):
            mended.append(entry)
        try:
            entry.name = texts[0] if entry.is_retired else checked_name(texts[0])
            entry.description = checked_description(texts[1])
        except InputError as error:
            which = (
                f" ({known_as})"
                if not entry.line and (known_as := entry.id or entry.name[:40])
                else ""
            )
            raise FileError(listing.file, f"{error}{which}", entry.line) from None
    listing.note("Topics whose garbled accents were mended", mended)


def _link_parents(listing: ParsedTaxonomy) -> None:
    by_id = {entry.code: entry for entry in listing.entries if entry.code}
    by_id |= {entry.id: entry for entry in listing.entries if entry.id}
    references = {e: e.parent for e in listing.entries if isinstance(e.parent, str)}
    by_name = defaultdict(list)
    # One column holds ids or names, never both: a mistyped id must not match a name by chance.
    if by_id.keys().isdisjoint(references.values()):
        for entry in listing.entries:
            by_name[name_key(entry.name)].append(entry)
    for entry, reference in references.items():
        # A column of numbers with gaps often comes back from a data frame as "150.0".
        whole = reference.removesuffix(".0")
        named = [
            other for other in by_name[name_key(fix_encoding(reference))] if other is not entry
        ]
        if len(named) > 1:
            cause = f"{len(named)} topics are called {reference!r}; name the parent by its id"
            raise FileError(listing.file, cause, entry.line)
        entry.parent = by_id.get(reference) or by_id.get(whole) or next(iter(named), None)
        if entry.parent is None and whole.lower() not in _NO_PARENT:
            which = "" if entry.line else f" of {entry.name!r}"
            cause = f"the parent {reference!r}{which} is not a topic"
            raise FileError(listing.file, cause, entry.line)


def _lineage(file: str, entry: TopicRecord) -> list[TopicRecord]:
    upward = [entry]
    while isinstance(parent := upward[-1].parent, TopicRecord):
        if parent in upward:
            cause = f"the topic {parent.id or parent.name!r} is its own ancestor"
            raise FileError(file, cause, parent.line)
        if len(upward) == MAX_DEPTH:
            raise FileError(file, f"{entry.name!r} lies deeper than {MAX_DEPTH} levels", entry.line)
        upward.append(parent)
    return upward[::-1]


def _ids(
    file: str, paths: dict[TopicRecord, list[TopicRecord]], known: Scheme
) -> dict[TopicRecord, str]:
    ids = {entry: entry.id for entry in paths if entry.id}
    keys = {e: tuple(name_key(step.name) for step in path) for e, path in paths.items() if not e.id}
    first: dict[tuple[str, ...], TopicRecord] = {}
    for entry, key in keys.items():
        if first.setdefault(key, entry) is not entry:
            raise FileError(file, f"{entry.name!r} appears twice under one parent", entry.line)
    ids |= _inherited_ids(keys, known, set(ids.values()))
    stems = {entry: "/".join(map(slug, key)) for entry, key in keys.items()}
    # Names that differ only in punctuation are told apart by a digest, not by the rows' order.
    uses = Counter([*stems.values(), *(i for e, i in ids.items() if i != stems.get(e))])
    for entry, stem in stems.items():
        ids.setdefault(entry, stem if uses[stem] == 1 else f"{stem}-{fingerprint(keys[entry])[:6]}")
    return ids


def _inherited_ids(
    keys: dict[TopicRecord, tuple[str, ...]], known: Scheme, taken: set[str]
) -> dict[TopicRecord, str]:
    """The ids of topics that are where they were, then of those that have plainly moved."""
    free = {
        tuple(name_key(known[step].name) for step in known.lineage(topic.id)): topic.id
        for topic in known
        if topic.id not in taken
    }
    found = {entry: free.pop(key) for entry, key in keys.items() if key in free}
    old_uses = Counter(key[-1] for key in free)
    new_uses = Counter(key[-1] for entry, key in keys.items() if entry not in found)
    moved = {
        key[-1]: topic_id
        for key, topic_id in free.items()
        if old_uses[key[-1]] == new_uses[key[-1]] == 1
    }
    return {entry: moved[key[-1]] for entry, key in keys.items() if key[-1] in moved} | found


def _merged(file: str, ids: dict[TopicRecord, str], known: Scheme | None) -> list[FormerTopic]:
    names = {t.id: t.name for t in (*known, *known.former.values())} if known else {}
    taken = set(ids.values())
    merged = []
    for entry, topic_id in ids.items():
        for old_id in entry.merged_ids:
            if old_id in taken:
                cause = f"{old_id!r} is merged into this topic, but is a topic or merged elsewhere"
                raise FileError(file, cause, entry.line)
            taken.add(old_id)
            merged.append(FormerTopic(old_id, names.get(old_id, old_id), topic_id))
    return merged
