"""The cards of one turn share a message, and each says whether it destroys something."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.add_column("approvals", sa.Column("destroys", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index("ix_approvals_notice", "approvals", ["notice"])
    with op.batch_alter_table("approval_copies") as copies:
        copies.drop_constraint("pk_approval_copies", type_="primary")
        copies.create_primary_key("pk_approval_copies", ["notice", "card"])
