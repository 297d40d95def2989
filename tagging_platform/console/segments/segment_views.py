"""Builds the records that the Segments screens and API show."""

from contextlib import suppress

from tagging_platform.activation.writeback.destinations import (
    DESTINATIONS,
    FIELD_STORES,
    missing_settings,
)
from tagging_platform.activation.writeback.sensitive_rules import runs_as_of_now
from tagging_platform.activation.writeback.sync_store import Sync, list_syncs
from tagging_platform.console.common import RequestContext
from tagging_platform.console.segments.segment_models import (
    AttributeChoice,
    Choices,
    ConditionChoice,
    Count,
    DestinationRecord,
    Member,
    RunRecord,
    SegmentRecord,
    Size,
    SyncRecord,
)
from tagging_platform.core.errors import InputError
from tagging_platform.core.pagination import Paged, Paging
from tagging_platform.ingest.platforms.platform_accounts import PLATFORMS
from tagging_platform.marts.connection import NoMartsError, open_marts
from tagging_platform.marts.queries.attributes import attribute_groups
from tagging_platform.marts.segments.catalogue import Segment
from tagging_platform.marts.segments.members import count_listed, list_members
from tagging_platform.marts.segments.published_members import published_sizes
from tagging_platform.marts.segments.rule_preview import preview_rule
from tagging_platform.marts.segments.rule_subjects import RuleSubjects
from tagging_platform.marts.segments.rules import Rule
from tagging_platform.marts.segments.segment_store import known_goals
from tagging_platform.marts.segments.syntax import format_rule
from tagging_platform.storage.home import Home
from tagging_platform.taxonomy.scheme import Scheme


def segment_records(context: RequestContext, segments: list[Segment]) -> list[SegmentRecord]:
    sizes, syncs = published_sizes(context.home, segments), list_syncs(context.home)
    records = []
    for segment in segments:
        size = sizes.get(segment.segment_id)
        record = SegmentRecord(
            **vars(segment) | {"rule": format_rule(segment.rule), "tree": segment.rule},
            members=_size(context, size.people) if size else None,
            members_with_address=_size(context, size.people_with_address) if size else None,
            synced_to=[sync.platform for sync in syncs if sync.segment_id == segment.segment_id],
        )
        records.append(record)
    return records


def count_rule(context: RequestContext, rule: Rule) -> Count:
    found, least = preview_rule(context.home, rule), context.home.settings.privacy.min_cell_size
    # A surname or a member's number picks out one person, whose reading the count would give away.
    if not context.can("admin") and any(
        each.rule.startswith("attribute(") and each.people < least for each in found.conditions
    ):
        raise InputError(
            f"Fewer than {least} people meet that condition on an attribute, so only an admin can "
            "count it."
        )
    return Count(**vars(found), members=_size(context, found.people))


def read_choices(home: Home) -> Choices:
    subjects = RuleSubjects.read(home)
    topics = {
        name: [
            ConditionChoice(value=topic_id, label=_label(tree, topic_id))
            for cluster_id in tree.children(None)
            for topic_id in tree.branch(cluster_id)
            if topic_id not in subjects.withheld[name]
        ]
        for name, tree in subjects.trees.items()
    }
    campaigns = [ConditionChoice(value=key, label=name) for key, name in subjects.campaigns.items()]
    emails = (each for each in campaigns if subjects.kinds[each.value] != "site")
    return Choices(
        **topics,
        campaigns=campaigns,
        emails=sorted(emails, key=lambda each: subjects.kinds[each.value] != "list"),
        goals=[ConditionChoice(value=goal, label=goal) for goal in known_goals(home)],
        attributes=_attribute_choices(home, subjects),
    )


def member_page(context: RequestContext, segment: Segment, paging: Paging) -> Paged[Member]:
    found = list_members(context.home, segment, paging.per_page, paging.offset)
    total = count_listed(context.home, segment)
    return paging.of([Member.model_validate(verdict) for verdict in found], total)


def sync_record(home: Home, sync: Sync) -> SyncRecord:
    runs = [RunRecord(**vars(run), summary=run.summary()) for run in runs_as_of_now(home, sync)]
    store = FIELD_STORES.get(sync.destination)
    placeholders = store.placeholders._asdict() if store else {}
    return SyncRecord(**vars(sync), platform=sync.platform, placeholders=placeholders, runs=runs)


def syncs_of(home: Home, segment_id: str) -> list[SyncRecord]:
    return [sync_record(home, sync) for sync in list_syncs(home) if sync.segment_id == segment_id]


def read_destinations(home: Home) -> list[DestinationRecord]:
    return [
        DestinationRecord(
            destination=name,
            platform=PLATFORMS[name].title,
            list_noun=lists.noun,
            missing=missing_settings(home, name),
        )
        for name, lists in DESTINATIONS.items()
    ]


def _attribute_choices(home: Home, subjects: RuleSubjects) -> list[AttributeChoice]:
    groups = []
    if subjects.attributes:
        with suppress(NoMartsError), open_marts(home) as marts:
            groups = [each for each in attribute_groups(marts) if not (each.at_least or each.below)]
    return [
        AttributeChoice(
            value=name,
            label=name,
            type=attribute.type,
            values=[each.value for each in groups if each.attribute == name],
        )
        for name, attribute in subjects.attributes.items()
    ]


def _label(tree: Scheme, topic_id: str) -> str:
    """The name comes first, so that typing finds it and a narrow box still shows it."""
    topic = tree[topic_id]
    return f"{topic.name} (in {tree[topic.parent_id].name})" if topic.parent_id else topic.name


def _size(context: RequestContext, people: int) -> Size:
    least = context.home.settings.privacy.min_cell_size
    if 0 < people < least and not context.can("admin"):
        return Size(people=None, fewer_than=least)
    return Size(people=people)
