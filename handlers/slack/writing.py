"""The Writing help shortcut, and its form."""

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.errors import Problem
from bot.runs import writing_help
from bot.runs.writing_help import Writing
from bot.slack import blocks
from bot.slack.api import SlackApi, SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.sender import WRITING_HELP, Modal, Respond, send
from bot.slack.threads import parse_message
from handlers.slack.interactions import Interactions, Submission
from handlers.slack.replies import Background, Replies
from storage.base import Json

SHORTCUT = "writing_help"
SUBMIT = "Write"


def listen(
    bolt: AsyncApp, on: Interactions, api: SlackApi, replies: Replies, help_with: Writing, background: Background
) -> None:
    @bolt.message_shortcut(SHORTCUT)
    async def open_form(ack: AsyncAck, body: Json) -> None:
        person = body["user"]["id"]
        try:
            form_id, content = await help_with.open(person, body["channel"]["id"], parse_message(body["message"]))
            await send(api, Modal(WRITING_HELP, body["trigger_id"], submit=(SUBMIT, SUBMIT, form_id)), content)
        except (Problem, SlackUnavailable) as problem:
            to = Respond(body["response_url"]) if body.get("response_url") else None
            background.start(replies.send(to, person, blocks.paragraph(str(problem))))
        await ack()

    @on.submit(SUBMIT)
    async def submit(form: Submission) -> list[Block]:
        task, wishes = form.text(writing_help.TASK), form.text(writing_help.WISHES)
        await help_with.submit(form.subject, by=form.person, task=task, wishes=wishes, view=form.view)
        return blocks.paragraph("Writing… It will appear here, and in our DM.")
