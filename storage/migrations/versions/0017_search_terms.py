"""Documents are indexed anew, by terms that also suit scripts with no spaces between words."""

from alembic import op

from storage.documents import build_index
from storage.transaction import Transaction

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    build_index(Transaction(op.get_bind()))
