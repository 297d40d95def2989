"""Links that carry their destination inside them, and so decode without a request."""

import base64
import re
import string
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from ada_url import URL

_RUN_LENGTHS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"


@dataclass(frozen=True)
class Wrapper:
    """`address` is matched against the host and path. `decode` gives "" for a link cut short."""

    address: re.Pattern[str]
    decode: Callable[[URL], str]
    records_clicks: bool = True


def find_wrapper(url: URL) -> Wrapper | None:
    address = url.hostname + url.pathname
    return next((wrapper for wrapper in _WRAPPERS if wrapper.address.match(address)), None)


def _raw_parameter(url: URL, *names: str) -> str:
    pairs = (pair.removeprefix("amp;").partition("=") for pair in url.search[1:].split("&"))
    return next((value for name, _, value in pairs if name.lower() in names and value), "")


def _in_parameter(*names: str) -> Callable[[URL], str]:
    def decode(url: URL) -> str:
        value = _raw_parameter(url, *names)
        # A destination that was never encoded keeps its own escapes.
        return value if "://" in value else unquote(value)

    return decode


def _in_segment(position: int) -> Callable[[URL], str]:
    return lambda url: unquote([*url.pathname.split("/"), "", "", ""][position])


def _activecampaign(url: URL) -> str:
    encoded = unquote(_raw_parameter(url, "redirecturl"))
    try:
        destination = base64.urlsafe_b64decode(encoded + "==").decode()
    except ValueError:
        return ""
    return destination if "://" in destination else unquote(destination)


def _proofpoint_v2(url: URL) -> str:
    return unquote(_raw_parameter(url, "u").replace("-", "%").replace("_", "/"))


def _proofpoint_v3(url: URL) -> str:
    """Decodes the link: each `*` is the next of the characters that follow it in base64."""
    body, has_end, tail = url.href.partition("/v3/__")[2].rpartition("__;")
    if not has_end:
        return ""
    try:
        kept = base64.urlsafe_b64decode(unquote(tail).partition("!")[0] + "==")
    except ValueError:
        return ""
    restored = bytearray()
    for index, piece in enumerate(re.split(r"(\*\*[\w-]|\*)", body, flags=re.ASCII)):
        if index % 2 == 0:
            restored += piece.encode()
            continue
        if not kept:
            return ""
        # A run is counted in bytes, and a lone star is one character.
        is_run = len(piece) == 3
        first = kept.decode(errors="ignore")[:1].encode()
        length = _RUN_LENGTHS.index(piece[2]) + 2 if is_run else len(first)
        restored += kept[:length]
        kept = kept[length:]
    return restored.decode(errors="replace")


def _wrapper(address: str, decode: Callable[[URL], str], *, records: bool = True) -> Wrapper:
    return Wrapper(re.compile(rf"([^/]*\.)?(?:{address})"), decode, records)


_PROOFPOINT = r"urldefense\.(proofpoint\.com|com|us)"
_WRAPPERS = (
    _wrapper(r"safelinks\.protection\.(outlook\.(com|cn)|office365\.us)/", _in_parameter("url")),
    _wrapper(r"teams\.cdn\.office\.net/evergreen-assets/safelinks/", _in_parameter("url")),
    _wrapper(rf"{_PROOFPOINT}/v1/", _in_parameter("u")),
    _wrapper(rf"{_PROOFPOINT}/v2/", _proofpoint_v2),
    _wrapper(rf"{_PROOFPOINT}/", _proofpoint_v3),
    _wrapper(r"linkprotect\.cudasvc\.com/", _in_parameter("a")),
    _wrapper(r"secure-web\.cisco\.com/", _in_segment(2)),
    _wrapper(r"trendmicro\.com/wis/clicktime/", _in_parameter("url")),
    _wrapper(r"clicktime\.symantec\.com/", _in_parameter("u")),
    _wrapper(r"awstrack\.me/", _in_segment(2)),
    _wrapper(r"[^/]+/C?L0/https?(:|%3[Aa])%2[Ff]", _in_segment(2)),  # SES on a sender's domain
    _wrapper(r"[^/]+/Prod/link-tracker$", _activecampaign),
    _wrapper(r"google\.(com?\.)?[a-z]{2,3}/url$", _in_parameter("q", "url"), records=False),
    _wrapper(r"(facebook|messenger)\.com/l\.php$", _in_parameter("u"), records=False),
    _wrapper(r"l\.instagram\.com/$", _in_parameter("u"), records=False),
    _wrapper(r"youtube\.com/redirect$", _in_parameter("q"), records=False),
    _wrapper(r"linkedin\.com/(redir/redirect|safety/go)/?$", _in_parameter("url"), records=False),
)
