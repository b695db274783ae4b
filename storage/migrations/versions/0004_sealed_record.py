"""The record becomes append-only, and gains its seal."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

REFUSAL = "The record is append-only"
METADATA = "id event who what outcome surface channel run call rule agent row fingerprint"
UNSEALED = sa.text("number IS NULL")
SEALED = sa.text("number IS NOT NULL")
EXPIRING = sa.text("number IS NOT NULL AND text_removed_at IS NULL AND run IS NOT NULL AND event <> 'share'")


def upgrade() -> None:
    _change_tables()
    op.execute("INSERT INTO record_chain (id, length, link) VALUES (1, 0, '')")
    op.execute("UPDATE records SET agent = (SELECT agent FROM runs WHERE runs.id = records.run)")
    # A call remembers only its latest decision.
    op.execute(
        'UPDATE records SET ("row", fingerprint) = '
        '(SELECT "row", fingerprint FROM calls WHERE calls.id = records.call) '
        "WHERE id IN (SELECT max(id) FROM records WHERE event = 'decision' GROUP BY call)"
    )
    for statement in _sqlite_triggers() if op.get_bind().dialect.name == "sqlite" else _postgresql_triggers():
        op.execute(statement)


def _change_tables() -> None:
    op.create_table(
        "record_chain",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key_check", sa.Text(), nullable=True),
        sa.Column("length", sa.BigInteger(), nullable=False),
        sa.Column("link", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_record_chain"),
    )
    op.add_column("records", sa.Column("agent", sa.Text(), nullable=True))
    op.add_column("records", sa.Column("row", sa.Integer(), nullable=True))
    op.add_column("records", sa.Column("fingerprint", sa.Text(), nullable=True))
    op.add_column("records", sa.Column("number", sa.BigInteger(), nullable=True))
    op.add_column("records", sa.Column("digest", sa.Text(), nullable=True))
    op.add_column("records", sa.Column("seal", sa.Text(), nullable=True))
    op.add_column("records", sa.Column("text_removed_at", sa.Double(), nullable=True))
    op.add_column("records", sa.Column("removal_seal", sa.Text(), nullable=True))
    op.create_index(
        "ix_records_sealed", "records", ["number"], unique=True, sqlite_where=SEALED, postgresql_where=SEALED
    )
    op.create_index("ix_records_unsealed", "records", ["id"], sqlite_where=UNSEALED, postgresql_where=UNSEALED)
    op.create_index("ix_records_expiring", "records", ["at"], sqlite_where=EXPIRING, postgresql_where=EXPIRING)


def _allowed_update(same: str) -> str:
    """Sealing, or retention's removal of text. `same` is the database's equality that also holds for two NULLs."""

    def kept(columns: str) -> str:
        return " AND ".join(f'CAST(NEW."{name}" AS TEXT) {same} CAST(OLD."{name}" AS TEXT)' for name in columns.split())

    sealing = (
        "OLD.number IS NULL AND NEW.number IS NOT NULL AND NEW.digest IS NOT NULL AND NEW.seal IS NOT NULL "
        f"AND {kept('why facts text_removed_at removal_seal')}"
    )
    removing_text = (
        "OLD.number IS NOT NULL AND OLD.text_removed_at IS NULL AND OLD.run IS NOT NULL AND OLD.event <> 'share' "
        "AND NEW.why = '' AND NEW.facts IS NULL AND NEW.text_removed_at IS NOT NULL AND NEW.removal_seal IS NOT NULL "
        f"AND {kept('number digest seal')}"
    )
    return f"(NEW.at = OLD.at AND {kept(METADATA)} AND (({sealing}) OR ({removing_text})))"


def _sqlite_triggers() -> list[str]:
    refuse = f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
    return [
        f"CREATE TRIGGER records_no_update BEFORE UPDATE ON records WHEN {_allowed_update('IS')} IS NOT TRUE {refuse}",
        f"CREATE TRIGGER records_no_delete BEFORE DELETE ON records {refuse}",
        # REPLACE deletes the row that is in its way without firing a delete trigger.
        "CREATE TRIGGER records_no_replace BEFORE INSERT ON records "
        f"WHEN EXISTS (SELECT 1 FROM records WHERE id = NEW.id) {refuse}",
    ]


def _postgresql_triggers() -> list[str]:
    refuse = "EXECUTE FUNCTION records_refuse()"
    return [
        "CREATE FUNCTION records_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}'; END $$",
        "CREATE TRIGGER records_no_update BEFORE UPDATE ON records FOR EACH ROW "
        f"WHEN ({_allowed_update('IS NOT DISTINCT FROM')} IS NOT TRUE) {refuse}",
        f"CREATE TRIGGER records_no_delete BEFORE DELETE OR TRUNCATE ON records FOR EACH STATEMENT {refuse}",
    ]
