"""Refusals are counted, and a replica's key is compared with the database's own."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "refusals",
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("unlisted", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("who", "event", name="pk_refusals"),
    )
    op.drop_column("replicas", "key_print")
