"""A grant remembers its own setting while a stricter one, given to every grant at once, covers it."""

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    op.add_column("grants", sa.Column("own_setting", sa.String(20), nullable=True))
