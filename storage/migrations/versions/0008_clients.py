"""Outside AI tools that sign in by OAuth."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "client_registrations",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("about", sa.JSON(), nullable=False),
        sa.Column("used", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_client_registrations"),
    )
    op.create_table(
        "clients",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("registration", sa.Text(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("params", sa.JSON(), nullable=False),
        sa.Column("tools", sa.JSON(), nullable=False),
        sa.Column("added_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("access", sa.Text(), nullable=True),
        sa.Column("access_expires_at", sa.Double(), nullable=False),
        sa.Column("family", sa.Text(), nullable=True),
        sa.Column("refresh", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["registration"], ["client_registrations.id"], name="fk_clients_registration"),
        sa.PrimaryKeyConstraint("id", name="pk_clients"),
        sa.UniqueConstraint("access", name="uq_clients_access"),
        sa.UniqueConstraint("code", name="uq_clients_code"),
        sa.UniqueConstraint("family", name="uq_clients_family"),
    )
    op.create_index("ix_clients_person", "clients", ["person"])
    op.create_index("ix_clients_registration", "clients", ["registration"])
    op.create_table(
        "consent_requests",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("registration", sa.Text(), nullable=False),
        sa.Column("params", sa.JSON(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("browser", sa.Text(), nullable=True),
        sa.Column("person", sa.Text(), nullable=True),
        sa.Column("proof", sa.Text(), nullable=True),
        sa.Column("proven", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["registration"], ["client_registrations.id"], name="fk_consent_requests_registration", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_consent_requests"),
    )
    op.create_index("ix_consent_requests_code", "consent_requests", ["code"])
    op.create_index("ix_consent_requests_registration", "consent_requests", ["registration"])
