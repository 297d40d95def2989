"""How many unreviewed pages a model has studied."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column(
        "learned_models", sa.Column("pages", sa.Integer, nullable=False, server_default="0")
    )
