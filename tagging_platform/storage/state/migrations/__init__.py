"""Brings a state database to this release's schema."""

from pathlib import Path

import sqlalchemy as sa

from tagging_platform.core.errors import InputError

# The newest revision in `versions/`. Knowing it saves each command from importing Alembic.
HEAD = "0019"
_ADVISORY_LOCK = 0x7A661


def migrate(reader: sa.Engine, writer: sa.Engine) -> None:
    with reader.connect() as connection:
        current = _current_revision(connection)
    if current == HEAD:
        return
    if current is not None and current > HEAD:
        raise InputError(
            f"The state database has schema {current}, and this release reads up to {HEAD}. "
            "Upgrade tagging-platform to open it."
        )

    from alembic import command, config  # noqa: PLC0415

    with writer.begin() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        alembic = config.Config(attributes={"connection": connection})
        alembic.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
        command.upgrade(alembic, HEAD)


def _current_revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(
        sa.select(sa.column("version_num", sa.Text)).select_from(sa.table("alembic_version"))
    )
