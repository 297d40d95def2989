"""An import's screen, from how it was read to its tags, and the JSON for importing."""

from contextlib import suppress
from typing import Annotated

from fastapi import Body, File, Form, Response, UploadFile

from tagging_platform.console.common import (
    AsAdmin,
    AsReviewer,
    AsViewer,
    PagingQuery,
    RequestContext,
    SchemeQuery,
    api_router,
    csv_download,
    mart_download,
    page_router,
)
from tagging_platform.console.start import uploads
from tagging_platform.console.start.progress import Progress, read_progress
from tagging_platform.core.errors import FieldError
from tagging_platform.core.pagination import Paged
from tagging_platform.core.settings.ingest import DateOrder
from tagging_platform.ingest import import_history
from tagging_platform.ingest.bronze.campaign_names import name_of_file
from tagging_platform.ingest.bronze.consent_events import has_opt_outs
from tagging_platform.ingest.events.row_accounting import rejected_rows
from tagging_platform.ingest.import_history import Import, ImportWithCampaigns
from tagging_platform.ingest.imports.pasted_text import import_pasted
from tagging_platform.ingest.imports.reimport import read_again
from tagging_platform.ingest.logs.import_notes import time_reading
from tagging_platform.ingest.logs.times import UnstatedError
from tagging_platform.ingest.take_back import take_back
from tagging_platform.marts.connection import NoMartsError
from tagging_platform.marts.queries.campaign_links import CampaignLink, CampaignLinks, LinkStatus
from tagging_platform.marts.queries.schemes import shown_scheme

pages = page_router("/imports")
api = api_router("/imports", "Imports")


@pages.get("")
def imports_page(context: AsViewer, paging: PagingQuery) -> Response:
    imports = import_history.list_imports(context.home.state, paging)
    left_out = import_history.read_left_out(context.home) if context.can("admin") else []
    layouts = context.home.settings.ingest.layouts if context.can("admin") else {}
    return context.page("start/imports.html", imports=imports, left_out=left_out, layouts=layouts)


@pages.get("/{import_id}")
def import_page(
    context: AsViewer,
    import_id: str,
    paging: PagingQuery,
    scheme: SchemeQuery = None,
    status: LinkStatus | None = None,
) -> Response:
    found = import_history.read_import(context.home.state, import_id)
    # Read before the marts are opened, so that "done" is never said of older ones.
    progress = read_progress(context.home, _keys(found))
    results: dict[str, object] = {"counts": {}}
    with suppress(NoMartsError):
        links, shown = _links(context, found), shown_scheme(context.marts, scheme)
        page = links.page(shown, status, paging)
        results = {"counts": links.counts(), "links": page, "scheme": shown, "status": status}
    rows = (
        import_history.first_rows(context.home.state, context.home.lake, import_id)
        if context.can("admin")
        else []
    )
    results |= {"times": time_reading(found.notes), "zones": uploads.zones()}
    results["has_opt_outs"] = has_opt_outs(context.home.state, found.import_id)
    return context.page(
        "start/import.html", 200, file=found, progress=progress, rows=rows, **results
    )


@pages.get("/{import_id}/tags.csv")
def download_tags(context: AsViewer, import_id: str) -> Response:
    found = import_history.read_import(context.home.state, import_id)
    return mart_download(f"{name_of_file(found.name)} tags.csv", _links(context, found).tags())


@pages.get("/{import_id}/rejected.csv")
def download_rejected_rows(context: AsAdmin, import_id: str) -> Response:
    found = import_history.read_import(context.home.state, import_id)
    rows = rejected_rows(context.home, found.import_id)
    return csv_download(f"{name_of_file(found.name)} rejected.csv", rows.columns, rows.iter_rows())


@pages.post("/{import_id}/take-back")
def take_back_from_page(
    context: AsAdmin, import_id: str, *, with_opt_outs: Annotated[bool, Form()] = False
) -> Response:
    """Take an import back."""
    found = import_history.read_import(context.home.state, import_id)
    taken = take_back(context.home, found.import_id, with_opt_outs=with_opt_outs)
    context.describe_change(taken.name)
    said = ["Taken back. The results will follow shortly."]
    if taken.opted_out:
        said.append(f"People whose opt-outs in it still stand: {taken.opted_out:,}.")
    return context.done("/", " ".join([*said, taken.describe_lookups()]).strip())


