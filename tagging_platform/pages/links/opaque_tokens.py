"""Finds the opaque tokens in an address: the parts that could be the key to one person's page.

Text alone cannot tell a person's token from a document's id, so `holds` waits for evidence.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

# On these hosts an id names a public video, post, paper or product.
_PUBLIC_IDS = re.compile(
    r"([^/]*\.)?("
    r"(youtube(-nocookie)?|vimeo|wistia|tiktok|instagram|twitter|x|flickr|soundcloud|reddit)\.com/"
    r"|(youtu\.be|doi\.org|arxiv\.org|wikipedia\.org|open\.spotify\.com|podcasts\.apple\.com)/"
    r"|(linkedin\.com/(posts|pulse|feed/update)|facebook\.com/([^/]+/)?(events|posts|videos|watch))\b"
    r"|amazon\.[a-z.]+/([^/]+/)?dp/|bbc\.(com|co\.uk)/(news|sport|programmes)/"
    r"|sciencedirect\.com/science/|panopto\.(com|eu)/Panopto/Pages/"
    r")"
)
_VIDEO_ID = re.compile(r"([?&]v=|/(?:embed|videos?|watch|shorts)/)[\w-]{11}(?![\w%-])")
_TIMESTAMP = re.compile(r"(19|20)\d\d-?\d\d-?\d\dT\d\d[\d:.]*Z?")
_EXTENSION = re.compile(r"\.[a-z]{2,5}$")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# Publishers end an article's slug with its id: `why-kelp-matters-3f2a9c1b7d4e`.
_SLUG = re.compile(r"(?:[A-Za-z][a-z]*-|\d{1,4}-){3,}[A-Za-z\d]{1,32}")
# Under such a name even a plain number may be somebody's.
_KEYED = re.compile(
    r"(?<=[?&])(?:uid|(?:user|member|customer|donor|constituent|person|guest|supporter|alumni)"
    r"[_-]?(?:id|key|no)|(?:access|invite)[_-]?(?:key|code)|key|auth|secret|otp|pin|passcode"
    r"|(?:rid|hash|sig|signature|code|k)(?==[^&#]{10}))"
    r"=(?=[^&#]*\d)[^&#]{4,}",
    re.IGNORECASE,
)
_PIECE = re.compile(r"[A-Za-z\d._~+-]{6,}")
_RUN = re.compile(r"[A-Za-z\d]+")
_CHUNK = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{8,}|\d{15,}", re.IGNORECASE)
_INNER_DIGITS = re.compile(r"\d[A-Za-z]")
_ONE_SOUND = re.compile(r"s?ch|[tsgp]h|n[gdt]|ck|str?|[cs]z|rz|([a-z])\1(?<![aeiouy])")
_VOWEL = re.compile("[aeiouy]")
_CONSONANTS = re.compile("[^aeiouy]{5}")
_RARE = re.compile("[jxz]|q(?!u)")
_DATE = re.compile(r"(19|20)\d\d([01]\d([0-3]\d)?)?")


def opaque_tokens(url: str) -> frozenset[str]:
    """The tokens in the path, the query and the route, however often percent-encoded."""
    parts = urlsplit(url)
    if _PUBLIC_IDS.match(f"{parts.hostname}{parts.path}"):
        return frozenset()
    text = _VIDEO_ID.sub(r"\1", _after_host(url))
    named = (pair.lower() for pair in _KEYED.findall(text))
    opaque = {piece for piece in _pieces(_TIMESTAMP.sub("", text)) if _is_opaque(piece)}
    # A long value is a token by itself, under whatever name it travels next.
    return frozenset(opaque).union(
        pair for pair in named if not any(token.lower() in pair for token in opaque)
    )


def possible_tokens(url: str) -> set[str]:
    """Every part of `url` that could equal a token of another address."""
    text = _after_host(url)
    return {*_pieces(text), *(pair.lower() for pair in _KEYED.findall(text))}


def _after_host(url: str) -> str:
    return unquote(unquote("/" + "".join(url.split("/", 3)[3:])))


def _pieces(text: str) -> Iterator[str]:
    return (_EXTENSION.sub("", piece) for piece in _PIECE.findall(text))


def _is_opaque(piece: str) -> bool:
    if _UUID.search(piece):
        return True
    runs = _RUN.findall(piece)
    if _SLUG.fullmatch(piece) and sum(map(_is_word, runs[:-1])) >= 3:
        return False
    # Base64 has a separator now and then, where a title has one after every word.
    is_base64 = len(piece) >= 6 * len(runs) and not piece.islower() and not piece.isupper()
    return any(map(_is_random, runs)) or (is_base64 and _is_random("".join(runs), least_share=0.6))


def _is_random(run: str, least_share: float = 0.35) -> bool:
    """Whether case and digits keep changing, with little that reads as a word or a date."""
    if _HEX.fullmatch(run):
        return True
    chunks = _CHUNK.findall(run)
    noise = sum(
        len(chunk) for chunk in chunks if not _is_word(chunk) and not _DATE.fullmatch(chunk)
    )
    # Short codes in one case are courses and products, such as `CS101A2`.
    if len(run) < (8 if run.islower() or run.isupper() else 6):
        return False
    is_interleaved = len(_INNER_DIGITS.findall(run)) >= (2 if len(run) < 12 else 1)
    if is_interleaved and noise >= max(5, least_share * len(run) / 2):
        return True
    is_irregular = len(chunks) >= 3 or (len(run) >= 16 and not run.isdigit())
    return is_irregular and noise >= max(6, least_share * len(run))


def _is_word(chunk: str) -> bool:
    letters = chunk.lower()
    sounds = _ONE_SOUND.sub("c", letters)
    is_sayable = not _CONSONANTS.search(sounds) and len(_VOWEL.findall(sounds)) >= len(sounds) / 4
    return len(letters) >= 3 and is_sayable and len(_RARE.findall(letters)) < 2
