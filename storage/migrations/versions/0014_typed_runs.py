"""A run's flags become its origin and where it replies. A call's result becomes parts, and it gains an end reason."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

RUNS = """
UPDATE runs SET
    origin = CASE
        WHEN continues IS NOT NULL THEN {object}('kind', 'continuation', 'run', continues)
        WHEN firing IS NOT NULL THEN {object}('kind', 'step', 'firing', firing, 'unattended', unattended)
        WHEN message_ts IS NOT NULL THEN {object}('kind', 'message', 'ts', message_ts)
        WHEN surface = 'mcp' THEN {object}('kind', 'client', 'allowlist', {json}(allowlist))
        WHEN surface = 'api' THEN {object}('kind', 'api')
        WHEN surface = 'inline' THEN {object}('kind', 'form')
        WHEN reported THEN {object}('kind', 'speech')
        ELSE {object}('kind', 'control')
    END,
    reply_to = CASE
        WHEN surface IN ('mcp', 'api', 'automation') THEN {object}('kind', 'caller', 'channel', reply_in)
        WHEN "view" IS NOT NULL THEN {object}('kind', 'form', 'view', "view")
        WHEN reported THEN {object}('kind', 'report')
        ELSE {object}('kind', 'thread')
    END,
    parent = coalesce(continues, firing),
    kind = CASE WHEN typed THEN 'command' WHEN pasted THEN 'transcript' ELSE 'words' END
"""
# Which of its run's sources a result brought was not kept, so it is given them all.
PARTS = """
UPDATE calls SET parts = {array}({object}(
    'kind', 'text', 'text', result, 'sources', {json}((SELECT sources FROM runs WHERE runs.id = calls.run))
))
WHERE result IS NOT NULL
"""
END_REASONS = """
UPDATE calls SET end_reason = CASE
    WHEN reason = 'The same call was made earlier in this request, and is not repeated.' THEN 'repeat'
    WHEN state = 'done' THEN 'ran'
    WHEN state = 'unknown' THEN 'in_doubt'
    WHEN state = 'refused' AND needs_dm THEN 'needs_dm'
    WHEN state = 'refused' AND "row" IS NULL THEN 'bad_input'
    WHEN state = 'expired' AND result LIKE 'Not run, since no %' THEN 'no_account'
    WHEN state <> 'withdrawn' THEN state
    WHEN result = 'A newer request replaced this one.' THEN 'replaced'
    WHEN result LIKE 'Slack refused %' THEN 'card_refused'
    WHEN result LIKE 'Not run, since it waited %' THEN 'held_back'
    ELSE 'run_ended'
END
WHERE state NOT IN ('proposed', 'connecting', 'waiting', 'running')
"""
SQLITE = {"object": "json_object", "array": "json_array", "json": "json"}
POSTGRESQL = {"object": "json_build_object", "array": "json_build_array", "json": "to_json"}
DROPPED = {
    "runs": "continues firing unattended message_ts allowlist reported reply_in view typed pasted",
    "calls": "result needs_dm",
    "notices": "attempts",
}


def upgrade() -> None:
    op.add_column("runs", sa.Column("origin", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("runs", sa.Column("reply_to", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("runs", sa.Column("parent", sa.Text()))
    op.add_column("runs", sa.Column("kind", sa.String(20), nullable=False, server_default="words"))
    op.add_column("calls", sa.Column("parts", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("calls", sa.Column("end_reason", sa.String(20)))
    functions = SQLITE if op.get_bind().dialect.name == "sqlite" else POSTGRESQL
    for statement in (RUNS, PARTS, END_REASONS):
        op.execute(statement.format(**functions))
    for table, columns in DROPPED.items():
        for column in columns.split():
            op.drop_column(table, column)
    op.alter_column("spoken_requests", "footing", new_column_name="attribution")
    op.alter_column("spoken_requests", "origin", new_column_name="transcript")
    op.alter_column("approval_copies", "place", new_column_name="recipient")
