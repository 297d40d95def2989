"""Keeps each model's certificates up to date with the audits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, fields

import sqlalchemy as sa

from tagging_platform.core import clock
from tagging_platform.core.settings.tagging import TaggingSettings
from tagging_platform.storage.state.database import State, upsert
from tagging_platform.storage.state.schema.pages import snapshots
from tagging_platform.storage.state.schema.reviews import audit_draws
from tagging_platform.storage.state.schema.tags import certifications, taggings
from tagging_platform.tagging.quality.thresholds import Audits, Certificate, certify
from tagging_platform.tagging.tags.answer_store import is_of, load_taggings
from tagging_platform.tagging.tags.answers import EMBEDDED, Answer, Identity
from tagging_platform.tagging.tags.correctness import right_topics
from tagging_platform.tagging.tags.labelled_pages import Labelled
from tagging_platform.taxonomy.scheme import Scheme
from tagging_platform.taxonomy.versions import load_scheme

_COLUMNS = [field.name for field in fields(Certificate)]


def certify_answers(
    settings: TaggingSettings,
    scheme: Scheme,
    answers: Sequence[Answer],
    labels: Sequence[Sequence[str]],
) -> list[Certificate]:
    """Certificates from answers on a random sample of pages, and those pages' true topics."""
    right = [right_topics(scheme, topics) for topics in labels]
    audits = Audits.of(answers, right, max(scheme.depth(topic.id) for topic in scheme))
    return certify(audits, settings.target_precision, settings.accept_threshold)


def load_certificates(connection: sa.Connection, identity: Identity) -> list[Certificate]:
    query = sa.select(*certifications.c[*_COLUMNS]).where(is_of(certifications, identity))
    return [Certificate(**row) for row in connection.execute(query.order_by("depth")).mappings()]


def recertify(
    state: State, settings: TaggingSettings, scheme_name: str, labelled: Sequence[Labelled]
) -> None:
    """Works out again the certificates of every model that has answered on an audited page."""
    audited = {page.edition_id: page for page in labelled if page.is_audit}
    drawn = sa.select(snapshots.c.snapshot_id).join(
        audit_draws, audit_draws.c.link_id == snapshots.c.link_id
    )
    # A paid model behind a cascade meets only the hard pages, and is judged on those it tagged.
    is_fair = taggings.c.is_live | taggings.c.model.startswith(f"{EMBEDDED}:")
    certified = sa.select(*certifications.c[*Identity._fields]).filter_by(scheme=scheme_name)
    answers: dict[Identity, dict[int, Answer]] = defaultdict(dict)
    with state.read() as connection:
        answers |= {Identity._make(row): {} for row in connection.execute(certified)}
        conditions = taggings.c.scheme == scheme_name, taggings.c.snapshot_id.in_(drawn), is_fair
        for tagging in load_taggings(connection, *conditions):
            if tagging.edition_id in audited:
                # The first answer is the one given before the model could learn the verdict.
                answers[tagging.identity].setdefault(tagging.edition_id, tagging.answer)
    for identity, by_edition in answers.items():
        scheme = load_scheme(state, identity.scheme_version, scheme_name)
        labels = {key: audited[key].topics_in(scheme) for key in sorted(by_edition)}
        usable = {key: topics for key, topics in labels.items() if topics is not None}
        given = [by_edition[key] for key in usable]
        _store(
            state,
            identity,
            certify_answers(settings, scheme, given, [*usable.values()]),
        )


def _store(state: State, identity: Identity, certificates: list[Certificate]) -> None:
    with state.read() as connection:
        before = load_certificates(connection, identity)
    if certificates == before:
        return
    old_thresholds = [c.threshold for c in before] or [None] * len(certificates)
    has_moved = old_thresholds != [c.threshold for c in certificates]
    rows = [{**identity._asdict(), **asdict(c), "checked_at": clock.now()} for c in certificates]
    with state.write(changes_marts=has_moved) as connection:
        upsert(connection, certifications, rows, update=[*_COLUMNS[1:], "checked_at"])
