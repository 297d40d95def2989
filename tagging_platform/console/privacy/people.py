"""The Privacy screen for people's requests, and its JSON.

A route only records a request. The daemon sweeps the home, and then republishes the marts.
"""

import shutil
from typing import Annotated, Any

from fastapi import File, Form, Response, UploadFile

from tagging_platform.console.common import (
    AsAdmin,
    PagingQuery,
    RequestContext,
    api_router,
    download,
    page_router,
)
from tagging_platform.console.common.own_edits import as_typed
from tagging_platform.console.privacy.privacy_models import (
    LONGEST_RECIPIENT,
    Added,
    Erasure,
    Held,
    Objections,
    Someone,
)
from tagging_platform.core.errors import FieldError, FileError, NotFoundError
from tagging_platform.core.export_formats import as_json
from tagging_platform.core.pagination import Paged
from tagging_platform.ingest.suppression.linked_hashes import normalise_identifiers
from tagging_platform.ingest.suppression.privacy_requests import (
    Kind,
    PrivacyRequest,
    page_of_requests,
    read_request,
    record_requests,
    replay_erasures,
)
from tagging_platform.ingest.suppression.suppression_hashes import ERASURE
from tagging_platform.operations.privacy import objections
from tagging_platform.operations.privacy.access_export import export_person, holds_anything
from tagging_platform.operations.privacy.held_data import WARNINGS, data_held_on
from tagging_platform.storage.scratch import import_scratch

PAGE = "/privacy/requests"

pages = page_router(PAGE)
api = api_router("/privacy", "Privacy")

Typed = Annotated[str, Form(max_length=LONGEST_RECIPIENT)]


@pages.get("")
def requests_page(context: AsAdmin, paging: PagingQuery) -> Response:
    return context.page(
        "privacy/requests.html",
        requests=page_of_requests(context.home.state, paging),
        limits=as_typed(context.home.settings.privacy),
    )


@pages.post("/check")
def check_person(context: AsAdmin, recipient: Typed) -> Response:
    context.skip_log()
    found = objections.requests_of(context.home, recipient)
    said = (
        f"{'Erased' if each.kind == ERASURE else 'On the do-not-profile list'} since "
        f"{each.requested_at:%Y-%m-%d} (request {each.request_id})."
        for each in found
    )
    return context.done(PAGE, " ".join(said) or "That person is not on the list.")


@pages.post("/export")
def download_person(context: AsAdmin, recipient: Typed) -> Response:
    """Export all that is held on a person."""
    return download("personal-data.json", as_json(_held(context, recipient)), "application/json")


@pages.post("/do-not-profile")
def list_person(context: AsAdmin, recipient: Typed) -> Response:
    """Add a person to the do-not-profile list."""
    is_new = objections.add_to_list(context.home, [recipient], context.author)
    return context.done(PAGE, "Added to the list." if is_new else "They were on the list already.")


@pages.post("/upload")
def list_people(context: AsAdmin, file: Annotated[UploadFile, File()]) -> Response:
    """Add a file of people to the do-not-profile list."""
    with import_scratch(context.home.cache) as folder:
        with (path := folder / "upload").open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        try:
            given = objections.read_people(path)
        except FileError as error:
            raise FieldError("file", str(FileError("The file", error.cause, error.line))) from None
    added = objections.add_to_list(context.home, given, context.author)
    return context.done(PAGE, f"Added to the list: {added:,} of the {len(given):,} in the file.")


@pages.post("/allow")
def allow_person(context: AsAdmin, recipient: Typed) -> Response:
    """Take a person off the do-not-profile list."""
    objections.remove_from_list(context.home, recipient)
    return context.done(
        PAGE, "Taken off the list. Their profile starts again with the next import."
    )


@pages.post("/confirm-erasure")
def confirm_erasure(context: AsAdmin, recipient: Typed) -> Response:
    context.skip_log()
    held = _holding(context, recipient)
    return context.page(
        "privacy/erase.html", recipient=normalise_identifiers([recipient]).item(), held=held
    )


@pages.post("/erase")
def erase_person(context: AsAdmin, recipient: Typed) -> Response:
    """Erase a person."""
    [request_id] = record_requests(context.home, ERASURE, [recipient], context.author)
    return context.done(PAGE, f"Erasure {request_id} has begun. You need not wait for it.")


@pages.post("/replay")
def replay(context: AsAdmin) -> Response:
    """Carry out every erasure again."""
    erasures = replay_erasures(context.home.state)
    return context.done(PAGE, f"Erasures begun again: {erasures:,}. You need not wait for them.")


@api.get("/requests")
def get_requests(
    context: AsAdmin, paging: PagingQuery, kind: Kind | None = None
) -> Paged[PrivacyRequest]:
    """List the objections and erasures, the newest first."""
    return page_of_requests(context.home.state, paging, kind)


@api.post("/check")
def post_check(context: AsAdmin, someone: Someone) -> list[PrivacyRequest]:
    """List the objections and erasures that cover a person."""
    context.skip_log()
    return objections.requests_of(context.home, someone.recipient)


@api.post("/export", response_class=Response)
def post_export(context: AsAdmin, someone: Someone) -> Response:
    """Export all that is held on a person."""
    return Response(as_json(_held(context, someone.recipient)), media_type="application/json")


@api.post("/do-not-profile", status_code=202)
def post_objections(context: AsAdmin, people: Objections) -> Added:
    """Add people to the do-not-profile list."""
    return Added(added=objections.add_to_list(context.home, people.recipients, context.author))


@api.post("/allow", status_code=204)
def post_allow(context: AsAdmin, someone: Someone) -> None:
    """Take a person off the do-not-profile list."""
    objections.remove_from_list(context.home, someone.recipient)


@api.post("/held")
def post_held(context: AsAdmin, someone: Someone) -> Held:
    """Say whether anything is held under an address or id. Ask before you confirm an erasure."""
    context.skip_log()
    return _holding(context, someone.recipient)


@api.post("/erase", status_code=202)
def post_erasure(context: AsAdmin, erasure: Erasure) -> PrivacyRequest:
    """Erase a person."""
    [request_id] = record_requests(context.home, ERASURE, [erasure.recipient], context.author)
    context.describe_change(f"Request {request_id}")
    return read_request(context.home.state, request_id)


def _holding(context: RequestContext, recipient: str) -> Held:
    holding = data_held_on(context.home, recipient)
    return Held(holding=holding, warning=WARNINGS.get(holding))


def _held(context: RequestContext, recipient: str) -> dict[str, Any]:
    held = export_person(context.home, recipient)
    if not holds_anything(held):
        raise NotFoundError("Nothing is held under that address or id.")
    return held
