"""A card can offer to tell the thread in which its request was made how it ended."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    op.add_column("approvals", sa.Column("telling", sa.JSON(), nullable=True))
