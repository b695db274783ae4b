"""The first schema, with the default agent, its grants and the general project."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

WORKSPACE_TOOLS = (
    "projects_list",
    "projects_create",
    "tasks_list",
    "tasks_create",
    "tasks_update",
    "tasks_delete",
    "docs_search",
    "docs_read",
    "docs_write",
)


def upgrade() -> None:
    _create_tables()
    _create_search_index()
    _seed()


def _create_tables() -> None:
    op.create_table(
        "agents",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("mode", sa.String(20), nullable=False),
        sa.Column("max_steps", sa.Integer(), nullable=False),
        sa.Column("max_tokens", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_agents"),
    )
    op.create_table(
        "forms",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("about", sa.JSON(), nullable=False),
        sa.Column("opened_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_forms"),
    )
    op.create_table(
        "huddle_channels",
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("channel", name="pk_huddle_channels"),
    )
    op.create_table(
        "huddles",
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("contact", sa.Text(), nullable=False),
        sa.Column("invited", sa.Boolean(), nullable=False),
        sa.Column("attended_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.Column("excused", sa.Boolean(), nullable=False),
        sa.Column("transcribed", sa.Boolean(), nullable=False),
        sa.Column("poll_at", sa.Double(), nullable=True),
        sa.Column("listen_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("conversation", name="pk_huddles"),
    )
    op.create_index("ix_huddles_listen_at", "huddles", ["listen_at"], unique=False)
    op.create_index("ix_huddles_poll_at", "huddles", ["poll_at"], unique=False)
    op.create_table(
        "notices",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=True),
        sa.Column("thread", sa.Text(), nullable=True),
        sa.Column("ephemeral", sa.Boolean(), nullable=False),
        sa.Column("view", sa.Text(), nullable=True),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("blocks", sa.JSON(), nullable=False),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("sources", sa.JSON(), nullable=False),
        sa.Column("ts", sa.Text(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_notices"),
    )
    op.create_index("ix_notices_channel_ts", "notices", ["channel", "ts"], unique=False)
    op.create_index("ix_notices_created_at", "notices", ["created_at"], unique=False)
    op.create_index("ix_notices_due_at", "notices", ["due_at"], unique=False)
    op.create_index("ix_notices_lane_due_at", "notices", ["lane", "due_at"], unique=False)
    op.create_table(
        "policy_state",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("last_rule", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_policy_state"),
    )
    op.create_table(
        "projects",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("last_task", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_projects"),
    )
    op.create_table(
        "records",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("what", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("surface", sa.Text(), nullable=True),
        sa.Column("channel", sa.Text(), nullable=True),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("call", sa.Text(), nullable=True),
        sa.Column("facts", sa.JSON(), nullable=True),
        sa.Column("rule", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_records"),
    )
    op.create_table(
        "rules",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("effect", sa.String(20), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("personal", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_rules"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("principal", sa.Text(), nullable=False),
        sa.Column("surface", sa.String(20), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("quotes", sa.JSON(), nullable=False),
        sa.Column("files", sa.JSON(), nullable=False),
        sa.Column("said_at", sa.Double(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=True),
        sa.Column("thread", sa.Text(), nullable=True),
        sa.Column("message_ts", sa.Text(), nullable=True),
        sa.Column("view", sa.Text(), nullable=True),
        sa.Column("reported", sa.Boolean(), nullable=False),
        sa.Column("continues", sa.Text(), nullable=True),
        sa.Column("status", sa.String(20), nullable=False),
        sa.Column("typed", sa.Boolean(), nullable=False),
        sa.Column("pasted", sa.Boolean(), nullable=False),
        sa.Column("context", sa.Text(), nullable=False),
        sa.Column("sources", sa.JSON(), nullable=False),
        sa.Column("steps", sa.Integer(), nullable=False),
        sa.Column("tokens", sa.Integer(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=True),
        sa.Column("outcome", sa.JSON(), nullable=True),
        sa.Column("answered_privately", sa.Boolean(), nullable=False),
        sa.Column("expects_reply", sa.Boolean(), nullable=False),
        sa.Column("expired", sa.Boolean(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sa.UniqueConstraint("key", name="uq_runs_key"),
    )
    op.create_index("ix_runs_conversation_principal_id", "runs", ["conversation", "principal", "id"], unique=False)
    op.create_index("ix_runs_expired_updated_at", "runs", ["expired", "updated_at"], unique=False)
    op.create_index("ix_runs_principal_id", "runs", ["principal", "id"], unique=False)
    op.create_index("ix_runs_principal_status", "runs", ["principal", "status"], unique=False)
    op.create_table(
        "spoken_requests",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("origin", sa.String(20), nullable=False),
        sa.Column("footing", sa.String(20), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=True),
        sa.Column("thread", sa.Text(), nullable=True),
        sa.Column("contact", sa.Text(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("by_member", sa.Boolean(), nullable=False),
        sa.Column("said", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("quotes", sa.JSON(), nullable=False),
        sa.Column("run", sa.Text(), nullable=True),
        sa.Column("report", sa.Text(), nullable=True),
        sa.Column("heard_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_spoken_requests"),
        sa.UniqueConstraint("key", name="uq_spoken_requests_key"),
    )
    op.create_index("ix_spoken_requests_conversation", "spoken_requests", ["conversation"], unique=False)
    op.create_index("ix_spoken_requests_heard_at", "spoken_requests", ["heard_at"], unique=False)
    op.create_index("ix_spoken_requests_report", "spoken_requests", ["report"], unique=False)
    op.create_table(
        "welcomes",
        sa.Column("person", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("person", name="pk_welcomes"),
    )
    op.create_table(
        "calls",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("turn", sa.Text(), nullable=False),
        sa.Column("model_call_id", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("input", sa.JSON(), nullable=False),
        sa.Column("state", sa.String(20), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=True),
        sa.Column("approval", sa.Text(), nullable=True),
        sa.Column("undoes", sa.JSON(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("row", sa.Integer(), nullable=True),
        sa.Column("needs_dm", sa.Boolean(), nullable=False),
        sa.Column("result", sa.Text(), nullable=True),
        sa.Column("warning", sa.Text(), nullable=True),
        sa.Column("withheld", sa.Boolean(), nullable=False),
        sa.Column("before", sa.JSON(), nullable=True),
        sa.Column("undo", sa.JSON(), nullable=True),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="fk_calls_run"),
        sa.PrimaryKeyConstraint("id", name="pk_calls"),
    )
    op.create_index("ix_calls_run", "calls", ["run"], unique=False)
    op.create_table(
        "documents",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("folded_title", sa.Text(), nullable=False),
        sa.Column("latest", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name="fk_documents_project"),
        sa.PrimaryKeyConstraint("id", name="pk_documents"),
        sa.UniqueConstraint("project", "folded_title", name="uq_documents_project_folded_title"),
    )
    op.create_table(
        "grants",
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("connection", sa.Text(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("setting", sa.String(20), nullable=False),
        sa.ForeignKeyConstraint(["agent"], ["agents.name"], name="fk_grants_agent"),
        sa.PrimaryKeyConstraint("agent", "connection", "who", "tool", name="pk_grants"),
    )
    op.create_table(
        "live_lines",
        sa.Column("delivery", sa.Text(), nullable=False),
        sa.Column("huddle", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["huddle"], ["huddles.conversation"], name="fk_live_lines_huddle", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("delivery", name="pk_live_lines"),
    )
    op.create_index("ix_live_lines_huddle_received_at", "live_lines", ["huddle", "received_at"], unique=False)
    op.create_table(
        "offers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.String(20), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("about", sa.JSON(), nullable=False),
        sa.Column("notice", sa.Text(), nullable=False),
        sa.Column("used", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["notice"], ["notices.id"], name="fk_offers_notice", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_offers"),
    )
    op.create_index("ix_offers_notice", "offers", ["notice"], unique=False)
    op.create_table(
        "shares",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("level", sa.String(20), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name="fk_shares_project"),
        sa.PrimaryKeyConstraint("project", "who", name="pk_shares"),
    )
    op.create_table(
        "tasks",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("notes", sa.Text(), nullable=False),
        sa.Column("assignee", sa.Text(), nullable=True),
        sa.Column("due", sa.Date(), nullable=True),
        sa.Column("status", sa.String(20), nullable=False),
        sa.Column("author", sa.Text(), nullable=True),
        sa.Column("mark", sa.String(20), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name="fk_tasks_project"),
        sa.PrimaryKeyConstraint("name", name="pk_tasks"),
    )
    op.create_index("ix_tasks_assignee_status_due", "tasks", ["assignee", "status", "due"], unique=False)
    op.create_index("ix_tasks_project_status_due", "tasks", ["project", "status", "due"], unique=False)
    op.create_table(
        "turns",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("response", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="fk_turns_run"),
        sa.PrimaryKeyConstraint("id", name="pk_turns"),
    )
    op.create_index("ix_turns_run", "turns", ["run"], unique=False)
    op.create_table(
        "approvals",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("call", sa.Text(), nullable=False),
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("principal", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("notice", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("asker", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("fields", sa.JSON(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("widens_audience", sa.Boolean(), nullable=False),
        sa.Column("seen_whole", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("state", sa.String(20), nullable=False),
        sa.Column("decided_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["call"], ["calls.id"], name="fk_approvals_call"),
        sa.ForeignKeyConstraint(["run"], ["runs.id"], name="fk_approvals_run"),
        sa.PrimaryKeyConstraint("id", name="pk_approvals"),
    )
    op.create_index("ix_approvals_principal_state", "approvals", ["principal", "state"], unique=False)
    op.create_index("ix_approvals_run", "approvals", ["run"], unique=False)
    op.create_index("ix_approvals_state_expires_at", "approvals", ["state", "expires_at"], unique=False)
    op.create_table(
        "document_versions",
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=True),
        sa.Column("mark", sa.String(20), nullable=False),
        sa.Column("saved_by", sa.Text(), nullable=False),
        sa.Column("saved_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["document"], ["documents.id"], name="fk_document_versions_document"),
        sa.PrimaryKeyConstraint("document", "number", name="pk_document_versions"),
    )


def _create_search_index() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("CREATE VIRTUAL TABLE document_index USING fts5(document UNINDEXED, words, tokenize=porter)")
    else:
        op.execute("CREATE TABLE document_index (document text PRIMARY KEY, words tsvector NOT NULL)")
        op.execute("CREATE INDEX ix_document_index_words ON document_index USING gin (words)")


def _seed() -> None:
    op.execute("INSERT INTO policy_state (id, version, last_rule) VALUES (1, 0, 0)")
    op.execute("INSERT INTO agents (name, mode, max_steps, max_tokens) VALUES ('default', 'standard', 50, 500000)")
    op.execute("INSERT INTO projects (name, owner, last_task) VALUES ('general', NULL, 0)")
    op.execute("INSERT INTO shares (project, who, level) VALUES ('general', 'everyone', 'edit')")
    grant = sa.text(
        "INSERT INTO grants (agent, connection, who, tool, setting) "
        "VALUES ('default', :connection, 'anyone', :tool, 'unset')"
    )
    for tool in WORKSPACE_TOOLS:
        op.execute(grant.bindparams(connection="workspace", tool=tool))
    op.execute(grant.bindparams(connection="slack", tool="slack_find_person"))
