"""Approval rules and card controls, named agents, limits and progress."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "charges",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_charges"),
    )
    op.create_index("ix_charges_person_day", "charges", ["person", "day"])
    op.create_table(
        "prices",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("input", sa.Double(), nullable=False),
        sa.Column("output", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("model", name="pk_prices"),
    )
    op.create_table(
        "agent_choices",
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name="fk_agent_choices_agent", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("place", name="pk_agent_choices"),
    )
    op.create_table(
        "progress",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("ts", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="fk_progress_run"),
        sa.PrimaryKeyConstraint("run", name="pk_progress"),
    )
    op.create_table(
        "approval_copies",
        sa.Column("notice", sa.Text(), nullable=False),
        sa.Column("card", sa.Text(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["card"], ["approvals.id"], name="fk_approval_copies_card"),
        sa.PrimaryKeyConstraint("notice", name="pk_approval_copies"),
    )
    op.create_index("ix_approval_copies_card", "approval_copies", ["card"])
    op.add_column("agents", sa.Column("draft", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("agents", sa.Column("model", sa.Text(), nullable=True))
    op.add_column("agents", sa.Column("instructions", sa.Text(), nullable=False, server_default=""))
    op.add_column("agents", sa.Column("skills", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("agents", sa.Column("guidance", sa.Text(), nullable=False, server_default=""))
    op.add_column("agents", sa.Column("approvers", sa.JSON(), nullable=True))
    op.add_column("agents", sa.Column("max_seconds", sa.Integer(), nullable=False, server_default="900"))
    op.add_column("agents", sa.Column("max_cost", sa.Double(), nullable=True))
    op.add_column("agents", sa.Column("max_daily_cost", sa.Double(), nullable=True))
    op.add_column("approvals", sa.Column("scope", sa.Text(), nullable=False, server_default=""))
    op.add_column("approvals", sa.Column("targets", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("approvals", sa.Column("changes", sa.Text(), nullable=False, server_default=""))
    op.add_column("approvals", sa.Column("sources", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("approvals", sa.Column("row", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("approvals", sa.Column("rule", sa.Integer(), nullable=True))
    op.add_column("approvals", sa.Column("controls", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("approvals", sa.Column("batch", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("approvals", sa.Column("seen_by", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("approvals", sa.Column("required", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("approvals", sa.Column("approvers", sa.Text(), nullable=False, server_default=""))
    op.add_column("approvals", sa.Column("unsent", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("approvals", sa.Column("agreed", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("approvals", sa.Column("remind_at", sa.Double(), nullable=True))
    op.add_column("approvals", sa.Column("decider", sa.Text(), nullable=False, server_default=""))
    op.add_column("approvals", sa.Column("note", sa.Text(), nullable=False, server_default=""))
    op.add_column("approvals", sa.Column("lasts", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index("ix_approvals_state_remind_at", "approvals", ["state", "remind_at"])
    op.drop_column("approvals", "seen_whole")
    op.add_column("policy_state", sa.Column("paused", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("rules", sa.Column("exact", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("rules", sa.Column("approvers", sa.JSON(), nullable=True))
    op.add_column("runs", sa.Column("inherited", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("runs", sa.Column("cost", sa.Double(), nullable=False, server_default="0"))
    op.add_column("runs", sa.Column("seconds", sa.Double(), nullable=False, server_default="0"))
    op.execute('UPDATE approvals SET "row" = COALESCE((SELECT "row" FROM calls WHERE calls.id = approvals.call), 0)')