@pages.post("/{import_id}/read-again")
def read_again_from_page(
    context: AsAdmin, import_id: str, answers: Annotated[uploads.Answers, Form()]
) -> Response:
    """Read an import again."""
    found = read_import_again(context, import_id, answers.timezone.strip(), answers.date_order)
    used, asked = time_reading(found.notes), answers.model_dump()
    message = "Read again. The results will follow shortly."
    if any(asked[key] and asked[key].strip() != value for key, value in used.items()):
        message = "Read again, but the file or its source settles its times, as the notes say."
    elif found.import_id == import_id:
        message = "That is how it was read, so nothing changed."
    return context.done(f"/imports/{found.import_id}", message)


@api.get("")
def get_imports(context: AsViewer, paging: PagingQuery) -> Paged[Import]:
    """List the imports, the newest first."""
    return import_history.list_imports(context.home.state, paging)


@api.post("/links")
def import_links(
    context: AsReviewer,
    links: Annotated[list[str], Body()],
    campaign: Annotated[str, Body(max_length=uploads.LONGEST_NAME)] = "",
) -> ImportWithCampaigns:
    """Import a list of links, or one sitemap's address."""
    report = uploads.describe(context, import_pasted(context.home, "\n".join(links), campaign))
    found = import_history.read_import(context.home.state, report.import_id)
    return found.model_copy(update={"notes": list(report.notes)})


@api.post("/files")
def import_a_file(
    context: AsAdmin,
    file: Annotated[UploadFile, File()],
    lookup: Annotated[UploadFile | None, File()] = None,
    campaign: uploads.CampaignName = "",
    timezone: uploads.CampaignName = "",
    date_order: Annotated[DateOrder | None, Form()] = None,
) -> ImportWithCampaigns:
    """Import a file.

    If its times need a `timezone` or a `date_order`, the refusal names that field.
    """
    pending = uploads.keep_upload(context, file, lookup)
    answers = uploads.Answers(campaign=campaign, timezone=timezone, date_order=date_order)
    try:
        report = uploads.import_upload(context, pending, answers)
    except UnstatedError as error:
        cause = f"Line {error.line} cannot be read until `{error.option}` is given."
        raise FieldError(error.option, cause) from None
    finally:
        pending.discard()
    return import_history.read_import(context.home.state, report.import_id)


@api.get("/{import_id}")
def get_import(context: AsViewer, import_id: str) -> ImportWithCampaigns:
    """Say how a file was read."""
    return import_history.read_import(context.home.state, import_id)


@api.post("/{import_id}/read-again")
def read_import_again(
    context: AsAdmin,
    import_id: str,
    timezone: Annotated[str, Body(max_length=uploads.LONGEST_NAME)] = "",
    date_order: Annotated[DateOrder | None, Body()] = None,
) -> ImportWithCampaigns:
    """Read an import again with another time zone or date order.

    The new reading replaces the old one, and has another id.
    """
    found = import_history.read_import(context.home.state, import_id)
    report = read_again(context.home, found.import_id, timezone or None, date_order)
    uploads.describe(context, report)
    return import_history.read_import(context.home.state, report.import_id)


@api.get("/{import_id}/progress")
def get_import_progress(context: AsViewer, import_id: str) -> Progress:
    """Say how far the work on an import's campaigns has come."""
    return read_progress(
        context.home, _keys(import_history.read_import(context.home.state, import_id))
    )


@api.get("/{import_id}/links")
def get_import_links(
    context: AsViewer,
    import_id: str,
    paging: PagingQuery,
    scheme: SchemeQuery = None,
    status: LinkStatus | None = None,
) -> Paged[CampaignLink]:
    """List the links of an import's campaigns, with their status and tags."""
    links = _links(context, import_history.read_import(context.home.state, import_id))
    return links.page(shown_scheme(context.marts, scheme), status, paging)


@api.delete("/{import_id}", status_code=204)
def take_import_back(context: AsAdmin, import_id: str, *, with_opt_outs: bool = False) -> None:
    """Take an import back.

    Events that another file also holds stay. So do its opt-outs, unless `with_opt_outs` is set.
    """
    found = import_history.read_import(context.home.state, import_id)
    context.describe_change(
        take_back(context.home, found.import_id, with_opt_outs=with_opt_outs).name
    )


def _keys(found: ImportWithCampaigns) -> list[str]:
    return [each.campaign_key for each in found.campaigns]


def _links(context: RequestContext, found: ImportWithCampaigns) -> CampaignLinks:
    return CampaignLinks(context.home.state, context.marts, _keys(found))
