"""The screens on which an admin connects, tests, pauses and removes sources."""

from collections.abc import Mapping

from fastapi import Response

from tagging_platform.console.common import AsAdmin, RequestContext, api_router, page_router
from tagging_platform.console.common.forms import TYPED
from tagging_platform.console.common.own_edits import as_typed, own_edits
from tagging_platform.core.errors import NotFoundError
from tagging_platform.ingest.platforms.platform_accounts import PLATFORMS
from tagging_platform.ingest.sources import source_setup
from tagging_platform.ingest.sources.pull_runner import check_source
from tagging_platform.ingest.sources.source import KINDS, Options, Source
from tagging_platform.ingest.sources.source_store import find_source, list_sources
from tagging_platform.ingest.sources.webhook_receiver import renew_address

pages = page_router()
api = api_router("/sources", "Sources")


@pages.get("/sources")
def sources_page(context: AsAdmin) -> Response:
    return context.page("sources/list.html", sources=list_sources(context.home), kinds=KINDS)


@pages.get("/connect/{kind}")
def connect_page(context: AsAdmin, kind: str) -> Response:
    if kind not in KINDS:
        raise NotFoundError("There is no such kind of source.")
    # A home has one account on a platform. This is also where Back leads after connecting it.
    if kind in PLATFORMS and any(each.kind == kind for each in list_sources(context.home)):
        return context.done(f"/sources/{kind}")
    credentials = source_setup.credentials_for(context.home.settings.writeback, kind)
    return context.page(
        "sources/connect.html", kind=kind, kinds=KINDS, credentials=credentials, options=Options()
    )


@pages.post("/connect/{kind}")
def connect(context: AsAdmin, kind: str) -> Response:
    """Connect a source."""
    typed = _typed(context)
    source, finding, address = source_setup.add_source(
        context.home, kind, typed.get("name"), _options(typed), typed, context.author
    )
    context.describe_change(source.name)
    if address:
        return _address_page(context, source, address)
    return context.done(f"/sources/{source.name}", f"{finding} Its first pull starts shortly.")


@pages.get("/sources/{name}")
def source_page(context: AsAdmin, name: str) -> Response:
    source = find_source(context.home, name)
    credentials = source_setup.credentials_for(context.home.settings.writeback, source.kind)
    return context.page(
        "sources/source.html",
        source=source,
        kinds=KINDS,
        credentials=credentials,
        shown=as_typed(source.options),
    )


@pages.post("/sources/{name}/change")
def change(context: AsAdmin, name: str) -> Response:
    """Change a source's options or keys."""
    typed, now = _typed(context), as_typed(find_source(context.home, name).options)
    edits = own_edits(context, now, {key: typed[key] for key in now if key in typed})
    changed = source_setup.change_source(context.home, name, _options(now | edits), typed)
    return _done(context, name, f"Saved. {changed.finding}")


@pages.post("/sources/{name}/test")
def test(context: AsAdmin, name: str) -> Response:
    context.skip_log()
    return _done(context, name, check_source(context.home, name))


@pages.post("/sources/{name}/pull")
def pull_now(context: AsAdmin, name: str) -> Response:
    """Ask for a pull."""
    source_setup.request_pull(context.home, name)
    return _done(context, name, "Its pull starts shortly.")


@pages.post("/sources/{name}/pause")
def pause(context: AsAdmin, name: str) -> Response:
    """Pause a source."""
    source_setup.set_paused(context.home, name, is_paused=True)
    return _done(context, name, "Paused. It keeps its place.")


@pages.post("/sources/{name}/resume")
def resume(context: AsAdmin, name: str) -> Response:
    """Resume a source."""
    source_setup.set_paused(context.home, name, is_paused=False)
    return _done(context, name, "Resumed. It carries on from where it was.")


@pages.post("/sources/{name}/secret")
def renew_secret(context: AsAdmin, name: str) -> Response:
    """Give a webhook a new secret."""
    address = renew_address(context.home, name)
    context.describe_change(name)
    return _address_page(context, find_source(context.home, name), address)


@pages.post("/sources/{name}/remove")
def remove(context: AsAdmin, name: str) -> Response:
    """Remove a source."""
    source_setup.remove_source(context.home, name)
    context.describe_change(name)
    return context.done("/sources", f"{name} is removed. What it brought stays.")


@api.get("")
def get_sources(context: AsAdmin) -> list[Source]:
    """List the sources, with their status."""
    return list_sources(context.home)


@api.post("/{name}/pull", status_code=202)
def ask_for_pull(context: AsAdmin, name: str) -> Source:
    """Ask for a pull."""
    source_setup.request_pull(context.home, name)
    return find_source(context.home, name)


def _address_page(context: RequestContext, source: Source, address: str) -> Response:
    return context.page(
        "sources/address.html", source=source, address=address, reloads=f"/sources/{source.name}"
    )


def _done(context: RequestContext, name: str, message: str) -> Response:
    context.describe_change(name)
    return context.done(f"/sources/{name}", message)


def _typed(context: RequestContext) -> dict[str, str]:
    """The whole form, whose fields depend on the kind of source."""
    form = context.request.scope[TYPED]
    return {
        name: text.replace("\r\n", "\n").strip()
        for name, text in form.items()
        if isinstance(text, str)
    }


def _options(typed: Mapping[str, str]) -> Options:
    given: dict[str, object] = {name: typed.get(name) for name in Options.model_fields}
    for name in ("attributes", "confirmed"):
        given[name] = [each.strip() for each in typed.get(name, "").split(",") if each.strip()]
    return source_setup.read_options(given)
