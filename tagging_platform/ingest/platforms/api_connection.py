"""A rate-limited, retrying HTTP client for email platforms. Errors omit secrets and addresses."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, SecretStr, ValidationError
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
)

from tagging_platform.core.errors import InputError, PlatformError
from tagging_platform.core.http_client import retry_after, unlogged_urls

ATTEMPTS = 6
LONGEST_WAIT_S = 120

_TIMEOUT = httpx2.Timeout(130, connect=15)
_ADDRESS = re.compile(r"""[^\s"<>,;()\[\]]*(@|%40)[^\s"<>,;()\[\]]*""")
_LONGEST_REASON = 300
_REFUSALS = (400, 413, 414, 422)
_CHECK_THE_KEY = " Check the key and its scopes, under Sources or in the `writeback` settings."

Reply = TypeVar("Reply", bound=BaseModel)


# Loading them takes longer than a small sync.
_certificates = cache(httpx2.create_ssl_context)


class ApiError(PlatformError):
    """A call failed. The message holds no secret or address. `wait_s` is its `Retry-After`."""

    def __init__(self, message: str, status: int | None = None, wait_s: float = 0) -> None:
        super().__init__(message)
        self.status, self.wait_s = status, wait_s

    @property
    def is_about_the_batch(self) -> bool:
        """Whether the same call might succeed with other people in it."""
        return self.status in _REFUSALS


def open_client() -> httpx2.Client:
    # A redirect would carry the secret elsewhere, so none is followed.
    return httpx2.Client(verify=_certificates(), follow_redirects=False)


class Connection:
    """Makes one call at a time. `explain` finds the platform's own words in an error's body."""

    def __init__(
        self,
        client: httpx2.Client,
        platform: str,
        url: str,
        explain: Callable[[httpx2.Response], str],
    ) -> None:
        self.url = url
        self.headers: dict[str, str] = {}
        self._client = client
        self._platform = platform
        self._explain = explain
        self._secrets: list[str] = []
        self._next_call_at = 0.0

    def reveal(self, secret: SecretStr) -> str:
        """Returns the secret's value, and redacts it from every later message."""
        value = secret.get_secret_value().strip()
        if not re.fullmatch(r"[!-~]+", value):
            raise InputError(f"The secret for {self._platform} holds a space or an odd character.")
        self._secrets.append(value)
        return value

    def scrubbed(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        words = text[: 10 * _LONGEST_REASON].split()
        return _ADDRESS.sub("[address]", " ".join(filter(str.isprintable, words)))[:_LONGEST_REASON]

    def call(
        self,
        method: str,
        path: str,
        *,
        gap_s: float = 0,
        is_idempotent: bool = True,
        **request: Any,  # noqa: ANN401 - the client's own options
    ) -> httpx2.Response:
        """Makes a request, with retries. The next call waits `gap_s`, to keep to the rate limit.

        A call that is not idempotent is retried only after a 429, which shows that it had no
        effect.
        """
        request["headers"] = self.headers | request.get("headers", {})
        url = path if "://" in path else self.url + path
        retrying = Retrying(
            retry=retry_if_exception(partial(_is_worth_retrying, is_idempotent=is_idempotent)),
            stop=stop_after_attempt(ATTEMPTS),
            wait=_wait_s,
            sleep=time.sleep,
            reraise=True,
        )
        return retrying(self._send, method, url, gap_s, request)

    def read(self, reply: type[Reply], response: httpx2.Response) -> Reply:
        try:
            return reply.model_validate_json(response.content)
        except ValidationError:
            raise self.unexpected() from None

    def get_if_found(
        self, reply: type[Reply], path: str, gap_s: float = 0, **params: str
    ) -> Reply | None:
        try:
            return self.read(reply, self.call("GET", path, gap_s=gap_s, params=params))
        except ApiError as error:
            if error.status != 404:
                raise
        return None

    def unexpected(self) -> ApiError:
        return ApiError(f"{self._platform}'s reply is not in the form that it documents.")

    def _send(
        self, method: str, url: str, gap_s: float, request: dict[str, Any]
    ) -> httpx2.Response:
        time.sleep(max(0, self._next_call_at - time.monotonic()))
        try:
            with unlogged_urls():
                response = self._client.request(method, url, timeout=_TIMEOUT, **request)
        except httpx2.HTTPError as failure:
            # The exception's text can quote the request.
            cause = type(failure).__name__
            raise ApiError(f"{self._platform} could not be reached ({cause}).") from None
        self._next_call_at = time.monotonic() + gap_s
        if not response.is_success:
            raise self._error(response)
        return response

    def _error(self, response: httpx2.Response) -> ApiError:
        status, reason = response.status_code, response.reason_phrase
        # A gateway's error page is not in the platform's error format.
        with suppress(ValueError, LookupError, TypeError, SyntaxError):
            reason = str(self._explain(response) or reason)
        advice = _CHECK_THE_KEY if status in (401, 403) else ""
        if (wait_s := retry_after(response.headers).total_seconds()) > LONGEST_WAIT_S:
            advice += f" It asks for a wait of {wait_s / 60:.0f} minutes."
        reason = self.scrubbed(reason).rstrip(".")
        return ApiError(f"{self._platform} answered {status}: {reason}.{advice}", status, wait_s)


def _is_worth_retrying(error: BaseException, *, is_idempotent: bool) -> bool:
    if not isinstance(error, ApiError) or error.wait_s > LONGEST_WAIT_S:
        return False
    return error.status == 429 or (is_idempotent and (error.status or 500) >= 500)


def _wait_s(state: RetryCallState) -> float:
    """The wait that the platform asked for, or else 1 s, 2 s, 4 s and so on."""
    error = state.outcome and state.outcome.exception()
    return getattr(error, "wait_s", 0) or wait_exponential()(state)
