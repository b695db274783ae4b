"""Slack allows three seconds for an acknowledgement, and never sends a command or a click again."""

import asyncio
from typing import Any

from bot.slack import blocks
from bot.slack.outbox import Address
from handlers.core import Core
from handlers.slack.background import Background

ACK_SECONDS = 2.2
STORING_SECONDS = 0.3


async def done_in_time(core: Core, background: Background, work: asyncio.Task[Any], person: str, doing: str) -> bool:
    """If not, the work goes on, and a crash before its end will not pass in silence."""
    await asyncio.wait([work], timeout=ACK_SECONDS)
    if work.done():
        return True
    doubt = blocks.paragraph(f"I was restarted while {doing} Check whether it took effect.")
    storing = asyncio.create_task(core.db.write(lambda tx: core.outbox.post_on_restart(tx, Address(person), doubt)))

    async def cancel_once_done() -> None:
        await asyncio.wait([work])
        notice = await storing
        await core.db.write(lambda tx: core.outbox.cancel(tx, notice))

    background.start(cancel_once_done())
    # The work itself may be what keeps the database busy.
    await asyncio.wait([storing], timeout=STORING_SECONDS)
    return False
