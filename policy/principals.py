"""The person for whom Behalf acts, and the names by which grants, rules and shares refer to people."""

from dataclasses import dataclass
from typing import Final, TypeAlias

Who: TypeAlias = str
"""`user:U1`, `group:S1`, `channel:C1`, `everyone` or `anyone`."""

EVERYONE: Final[Who] = "everyone"
"""Every full member."""

ANYONE: Final[Who] = "anyone"
"""Every full member and every guest."""

ADMINS: Final[Who] = "admins"


def user(user_id: str) -> Who:
    return f"user:{user_id}"


def group(group_id: str) -> Who:
    return f"group:{group_id}"


def channel(channel_id: str) -> Who:
    return f"channel:{channel_id}"


def split(who: Who) -> tuple[str, str]:
    """The kind and the Slack id, which is empty for `everyone` and `anyone`."""
    kind, _, slack_id = who.partition(":")
    return kind, slack_id


@dataclass(frozen=True, slots=True)
class Principal:
    id: str
    within: frozenset[Who]
    unsure: frozenset[Who] = frozenset()
    """Groups and channels that Slack will not list. Their restrictions apply, but their permissions do not."""

    def is_in(self, who: Who) -> bool:
        return who in self.within

    def might_be_in(self, who: Who) -> bool:
        return who in self.within or who in self.unsure
