"""Attachments and pictures, and what a run needs for them and for Slack's search."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "attachments",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("shape", sa.Text(), nullable=False),
        sa.Column("caveat", sa.Text(), nullable=False),
        sa.Column("sources", sa.JSON(), nullable=False),
        sa.Column("slack_file", sa.Text()),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("blob", sa.Text()),
        sa.Column("pictures", sa.JSON(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="fk_attachments_run", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_attachments"),
    )
    op.create_index("ix_attachments_run", "attachments", ["run"])
    op.create_table(
        "blobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="fk_blobs_run", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_blobs"),
    )
    op.create_index("ix_blobs_run", "blobs", ["run"])
    op.add_column("runs", sa.Column("search_token", sa.Text()))
    op.add_column("runs", sa.Column("excerpts", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("runs", sa.Column("pictures_refused", sa.Boolean(), nullable=False, server_default=sa.false()))
