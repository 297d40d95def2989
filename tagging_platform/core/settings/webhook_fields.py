"""The kinds of value that the settings of a webhook take."""

import base64
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, SecretStr

SECRET_FORMAT = (
    "webhook_secret must be whsec_ and then 24 to 64 bytes in base64. Make one with: "  # noqa: S105
    "echo whsec_$(openssl rand -base64 32)"
)
_SECRET_BYTES = range(24, 65)


def key_in(secret: SecretStr | None) -> bytes:
    """The signing key in the secret. Empty if there is no secret, or it is not base64."""
    text = secret.get_secret_value().strip() if secret else ""
    try:
        return base64.b64decode(text.removeprefix("whsec_"), validate=True)
    except ValueError:
        return b""


def _need_a_web_address(url: SecretStr) -> SecretStr:
    parts = urlsplit(url.get_secret_value())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it must be an http:// or https:// address")
    return url


def _need_a_key(secret: SecretStr) -> SecretStr:
    if len(key_in(secret)) not in _SECRET_BYTES:
        raise ValueError(SECRET_FORMAT)
    return secret


WebAddress = Annotated[SecretStr, AfterValidator(_need_a_web_address)]
WebhookSecret = Annotated[SecretStr, AfterValidator(_need_a_key)]
