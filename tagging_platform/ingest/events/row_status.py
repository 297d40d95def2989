"""Gives every row its status: rejected, duplicate, scanner, excluded or counted, in that order.

The result depends on which rows there are, never on the files that they came in.
"""

from dataclasses import dataclass

import polars as pl

from tagging_platform.core.files.fields import field_key
from tagging_platform.ingest.bronze.consent_events import CONSENT_EVENTS
from tagging_platform.ingest.bronze.import_files import NOT_PROFILED, ON_SITE
from tagging_platform.ingest.events import overlapping_exports, repeated_campaigns
from tagging_platform.ingest.events.derived_sessions import derived_sessions
from tagging_platform.ingest.events.link_status import LinkJudge
from tagging_platform.ingest.events.scanners import TRAP, timing_reasons
from tagging_platform.pages.links.link_verdicts import LinkKind
from tagging_platform.storage.link_ids import link_id

_EVENT = pl.col("event")
_IS_NOT_PROFILED = pl.col("reason").eq_missing(NOT_PROFILED)
_IS_USABLE = pl.col("status").ne_missing("rejected") & (_EVENT != "other") & ~_IS_NOT_PROFILED
_MINUTE = pl.col("second") // 60
_LINKS = {
    "campaign_key": pl.String,
    "url": pl.String,
    "canonical": pl.String,
    "link_id": pl.Int64,
    "exclusion": pl.String,
    "is_trap": pl.Boolean,
    "page_goal": pl.String,
}


@dataclass(frozen=True)
class CampaignFacts:
    """Facts about whole campaigns, which are needed to judge one batch of their rows."""

    with_deliveries: list[str]
    repeated_moments: pl.DataFrame
    counted_elsewhere: pl.Series

    @classmethod
    def of(cls, rows: pl.LazyFrame, counted_elsewhere: pl.Series) -> "CampaignFacts":
        """`rows` have been through `IdentityMap.name`."""
        usable = rows.filter(_IS_USABLE)
        delivered = usable.filter(_EVENT == "delivered").select("campaign_key").unique()
        keys = delivered.collect(engine="streaming").to_series().to_list()
        return cls(keys, overlapping_exports.repeated_moments(usable), counted_elsewhere)


def judge_events(rows: pl.DataFrame, overview: CampaignFacts, judge: LinkJudge) -> pl.DataFrame:
    """`rows` are bronze, named by `IdentityMap`, and hold all the rows of each actor in them.

    Rows marked `is_context` are from the previous month, and only continue its sessions.
    """
    rows = _with_links(rows, judge).with_columns(second=pl.col("occurred_at").dt.epoch("s"))
    rows = overlapping_exports.with_repeats(rows, overview.repeated_moments).with_columns(
        is_elsewhere=repeated_campaigns.is_counted_elsewhere(overview.counted_elsewhere)
    )
    rows = _with_duplicates(rows).with_row_index("row")
    rows = _with_sessions(_with_scanners(rows, judge), judge)
    return _with_statuses(_with_goals(rows.filter(~pl.col("is_context")), judge), overview)


def _with_links(rows: pl.DataFrame, judge: LinkJudge) -> pl.DataFrame:
    links = []
    for key, url in rows.select("campaign_key", "url").drop_nulls().unique().iter_rows():
        verdict, is_trap = judge.verdict(key, url), judge.is_trap(key, url)
        address = verdict.canonical
        number = link_id(address) if address and not is_trap else None
        exclusion = None if verdict.kind is LinkKind.CONTENT else verdict.reason
        links.append((key, url, address, number, exclusion, is_trap, judge.goal_at(url)))
    return rows.join(pl.DataFrame(links, _LINKS, orient="row"), ["campaign_key", "url"], "left")


