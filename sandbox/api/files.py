"""The `files.*` methods."""

from sandbox.api.call import Call
from sandbox.wire import Json, Refusal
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


def _where_posted(call: Call, file: File) -> Json:
    """Slack names only the conversations that the app is in. It lists group DMs with the private channels."""
    lists = {"channels": ("channel",), "groups": ("group", "mpim"), "ims": ("im",)}
    seen = [channel for channel in file.shared_in if call.bot.id in channel.members]
    return {name: sorted(each.id for each in seen if each.kind in kinds) for name, kinds in lists.items()}
