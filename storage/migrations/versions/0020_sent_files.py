"""A notice can be a file."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column("notices", sa.Column("file", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("notices", sa.Column("slack_file", sa.Text(), nullable=True))
    op.create_index("ix_notices_slack_file", "notices", ["slack_file"])
