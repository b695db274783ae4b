"""Every message in the workspace, in order."""

import time
from collections import defaultdict
from collections.abc import Sequence

from sandbox.changes import ChangeSignal
from sandbox.content.blocks import read_blocks, with_ids
from sandbox.content.mrkdwn import Mrkdwn
from sandbox.installation import APP_ID, BOT_ID
from sandbox.wire import Json
from sandbox.workspace.channel import Channel
from sandbox.workspace.directory import Directory
from sandbox.workspace.message import Message
from sandbox.workspace.people import Person


class History:
    def __init__(self, directory: Directory, changes: ChangeSignal) -> None:
        self.bot_messages: list[Message] = []
        self.deleted: list[Message] = []
        self._directory = directory
        self._changes = changes
        self._by_channel: defaultdict[Channel, dict[str, Message]] = defaultdict(dict)
        self._last_microsecond = 0

    def next_ts(self) -> str:
        """The time, nudged so that no two are equal."""
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        seconds, microseconds = divmod(self._last_microsecond, 1_000_000)
        return f"{seconds}.{microseconds:06d}"

    def messages(self, channel: Channel, thread: Message | None = None) -> list[Message]:
        """Everything in the channel, ephemerals included; or only the replies in one thread."""
        everything = self._by_channel[channel].values()
        if thread is None:
            return list(everything)
        return [message for message in everything if message.thread_ts == (thread.thread_ts or thread.ts)]

    def find(self, channel: Channel, ts: str | None) -> Message | None:
        return self._by_channel[channel].get(ts or "")

    def add(
        self,
        author: Person,
        channel: Channel,
        text: str,
        blocks: Sequence[Json] = (),
        *,
        thread_ts: str | None = None,
        visible_to: str | None = None,
        unfurl: bool = True,
        link_names: bool = False,
    ) -> Message:
        message = Message(channel, self.next_ts(), author.id, visible_to=visible_to)
        # Threads do not nest, and a reply to nothing lands in the channel.
        if (parent := self.find(channel, thread_ts)) and not parent.visible_to:
            message.thread_ts = parent.thread_ts or parent.ts
        message.extra_fields["team"] = author.team_id
        if author is self._directory.bot:
            message.extra_fields |= {"bot_id": BOT_ID, "app_id": APP_ID}
            self.bot_messages.append(message)
        elif author.bot:
            message.extra_fields["bot_id"] = f"B{author.id[1:]}"
        self._by_channel[channel][message.ts] = message
        self._write(message, text, blocks, unfurl=unfurl, link_names=link_names)
        return message

    def revise(self, message: Message, text: str, blocks: Sequence[Json] = (), *, link_names: bool = False) -> None:
        message.edits += 1
        message.entries = {}
        message.edited_ts = self.next_ts()
        self._write(message, text, blocks, unfurl=True, link_names=link_names)

    def delete(self, message: Message) -> None:
        message.deleted = True
        self.deleted.append(message)
        del self._by_channel[message.channel][message.ts]
        if message in self.bot_messages:
            self.bot_messages.remove(message)
        self._changes.announce()

    def _write(self, message: Message, text: str, blocks: Sequence[Json], *, unfurl: bool, link_names: bool) -> None:
        message.text, message.blocks = text, with_ids(list(blocks))
        fallback = Mrkdwn(self._directory, link_names=link_names).read(text)
        message.content = read_blocks(message.blocks, self._directory) if blocks else fallback
        # Blocks hide the text, but its mentions and links still count.
        for tree in (fallback, message.content):
            message.pings |= {mention.target for mention in tree.find("mention")}
            if unfurl and not message.visible_to:
                addresses = [link.target for link in tree.find("link") if link.target.lower().startswith("http")]
                message.unfurled = list(dict.fromkeys(message.unfurled + addresses))
        self._changes.announce()
