"""`assistant.search.context` with a bot's token: the messages of every public channel, whether or not it is in them."""

import re
from dataclasses import replace

from sandbox.api.call import Call
from sandbox.api.paging import paginate
from sandbox.wire import Json, Refusal, Violation
from sandbox.workspace.message import Message

MOST_RESULTS = 20
TERM = re.compile(r'in:<#(?P<channel>\w+)>|from:<@(?P<user>\w+)>|"(?P<phrase>[^"]+)"|(?P<word>\S+)')


def context(call: Call) -> Json:
    """A message matches if it holds every word of the query, or of one side of an OR. The newest come first."""
    query, person = call.required("query"), call.workspace.action_tokens.get(str(call.args.get("action_token")))
    if person is None:
        raise Refusal("invalid_action_token")
    if person.guest or person.outsider:
        raise Violation("access_denied", "search is not for guests")
    if call.args.get("channel_types", "public_channel") != "public_channel":
        raise Violation("missing_scope", "only a person's own token searches beyond public channels")
    if (limit := int(call.args.get("limit") or MOST_RESULTS)) > MOST_RESULTS:
        raise Violation("invalid_arguments", f"limit is at most {MOST_RESULTS}")
    after, before = float(call.args.get("after") or 0), float(call.args.get("before") or "inf")
    found = [
        message
        for channel in call.workspace.directory.conversations.values()
        if not channel.private
        for message in call.workspace.history.messages(channel)
        if not message.visible_to and after < float(message.ts) < before and _matches(message, query)
        if call.flag("include_bots") or "bot_id" not in message.extra_fields
    ]
    found.sort(key=lambda message: message.ts, reverse=True)
    page, paging = paginate(replace(call, args=call.args | {"limit": limit}), found)
    return {"results": {"messages": [_describe(call, message) for message in page]}, **paging}


def _matches(message: Message, query: str) -> bool:
    terms = list(TERM.finditer(query))
    if any(
        term["channel"] not in (None, message.channel.id) or term["user"] not in (None, message.user) for term in terms
    ):
        return False
    text = f"{message.text} {message.plain}".casefold()
    wanted = "\n".join(filter(None, (term["phrase"] or term["word"] for term in terms)))
    return any(all(word in text for word in side.casefold().split("\n")) for side in wanted.split("\nOR\n"))


def _describe(call: Call, message: Message) -> Json:
    channel, author = message.channel, call.person(message.user)
    in_thread = f"?thread_ts={message.thread_ts}&cid={channel.id}" if message.thread_ts else ""
    return {
        "author_name": author.real_name,
        "author_user_id": author.id,
        "team_id": author.team_id,
        "channel_id": channel.id,
        "channel_name": channel.name,
        "message_ts": message.ts,
        "content": message.text,
        "is_author_bot": "bot_id" in message.extra_fields,
        "permalink": f"{call.workspace.app.origin}/archives/{channel.id}/p{message.ts.replace('.', '')}{in_thread}",
    }
