"""A card keeps its call's input in the form that people are shown."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("approvals", sa.Column("face", sa.JSON(), nullable=True))
