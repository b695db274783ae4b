"""The built-in tools that an installation has met. A new one has met none, which is how its first start knows it."""

import sqlalchemy as sa
from alembic import context, op

revision = "0016"
down_revision = "0015"

EARLIER_TOOLS = (
    "automations_draft automations_run docs_read docs_search docs_write email_send projects_create projects_list "
    "slack_find_person slack_post slack_read tasks_create tasks_delete tasks_list tasks_update web_fetch"
)


def upgrade() -> None:
    table = op.create_table(
        "known_tools",
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_known_tools"),
    )
    if not context.config.attributes["was_empty"]:
        op.bulk_insert(table, [{"name": name} for name in EARLIER_TOOLS.split()])
