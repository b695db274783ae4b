"""The `reactions.*` methods."""

from sandbox.api.call import Call
from sandbox.wire import Json, Refusal


def add(call: Call) -> Json:
    message, name = call.message("timestamp"), call.required("name")
    if name in message.reactions:
        raise Refusal("already_reacted")
    message.reactions.append(name)
    return {}


def remove(call: Call) -> Json:
    message, name = call.message("timestamp"), call.required("name")
    if name not in message.reactions:
        raise Refusal("no_reaction")
    message.reactions.remove(name)
    return {}
