"""`/behalf`, whose replies only the person sees."""

import asyncio
import re

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.admin.actor import Actor
from bot.admin.onboarding import Onboarding
from bot.errors import Problem
from bot.slack import blocks
from bot.slack.markup import without_links
from bot.slack.outbox import Address
from bot.slack.sender import Respond
from bot.wording import clip
from handlers.commands.dispatch import dispatch
from handlers.commands.words import split_words
from handlers.core import Core
from handlers.slack.background import Background
from handlers.slack.replies import reply_privately
from storage.base import Json

ACK_SECONDS = 2.2
# Slack lets a response URL be used five times.
REPLIES = 5
BROKE = "Something went wrong on my side. An admin can find the cause in my log."


def listen(bolt: AsyncApp, core: Core, onboarding: Onboarding, background: Background) -> None:
    async def run(command: Json) -> None:
        to = Respond(command["response_url"])
        try:
            actor = Actor.of(await core.people.access(command["user_id"]))
            text = without_links(command.get("text") or "")
            reply = await dispatch(core, actor, split_words(text), command.get("channel_id"), text)
        except Problem as problem:
            reply = blocks.paragraph(str(problem))
        except Exception:
            await reply_privately(core, to, command["user_id"], blocks.paragraph(BROKE))
            raise
        messages = blocks.batches(reply)
        if len(messages) > REPLIES:
            messages[REPLIES - 1].append(blocks.small_print("There is more than Slack lets me show here."))
        for message in messages[:REPLIES]:
            await reply_privately(core, to, command["user_id"], message)
        background.start(onboarding.welcome(command["user_id"]))

    # Any name, since a workspace with a second installation must rename one's command.
    @bolt.command(re.compile("/.+"))
    async def on_command(ack: AsyncAck, command: Json) -> None:
        work = background.start(run(command))
        await asyncio.wait([work], timeout=ACK_SECONDS)
        if not work.done():
            # Slack cannot wait any longer, so a crash from here on must not pass in silence.
            # Only the first words, since a secret may have been typed after them.
            words = clip(" ".join(without_links(command.get("text") or "").split()[:2]), 40)
            doubt = blocks.paragraph(f"I was restarted while running /behalf {words} … Check whether it took effect.")
            notice = await core.db.write(lambda tx: core.outbox.post_on_restart(tx, Address(command["user_id"]), doubt))
            background.start(cancel_after(work, notice))
        await ack()

    async def cancel_after(work: asyncio.Task[None], notice: str) -> None:
        await work
        await core.db.write(lambda tx: core.outbox.cancel(tx, notice))
