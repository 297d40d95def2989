"""The one client through which every job asks a language model. Threads may share it."""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai

from tagging_platform.core import clock
from tagging_platform.core.http_client import retry_after
from tagging_platform.core.settings.tagging import ModelSettings
from tagging_platform.storage.state.database import State
from tagging_platform.tagging.models.api_keys import environment_key
from tagging_platform.tagging.models.chat_requests import Dialect, Prompt, base_url, is_openai_host
from tagging_platform.tagging.models.failures import BadReplyError, BusyError, HaltError
from tagging_platform.tagging.models.ledger import Ledger, Outcome
from tagging_platform.tagging.models.prices import Usage, estimate_tokens
from tagging_platform.tagging.models.replies import object_in, usage_in

Parsed = TypeVar("Parsed")

# The retries and longest wait for a busy server, after which the work is deferred.
BUSY_TRIES = 4
LONGEST_WAIT = timedelta(seconds=30)
PUT_OFF = timedelta(minutes=2)
FIRST_WAIT = timedelta(seconds=0.5)

_BUSY_STATUSES = (408, 409, 429, 502, 503, 504, 529)
_HALTING_STATUSES = {
    401: "The model server refused the key (OPENAI_API_KEY, or the one saved in the console)",
    402: "The model account has no quota left",
    403: "The key may not use this model",
    404: "The server has no such model (model.name), or its base URL is wrong",
}
_SPENT = ("insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded")
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|exceed_context|maximum context|too many (\w+ )?tokens"
    r"|\b(prompt|input|request|messages?)\b\W+(is |are )?too (long|large)",
    re.IGNORECASE,
)
_ABOUT_THE_TEXT = re.compile(r"content_(filter|policy)|invalid_prompt|json_validate_failed")


