"""Commands about logs and links."""

from dataclasses import astuple
from typing import Any

import click

from tagging_platform.cli import held_and_excluded
from tagging_platform.cli.import_options import import_options
from tagging_platform.cli.lazy_home import open_home
from tagging_platform.cli.output import format_option, print_frame, print_records, say


@click.command()
@click.argument("file")
@import_options
@format_option
def inspect(file: str, output_format: str, **options: Any) -> None:  # noqa: ANN401 - Click's values
    """Show how a log, email, list or sitemap is read, row by row. Nothing is stored."""
    from tagging_platform.ingest.bronze.import_options import ImportOptions
    from tagging_platform.ingest.imports.dry_run import inspect_file
    from tagging_platform.storage.home import Home

    found = inspect_file(Home(), file, ImportOptions(**options))
    print_frame(found.rows, output_format)
    statuses = found.rows["status"].value_counts().sort("status").iter_rows()
    tally = "".join(f", {count:,} {status}" for status, count in statuses)
    say(f"Read as {found.source}: {found.rows_read:,} rows{tally}.")
    for note in found.notes:
        say(note)


@click.command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@format_option
def links(urls: tuple[str, ...], output_format: str) -> None:
    """Show each link's canonical address, and whether it would be fetched. Nothing is."""
    from tagging_platform.pages.crawl.link_preview import preview_verdicts
    from tagging_platform.storage.home import Home

    verdicts = zip(urls, preview_verdicts(Home(), urls), strict=True)
    rows = ((url, each.canonical, each.is_crawlable, each.reason) for url, each in verdicts)
    print_records(("input", "canonical", "crawl", "reason"), rows, output_format)


@click.command()
@format_option
def files(output_format: str) -> None:
    """List the imported files, with what was noticed in each."""
    from tagging_platform.ingest.bronze.import_records import list_imports

    print_frame(list_imports(open_home().state), output_format)


@click.command("take-back")
@click.argument("file")
@click.option(
    "--with-opt-outs", is_flag=True, help="Also undo its opt-outs, because they are wrong."
)
def take_back(file: str, *, with_opt_outs: bool) -> None:
    """Undo the import of FILE, named as `tagging files` shows it, or by its import id.

    Events that another file also holds stay, and so do the unsubscribes, complaints and bounces in
    it. Your own copy of the file is not touched, and the inbox will not import it again.
    `tagging run FILE`, or an upload, does.
    """
    from tagging_platform.ingest.take_back import take_back as undo_import

    taken = undo_import(open_home(), file, with_opt_outs=with_opt_outs)
    name, opted_out = taken.name, taken.opted_out
    say(f"Took back {name}. `tagging run` updates the marts, unless `tagging serve` is running.")
    if taken.lookups:
        say(taken.describe_lookups())
    if opted_out:
        say(
            f"People whose opt-outs in it still stand: {opted_out:,}. If those are wrong, import "
            "it again and take it back with --with-opt-outs."
        )


@click.command()
@click.argument("file", required=False)
@format_option
def rejected(file: str | None, output_format: str) -> None:
    """List the rejected rows of FILE, or of every imported file, with their reasons."""
    from tagging_platform.ingest.events.row_accounting import rejected_rows

    print_frame(rejected_rows(open_home(), file), output_format)


@click.command()
@format_option
def reconcile(output_format: str) -> None:
    """Account for every row read, by campaign, status and reason."""
    from tagging_platform.ingest.events.row_accounting import reconciliation

    print_frame(reconciliation(open_home()), output_format)


@click.command("suggest-exclusions")
@format_option
def suggest_exclusions(output_format: str) -> None:
    """List the links that recur in nearly every send, such as a footer's."""
    from tagging_platform.pages.links import exclusion_suggestions

    home = open_home()
    found = exclusion_suggestions.suggest_exclusions(home.state, home.exclusions_file)
    print_records(("url", "sends", "all_sends"), map(astuple, found), output_format)
    if found:
        say("`tagging exclusions add URL` leaves one out, with the pages beneath it.")
    else:
        say(f"No link is in nearly every send, and in {exclusion_suggestions.MIN_SENDS} or more.")


COMMANDS: list[click.Command] = [
    inspect,
    links,
    files,
    take_back,
    rejected,
    reconcile,
    suggest_exclusions,
    *held_and_excluded.COMMANDS,
]
