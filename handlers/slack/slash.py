"""`/behalf`, whose replies only the person sees."""

import re
from contextlib import suppress

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.admin.onboarding import Onboarding
from bot.errors import NoAccess, Problem
from bot.slack import blocks
from bot.slack.api import SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.markup import without_links
from bot.slack.sender import Respond
from bot.wording import clip
from handlers.commands.dispatch import Dispatcher
from handlers.commands.words import split_words
from handlers.slack.background import Background
from handlers.slack.home.routing import Home
from handlers.slack.home.slash_forms import FormOffer, every_form_button, form_buttons, form_for
from handlers.slack.replies import Replies
from storage.base import Json

# Slack lets a response URL be used five times.
REPLIES = 5
BROKE = "Something went wrong on my side. An admin can find the cause in my log."


def listen(
    bolt: AsyncApp, dispatcher: Dispatcher, replies: Replies, onboarding: Onboarding, home: Home, background: Background
) -> None:
    async def answer(command: Json) -> tuple[list[Block], FormOffer | None]:
        """Returns the reply and, if the command failed, the form that does the same job."""
        actor = await dispatcher.actor(command["user_id"], command.get("channel_id"))
        text = without_links(command.get("text") or "")
        words = split_words(text)
        try:
            reply = await dispatcher.run(actor, words, command.get("channel_id"), text)
        except (Problem, SlackUnavailable) as problem:
            offer = form_for(words, actor)
            return blocks.paragraph(str(problem)) + form_buttons(offer), offer
        return reply + ([] if words else every_form_button(actor)), None

    async def run(command: Json) -> None:
        to, person = Respond(command["response_url"]), command["user_id"]
        try:
            reply, offer = await answer(command)
        except (Problem, SlackUnavailable) as problem:
            reply, offer = blocks.paragraph(str(problem)), None
        except Exception:
            await replies.send(to, person, blocks.paragraph(BROKE))
            raise
        messages = blocks.batches(reply)
        if len(messages) > REPLIES:
            messages[REPLIES - 1].append(blocks.small_print("There is more than Slack lets me show here."))
        for message in messages[:REPLIES]:
            await replies.send(to, person, message)
        background.start(onboarding.welcome(person))
        if offer and offer.is_bare:
            # If the form can't be opened, the reply has a button for it, which says why.
            with suppress(NoAccess, SlackUnavailable):
                await home.open_form(offer.form, person, command["trigger_id"], *offer.args)

    # Any name is accepted, since a workspace with a second installation must rename one's command.
    @bolt.command(re.compile("/.+"))
    async def on_command(ack: AsyncAck, command: Json) -> None:
        # Only the first words are kept, since a secret may have been typed after them.
        words = clip(" ".join(without_links(command.get("text") or "").split()[:2]), 40)
        work = background.start(run(command))
        await replies.done_in_time(work, command["user_id"], f"running /behalf {words} …")
        await ack()
