"""The marts that agents may read, column by column. What is not named here is denied."""

from dataclasses import dataclass

# `$fewest` is `privacy.min_cell_size`. Many events can come from few people, so a row is also
# suppressed if its topic or page has too few readers.
_WELL_READ_PAGES = """(
    select url from page_reach where previous_day is null group by url having sum(people) >= $fewest
)"""
_WELL_READ_TOPICS = """(
    select (scheme, topic_id) from topic_reach where previous_day is null
    group by scheme, topic_id having sum({0}) >= $fewest
)"""


def _unless_small(count: str, *columns: str) -> str:
    """The columns, each null where `count` is above zero and below `$fewest`."""
    hidden = f"{count} between 1 and $fewest - 1"
    return ", ".join(f"if({hidden}, null, {column}) as {column}" for column in columns)


_OVERVIEW = ", ".join(
    [
        "reach, engagements, share_of_attention, reading_depth, return_rate",
        _unless_small("round(engagements / nullif(trend + 1, 0))", "trend"),
        _unless_small("links_sent", "links_sent"),
        _unless_small("round(links_sent * clicks_per_link_sent)", "clicks_per_link_sent"),
        "cast($goal as text) as goal",
        # A short range's `conversion_value` could be one person's gift.
        _unless_small("converters", "converters", "conversion_rate"),
    ]
)


@dataclass(frozen=True)
class AllowedMart:
    """The part of a mart that agents see."""

    grain: str
    columns: str
    where: str = "true"
    follows_range: bool = False


ALLOWED_MARTS = {
    "topic_overview": AllowedMart(
        "topic read in the range",
        f"scheme, topic_id, name, parent_id, depth, {_OVERVIEW}",
        "reach >= $fewest",
        follows_range=True,
    ),
    "page_overview": AllowedMart(
        "page read in the range", f"url, title, {_OVERVIEW}", "reach >= $fewest", follows_range=True
    ),
    "topics": AllowedMart(
        "topic", "scheme, topic_id, parent_id, name, path, description, depth, cluster_id"
    ),
    # A URL that few people opened may be a personal link.
    "page_topics": AllowedMart(
        "page and topic that it has now, with the topics above",
        "url, scheme, topic_id, weight",
        f"is_current and url in {_WELL_READ_PAGES}",
    ),
    "topic_funnel": AllowedMart(
        "topic, with a model's reading of its pages",
        "scheme, topic_id, awareness, consideration, conversion, retention, role, pages, "
        "role_evidence",
    ),
    "topic_synergy": AllowedMart(
        "pair of topics that converters read; association, not cause",
        "scheme, topic_a, topic_b, shared_conversions, lift, lift_low, lift_high, is_significant",
        "shared_conversions >= $fewest",
    ),
    "topic_goals": AllowedMart(
        "topic and goal that it led up to",
        "scheme, topic_id, goal, depth, influenced, first_touch, last_touch, linear_touch, "
        "linear_touch_value, goal_conversions",
        f"influenced >= $fewest and (scheme, topic_id) in {_WELL_READ_TOPICS.format('converters')}",
    ),
    "topic_audiences": AllowedMart(
        "topic and segment that reads it",
        "scheme, topic_id, segment_id, segment, people, share_of_segment, share_of_topic",
        "people >= $fewest",
    ),
    "content_gaps": AllowedMart(
        "topic, with how many times as much it is read as it is emailed; null if it never was",
        "scheme, topic_id, depth, engagements, "
        "demand_share / nullif(supply_share, 0) as read_for_sent, gap, is_gap",
        f"(scheme, topic_id) in {_WELL_READ_TOPICS.format('people')}",
    ),
    "pipeline_health": AllowedMart(
        "scheme, with the share of reading that has an accepted tag; the rest is in no topic",
        "scheme, click_coverage, page_view_coverage, links_in_review",
    ),
    "page_journeys": AllowedMart(
        "page viewed on a site",
        "url, page_views, median_step, "
        + ", ".join(_unless_small(c, c) for c in ("entries", "exits", "exits_without_goal")),
        f"page_views >= $fewest and url in {_WELL_READ_PAGES}",
    ),
    "page_transitions": AllowedMart(
        "step from one page to the next; a null address is an entry or an exit",
        "from_url, to_url, transitions",
        f"transitions >= $fewest and (from_url is null or from_url in {_WELL_READ_PAGES}) "
        f"and (to_url is null or to_url in {_WELL_READ_PAGES})",
    ),
    "campaigns": AllowedMart(
        "email campaign, with its results",
        ", ".join(
            [
                "campaign, channel, sent_at, delivered",
                _unless_small("clickers", "clickers", "click_rate"),
                _unless_small("unsubscribes", "unsubscribes"),
            ]
        ),
        "coalesce(delivered, clickers) >= $fewest",
    ),
    "campaign_goals": AllowedMart(
        "campaign and goal that its readers went on to",
        "campaign, goal, converters, conversions",
        "converters >= $fewest",
    ),
    "campaign_topics": AllowedMart(
        "campaign and topic of its links",
        "campaign, scheme, topic_id, depth, links, share_of_links, is_sent, people_reached",
        "people_reached >= $fewest or not is_sent",
    ),
}
