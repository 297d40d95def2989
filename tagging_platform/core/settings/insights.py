"""Settings for recommendations, and for the agents that take them as tasks."""

from typing import Self

from pydantic import Field, model_validator

from tagging_platform.core.settings.section import Section
from tagging_platform.core.settings.webhook_fields import (
    SECRET_FORMAT,
    WebAddress,
    WebhookSecret,
    key_in,
)


class InsightsSettings(Section):
    """What recommendations are written from."""

    pages: int = Field(8, ge=1, le=50)
    """How many of a topic's pages are retrieved."""
    page_tokens: int = Field(600, ge=50)
    """How much of each retrieved page's Markdown is kept."""
    fresh_days: float = Field(7, gt=0, le=3650)
    """Days for which an insight is reused, while its subject, range and data stay the same."""


class AgentsSettings(Section):
    """How tasks reach agents, and what agents may read."""

    webhook_url: WebAddress | None = None
    """Where each new task is posted. Unset: tasks wait for an agent to claim them."""
    webhook_secret: WebhookSecret | None = None
    """Signs each post: `whsec_`, then 24 to 64 random bytes in base64."""
    webhook_timeout_s: float = Field(15, gt=0, le=60)
    """Seconds to wait for the receiver's answer."""
    lease_minutes: float = Field(60, gt=0, le=43_200)
    """How long a claim lasts unless it is renewed. After that the task is open again."""
    query_rows: int = Field(500, ge=1, le=100_000)
    """The most rows that one of an agent's queries returns."""
    query_timeout_s: float = Field(10, gt=0, le=600)
    """Seconds after which an agent's query is stopped."""

    @model_validator(mode="after")
    def _need_a_key_to_sign_with(self) -> Self:
        if self.webhook_url and not self.webhook_secret:
            raise ValueError(SECRET_FORMAT)
        return self

    @property
    def webhook_key(self) -> bytes:
        return key_in(self.webhook_secret)
