"""Turns errors into responses: JSON under `/api/`, else an error page or the refused form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, RedirectResponse, Response

from tagging_platform.activation.agents.task_models import TaskConflictError
from tagging_platform.console.auth.throttle import ThrottledError
from tagging_platform.console.common.forms import TYPED, FormRefusal, RefusedFormResponse, is_local
from tagging_platform.console.common.guarded_routes import CONTEXT
from tagging_platform.console.common.request_context import RequestContext
from tagging_platform.console.common.template_filters import without_commands
from tagging_platform.core.errors import (
    FieldError,
    InputError,
    NotFoundError,
    PlatformError,
    cause_of,
)
from tagging_platform.core.machine_faults import machine_fault
from tagging_platform.marts.connection import NoMartsError, StaleMartsError
from tagging_platform.marts.freshness import is_rebuild_due

_NO_MARTS = "There are no results yet. Import a log or some links first."
_REBUILDING = "The results are being rebuilt. Try again in a few minutes."
_TITLES = {403: "Not allowed", 404: "Not found", 413: "Too large", 500: "Something went wrong"}


@dataclass(frozen=True)
class _Failure:
    status: int
    cause: str
    errors: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)


def add_error_handlers(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, PlatformError, Exception):
        app.add_exception_handler(kind, _answer)


def _answer(request: Request, error: Exception) -> Response:
    is_routed = CONTEXT in request.scope
    context: RequestContext = request.scope[CONTEXT] if is_routed else RequestContext(request)
    failure = _failure(machine_fault(error) or error)
    # An unknown path asks for a sign-in too, so that routes cannot be enumerated.
    if failure.status == 401 or not (is_routed or context.account):
        return _ask_to_sign_in(context)
    if context.is_api:
        body = {"detail": failure.cause, "fields": failure.errors}
        return JSONResponse(body, failure.status, failure.headers)
    return _answer_form(context, error, failure) or _answer_page(context, error, failure)


def _answer_form(context: RequestContext, error: Exception, failure: _Failure) -> Response | None:
    typed = context.request.scope.get(TYPED)
    if not (typed and isinstance(error, PlatformError | RequestValidationError)):
        return None
    if isinstance(error, StaleMartsError) and is_rebuild_due(context.home):
        return context.page("waiting.html", 409, typed=typed.multi_items())
    address = str(typed.get("_page", ""))
    refusal = FormRefusal(failure.cause, failure.status, failure.errors, typed)
    return RefusedFormResponse(address, refusal, failure.headers) if is_local(address) else None


def _answer_page(context: RequestContext, error: Exception, failure: _Failure) -> Response:
    if _has_wrong_parameter(context, failure):
        query = FormData(list(context.request.query_params.multi_items()))
        address = context.url(None, **dict.fromkeys(failure.errors))
        refusal = FormRefusal(failure.cause, failure.status, failure.errors, query)
        return RefusedFormResponse(address, refusal, failure.headers)
    if isinstance(error, NoMartsError):
        return context.page("no_marts.html")
    title = _TITLES.get(failure.status, "That did not work")
    response = context.page("failure.html", failure.status, title=title, cause=failure.cause)
    response.headers.update(failure.headers)
    return response


def _has_wrong_parameter(context: RequestContext, failure: _Failure) -> bool:
    """Whether the page can be shown without it, as after dates were given in the wrong order."""
    request = context.request
    is_page = request.method == "GET" and not context.path.endswith(".csv")
    return is_page and any(name in request.query_params for name in failure.errors)


def _failure(error: Exception) -> _Failure:
    match error:
        case HTTPException():
            is_unrouted = error.status_code == 404 and error.detail == "Not Found"
            cause = "There is nothing at this address." if is_unrouted else error.detail
            return _Failure(error.status_code, cause, headers=error.headers or {})
        case RequestValidationError():
            return _invalid(error)
        case InputError():
            return _refused(error)
        case NoMartsError():
            return _Failure(409, _NO_MARTS)
        case PlatformError():
            is_stale = isinstance(error, StaleMartsError)
            return _Failure(503, _REBUILDING if is_stale else without_commands(str(error)))
    return _Failure(500, "The cause is in the server's log.")


def _refused(error: InputError) -> _Failure:
    cause = without_commands(str(error))
    match error:
        case ThrottledError():
            return _Failure(429, cause, headers={"Retry-After": str(error.wait_s)})
        case TaskConflictError():
            return _Failure(409, cause)
        case FieldError():
            return _Failure(400, cause, {error.field: cause})
    return _Failure(404 if isinstance(error, NotFoundError) else 400, cause)


def _invalid(error: RequestValidationError) -> _Failure:
    errors = {}
    for problem in error.errors():
        where, *names = problem["loc"]
        name = ".".join(part for part in names if isinstance(part, str)) or where
        is_missing = problem["type"] == "missing"
        errors[name] = "This is needed" if is_missing else cause_of(problem)
    causes = (f"{name.replace('_', ' ').capitalize()}: {text}." for name, text in errors.items())
    return _Failure(422, " ".join(causes), errors)


def _ask_to_sign_in(context: RequestContext) -> Response:
    if context.is_api or context.has_token:
        body = {"detail": "Sign in, or send a valid API token.", "fields": {}}
        return JSONResponse(body, 401, {"WWW-Authenticate": "Bearer"})
    can_return = context.request.method == "GET" and context.path != "/"
    return RedirectResponse("/sign-in" + f"?{urlencode({'next': context.url()})}" * can_return, 303)
