"""The messages that set off the failures of which an automation's author has not heard yet."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("automations", sa.Column("untold_links", sa.JSON(), nullable=False, server_default="[]"))
