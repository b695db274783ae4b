"""Where a text in the model's context came from. A source stays with a run for as long as its text does."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from policy.facts import Mark
from policy.resources import Resource


@dataclass(frozen=True, order=True)
class Source:
    """A source's audience is not stored. It is whoever can read the resource at the time of each check."""

    kind: str
    """A resource's kind, or `dm` (one person's), `pasted` (into a DM), `webhook` or `directory`."""
    value: str
    label: str
    mark: Mark = Mark.NONE
    connection: str = ""
    """The app, database or web that it came through."""
    account: str = ""
    """The person whose own account read it, if any. They alone may read it."""
    lent_by: str = ""
    """The grant that lent the access, if any, as `AGENT/TOOL`. Whoever holds that grant may read it."""
    by_agent_step: bool = False
    """An automation's model chose to read it, so it belongs to no flow that the author approved."""
    bot: str = ""
    """The account of the bot whose own words these are."""

    @property
    def resources(self) -> list[Resource]:
        """The resources that a rule could name to keep someone from it."""
        itself = Resource(self.kind, self.value)
        return [itself, Resource("connection", self.connection)] if self.connection else [itself]

    @property
    def flow(self) -> str:
        """Its name among an automation's approved flows. An app counts as a whole, and a document as its project."""
        if self.by_agent_step:
            return ""
        if (self.account or self.lent_by) and self.connection != "web":
            return f"connection:{self.connection}"
        return f"project:{self.value.partition('/')[0]}" if self.kind == "doc" else f"{self.kind}:{self.value}"


Sources = frozenset[Source]


def once_posted(read: Iterable[Source], channel: str, name: str) -> Sources:
    """The sources of a text after it is posted in a channel. It keeps its marks, and gets the channel's audience."""
    posted = Source("channel", channel, f"a message posted in {name}")
    # Text from a connection or a bot becomes outside content again if trust in that is withdrawn.
    return frozenset([posted]) | {
        replace(posted, mark=Mark.OUTSIDE, connection=each.connection, bot=each.bot)
        if each.connection or each.bot
        else replace(posted, mark=each.mark)
        for each in read
    }
