"""Posts JSON to a webhook, signed as the Standard Webhooks specification says."""

import base64
import hmac
import ssl
from datetime import timedelta
from typing import NamedTuple

import httpx2

from tagging_platform.core import clock
from tagging_platform.core.http_client import retry_after, unlogged_urls


class WebhookResult(NamedTuple):
    """The result of one post. `outcome` never quotes the URL, which may hold a secret."""

    status: int | None
    outcome: str
    asked_wait: timedelta = timedelta(0)

    @property
    def is_accepted(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


def signature(key: bytes, message_id: str, timestamp: int, body: bytes) -> str:
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def post(url: str, key: bytes, message_id: str, body: bytes, timeout_s: float) -> WebhookResult:
    """Posts once, with no retry. With an empty `key` the post is not signed."""
    timestamp = int(clock.now().timestamp())
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
    }
    if key:
        headers["webhook-signature"] = signature(key, message_id, timestamp, body)
    tls = ssl.create_default_context()
    try:
        with (
            unlogged_urls(),
            httpx2.Client(timeout=timeout_s, verify=tls) as client,
            client.stream("POST", url, content=body, headers=headers) as response,
        ):
            status, wait = response.status_code, retry_after(response.headers)
    except httpx2.TimeoutException:
        return WebhookResult(None, f"no answer came in {timeout_s:g} s")
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return WebhookResult(None, "the receiver's certificate was not accepted")
        return WebhookResult(None, "the receiver could not be reached")
    redirect = ", a redirect, which is not followed" if 300 <= status < 400 else ""
    return WebhookResult(status, f"the receiver answered {status}{redirect}", wait)
