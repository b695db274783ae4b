"""What someone asked for, whichever way it came in."""

import time
from dataclasses import asdict, dataclass

from bot.slack.files import SlackFile
from bot.slack.threads import Quote
from policy.facts import Surface
from storage.policies import DEFAULT_AGENT
from storage.runs import Run


@dataclass(frozen=True)
class Request:
    key: str
    """A second request with this key is the same request."""
    principal: str
    surface: Surface
    text: str
    said_at: float
    channel: str | None = None
    """Where to answer. Empty for the principal's DM."""
    thread: str | None = None
    message_ts: str | None = None
    agent: str = DEFAULT_AGENT
    quotes: tuple[Quote, ...] = ()
    files: tuple[SlackFile, ...] = ()
    view: str | None = None

    @classmethod
    def now(cls, key: str, principal: str, surface: Surface, text: str, agent: str = DEFAULT_AGENT) -> "Request":
        """One that no Slack message holds. `text` is escaped as Slack's would be."""
        return cls(key, principal, surface, text, time.time(), agent=agent)

    def as_run(self, conversation: str) -> Run:
        fields = asdict(self)
        fields.update(quotes=list(fields["quotes"]), files=list(fields["files"]))
        return Run(conversation=conversation, **fields)
