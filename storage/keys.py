"""Keys for the HTTP API and for `/mcp`. Only their digests are stored."""

import secrets
import time
from enum import StrEnum

from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base


class KeyKind(StrEnum):
    API = "api"
    MCP = "mcp"
    ORG = "org"
    """For the API too, where it starts service agents and acts as no person."""


class Key(Base):
    """Revoking one deletes it, so nothing can bring it back."""

    __tablename__ = "keys"
    id: Mapped[str] = mapped_column(primary_key=True, default_factory=lambda: secrets.token_hex(5))
    digest: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[KeyKind]
    owner: Mapped[str] = mapped_column(index=True)
    label: Mapped[str]
    decides: Mapped[bool]
    allowlist: Mapped[list[str] | None]
    """The tools to which an `mcp` key is narrowed."""
    created_at: Mapped[float] = mapped_column(default_factory=time.time)

    @property
    def name(self) -> str:
        """The conversation of its calls at `/mcp`, and its entry among those who have seen a card."""
        return f"key:{self.id}"
