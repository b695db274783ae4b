"""The Writing help shortcut, and its form."""

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.errors import Problem
from bot.runs import writing
from bot.runs.writing import Writing
from bot.slack import blocks
from bot.slack.sender import WRITING_HELP, Modal, Respond, as_view, send
from bot.slack.threads import parse_message
from handlers.core import Core
from handlers.slack.background import Background
from handlers.slack.replies import reply_privately
from storage.base import Json

SHORTCUT = "writing_help"
SUBMIT = "Write"


def listen(bolt: AsyncApp, core: Core, help_with: Writing, background: Background) -> None:
    @bolt.message_shortcut(SHORTCUT)
    async def open_form(ack: AsyncAck, body: Json) -> None:
        person = body["user"]["id"]
        try:
            form_id, content = await help_with.open(person, body["channel"]["id"], parse_message(body["message"]))
            await send(core.api, Modal(WRITING_HELP, body["trigger_id"], submit=(SUBMIT, form_id)), content)
        except Problem as problem:
            to = Respond(body["response_url"]) if body.get("response_url") else None
            background.start(reply_privately(core, to, person, blocks.paragraph(str(problem))))
        await ack()

    @bolt.view(SUBMIT)
    async def submit(ack: AsyncAck, body: Json) -> None:
        view = body["view"]
        fields = {name: field for block in view["state"]["values"].values() for name, field in block.items()}
        try:
            await help_with.submit(
                view["private_metadata"],
                by=body["user"]["id"],
                task=fields[writing.TASK]["selected_option"]["value"],
                wishes=(fields.get(writing.WISHES) or {}).get("value") or "",
                view=view["id"],
            )
            text = "Writing… It will appear here, and in our DM."
        except Problem as problem:
            text = str(problem)
        await ack(response_action="update", view=as_view(Modal(WRITING_HELP, ""), blocks.paragraph(text)))
