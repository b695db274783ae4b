"""A call says which fields of its input the asker edited."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.add_column("calls", sa.Column("edited", sa.JSON(), nullable=False, server_default="[]"))
