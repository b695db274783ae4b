"""The status and title that an app declared as an agent gives to a thread."""

from dataclasses import dataclass, field

STATUSES = ("active", "processing", "suspended", "closed")


@dataclass
class AgentSession:
    """`statuses` has every status that was set, in order."""

    title: str | None = None
    statuses: list[str] = field(default_factory=list)

    @property
    def status(self) -> str:
        return self.statuses[-1]
