"""`exclusions.json`: the domains, URLs, parameters and topics that a user wants left out."""

import json
from pathlib import Path

from ada_url import URL
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator
from pydantic_core import ErrorDetails

from tagging_platform.core.errors import FileError, cause_of
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.core.urls.url_patterns import check_pattern, matches, page_of


class Exclusions(BaseModel):
    """The lists of `exclusions.json`, sorted so that reordering the file rebuilds nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    domains: tuple[str, ...] = ()
    """Hosts that are neither fetched nor counted, with their subdomains."""
    url_patterns: tuple[str, ...] = ()
    """Pages that are neither fetched nor counted, as `patterns.matches` reads them."""
    parameters: tuple[str, ...] = ()
    """Query parameters to remove from every link. `*` stands for any text."""
    retired_topics: tuple[str, ...] = ()
    """Ids of topics that earn no interest."""

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.model_dump())

    def reason_to_exclude(self, url: str, host: str) -> str | None:
        for domain in self.domains:
            if f".{host.rstrip('.')}".endswith(f".{domain}"):
                return f"excluded domain {domain}"
        for pattern in self.url_patterns:
            if matches(pattern, url):
                return "excluded page" if page_of(pattern) else f"excluded pattern {pattern}"
        return None

    @field_validator("domains")
    @classmethod
    def _as_hosts(cls, domains: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({_host(domain) for domain in domains}))

    @field_validator("url_patterns")
    @classmethod
    def _as_patterns(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({check_pattern(pattern) for pattern in patterns}))

    @field_validator("parameters")
    @classmethod
    def _as_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            sorted({name.strip(" ?&=").partition("=")[0].lower() for name in names} - {""})
        )

    @field_validator("retired_topics")
    @classmethod
    def _as_ids(cls, ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({topic_id.strip() for topic_id in ids}))


def load_exclusions(path: Path) -> Exclusions:
    """The exclusions in the file at `path` as it is now; none if there is no such file."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return Exclusions()
    except OSError as error:
        raise FileError(str(path), f"it cannot be opened: {error.strerror}") from None
    try:
        # Given bytes, the parser tells UTF-8 from UTF-16 and passes over a byte-order mark.
        return Exclusions.model_validate(json.loads(content))
    except json.JSONDecodeError as error:
        raise FileError(str(path), f"it is not valid JSON: {error.msg}", error.lineno) from None
    except (UnicodeDecodeError, RecursionError):
        raise FileError(str(path), "it is not JSON in UTF-8; save it as UTF-8") from None
    except ValidationError as error:
        raise FileError(str(path), "; ".join(map(_explain, error.errors()))) from None


def _host(domain: str) -> str:
    bare = domain.strip().rpartition("://")[2].lstrip("*.")
    try:
        url = URL(f"http://{bare}")
    except ValueError:
        raise ValueError(f"{domain!r} is not a domain") from None
    if url.pathname != "/" or "*" in url.hostname:
        raise ValueError(f"{domain!r} is more than a domain, so put it under url_patterns")
    return url.hostname.rstrip(".")


def _explain(problem: ErrorDetails) -> str:
    keys = ", ".join(Exclusions.model_fields)
    if not problem["loc"]:
        return f"it should be an object with the keys {keys}"
    key = problem["loc"][0]
    if problem["type"] == "extra_forbidden":
        return f"{key} is not one of its keys ({keys})"
    if problem["type"] == "value_error":
        return f"{key}: {cause_of(problem)}"
    return f'{key} should be a list of texts, such as ["a", "b"]'
