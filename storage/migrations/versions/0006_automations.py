"""Automations, service agents, and runs that start outside Slack."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "automations",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("program", sa.JSON(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("approved", sa.JSON(), nullable=True),
        sa.Column("off_because", sa.Text(), nullable=False),
        sa.Column("next_at", sa.Double(), nullable=True),
        sa.Column("zone", sa.Text(), nullable=False),
        sa.Column("told_at", sa.Double(), nullable=False),
        sa.Column("untold", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_automations"),
        sa.UniqueConstraint("id", name="uq_automations_id"),
    )
    op.create_index("ix_automations_next_at", "automations", ["next_at"])
    op.create_table(
        "firings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("automation", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("event", sa.JSON(), nullable=False),
        sa.Column("values", sa.JSON(), nullable=False),
        sa.Column("sources", sa.JSON(), nullable=False),
        sa.Column("runs", sa.JSON(), nullable=False),
        sa.Column("status", sa.String(20), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["automation"], ["automations.id"], name="fk_firings_automation", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_firings"),
        sa.UniqueConstraint("key", name="uq_firings_key"),
    )
    op.create_index("ix_firings_automation_started_at", "firings", ["automation", "started_at"])
    op.create_index("ix_firings_automation_status", "firings", ["automation", "status"])
    op.add_column("agents", sa.Column("service", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("calls", sa.Column("as_written", sa.JSON(), nullable=True))
    op.add_column("runs", sa.Column("firing", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("written", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("reply_in", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("unattended", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("runs", sa.Column("allowlist", sa.JSON(), nullable=True))
    grant = sa.text(
        "INSERT INTO grants (agent, connection, who, tool, setting) SELECT agent, connection, who, :tool, setting "
        "FROM grants WHERE agent = 'default' AND tool = 'tasks_create'"
    )
    for tool in ("automations_draft", "automations_run"):
        op.execute(grant.bindparams(tool=tool))
