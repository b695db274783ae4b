"""The `reactions.*` methods."""

from sandbox.api.call import Call
from sandbox.wire import Json, Refusal


def add(call: Call) -> Json:
    if not call.message("timestamp").add_reaction(call.bot, call.required("name")):
        raise Refusal("already_reacted")
    return {}


def remove(call: Call) -> Json:
    if not call.message("timestamp").remove_reaction(call.bot, call.required("name")):
        raise Refusal("no_reaction")
    return {}
