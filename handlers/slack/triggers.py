"""The messages and reactions that set automations off. Behalf's own never do, so that none can feed itself."""

from slack_bolt.async_app import AsyncApp

from bot.slack.identity import SYSTEM_USERS
from bot.slack.threads import PEOPLES_SUBTYPES
from handlers.core import Core
from storage.base import Json
from storage.runs import is_dm


async def notice_triggers(core: Core, event: Json) -> None:
    is_new = event["type"] == "message" and event.get("subtype") in (*PEOPLES_SUBTYPES, "bot_message")
    if is_new and not is_dm(event["channel"]) and not _is_ours(core, event):
        await core.automations.triggers.message(event["channel"], event)


def listen(bolt: AsyncApp, core: Core) -> None:
    @bolt.event("reaction_added")
    async def on_reaction(event: Json) -> None:
        item = event["item"]
        if item.get("type") == "message" and not _is_ours(core, event):
            await core.automations.triggers.reaction(item["channel"], item["ts"], event["reaction"], event["user"])


def _is_ours(core: Core, event: Json) -> bool:
    installation = core.directory.installation
    return (
        event.get("user") in (installation.bot_user_id, *SYSTEM_USERS) or event.get("bot_id", "") == installation.bot_id
    )