def _with_duplicates(rows: pl.DataFrame) -> pl.DataFrame:
    """Sorts the rows by `who` and time, and adds `is_duplicate`.

    An event's key is its own id, else campaign, person, kind, link and second.
    """
    # Hashes sort and compare faster than text, and 64 bits leave no real chance of a clash.
    rows = rows.with_columns(
        who=pl.struct("campaign_key", "actor", "is_context").hash(),
        target=pl.struct(
            "event", "name", _IS_NOT_PROFILED, link=pl.coalesce("canonical", "reason")
        ).hash(),
    )
    key = ["who", "second", "target"]
    if rows["actor"].has_nulls():
        # Identical anonymous rows are two people, unless they came in different files.
        is_nobody = pl.col("actor").is_null()
        nth = pl.int_range(pl.len()).over(*key, "session_id", "import_id")
        nobodies = rows.filter(is_nobody).with_columns(
            who=pl.struct(*key, "session_id", nth=nth).hash()
        )
        rows = pl.concat([rows.filter(~is_nobody), nobodies])
    has_no_id = pl.col("event_id").is_null()
    rows = rows.sort(*key, ~_IS_USABLE, has_no_id, "occurred_at", "value", "import_id", "line")
    is_like_last = pl.all_horizontal(pl.col(key).eq_missing(pl.col(key).shift()))
    is_duplicate = (is_like_last & has_no_id) | pl.col("is_repeat")
    rows = rows.with_columns(is_duplicate=is_duplicate, same=(~is_like_last).cum_sum())
    if rows["event_id"].null_count() < rows.height:
        rows = _with_repeated_ids(rows)
    if not rows["is_exact"].all() and rows["is_exact"].any():
        # An export that went through a spreadsheet may have lost its seconds.
        has_exact = (_IS_USABLE & pl.col("is_exact")).any().over("who", "target", _MINUTE)
        is_rounded = (has_exact & ~pl.col("is_exact") & has_no_id).fill_null(value=False)
        rows = rows.with_columns(pl.col("is_duplicate") | is_rounded)
    # One export may lack the flag or the agent that another has.
    flagged = rows.drop_nulls("scanner_reason").group_by("same").agg(pl.min("scanner_reason"))
    shared = pl.col("same").replace_strict(*flagged, default=None, return_dtype=pl.String)
    return rows.with_columns(
        scanner_reason=pl.coalesce("scanner_reason", pl.when(_IS_USABLE).then(shared))
    )


