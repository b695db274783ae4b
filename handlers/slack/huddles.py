"""Slack has no events for huddles. They show as messages: the room on the root, and a reply with the notes."""

from bot.huddles.attendance import Attendance
from bot.slack.identity import SYSTEM_USERS
from bot.slack.rooms import parse_room
from storage.base import Json


async def notice_huddles(attendance: Attendance, event: Json) -> None:
    message = (event.get("message") or {}) if event.get("subtype") == "message_changed" else event
    if room := parse_room(message):
        await attendance.room_seen(event["channel"], message["ts"], room)
    # The notice's text is localised, so it is known by its sender and its file.
    elif message.get("user") in SYSTEM_USERS and message.get("files") and message.get("thread_ts"):
        await attendance.notes_announced(event["channel"], message["thread_ts"])