class ChatClient:
    """Enforces rate and cost limits, records each call in the ledger, and validates replies."""

    def __init__(self, settings: ModelSettings, state: State, key: str | None = None) -> None:
        self.settings = settings
        self._key = environment_key() if key is None else key
        if not self._key and is_openai_host(settings):
            raise HaltError(
                "A hosted model is chosen (model.provider), but OPENAI_API_KEY is not set."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise HaltError("OPENAI_API_KEY holds characters that no key has. Copy it again.")
        self._ledger = Ledger(state, settings)
        self._dialect = Dialect.of(settings)
        self._openai = openai.OpenAI(
            api_key=self._key or "unused",
            base_url=base_url(settings),
            timeout=settings.timeout_s,
            max_retries=0,  # the library would retry a spent quota, and hide calls from the ledger
        )
        self._slots = threading.Semaphore(settings.concurrency)
        self._resume_at = clock.now()

    def ask(self, prompt: Prompt, parse: Callable[[dict[str, Any]], Parsed]) -> Parsed:
        """The reply as `parse` reads it; `parse` raises `BadReplyError` if it breaks the contract.

        Raises `BadReplyError`, `BusyError` or `HaltError`.
        """
        if prompt.tokens + self.settings.reply_tokens > self.settings.context_tokens:
            raise BadReplyError(
                f"about {prompt.tokens:,} tokens do not fit the context (model.context_tokens)"
            )
        busy_tries = 0
        with self._slots:
            dialect = self._dialect
            while True:
                self._wait_out_pause()
                try:
                    return self._call(dialect, prompt, parse)
                except openai.APIStatusError as error:
                    if not self._is_busy(error):
                        dialect = self._adapt(dialect, prompt, error)
                        continue
                    wait = retry_after(error.response.headers) or FIRST_WAIT * 3**busy_tries
                    busy_tries += 1
                    wait = wait if busy_tries < BUSY_TRIES else max(wait, PUT_OFF)
                    self._resume_at = max(self._resume_at, clock.now() + wait)

    def _wait_out_pause(self) -> None:
        while (wait := self._resume_at - clock.now()) > timedelta(0):
            if wait > LONGEST_WAIT:
                raise BusyError("the model server is busy or rate limited", max(wait, PUT_OFF))
            time.sleep(wait.total_seconds())

    def _call(
        self, dialect: Dialect, prompt: Prompt, parse: Callable[[dict[str, Any]], Parsed]
    ) -> Parsed:
        usage = Usage(prompt.tokens, self.settings.reply_tokens, 0, prompt.prefix_tokens)
        while isinstance(call_id := self._ledger.book(prompt.job, usage, prompt.links), timedelta):
            # Calls in flight are booked at their most, and give tokens back as they end.
            time.sleep(min(call_id.total_seconds(), 1))
        outcome, is_estimate = Outcome.LOST, True
        try:
            response = self._send(dialect.request(prompt))
            # An option is given up for good only once a request without it has been accepted.
            self._dialect = dialect
            counted = usage_in(response)
            usage = counted or Usage(prompt.tokens, estimate_tokens(response.decode("latin-1")))
            outcome, is_estimate = Outcome.UNUSABLE, counted is None
            parsed = parse(object_in(response, prompt, counted))
            outcome = Outcome.ANSWERED
        except (openai.APIStatusError, HaltError):
            outcome, usage, is_estimate = Outcome.REJECTED, Usage(), False
            raise
        finally:
            self._ledger.settle(call_id, outcome, usage, is_estimate=is_estimate)
        return parsed

    def _send(self, request: dict[str, Any]) -> bytes:
        try:
            return bytes(self._openai.chat.completions.with_raw_response.create(**request).content)
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__.startswith(("Connect", "Unsupported", "Proxy")):
                host = urlsplit(base_url(self.settings)).netloc.rpartition("@")[2]
                raise HaltError(
                    f"Cannot reach the model server at {host!r}: {error.__cause__}"
                ) from None
            if isinstance(error, openai.APITimeoutError):
                raise BadReplyError(f"no reply came in {self.settings.timeout_s:g} s") from None
            raise BadReplyError("the connection to the model server broke") from None

    def _is_busy(self, error: openai.APIStatusError) -> bool:
        """Whether the error is worth retrying. Raises `HaltError` where waiting cannot help."""
        is_spent = any(code in f"{error.code} {error.type}" for code in _SPENT)
        if cause := _HALTING_STATUSES.get(402 if is_spent else error.status_code):
            raise HaltError(f"{cause}: {self._complaint(error)}") from None
        return error.status_code in _BUSY_STATUSES

    def _adapt(self, dialect: Dialect, prompt: Prompt, error: openai.APIStatusError) -> Dialect:
        """A simpler dialect to try. If there is none, raises the error of whoever is at fault."""
        said, complaint = f"{error.param} {error.code} {error.message}", self._complaint(error)
        bad_reply = BadReplyError(f"the model server answered {error.status_code}: {complaint}")
        if _ABOUT_THE_TEXT.search(said):
            raise bad_reply from None
        # Such a complaint may count the schema's tokens or the reasoning's, and means neither.
        if error.status_code == 413 or _TOO_LONG.search(f"{error.param} {complaint} {said}"):
            if len(prompt.links) == 1:
                self._halt_if_refused_without_pages(dialect, prompt)
            raise bad_reply from None
        if simpler := dialect.after_refusal(said):
            return simpler
        if error.status_code >= 500:
            raise bad_reply from None
        if not str(error.param or "prompt").startswith(("messages", "prompt")):
            raise HaltError(f"The model server refuses {error.param}: {complaint}") from None
        # Some servers refuse an option that they do not know without naming it.
        if dialect.reasoning_effort and not error.param:
            return replace(dialect, reasoning_effort=None)
        self._halt_if_refused_without_pages(dialect, prompt)
        raise bad_reply from None

    def _halt_if_refused_without_pages(self, dialect: Dialect, prompt: Prompt) -> None:
        """Sends the prompt with no pages, and halts if that is refused too: no page is at fault."""
        in_force = self._dialect
        try:
            self._call(dialect, replace(prompt, content="[]", links={}), dict)
        except openai.APIStatusError as error:
            if self._is_busy(error):
                raise BusyError("the model server is busy or rate limited", PUT_OFF) from None
            cause = (
                f"The model server refuses even a request with no page: {self._complaint(error)}"
            )
            raise HaltError(cause) from None
        except BadReplyError:
            pass
        self._dialect = in_force

    def _complaint(self, error: openai.APIStatusError) -> str:
        said = error.body.get("message") if isinstance(error.body, dict) else None
        text = " ".join(str(said or error.message).split())
        return (text.replace(self._key, "[key]") if self._key else text)[:300]
