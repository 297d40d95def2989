"""Adapts values that SQLite accepts and PostgreSQL does not."""

from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.types.string import StrDumperUnknown


class _TextDumper(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL, and one in a page's title must not stop a run."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\ufffd"))


def configure(connection: psycopg.Connection[Any], _record: object) -> None:
    connection.adapters.register_dumper(str, _TextDumper)
