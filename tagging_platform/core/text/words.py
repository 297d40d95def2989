"""Tidies text and splits it into words, in any script, and writes English plurals."""

import re
import unicodedata

# Chinese, Japanese, Thai, Lao, Burmese and Khmer put no spaces between words. Two characters
# stand for one, so that lengths compare across languages.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# The vowel signs of Indic scripts are no letters to `\w`.
_SPACED_WORD = rf"(?:[^\W{_UNSPACED}]+|[\u0900-\u0963\u0966-\u0dff]+)++"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|{_SPACED_WORD}")
_TERM = re.compile(rf"(?=([{_UNSPACED}]{{2}})).|({_SPACED_WORD})")
# Controls, soft hyphens, zero-width spaces, lone surrogates and the glyphs of icon fonts.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ud800-\uf8ff\ufeff\ufffe\uffff]"
)


def split_words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def search_terms(text: str) -> list[str]:
    """As `split_words`, but unspaced pairs overlap, so that a word is found wherever it starts."""
    return [pair or word for pair, word in _TERM.findall(text.lower())]


def tidy(text: str) -> str:
    """`text` on one line, composed, without the characters that show nothing."""
    return unicodedata.normalize("NFC", " ".join(visible(text).split()))


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def plural(count: int, noun: str, many: str | None = None) -> str:
    """Such as "1 link" or "1,200 links"."""
    return f"{count:,} {noun if count == 1 else many or f'{noun}s'}"
