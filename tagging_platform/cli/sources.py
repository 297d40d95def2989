"""Commands that connect sources and pull from them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from tagging_platform.cli.lazy_home import open_home
from tagging_platform.cli.output import format_option, print_records, say, show
from tagging_platform.cli.taxonomy_shared import author_option
from tagging_platform.core.errors import PlatformError, UnavailableError

if TYPE_CHECKING:
    from tagging_platform.ingest.sources.source_setup import Credential
    from tagging_platform.storage.home import Home

name_argument = click.argument("name")


@click.group()
def sources() -> None:
    """Connect email platforms, databases and webhooks, so that events keep flowing in."""


@sources.command()
@click.argument("kind")
@click.argument("name", required=False)
@click.option("--since", metavar="DAY", help="A platform's first day. Default: two years back.")
@click.option("--url", help="A database's SQLAlchemy URL. Leave it out to be asked, unseen.")
@click.option("--query", help="A database's `select`.")
@click.option("--cursor", metavar="COLUMN", help="The time or id that rises with each new row.")
@click.option("--columns", "attributes", multiple=True, help="Keep these as attributes of people.")
@click.option(
    "--confirm-sensitive", "confirmed", multiple=True, help="Keep it though it looks sensitive."
)
@click.option("--timezone", help="The zone of times that state none.")
@click.option("--every-minutes", type=int, help="Default: 60, or 15 for a webhook.")
@click.option("--silent-after-days", type=int, help="Alert after so many quiet days. Default: 14.")
@click.option("--replace", is_flag=True, help="Give an existing source new keys and options.")
@author_option
def add(
    kind: str,
    name: str | None,
    url: str | None,
    author: str,
    *,
    replace: bool,
    **given: Any,  # noqa: ANN401 - Click's values
) -> None:
    """Test a connection and save it.

    KIND is mailchimp, klaviyo, hubspot, marketing-cloud, sql or webhook. A key that the
    `writeback` settings lack is asked for, and may be piped in.
    """
    from tagging_platform.ingest.sources import source_setup
    from tagging_platform.ingest.sources.source_store import find_source
    from tagging_platform.ingest.sources.webhook_receiver import renew_address

    home = open_home()
    asked = [
        each
        for each in source_setup.credentials_for(home.settings.writeback, kind)
        if each.is_needed
    ]
    before = find_source(home, name or kind) if replace else None
    stated = {key: value for key, value in given.items() if value not in (None, ())}
    options = source_setup.read_options((dict(before.options) if before else {}) | stated)
    typed = {each.key: url if url and each.key == "url" else _ask(each) for each in asked}
    if before:
        source, finding, _ = source_setup.change_source(home, before.name, options, typed)
        address = renew_address(home, source.name) if source.kind == "webhook" else None
    else:
        source, finding, address = source_setup.add_source(home, kind, name, options, typed, author)
    if address:
        say("Give your provider this address. It holds the secret, and is not shown again.")
        show([address])
    else:
        say(f"{finding} `tagging serve` or `tagging sources pull {source.name}` pulls it.")


@sources.command("list")
@format_option
def list_all(output_format: str) -> None:
    """Print every source, with its status."""
    from tagging_platform.ingest.sources.source_store import list_sources

    rows = [
        (s.name, s.kind, s.status.value, s.rows_pulled, s.pulled_at, s.heard_at, s.detail)
        for s in list_sources(open_home())
    ]
    columns = ("name", "kind", "status", "rows", "pulled_at", "heard_at", "detail")
    print_records(columns, rows, output_format)


@sources.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
def pull(names: tuple[str, ...]) -> None:
    """Pull these sources now, or all that are not paused. `tagging run` then uses what came."""
    from tagging_platform.ingest.sources.source_store import list_sources

    home = open_home()
    if not names and all(each.is_paused for each in list_sources(home)):
        say("There is no source to pull. `tagging sources add` connects one.")
    refuse_unpulled(pull_and_report(home, names, by_hand=True))


@sources.command()
@name_argument
def test(name: str) -> None:
    """Check that a source can be read. Nothing is stored."""
    from tagging_platform.ingest.sources.pull_runner import check_source

    say(check_source(open_home(), name))


@sources.command()
@name_argument
@click.option("--off", is_flag=True, help="Resume it.")
def pause(name: str, *, off: bool) -> None:
    """Stop pulling a source, and keep its place."""
    from tagging_platform.ingest.sources.source_setup import set_paused

    set_paused(open_home(), name, is_paused=not off)
    say(f"{name} is {'resumed' if off else 'paused'}.")


@sources.command()
@name_argument
def remove(name: str) -> None:
    """Forget a source and its secrets. The events that it brought stay."""
    from tagging_platform.ingest.sources.source_setup import remove_source

    remove_source(open_home(), name)
    say(f"{name} is removed. What it brought stays, and `tagging files` lists that.")


def pull_and_report(home: "Home", names: Sequence[str], *, by_hand: bool) -> list[str]:
    """Pulls each, or all that are not paused. Returns the names of those that failed."""
    from tagging_platform.cli.progress import step
    from tagging_platform.ingest.sources.pull_runner import AlreadyPullingError, pull_source
    from tagging_platform.ingest.sources.source_store import list_sources
    from tagging_platform.operations.alerts import alert_source

    failed = []
    for name in names or [each.name for each in list_sources(home) if not each.is_paused]:
        try:
            with step(f"Pulling {name}") as on_progress:
                report = pull_source(home, name, on_progress, by_hand=by_hand)
            say(f"{name}: {report.summary()}")
            failed += [name] if report.problem else []
            alert_source(home, name)
        except AlreadyPullingError as error:
            say(str(error))
            failed += [name] if by_hand else []
        except UnavailableError as error:
            say(str(error))
            failed += [] if name in failed else [name]
    return failed


def refuse_unpulled(failed: Sequence[str]) -> None:
    if failed:
        raise PlatformError(f"Not pulled in full: {', '.join(failed)}.")


def _ask(credential: "Credential") -> str:
    return str(click.prompt(credential.label, hide_input=credential.is_secret, err=True))


COMMANDS = [sources]
