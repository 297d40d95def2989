"""The one endpoint that providers post their events to."""

from base64 import b64decode
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from tagging_platform.console.common.guarded_routes import BODY_LIMIT_MB, GuardedRoute, limited
from tagging_platform.core.errors import InputError, PlatformError
from tagging_platform.core.machine_faults import raising_machine_faults
from tagging_platform.ingest.sources.webhook_receiver import (
    WrongSecretError,
    receive_post,
    require_secret,
)
from tagging_platform.storage.home import Home


class WebhookRoute(GuardedRoute):
    """Its source's secret stands in for a role and a CSRF token. Posts are too many to log."""

    @property
    def role(self) -> None:
        return None

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return APIRoute.get_route_handler(self)


hooks = APIRouter(prefix="/hooks", route_class=WebhookRoute, include_in_schema=False)


@hooks.post("/{name}")
async def receive(request: Request, name: str) -> Response:
    """Answers 200 only once the events are on disk. A provider retries after a 503."""
    home: Home = request.app.state.home.current()
    secret = _secret(request)
    try:
        with raising_machine_faults():
            # A stranger's body is never read.
            await run_in_threadpool(require_secret, home.state, name, secret)
            body = await limited(request, BODY_LIMIT_MB).body()
            events = await run_in_threadpool(receive_post, home, name, secret, body)
    except ClientDisconnect:
        return Response(status_code=400)
    except HTTPException as error:
        return JSONResponse({"detail": error.detail}, error.status_code)
    except InputError as error:
        status = 403 if isinstance(error, WrongSecretError) else 422
        return JSONResponse({"detail": str(error)}, status)
    except (PlatformError, OSError):
        # The cause may name a path or a host, and the secret may not have been checked yet.
        detail = "The events could not be stored. Send them again later."
        return JSONResponse({"detail": detail}, 503, {"Retry-After": "300"})
    return JSONResponse({"events": events})


def _secret(request: Request) -> str:
    """From the query, a bearer token, or the password of basic authentication."""
    if given := request.query_params.get("secret"):
        return given
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(token).decode().partition(":")[2]
    return token.strip()
