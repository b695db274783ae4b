"""The two methods that an app calls as it starts."""

from sandbox.api.call import Call
from sandbox.installation import BOT_ID
from sandbox.wire import Json
from sandbox.workspace.people import TEAM_ID, TEAM_NAME


def identify(call: Call) -> Json:
    return {
        "url": f"{call.workspace.app.origin}/",
        "team": TEAM_NAME,
        "team_id": TEAM_ID,
        "user": call.bot.name.lower(),
        "user_id": call.bot.id,
        "bot_id": BOT_ID,
        "is_enterprise_install": False,
    }


def open_connection(call: Call) -> Json:
    origin = call.workspace.app.origin.replace("http", "ws", 1)
    return {"url": f"{origin}/link?ticket={call.sockets.issue_ticket()}"}
