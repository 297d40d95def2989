"""Validates a chat completion: not truncated, not refused, and one JSON object."""

import json
import re
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from tagging_platform.tagging.models.chat_requests import Prompt
from tagging_platform.tagging.models.failures import BadReplyError
from tagging_platform.tagging.models.prices import Usage

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
# No server cuts a prompt shorter than this, so a lower count has another cause, such as a cache.
_SMALLEST_CONTEXT = 2000
_MOST_TOKENS = 100_000_000
# Some servers leave a model's reasoning in its reply. The opening tag may be part of the template.
_END_OF_REASONING = re.compile(
    r"</(?:think|thinking|thought|reasoning|seed:think)>|\[/THINK\]|<channel\|>"
    r"|<\|channel\|>final(?:\s*<\|constrain\|>\w+)?<\|message\|>"
)


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class _InputDetails(BaseModel):
    cached_tokens: int | None = Field(None, ge=0, le=_MOST_TOKENS)
    cache_write_tokens: int | None = Field(None, ge=0, le=_MOST_TOKENS)


class _Usage(BaseModel):
    prompt_tokens: int = Field(gt=0, le=_MOST_TOKENS)
    completion_tokens: int = Field(ge=0, le=_MOST_TOKENS)
    prompt_tokens_details: _InputDetails | None = None


class _Counted(BaseModel):
    usage: _Usage


def usage_in(response: bytes) -> Usage | None:
    """The tokens as the server counted them, if it did."""
    try:
        usage = _Counted.model_validate_json(response).usage
    except ValidationError:
        return None
    details = usage.prompt_tokens_details or _InputDetails()
    cache = details.cached_tokens or 0, details.cache_write_tokens or 0
    return Usage(usage.prompt_tokens, usage.completion_tokens, *cache)


def object_in(response: bytes, prompt: Prompt, usage: Usage | None) -> dict[str, Any]:
    try:
        choice = _Completion.model_validate_json(response).choices[0]
    except ValidationError:
        raise BadReplyError("the server's response is not a chat completion") from None
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise BadReplyError("the model refused to answer")
    if choice.finish_reason == "length":
        raise BadReplyError("the reply was cut off; its limit may be too low (model.reply_tokens)")
    if usage and _SMALLEST_CONTEXT <= usage.input < _fewest_tokens(prompt):
        raise BadReplyError(
            f"the server read only {usage.input:,} tokens of the prompt; raise its context size "
            "or lower ours (model.context_tokens)"
        )
    text = choice.message.text.strip()
    # The object must be all that follows the reasoning, so a draft or a quotation is never taken.
    for start in (0, *(found.end() for found in _END_OF_REASONING.finditer(text))):
        if (reply := _whole_object(text[start:].strip())) is not None:
            return reply
    raise BadReplyError("the reply is not a JSON object" if text else "the reply is empty")


def _whole_object(text: str) -> dict[str, Any] | None:
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    try:
        reply = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        return None
    return reply if isinstance(reply, dict) else None


def _fewest_tokens(prompt: Prompt) -> float:
    """A lower bound on the prompt's tokens, since a token rarely spans two words."""
    return 0.95 * len(re.findall(r"[^\W_]+", f"{prompt.instructions} {prompt.content}"))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise BadReplyError("the reply repeats a key")
    return members
