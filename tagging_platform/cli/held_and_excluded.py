"""Commands about the links that are held back or excluded."""

from dataclasses import astuple
from typing import TYPE_CHECKING

import click

from tagging_platform.cli.lazy_home import open_home
from tagging_platform.cli.output import format_option, print_frame, print_records, say

if TYPE_CHECKING:
    from tagging_platform.operations.exclusion_editor import ListName

_list_option = click.option(
    "--list",
    "name",
    type=click.Choice(["url_patterns", "domains", "parameters", "retired_topics"]),
    default="url_patterns",
    show_default=True,
    help="The list in exclusions.json.",
)
_NEXT = "`tagging run`, or a running `serve`, does the rest."


@click.group("held-links")
def held_links() -> None:
    """List and release the links whose token may be one person's."""


@held_links.command("list")
@format_option
def list_held_links(output_format: str) -> None:
    """Print each held link with its reason."""
    from tagging_platform.pages.links.holds import HELD_LINKS
    from tagging_platform.storage.state.frames import read_frame

    with open_home().state.read() as connection:
        print_frame(read_frame(connection, HELD_LINKS), output_format)


@held_links.command()
@click.argument("urls", nargs=-1, metavar="URL...", required=True)
def release(urls: tuple[str, ...]) -> None:
    """Have links fetched with their tokens. Name only those that are the same for everyone."""
    from tagging_platform.pages.links.holds import release_links

    home = open_home()
    say(f"Released {release_links(home.state, home.exclusions_file, urls):,} link(s). {_NEXT}")


@click.group()
def exclusions() -> None:
    """Add to and remove from the lists in exclusions.json."""


@exclusions.command()
@click.argument("entry")
@_list_option
@format_option
def add(entry: str, name: "ListName", output_format: str) -> None:
    """Exclude a page or pattern, and print how many links it matches."""
    from tagging_platform.operations.exclusion_editor import add_exclusion

    added = add_exclusion(open_home(), name, entry)
    print_records(("entry", "matching_links"), [astuple(added)], output_format)
    say(added.sentence if added.matching_links == 0 else f"{added.sentence} {_NEXT}")


@exclusions.command()
@click.argument("entry")
@_list_option
def remove(entry: str, name: "ListName") -> None:
    """Undo an exclusion."""
    from tagging_platform.operations.exclusion_editor import remove_exclusion

    remove_exclusion(open_home(), name, entry)
    say(f"Removed. {_NEXT}")


COMMANDS: list[click.Command] = [held_links, exclusions]
