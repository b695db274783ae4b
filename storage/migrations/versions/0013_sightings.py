"""What conversations have seen of documents and tasks. A place's choice of agent outlives that agent."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "sightings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("turn", sa.Text(), nullable=False),
        sa.Column("is_write", sa.Boolean(), nullable=False),
        sa.Column("things", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="fk_sightings_run", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_sightings"),
    )
    op.create_index("ix_sightings_run", "sightings", ["run"])
    op.create_index("ix_sightings_person_conversation", "sightings", ["person", "conversation"])
    with op.batch_alter_table("agent_choices") as choices:
        choices.drop_constraint("fk_agent_choices_agent", type_="foreignkey")
