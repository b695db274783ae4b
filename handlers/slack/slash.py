"""`/behalf`, whose replies only the person sees."""

import re

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.admin.actor import Actor
from bot.admin.onboarding import Onboarding
from bot.errors import Problem
from bot.slack import blocks
from bot.slack.markup import without_links
from bot.slack.sender import Respond
from handlers.commands.dispatch import dispatch
from handlers.commands.words import split_words
from handlers.core import Core
from handlers.slack.background import Background
from handlers.slack.replies import reply_privately
from storage.base import Json

# Slack lets a response URL be used five times.
REPLIES = 5
BROKE = "Something went wrong on my side. An admin can find the cause in my log."


def listen(bolt: AsyncApp, core: Core, onboarding: Onboarding, background: Background) -> None:
    async def run(command: Json) -> None:
        to = Respond(command["response_url"])
        try:
            actor = Actor.of(await core.people.access(command["user_id"]))
            reply = await dispatch(core, actor, split_words(without_links(command.get("text") or "")))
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
        await background.before_ack(run(command))
        await ack()
