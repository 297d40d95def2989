"""The closing summary: what the marts now hold, and what to do next."""

import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from tagging_platform.ingest.inbox.inbox_import import left_out_files
from tagging_platform.marts.freshness import broken_home_models, published_database
from tagging_platform.marts.queries.overview import Overview, read_overview
from tagging_platform.marts.sql_quoting import literal
from tagging_platform.pages.links.exclusion_suggestions import suggest_exclusions
from tagging_platform.pages.links.holds import count_held_links
from tagging_platform.storage.home import Home, home_path
from tagging_platform.tagging.sensitivity.held_names import held_names
from tagging_platform.tagging.sensitivity.held_pages import held_pages
from tagging_platform.tagging.sensitivity.proposals import open_proposals
from tagging_platform.tagging.unread_pages import why_unread
from tagging_platform.taxonomy.scheme import DISCOVERED


def summary(home: Home) -> Iterator[str]:
    overview = read_overview(home)
    yield f"Marts      {published_database(home)}"
    yield f"Campaigns  {overview.campaigns:,}"
    yield f"Clicks     {_breakdown(overview.clicks)}"
    if overview.page_views:
        yield f"Page views {overview.page_views:,}"
    yield f"Links      {_breakdown(overview.links)}"
    yield (
        f"People     {overview.recipients:,}, "
        f"of whom {overview.recipients_with_interests:,} have interests"
    )
    if overview.leading_topics:
        leaders = (f"{topic.name} ({topic.people:,})" for topic in overview.leading_topics)
        yield f"Top topics {', '.join(leaders)}"
    if unread := why_unread(home):
        yield f"Waiting    {unread}"
    yield from left_out_lines(home)
    yield from broken_model_lines(home)
    yield ""
    yield "Next:"
    for advice, arguments in (*_decisions(home), *_next_steps(overview, home)):
        yield f"  {advice}"
        yield f"    {_command(home)} {arguments}"


def left_out_lines(home: Home) -> Iterator[str]:
    """Names each file of the inbox whose rows the marts lack."""
    files = left_out_files(home)
    for file in files:
        yield f"Set aside  {file.description}" if file.is_set_aside else f"Left out   {file.cause}"
    if not all(file.is_set_aside for file in files):
        yield f"           To import one again: {_command(home)} run FILE"


def broken_model_lines(home: Home) -> Iterator[str]:
    broken = broken_home_models(home)
    for name, fault in broken.items():
        yield f"Broken     Your model {name} is not published: {fault}."
    if broken:
        yield f"           For dbt's own message: {_command(home)} dbt build --select package:home"


def _command(home: Home) -> str:
    """How to spell `tagging` so that the line can be pasted, and reaches this home."""
    script = Path(sys.argv[0])
    is_off_path = script.stem == "tagging" and not shutil.which("tagging")
    program = _short(script) if is_off_path else "tagging"
    return program if home.path == home_path() else f"TAGGING_HOME={_short(home.path)} {program}"


def _short(path: Path) -> str:
    is_near = path.is_relative_to(Path.cwd())
    return shlex.quote(f"./{path.relative_to(Path.cwd())}" if is_near else str(path))


def _breakdown(counts: Mapping[str, int]) -> str:
    parts = [f"{count:,} {status.replace('_', ' ')}" for status, count in counts.items() if count]
    return f"{sum(counts.values()):,}: {', '.join(parts)}" if parts else "0"


def _decisions(home: Home) -> Iterator[tuple[str, str]]:
    if proposals := open_proposals(home.state):
        advice = f"Decide on {len(proposals):,} topic(s) that look sensitive"
        yield f"{advice} (held off profiles until you do):", "privacy proposals"
    if waiting := sum(not page.is_confirmed for page in held_pages(home)):
        advice = f"Decide on {waiting:,} page(s) whose subject looks sensitive"
        yield f"{advice} (held off profiles until you do):", "privacy pages"
    if waiting := sum(not name.is_confirmed for name in held_names(home.state)):
        advice = f"Decide on {waiting:,} campaign(s) or goal(s) whose name looks sensitive"
        yield f"{advice} (shown on nobody until you do):", "privacy names"
    if held := count_held_links(home.state):
        yield (
            f"See {held:,} link(s) that may be one person's, and are not fetched:",
            "held-links list",
        )


def _next_steps(overview: Overview, home: Home) -> Iterator[tuple[str, str]]:
    if not overview.campaigns:
        yield f"Import a click log, or drop one in {home.inbox}:", "run clicks.csv"
    if not overview.topics:
        yield (
            "Nothing is tagged without a taxonomy. Import yours or a starter, and run again:",
            ("taxonomy import university"),
        )
    elif overview.links["pending"]:
        yield (
            "See why links are pending; a later run picks up their retries:",
            _query("select url, reason from links where status = 'pending'"),
        )
    if overview.links["dead_letter"]:
        yield (
            f"See the links that failed (most often: {overview.commonest_failure}):",
            ("dead-letters list"),
        )
    if any(topic.scheme == DISCOVERED for topic in overview.leading_topics):
        yield "See the topics that were discovered in your pages:", "discovery topics"
    if overview.clicks["rejected"]:
        yield "See the rows that could not be read:", "rejected"
    if recurring := suggest_exclusions(home.state, home.exclusions_file):
        advice = f"{len(recurring):,} link(s) recur in nearly every send. Consider excluding them:"
        yield advice, "suggest-exclusions"
    if overview.links["in_review"]:
        yield "Settle the tags that the model was unsure of:", "review queue"
    for topic in overview.leading_topics[:1]:
        yield (
            f"Ask who cares about {topic.name}:",
            _query(
                "select email, score from recipient_interest join recipients using (recipient_id) "  # noqa: S608
                f"where topic_id = {literal(topic.topic_id)} order by score desc limit 10"
            ),
        )
    yield "Open the console and watch the inbox:", "serve"


def _query(sql: str) -> str:
    """A `query` command, in double quotes unless the shell would expand part of the SQL."""
    is_plain = not set(sql) & set('"$`\\!')
    return f'query "{sql}"' if is_plain else f"query {shlex.quote(sql)}"
