"""Approvers who are away, and whom the admins allow as deputies. Both are part of the policy, and raise its version."""

from datetime import date

from sqlalchemy.orm import Mapped, mapped_column

from storage.base import Base


class Absence(Base):
    __tablename__ = "absences"
    person: Mapped[str] = mapped_column(primary_key=True)
    last_day: Mapped[date]
    ends_at: Mapped[float]
    """When the last day ends on their own clock."""
    deputy: Mapped[str | None]
    named_by_admin: Mapped[bool]
    """An admin chose the deputy, who then needs no other permission."""
    admins_told: Mapped[bool] = mapped_column(default=False)
    """The admins have heard that a card waits for nobody else. Setting this is no change of policy."""


class AllowedDeputy(Base):
    __tablename__ = "allowed_deputies"
    who: Mapped[str] = mapped_column(primary_key=True)
