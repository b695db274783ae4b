"""Slack's own search of public channels. Its terms forbid storing what it returns."""

import asyncio
import math
import re
from dataclasses import dataclass

from bot.errors import Problem
from bot.slack.api import SlackApi, SlackRefused, SlackUnavailable, next_cursor
from bot.slack.scan import Span
from bot.slack.threads import Message, parse_message
from storage.base import Json

SCOPE = "search:read.public"
PAGE_SIZE = 20
PAGES = 3
SECONDS = 10
TS = re.compile(r"[0-9]{1,12}\.[0-9]{6}")

_CHANNEL_ID = re.compile(r"[CG]\w+")
_THREAD = re.compile(rf"[?&]thread_ts=({TS.pattern})")


class SearchUnavailable(Problem):
    """Its text says why Slack's own search was not used."""


class ScopeMissing(SearchUnavailable):
    def __init__(self) -> None:
        super().__init__(
            f"Slack's own search needs the scope {SCOPE}, so I could only scan the channels that I am in. "
            "An admin can add it in the app's settings and reinstall the app."
        )


@dataclass(frozen=True)
class Hit:
    channel: str
    message: Message


def search_token(event: Json) -> str | None:
    token = event.get("action_token") or (event.get("assistant_thread") or {}).get("action_token")
    return token if isinstance(token, str) else None


async def search_public(api: SlackApi, token: str, person: str, query: str, span: Span) -> list[Hit]:
    """The best matches, as Slack gives them: nothing here is checked against anyone's access."""
    args: Json = {
        "query": query,
        "action_token": token,
        "channel_types": "public_channel",
        "content_types": "messages",
        "include_bots": "true",
        "include_message_blocks": "true",
        "limit": PAGE_SIZE,
        "after": math.ceil(span.since) - 1 if span.since else None,
        "before": math.ceil(span.before) if span.before < math.inf else None,
    }
    found: list[Json] = []
    for _ in range(PAGES):
        page = await _page(api, person, args)
        found += (page.get("results") or {}).get("messages") or ()
        args["cursor"] = next_cursor(page)
        if len(found) >= PAGE_SIZE or not args["cursor"]:
            break
    return [hit for hit in map(_parse, found) if hit and hit.message.ts in span]


async def _page(api: SlackApi, person: str, args: Json) -> Json:
    try:
        async with asyncio.timeout(SECONDS):
            page = await api.read_if_spare("assistant.search.context", person, **args)
    except SlackRefused as refusal:
        if refusal.code == "missing_scope":
            raise ScopeMissing from None
        raise SearchUnavailable(f"Slack refused its own search ({refusal.code}).") from None
    except (SlackUnavailable, TimeoutError):
        page = None
    if page is None:
        raise SearchUnavailable("Slack's own search isn't available just now.")
    return page


def _parse(found: Json) -> Hit | None:
    channel, ts = str(found.get("channel_id")), str(found.get("message_ts"))
    if not (_CHANNEL_ID.fullmatch(channel) and TS.fullmatch(ts)):
        return None
    thread = _THREAD.search(f"{found.get('permalink')}&thread_ts={found.get('thread_ts')}")
    raw = {
        "ts": ts,
        "thread_ts": thread and thread[1],
        "user": found.get("author_user_id"),
        "text": found.get("content"),
        "blocks": found.get("blocks") or [],
        "subtype": None if found.get("is_author_bot") is False else "bot_message",
    }
    return Hit(channel, parse_message(raw))
