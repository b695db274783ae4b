"""The `files.*` methods."""

import asyncio
import json

from sandbox.api.call import Call
from sandbox.wire import Json, Refusal, Violation
from sandbox.workspace.channel import Channel
from sandbox.workspace.file import File


def info(call: Call) -> Json:
    file = call.workspace.files.seen_by(call.bot, call.required("file"))
    if file is None:
        raise Refusal("file_not_found")
    fields = _where_posted(call, file) | file.to_wire()
    # Unlike other flags, this undocumented one ignores the "1" that the SDK makes of True.
    if call.args.get("include_transcription") == "true":
        for huddle in call.workspace.huddles.values():
            if huddle.transcript is file and huddle.notes == "transcript":
                fields["huddle_transcription"] = huddle.transcription
    return {"file": fields}


def get_upload_url(call: Call) -> Json:
    name, length = call.required("filename"), call.required("length")
    if not call.workspace.settings.uploads:
        raise Refusal("file_uploads_disabled")
    if not length.isdecimal() or not int(length):
        raise Violation("invalid_arguments", "length must be a number above 0")
    file, address = call.workspace.files.begin_upload(call.bot, name, int(length))
    return {"upload_url": address, "file_id": file.id}


def complete_upload(call: Call) -> Json:
    """It names no message, since the share follows later."""
    listed = call.args["files"] if isinstance(call.args.get("files"), list) else json.loads(call.required("files"))
    channel = call.joined_channel("channel_id") if call.args.get("channel_id") else None
    if channel and channel.read_only:
        raise Refusal("restricted_action_read_only_channel")
    files = [file for each in listed if (file := call.workspace.files.end_upload(each["id"]))]
    if len(files) < len(listed):
        raise Refusal("file_not_found")
    if channel and (delay := call.workspace.settings.share_delay):
        asyncio.get_running_loop().call_later(delay, _share, call, channel, files)
    elif channel:
        _share(call, channel, files)
    return {"files": [{"id": file.id, "title": file.name} for file in files]}


def _share(call: Call, channel: Channel, files: list[File]) -> None:
    comment, thread = call.args.get("initial_comment", ""), call.args.get("thread_ts")
    message = call.workspace.history.add(call.bot, channel, comment, thread_ts=thread)
    for file in files:
        message.attach(file)
        file.extra_fields["shares"] = {"private" if channel.private else "public": {channel.id: [{"ts": message.ts}]}}
    call.events.send(call.events.about_new(message))


def _where_posted(call: Call, file: File) -> Json:
    """Slack names only the conversations that the app is in. It lists group DMs with the private channels."""
    lists = {"channels": ("channel",), "groups": ("group", "mpim"), "ims": ("im",)}
    seen = [channel for channel in file.shared_in if call.bot.id in channel.members]
    return {name: sorted(each.id for each in seen if each.kind in kinds) for name, kinds in lists.items()}
