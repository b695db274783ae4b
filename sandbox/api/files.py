"""The `files.*` methods."""

from sandbox.api.call import Call
from sandbox.wire import Json, Refusal


def info(call: Call) -> Json:
    file = call.workspace.files.seen_by(call.bot, call.required("file"))
    if file is None:
        raise Refusal("file_not_found")
    fields = file.to_wire()
    # Unlike other flags, this undocumented one ignores the "1" that the SDK makes of True.
    if call.args.get("include_transcription") == "true":
        for huddle in call.workspace.huddles.values():
            if huddle.transcript is file and huddle.notes == "transcript":
                fields["huddle_transcription"] = huddle.transcription
    return {"file": fields}
