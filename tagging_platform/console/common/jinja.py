"""Renders the templates, each of which gets `context` and the macros of `ui.html` as `ui`."""

from collections.abc import Mapping
from pathlib import Path

import jinja2

from tagging_platform.console.common import charts, template_filters
from tagging_platform.console.common.static_files import static_url
from tagging_platform.core.text.words import plural

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent.parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals["static"] = static_url
_ENVIRONMENT.filters |= {
    each.__name__: each
    for each in (
        charts.as_text,
        template_filters.attributed,
        template_filters.day,
        template_filters.dollars,
        template_filters.moment,
        template_filters.number,
        template_filters.percent,
        plural,
        template_filters.sentence,
        template_filters.short_url,
        template_filters.step,
        template_filters.without_commands,
        template_filters.words,
    )
}


def compile_templates() -> None:
    for name in _ENVIRONMENT.list_templates():
        _ENVIRONMENT.get_template(name)


def render(template: str, context: object, variables: Mapping[str, object]) -> str:
    ui = _ENVIRONMENT.get_template("ui.html").make_module({"context": context})
    return _ENVIRONMENT.get_template(template).render({**variables, "context": context, "ui": ui})
