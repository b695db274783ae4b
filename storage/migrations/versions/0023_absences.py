"""Approvers who are away, and who may stand in for them."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.create_table(
        "absences",
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("last_day", sa.Date(), nullable=False),
        sa.Column("ends_at", sa.Double(), nullable=False),
        sa.Column("deputy", sa.Text(), nullable=True),
        sa.Column("named_by_admin", sa.Boolean(), nullable=False),
        sa.Column("admins_told", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("person", name="pk_absences"),
    )
    op.create_table(
        "allowed_deputies",
        sa.Column("who", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("who", name="pk_allowed_deputies"),
    )
