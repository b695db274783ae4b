"""The `conversations.*` methods. The scope that each needs depends on the kind of conversation."""

from decimal import Decimal, InvalidOperation

from sandbox.api.call import Call
from sandbox.api.paging import paginate
from sandbox.wire import Json, Refusal, Violation
from sandbox.workspace.channel import LIST_TYPES, SCOPE_FAMILIES, Channel
from sandbox.workspace.message import Message


def open_dm(call: Call) -> Json:
    people = [call.person(user_id) for user_id in call.required("users").split(",")]
    call.workspace.app.require_scope("im:write" if len(people) == 1 else "mpim:write")
    if any(person.deleted for person in people):
        raise Refusal("user_disabled")
    if any(person.bot for person in people):
        raise Refusal("cannot_dm_bot")
    directory = call.workspace.directory
    if len(people) == 1:
        channel = directory.dm(people[0])
    else:
        name = f"mpdm-{'--'.join(sorted(person.name for person in people))}-1"
        channel = directory.channels.get(name) or directory.add_channel(name, people, group_dm=True)
    return {"channel": channel.to_wire(call.bot.id) if call.flag("return_im") else {"id": channel.id}}


def info(call: Call) -> Json:
    channel = call.visible_channel()
    _require(call, channel, "read")
    return {"channel": channel.to_wire(call.bot.id)}


def members(call: Call) -> Json:
    channel = call.visible_channel()
    _require(call, channel, "read")
    page, paging = paginate(call, sorted(channel.members))
    return {"members": page, **paging}


def list_all(call: Call) -> Json:
    return _listed(call, _visible(call))


def list_joined(call: Call) -> Json:
    """`users.conversations`: those that someone is in, or by default the bot."""
    person = call.person(str(call.args.get("user") or call.bot.id))
    listed = _listed(call, [channel for channel in _visible(call) if person.id in channel.members])
    for channel in listed["channels"]:
        channel.pop("is_member", None)
        channel.pop("num_members", None)
    return listed


def history(call: Call) -> Json:
    """Newest first, without thread replies. Given `oldest` alone, the first page is the one nearest to it."""
    channel = call.joined_channel()
    _require(call, channel, "history")
    top_level = [
        message
        for message in call.workspace.history.messages(channel)
        if not message.thread_ts or message.extra_fields.get("subtype") == "thread_broadcast"
    ]
    window = _within_window(call, top_level)
    forwards = _bound(call, "oldest", "0") > 0 and not call.args.get("latest")
    page, paging = paginate(call, window if forwards else window[::-1])
    return {"messages": [_describe(call, message) for message in (page[::-1] if forwards else page)], **paging}


def replies(call: Call) -> Json:
    """Oldest first. The message asked for leads, whatever the window; a reply has no replies of its own."""
    _require(call, call.joined_channel(), "history")
    first = call.message("ts", missing="thread_not_found")
    rest = [] if first.thread_ts else call.workspace.history.messages(first.channel, first)
    page, paging = paginate(call, [first, *_within_window(call, rest)])
    return {"messages": [_describe(call, message) for message in page], **paging}


def _visible(call: Call) -> list[Channel]:
    types = {each.strip() for each in str(call.args.get("types") or "public_channel").split(",")}
    if not types <= LIST_TYPES.keys():
        raise Violation("invalid_types")
    kinds = {LIST_TYPES[each] for each in types}
    for kind in sorted(kinds):
        call.workspace.app.require_scope(f"{SCOPE_FAMILIES[kind]}:read")
    return [
        channel
        for channel in call.workspace.directory.conversations.values()
        if channel.kind in kinds and (not channel.private or call.bot.id in channel.members)
    ]


def _listed(call: Call, channels: list[Channel]) -> Json:
    page, paging = paginate(call, channels)
    # Slack filters after it has cut the page, so a page may come back short.
    shown = [channel for channel in page if not (channel.archived and call.flag("exclude_archived"))]
    return {"channels": [channel.to_wire(call.bot.id) for channel in shown], **paging}


def _require(call: Call, channel: Channel, access: str) -> None:
    call.workspace.app.require_scope(f"{channel.scope_family}:{access}")


def _within_window(call: Call, messages: list[Message]) -> list[Message]:
    oldest, latest = _bound(call, "oldest", "0"), _bound(call, "latest", "Infinity")
    edges = (oldest, latest) if call.flag("inclusive") else ()
    return [
        message
        for message in messages
        if not message.visible_to and (oldest < Decimal(message.ts) < latest or Decimal(message.ts) in edges)
    ]


def _bound(call: Call, name: str, default: str) -> Decimal:
    try:
        return Decimal(str(call.args.get(name) or default))
    except InvalidOperation:
        raise Violation(f"invalid_ts_{name}") from None


def _describe(call: Call, message: Message) -> Json:
    fields = message.to_wire()
    if not call.flag("include_all_metadata") and "metadata" in fields:
        fields["metadata"] = {"event_type": fields["metadata"].get("event_type")}
    if message.reactions:
        fields["reactions"] = [
            {"name": emoji, "users": givers, "count": len(givers)} for emoji, givers in message.reactions.items()
        ]
    if not message.thread_ts:
        thread = [each for each in call.workspace.history.messages(message.channel, message) if not each.visible_to]
        if thread:
            fields |= {"thread_ts": message.ts, "reply_count": len(thread), "latest_reply": thread[-1].ts}
    return fields
