"""`/behalf`, whose replies only the person sees, and the forms that it offers when words are left out."""

import re
from contextlib import suppress
from dataclasses import dataclass

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.admin.actor import Actor
from bot.admin.onboarding import Onboarding
from bot.errors import NoAccess, Problem
from bot.slack import blocks
from bot.slack.api import SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.markup import without_links
from bot.slack.sender import Respond
from bot.wording import clip
from handlers.commands.dispatch import Dispatcher
from handlers.commands.words import Words, split_words
from handlers.slack.home.layout import CONTROLS
from handlers.slack.home.routing import Home
from handlers.slack.home.section import Form
from handlers.slack.replies import Background, Replies
from storage.base import Json
from storage.policies import DEFAULT_AGENT

# Slack lets a response URL be used five times.
REPLIES = 5
BROKE = "Something went wrong on my side. An admin can find the cause in my log."
FORMS = {each.words: each for each in CONTROLS.values() if isinstance(each, Form) and each.words}


@dataclass(frozen=True)
class FormOffer:
    form: Form
    args: list[str]
    is_bare: bool
    """Nothing follows the command's name, so the form loses nothing that was typed."""


def _form_for(typed: list[str], actor: Actor) -> FormOffer | None:
    words = Words(typed)
    try:
        agent = actor.require_agent((words.option("agent") or DEFAULT_AGENT).lower())
    except Problem:
        return None
    form = FORMS.get(" ".join(words.left[:2]).lower())
    if form is None or (form.for_admins and not actor.is_admin):
        return None
    return FormOffer(form, [agent] * form.per_agent, is_bare=len(words.left) == 2)


def _form_buttons(*offers: FormOffer | None) -> list[Block]:
    return blocks.actions(*(each.form.button(each.form.title, *each.args) for each in offers if each))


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
            offer = _form_for(words, actor)
            return blocks.paragraph(str(problem)) + _form_buttons(offer), offer
        if not words:
            reply += _form_buttons(*(_form_for(each.split(), actor) for each in FORMS))
        return reply, None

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
