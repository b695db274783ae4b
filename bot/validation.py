"""Puts pydantic's validation errors into words.

Each kind of input has a table of sentences, by the type of the error. A sentence can use the error's context.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BeforeValidator

from bot.wording import clip, did_you_mean

Sentences = Mapping[str, str]

ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
"""Marks a list for which a model may give just its one item."""

OTHER = "other"
HTTP_REQUEST = {OTHER: "{name}: {message}."}
ENVIRONMENT = {"missing": "{name} is not set.", "value_error": "{name} {error}.", OTHER: "{name} is wrong: {must}."}
TOOL_INPUT = {
    **dict.fromkeys(["missing", "string_too_short", "too_short"], "{name} is missing."),
    "extra_forbidden": "There is no field {name}.{hint}",
    "string_too_long": "{name} is too long: the limit is {max_length:,} characters.",
    "value_error": "{name} {error}.",
    OTHER: "{name} {should}.",
}
PROGRAM = {
    **dict.fromkeys(["model_type", "dict_type"], "`{name}` needs lines of key: value."),
    "missing": "`{name}` is missing.",
    "string_type": "`{name}` needs text.",
    "extra_forbidden": "There is no key `{name}` here.{hint}",
    "value_error": "{error}",
    OTHER: "`{name}`: {message}.",
}
POLICY_FILE = PROGRAM | {
    **dict.fromkeys(["model_type", "dict_type"], "{subject} needs lines of key: value, but has {shape}."),
    "missing_keys": "{subject} lacks {keys}.",
    "string_type": "{subject} needs text (in quotes, if it holds a colon or brackets), but has {shape}.",
    "list_type": "{subject} needs a list, or [] for none, but has {shape}.",
    "too_short": "{subject} is an empty list, and needs at least one value.",
    "unknown_key": "{parent} has no key “{name}”.{hint}",
    "unknown_choice": "{subject} is {choices}, not “{typed}”.",
}


def in_words(
    error: Mapping[str, Any], sentences: Sentences, name: str | None = None, known: Iterable[str] = (), **more: str
) -> str:
    """`name` is the field at fault, by default its whole path. `known` holds the names that may have been meant."""
    path = ".".join(map(str, error["loc"])) or "The body"
    message, name = error["msg"], clip(path if name is None else name, 100)
    parts = {
        "name": name,
        "message": message,
        "should": message.removeprefix("Input ").removeprefix("List "),
        "must": message.replace("Input should", "it must"),
        "hint": did_you_mean(name, set(known) - {name}),
    }
    return sentences.get(error["type"], sentences[OTHER]).format_map(parts | error.get("ctx", {}) | more)
