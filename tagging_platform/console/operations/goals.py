"""Defines the goals that a site's logs do not name by themselves."""

from typing import Annotated

from fastapi import Form, Response
from pydantic import ValidationError

from tagging_platform.console.common import AsAdmin, page_router
from tagging_platform.console.common.template_filters import sentence
from tagging_platform.core.errors import FieldError, NotFoundError, cause_of
from tagging_platform.core.settings.ingest import GoalSettings
from tagging_platform.core.settings.toml_editor import write_entry
from tagging_platform.core.text.words import tidy

pages = page_router("/operations/organisation/goals")

Lines = Annotated[str, Form(max_length=10_000)]


@pages.post("")
def add_goal(
    context: AsAdmin,
    name: Annotated[str, Form(max_length=100)],
    url_patterns: Lines = "",
    events: Lines = "",
    value: Annotated[float | None, Form()] = None,
) -> Response:
    """Define a goal."""
    if not (name := tidy(name)):
        raise FieldError("name", "A goal needs a name.")
    goal = _checked(_lines(url_patterns), _lines(events), value)
    with context.home.local_lock("settings"):
        context.reload_settings()
        if name.casefold() in map(str.casefold, context.home.settings.ingest.goals):
            raise FieldError("name", f"There is a goal called {name}. Remove it to define it anew.")
        entry = goal.model_dump(mode="json", exclude_defaults=True)
        write_entry(context.home.settings_file, "ingest", "goals", name, entry)
    return context.back(f"Added the goal {name}. It counts in past visits too, after the next run.")


@pages.post("/remove")
def remove_goal(context: AsAdmin, name: Annotated[str, Form()]) -> Response:
    """Remove a goal."""
    if name not in context.home.settings.ingest.goals:
        raise NotFoundError("That goal has been removed already.")
    with context.home.local_lock("settings"):
        write_entry(context.home.settings_file, "ingest", "goals", name, None)
    return context.back(f"Removed the goal {name}. Defining it again brings its conversions back.")


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _checked(url_patterns: list[str], events: list[str], value: float | None) -> GoalSettings:
    if not (url_patterns or events):
        raise FieldError("url_patterns", "Give a page or an event that reaches it.")
    try:
        return GoalSettings(url_patterns=tuple(url_patterns), events=tuple(events), value=value)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = sentence(cause_of(fault))
        raise FieldError(str(fault["loc"][0]), cause) from None
