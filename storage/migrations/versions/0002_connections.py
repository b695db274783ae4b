"""Connections, their tools, accounts and secrets."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _change_tables()
    built_in = sa.text(
        "INSERT INTO connections (name, id, transport, shown, personal, signs_in, allow_writes, "
        "enabled, trusted, mappings) VALUES (:name, :name, 'built_in', 'built in', false, false, false, "
        "true, false, '{}')"
    )
    for name in ("workspace", "slack", "email", "web"):
        op.execute(built_in.bindparams(name=name))
    op.execute(
        "UPDATE calls SET is_change = true WHERE tool IN "
        "('projects_create', 'tasks_create', 'tasks_update', 'tasks_delete', 'docs_write', 'email_send')"
    )
    op.execute(
        "INSERT INTO grants (agent, connection, who, tool, setting) "
        "SELECT agent, connection, who, 'slack_read', setting FROM grants WHERE tool = 'slack_find_person'"
    )


def _change_tables() -> None:
    op.create_table(
        "browsers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_browsers"),
    )
    op.create_table(
        "connect_links",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("connection", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("notice", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_connect_links"),
    )
    op.create_index("ix_connect_links_expires_at", "connect_links", ["expires_at"])
    op.create_index("ix_connect_links_person", "connect_links", ["person"])
    op.create_table(
        "connections",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("transport", sa.String(20), nullable=False),
        sa.Column("shown", sa.Text(), nullable=False),
        sa.Column("personal", sa.Boolean(), nullable=False),
        sa.Column("signs_in", sa.Boolean(), nullable=False),
        sa.Column("token_variable", sa.Text(), nullable=True),
        sa.Column("allow_writes", sa.Boolean(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("trusted", sa.Boolean(), nullable=False),
        sa.Column("mappings", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_connections"),
        sa.UniqueConstraint("id", name="uq_connections_id"),
    )
    op.create_table(
        "accounts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("connection", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("by_oauth", sa.Boolean(), nullable=False),
        sa.Column("connected_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["connection"], ["connections.id"], name="fk_accounts_connection", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_accounts"),
        sa.UniqueConstraint("holder", "connection", name="uq_accounts_holder_connection"),
    )
    op.create_table(
        "app_tools",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("connection", sa.Text(), nullable=False),
        sa.Column("accepted", sa.JSON(), nullable=False),
        sa.Column("latest", sa.JSON(), nullable=True),
        sa.Column("corrected", sa.String(20), nullable=True),
        sa.ForeignKeyConstraint(
            ["connection"], ["connections.name"], name="fk_app_tools_connection", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("name", name="pk_app_tools"),
    )
    op.create_index("ix_app_tools_connection", "app_tools", ["connection"])
    op.create_table(
        "secrets",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("sealed", sa.Text(), nullable=False),
        sa.Column("connection", sa.Text(), nullable=True),
        sa.Column("account", sa.Text(), nullable=True),
        sa.Column("expires_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["connection"], ["connections.id"], name="fk_secrets_connection", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", name="pk_secrets"),
    )
    op.create_index("ix_secrets_account", "secrets", ["account"])
    op.create_index("ix_secrets_connection", "secrets", ["connection"])
    op.create_index("ix_secrets_expires_at", "secrets", ["expires_at"])
    op.create_table(
        "sign_ins",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("link", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("browser", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=True),
        sa.Column("wrong_codes", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["link"], ["connect_links.id"], name="fk_sign_ins_link", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_sign_ins"),
        sa.UniqueConstraint("state", name="uq_sign_ins_state"),
    )
    op.create_index("ix_sign_ins_link", "sign_ins", ["link"])
    op.add_column("calls", sa.Column("connection", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("is_change", sa.Boolean(), nullable=False, server_default=sa.false()))
