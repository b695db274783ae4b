"""People and user groups."""

from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from sandbox.wire import Json

TEAM_ID = "T0ACME"
TEAM_NAME = "Acme"
OTHER_TEAM_ID = "T0PARTNER"


@dataclass(eq=False, slots=True)
class Person:
    id: str
    name: str
    real_name: str
    email: str | None = None
    tz: str = "UTC"
    admin: bool = False
    owner: bool = False
    guest: bool = False
    outsider: bool = False
    bot: bool = False
    deleted: bool = False
    title: str = ""
    role: str = "member"  # A caption for the page; the app never sees it.

    @property
    def team_id(self) -> str:
        return OTHER_TEAM_ID if self.outsider else TEAM_ID

    def to_wire(self, *, with_email: bool) -> Json:
        profile = {"real_name": self.real_name, "display_name": self.name, "title": self.title, "team": self.team_id}
        if with_email and self.email and not self.outsider:
            profile["email"] = self.email
        offset = datetime.now(ZoneInfo(self.tz)).utcoffset()
        return {
            "id": self.id,
            "team_id": self.team_id,
            "name": self.name,
            "real_name": self.real_name,
            "deleted": self.deleted,
            "tz": self.tz,
            "tz_offset": int(offset.total_seconds()) if offset else 0,
            "profile": profile,
            "is_admin": self.admin or self.owner,
            "is_owner": self.owner,
            "is_restricted": self.guest,
            "is_ultra_restricted": False,
            "is_bot": self.bot,
            "is_app_user": False,
            # False even for an outsider who shares a channel: only `team_id` tells them apart.
            "is_stranger": False,
        }


@dataclass(eq=False)
class Group:
    id: str
    name: str
    members: set[str] = field(default_factory=set)

    def to_wire(self, *, with_users: bool) -> Json:
        return {
            "id": self.id,
            "team_id": TEAM_ID,
            "is_usergroup": True,
            "name": self.name.title(),
            "handle": self.name,
            "date_delete": 0,
            "user_count": len(self.members),
        } | ({"users": sorted(self.members)} if with_users else {})
