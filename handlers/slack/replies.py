"""The private reply to a command or a click."""

from contextlib import suppress

from bot.errors import Problem
from bot.slack import blocks
from bot.slack.api import SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.outbox import Address
from bot.slack.sender import Destination, send
from handlers.core import Core


async def reply_privately(core: Core, to: Destination | None, person: str, content: list[Block]) -> None:
    """Where they are if Slack takes it, and otherwise by DM."""
    if to:
        with suppress(Problem, SlackUnavailable):
            await send(core.api, to, content)
            return
    lost = blocks.sentence("(A secret stood here, which Slack wouldn't let me show privately. Run the command again.)")
    content = [lost if block.get("block_id") == blocks.SECRET else block for block in content]
    await core.db.write(lambda tx: core.outbox.post(tx, Address(person), content))