def _with_repeated_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Marks as duplicates all but the earliest row with each event id.

    Ids may restart in each file, so rows on different links, or of different people, differ.
    """
    link = pl.when(_EVENT != "goal").then("target")
    identity = pl.struct("campaign_key", "is_context", "event", "event_id", link=link).hash()
    # A row by id and a row by address may still be one person's.
    people = pl.col("actor").drop_nulls().n_unique().over("identity", "has_address")
    whose = pl.when(pl.col("people").max().over("identity") > 1).then("actor")
    repeats = (
        rows.with_row_index()
        .filter(_IS_USABLE, pl.col("event_id").is_not_null())
        .select("index", "occurred_at", "actor", "has_address", identity=identity)
        .filter(pl.col("identity").is_duplicated())
        .with_columns(people=people)
        .with_columns(identity=pl.struct("identity", whose=whose).hash())
        .sort("occurred_at", "index")
        .filter(~pl.col("identity").is_first_distinct())
    )
    return rows.with_columns(rows["is_duplicate"].scatter(repeats["index"].sort(), values=True))


def _with_scanners(rows: pl.DataFrame, judge: LinkJudge) -> pl.DataFrame:
    is_timed = pl.col("is_exact") & pl.col("actor").is_not_null() & ~pl.col("is_duplicate")
    timed = (
        rows.lazy()
        .filter(_IS_USABLE, is_timed)
        .select("row", "who", "second", "target", "event", pl.col("is_trap").fill_null(value=False))
        .collect()
    )
    clicks = timed.filter(_EVENT == "click")
    deliveries = timed.filter(_EVENT.is_in(["delivered", "sent"]))
    reasons = (
        rows["scanner_reason"]
        .clear(rows.height)
        .scatter(clicks["row"], timing_reasons(clicks, deliveries, judge.settings))
    )
    trap = pl.when("is_trap").then(pl.lit(TRAP))
    return rows.with_columns(scanner_reason=pl.coalesce("scanner_reason", reasons, trap))


def _with_sessions(rows: pl.DataFrame, judge: LinkJudge) -> pl.DataFrame:
    activity = rows.filter(ON_SITE, _IS_USABLE, pl.col("session_id").is_null()).select(
        "row",
        "occurred_at",
        site="campaign_key",
        # A row with no visitor is a session of its own.
        visitor=pl.coalesce("visitor_id", "actor", pl.col("who").cast(pl.String)),
    )
    derived = derived_sessions(activity, judge.settings.session_idle_minutes).sort("row")
    return rows.with_columns(rows["session_id"].scatter(derived["row"], derived["derived_session"]))


def _with_goals(rows: pl.DataFrame, judge: LinkJudge) -> pl.DataFrame:
    """A named event that is a goal becomes one. A page view stays one, and carries its goal."""
    goals = judge.settings.goals
    by_event = {field_key(name): goal for goal in sorted(goals) for name in goals[goal].events}
    names = rows["name"].drop_nulls().unique()
    named = pl.col("name").replace_strict(
        names, [by_event.get(field_key(n)) for n in names], default=None, return_dtype=pl.String
    )
    goal = (
        pl.when(_EVENT == "page_view")
        .then("page_goal")
        .when(_EVENT == "goal")
        .then(pl.coalesce(named, "name", pl.lit("goal")))
        .when(pl.col("occurred_at").is_not_null())
        .then(named)
    )
    values = {name: each.value for name, each in goals.items()}
    worth = pl.col("goal").replace_strict(values, default=None, return_dtype=pl.Float64)
    is_goal = pl.col("goal").is_not_null()
    # A thank-you page is often excluded from interest, but its goal must still count.
    is_goal_alone = is_goal & ((_EVENT == "named") | pl.col("exclusion").is_not_null())
    return rows.with_columns(goal=pl.when(ON_SITE, ~_IS_NOT_PROFILED).then(goal)).with_columns(
        event=pl.when(is_goal_alone).then(pl.lit("goal")).otherwise(_EVENT),
        value=pl.when(is_goal).then(pl.coalesce("value", worth)),
    )


def _with_statuses(rows: pl.DataFrame, overview: CampaignFacts) -> pl.DataFrame:
    # Where a log has no deliveries, that a message was sent is the next best thing.
    is_sent, has_better = _EVENT == "sent", pl.col("campaign_key").is_in(overview.with_deliveries)
    is_unused = _EVENT.is_in(["named", "other"]) | (is_sent & has_better)
    what = pl.when(is_sent).then(_EVENT).otherwise(pl.col("name").fill_null("unnamed"))
    exclusion = pl.when(_EVENT != "goal").then("exclusion")
    cases = [
        (pl.col("status") == "rejected", "rejected", pl.col("reason")),
        (_IS_NOT_PROFILED, "excluded", pl.col("reason")),
        (is_unused, "excluded", pl.format("an event that is not used: {}", what)),
        (pl.col("is_elsewhere"), "duplicate", pl.lit(repeated_campaigns.REASON)),
        (pl.col("is_repeat"), "duplicate", pl.lit(overlapping_exports.REASON)),
        (pl.col("is_duplicate"), "duplicate", pl.lit("the same event as another row")),
        (pl.col("scanner_reason").is_not_null(), "scanner", pl.col("scanner_reason")),
        (pl.col("status") == "excluded", "excluded", pl.col("reason")),
        (exclusion.is_not_null(), "excluded", exclusion),
    ]
    return rows.with_columns(
        status=pl.coalesce(
            *(pl.when(case).then(pl.lit(status)) for case, status, _ in cases), pl.lit("counted")
        ),
        reason=pl.coalesce(*(pl.when(case).then(reason) for case, _, reason in cases), "reason"),
        event=pl.when(is_unused)
        .then(pl.lit("other"))
        .otherwise(_EVENT.replace("sent", "delivered")),
        # A bounce or a subscribe does not show that the campaign reached the person. Nor does a
        # row that is another campaign's.
        source_id=pl.when(_IS_USABLE, ~_EVENT.is_in(CONSENT_EVENTS), ~pl.col("is_elsewhere")).then(
            "source_id"
        ),
        link_id=pl.when(_IS_USABLE).then("link_id"),
    )
