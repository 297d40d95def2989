"""Finds mentions of people in any text, from their suppression hashes alone.

Each address or id in the text is hashed and looked up, so a search needs no name and can be run
again long after the person has gone.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import polars as pl

from tagging_platform.core.settings.ingest import IngestSettings
from tagging_platform.ingest.suppression.suppression_hashes import SuppressionHashes

# An import reads this word as nobody.
REDACTED = "redacted"

_ESCAPES = {
    **dict.fromkeys(["%40", "%2540", "&#64;", "&#x40;", "&commat;"], "@"),
    **dict.fromkeys(["%2b", "%252b"], "+"),
    **dict.fromkeys(["%27", "%2527", "&apos;", "&#39;"], "'"),
    "%2e": ".",
    "%2d": "-",
    "%5f": "_",
}
_OTHER_ESCAPE = r"%(?:25)?[0-9a-fA-F]{2}|\\[nrt]"
_JSON_LETTER = re.compile(r"\\u([0-9a-cA-C][0-9a-fA-F]{3})")
# Ranges compile many times faster than Unicode's class of letters.
_LETTER = "0-9A-Za-z_\u00c0-\u1fff\u3040-\ud7ff"
_ADDRESS = f"[{_LETTER}][{_LETTER}.+'-]*@[{_LETTER}.-]*[{_LETTER}]"
_ENDING = "(?:csv|tsv|jsonl?|txt|gz|zip|xlsx|eml|parquet|html?|pdf|error)"
_FILE_ENDING = re.compile(rf"(\.{_ENDING})+$")
# Someone else's address may end in theirs, or start with it.
_STARTS = r"(?<![^\W_])(?<!\w[.+'_-](?=[\w.+'-]+@))"
_ENDS = rf"(?![^\W_]|[.-](?!{_ENDING}\b)\w|[\w.+'-]*@)"
_ID = r"[0-9A-Za-z][0-9A-Za-z_.-]{4,}[0-9A-Za-z]"
_PART_OF_ID = re.compile(r"[0-9A-Za-z]{6,}")
_DISTINCTIVE = re.compile(r"(?!\d+$)(?:(?=\D*\d).{6,}|.{12,})")
_RUN = re.compile(r"""(?:&\#?\w+;|[^\s,;"<>|\\]|\\u)+""")


@dataclass(frozen=True)
class MentionFinder:
    """Looks for the people on `suppressions`: their addresses, their ids and their opaque ids.

    A bare number, or a short or plain word, could be in any text by chance, and is not sought.
    """

    suppressions: SuppressionHashes
    encodings: tuple[str, ...] = ()
    """Those that the settings name for files, in which the importer may read one."""

    @classmethod
    def of(cls, suppressions: SuppressionHashes, ingest: IngestSettings) -> Self:
        """A finder for files, which also tries the encodings that the settings name."""
        stated = {ingest.encoding, *(each.encoding for each in ingest.files.values())}
        return cls(suppressions, tuple(sorted(filter(None, stated))))

    def mentioning(self, texts: pl.Series) -> pl.Series:
        """The distinct texts that mention someone."""
        distinct = texts.drop_nulls().unique()
        return distinct.gather(self._hits(distinct)["row"].unique())

    def is_in(self, texts: Iterable[str]) -> bool:
        return not self._hits(pl.Series(list(texts), dtype=pl.String)).is_empty()

    def requests_in(self, texts: Iterable[str]) -> set[str]:
        """The ids of the requests whose people the texts mention."""
        tokens = self._hits(pl.Series(list(texts), dtype=pl.String))["token"].unique()
        return self.suppressions.requests_of_words(tokens)

    def redact(self, text: str) -> str:
        """`text` with each mention replaced, and nothing else where that can be helped."""
        lines = text.splitlines(keepends=True)
        hits = self._hits(pl.Series(lines, dtype=pl.String))
        for row, tokens in hits.group_by("row").agg("token").iter_rows():
            spellings = "|".join(map(re.escape, sorted(tokens, key=len, reverse=True)))
            plain = f"(?i){_STARTS}(?:{spellings}){_ENDS}"
            lines[row] = self._without_encoded(re.sub(plain, REDACTED, lines[row]))
        return "".join(lines)

    def _without_encoded(self, line: str) -> str:
        runs = set(self.mentioning(pl.Series(_RUN.findall(line), dtype=pl.String)))
        return _RUN.sub(lambda run: REDACTED if run[0] in runs else run[0], line)

    def _hits(self, texts: pl.Series) -> pl.DataFrame:
        """Each `row` of the texts with each `token` in it that names someone."""
        if self.suppressions.listed.is_empty() or texts.is_empty():
            return pl.DataFrame(schema={"row": pl.UInt32, "token": pl.String})
        # JSON may spell any letter by its number.
        escaped = texts.filter(texts.str.contains(_JSON_LETTER.pattern)).unique()
        if len(escaped):
            texts = texts.replace(escaped, [_JSON_LETTER.sub(_letter, each) for each in escaped])
        text = pl.col("text")
        plain = text.str.replace_many(_ESCAPES, ascii_case_insensitive=True)
        # What stands before the @ of another person's address is not an id.
        words = text.str.replace_all(_ADDRESS, " ").str.extract_all(_ID)
        found = (
            texts.to_frame("text")
            .lazy()
            .with_columns(plain.str.replace_all(_OTHER_ESCAPE, " "))
            .select(token=pl.concat_list(text.str.extract_all(_ADDRESS), words))
            .with_row_index("row")
            .explode("token")
            .drop_nulls()
            .collect()
        )
        named = {
            token: names
            for token in found["token"].unique().to_list()
            if (names := list(filter(self.suppressions.contains_word, _readings(token))))
        }
        hits = found.filter(pl.col("token").is_in(list(named))).iter_rows()
        rows = [(row, name) for row, token in hits for name in named[token]]
        return pl.DataFrame(rows, {"row": pl.UInt32, "token": pl.String}, orient="row")


def _letter(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16))


def _readings(token: str) -> Iterable[str]:
    """The candidate ids in a token: all of it, or a part such as that before an extension."""
    if "@" in token:
        return [_FILE_ENDING.sub("", unicodedata.normalize("NFKC", token).lower())]
    parts = {token, token.rpartition(".")[0], *_PART_OF_ID.findall(token)}
    return filter(_DISTINCTIVE.fullmatch, parts)
