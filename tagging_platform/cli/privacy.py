"""Commands about people's rights. A RECIPIENT is an address, a source's id or a recipient_id."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagging_platform.cli import privacy_topics
from tagging_platform.cli.lazy_home import open_home
from tagging_platform.cli.output import format_option, print_records, say
from tagging_platform.cli.taxonomy_shared import author_option
from tagging_platform.core.errors import PlatformError
from tagging_platform.core.export_formats import as_json

if TYPE_CHECKING:
    from tagging_platform.storage.home import Home

yes_option = click.option("--yes", "is_agreed", is_flag=True, help="Do not ask, on a terminal.")


@click.command()
@click.argument("recipient")
@yes_option
@author_option
def erase(recipient: str, author: str, *, is_agreed: bool) -> None:
    """Remove a person from every file in the home, and republish the marts.

    RECIPIENT is an address, a provider's or a visitor's id, or a recipient_id. All the ids joined
    to it go too. Only keyed hashes are kept, so that an old log cannot bring the person back.
    """
    from tagging_platform.ingest.suppression.privacy_requests import record_requests
    from tagging_platform.ingest.suppression.suppression_hashes import ERASURE
    from tagging_platform.ingest.suppression.sweep_results import NOTHING_HELD
    from tagging_platform.operations.privacy.held_data import WARNINGS, data_held_on
    from tagging_platform.storage.home import Home

    home = Home.open_existing()
    holding = data_held_on(home, recipient)
    if holding in WARNINGS:
        say(WARNINGS[holding])
    question = (
        "Bar it from all later imports anyway?" if holding == "nothing" else "Erase this person?"
    )
    _confirm(f"{question} It cannot be undone.", is_agreed=is_agreed)
    [request_id] = record_requests(home, ERASURE, [recipient], author)
    is_unknown = NOTHING_HELD in _finish(home, request_id)
    outcome = "Nobody was erased, but no later import will store it." if is_unknown else "Erased."
    say(f"{outcome} The request's id is {request_id}.")


@click.group(commands=privacy_topics.SUBCOMMANDS)
def privacy() -> None:
    """Decide on sensitive topics, and honour objections and requests for access."""


@privacy.command("do-not-profile")
@click.argument("recipients", nargs=-1)
@click.option(
    "--file", type=click.Path(path_type=Path), help="A list of addresses, or a table with them."
)
@yes_option
@author_option
def do_not_profile(
    recipients: tuple[str, ...], file: Path | None, author: str, *, is_agreed: bool
) -> None:
    """Stop profiling RECIPIENTS: drop their interests, and keep them out of exports and syncs."""
    from tagging_platform.operations.privacy.objections import add_to_list, read_people
    from tagging_platform.storage.home import Home

    if not (given := [*recipients, *(read_people(file) if file else ())]):
        raise click.UsageError("give RECIPIENTS or --file")
    home = Home.open_existing()
    _confirm(f"Drop the history of {len(given):,} recipient(s)?", is_agreed=is_agreed)
    added = add_to_list(home, given, author)
    _finish(home)
    say(f"Added to the do-not-profile list: {added:,} of the {len(given):,} given.")


@privacy.command()
@click.argument("recipient")
def allow(recipient: str) -> None:
    """Take RECIPIENT off the do-not-profile list, so that later imports profile them again."""
    from tagging_platform.operations.privacy.objections import remove_from_list

    remove_from_list(open_home(), recipient)
    say("Taken off the list. Their profile starts again with the next import.")


@privacy.command()
@click.argument("recipient", required=False)
@format_option
def requests(recipient: str | None, output_format: str) -> None:
    """List the objections and erasures, or those that cover RECIPIENT. None names anyone."""
    from tagging_platform.ingest.suppression.privacy_requests import PrivacyRequest, list_requests
    from tagging_platform.operations.privacy.objections import requests_of

    home = open_home()
    found = list_requests(home.state) if recipient is None else requests_of(home, recipient)
    rows = ((vars(each) | {"notes": " ".join(each.notes)}).values() for each in found)
    print_records(list(PrivacyRequest.model_fields), map(list, rows), output_format)


@privacy.command()
@click.argument("recipient")
def export(recipient: str) -> None:
    """Print all that is held on RECIPIENT as JSON, with the clicks behind each interest."""
    from tagging_platform.operations.privacy.access_export import export_person, holds_anything
    from tagging_platform.storage.home import Home

    held = export_person(Home.open_existing(), recipient)
    click.echo(as_json(held))
    if not holds_anything(held):
        say("The home holds nothing under that address or id.")


@privacy.command()
def replay() -> None:
    """Carry out every erasure again, as is needed after restoring old files."""
    from tagging_platform.ingest.suppression.privacy_requests import replay_erasures
    from tagging_platform.storage.home import Home

    home = Home.open_existing()
    erasures = replay_erasures(home.state)
    _finish(home)
    say(f"Erasures carried out again: {erasures:,}.")


def _confirm(question: str, *, is_agreed: bool) -> None:
    if sys.stdin.isatty() and not is_agreed:
        click.confirm(question, abort=True, err=True)


def _finish(home: "Home", request_id: str | None = None) -> list[str]:
    """Carries out the open requests, rebuilds the marts, and returns the request's notes."""
    from tagging_platform.cli.progress import step
    from tagging_platform.cli.run_pipeline import run_due_work
    from tagging_platform.ingest.suppression.privacy_requests import list_requests
    from tagging_platform.ingest.suppression.sweep_results import LEFT
    from tagging_platform.operations.privacy.erasure import carry_out_requests

    with step("Searching the home"):
        notes = carry_out_requests(home).notes
    made = list_requests(home.state)
    notes = next((each.notes for each in made if each.request_id == request_id), notes)
    for note in notes:
        say(note)
    if any(each.status != "done" for each in made):
        try:
            run_due_work(home, "marts")
        except PlatformError as error:
            raise PlatformError(
                f"The published marts may still name them, until a build succeeds. {error}"
            ) from None
    if left := sum(note.startswith(LEFT) for note in notes):
        raise PlatformError(f"All else is done, but {left:,} file(s) are left for you; see above.")
    return notes


COMMANDS: list[click.Command] = [erase, privacy]
