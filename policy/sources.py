"""Where a text in the model's context came from. It lasts as long as the text is there."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from policy.facts import Mark
from policy.resources import Resource


@dataclass(frozen=True, order=True)
class Source:
    """Its audience is not stored: it is whoever can read the resource at the time of asking."""

    kind: str
    """A resource's kind, or `dm` (one person's), `pasted` (into a DM) or `directory`."""
    value: str
    label: str
    mark: Mark = Mark.NONE
    connection: str = ""
    """The app, database or web that it came through."""
    account: str = ""
    """The person whose own account read it, and who alone may read it."""
    lent_by: str = ""
    """Or the grant, as `AGENT/TOOL`, that lent the access. Its holders may read it."""
    by_agent_step: bool = False
    """An automation's model chose to read it, so it is of no flow that the author approved."""
    bot: str = ""
    """The account of the bot whose own words these are."""

    @property
    def resources(self) -> list[Resource]:
        """What a rule could name to keep someone from it."""
        itself = Resource(self.kind, self.value)
        return [itself, Resource("connection", self.connection)] if self.connection else [itself]

    @property
    def flow(self) -> str:
        """As an automation's flows name it: an app whole, and a document by its project."""
        if self.by_agent_step:
            return ""
        if (self.account or self.lent_by) and self.connection != "web":
            return f"connection:{self.connection}"
        return f"project:{self.value.partition('/')[0]}" if self.kind == "doc" else f"{self.kind}:{self.value}"


Sources = frozenset[Source]


def once_posted(read: Iterable[Source], channel: str, name: str) -> Sources:
    """The text keeps its marks, but its audience is now the channel's."""
    posted = Source("channel", channel, f"a message posted in {name}")
    # What came from a connection or a bot is outside content again if trust in it is taken back.
    return frozenset([posted]) | {
        replace(posted, mark=Mark.OUTSIDE, connection=each.connection, bot=each.bot)
        if each.connection or each.bot
        else replace(posted, mark=each.mark)
        for each in read
    }
