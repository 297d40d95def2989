"""Short, stable digests that tell whether the inputs of some work have changed."""

import hashlib
import json

_JSON = json.JSONEncoder(sort_keys=True, default=str)


def fingerprint(*parts: object) -> str:
    """A digest of JSON-like values that is the same in every process and on every machine."""
    return hashlib.blake2b(_JSON.encode(parts).encode(), digest_size=16).hexdigest()
