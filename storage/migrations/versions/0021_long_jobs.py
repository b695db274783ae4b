"""Marks the calls that have left a model's context, and raises the limits that no admin has set."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"

DEFAULTS = {"steps": (50, 200), "tokens": (500_000, 3_000_000)}


def upgrade() -> None:
    op.add_column("calls", sa.Column("set_aside", sa.Boolean(), nullable=False, server_default=sa.false()))
    for limit, (old, new) in DEFAULTS.items():
        # Only the record tells an admin's choice of the old default from no choice.
        chosen = (
            f"SELECT 1 FROM records WHERE event = 'policy' AND what = 'limit set ' || agents.name || ' {limit} {old}'"
        )
        op.execute(f"UPDATE agents SET max_{limit} = {new} WHERE max_{limit} = {old} AND NOT EXISTS ({chosen})")
