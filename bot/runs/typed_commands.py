"""Typed commands: a tool's name and `key=value` words, as people really type them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from bot.connections.apps.arguments import referred_to
from bot.errors import Problem
from bot.tools.catalog import Catalog
from bot.tools.tool import Tool
from bot.wording import did_you_mean
from storage.base import Json

EXAMPLE = 'tasks_create project=general title="Book the venue" assignee=me due=friday'
USAGES_SHOWN = 60

_NAME = re.compile(r"([A-Za-z][A-Za-z0-9-]*_[\w-]+)(?:\s+|$)")
_KEY = re.compile(r"([^\W\d][\w-]*) ?=")
_DOUBLE, _SINGLE = '"“”„', "'‘’"
_OPENING_QUOTE = re.compile(rf" ?([{_DOUBLE}{_SINGLE}])")


def parse_typed(text: str, catalog: Catalog) -> tuple[str, Json] | None:
    """The tool's name and input, or `None` if this is not a typed command."""
    text = _without_code_marks(text.strip())
    start = _NAME.match(text)
    if start is None or not looks_typed(text):
        return None
    name, rest = start[1].lower(), text[start.end() :]
    if name not in catalog:
        return (name, {}) if catalog.not_set_up(name) or catalog.candidates(name) else None
    tool = catalog[name]
    fields = {field.lower(): field for field in tool.schema["properties"]}
    given: Json = {}
    for key, value in _pairs(rest, tool):
        field = fields.get(key.lower(), key)
        if field in given:
            raise Problem(f"{field} is given twice. Usage: {tool.usage}")
        given[field] = as_field(tool, tool.schema["properties"].get(field), value)
    return tool.name, given


def as_field(tool: Tool, schema: object, typed: str) -> object:
    """Turn typed text into the kind of value that the field's schema asks for."""
    kinds = _kinds(schema, tool.schema)
    if tool.in_app and kinds and "string" not in kinds:
        with suppress(ValueError, RecursionError):
            straight = re.sub(f"[{_DOUBLE}]", '"', typed)
            value = json.loads(straight.lower() if "boolean" in kinds else straight)
            if isinstance(value, list) or "array" not in kinds:
                return value
    return _items(typed) if "array" in kinds and "string" not in kinds else typed


def _kinds(schema: object, whole: Json) -> set[str]:
    if not isinstance(schema, dict):
        return set()
    own = ({"type": "object" if "$ref" in schema else []} | referred_to(schema, whole) | schema)["type"]
    choices = (*schema.get("anyOf", ()), *schema.get("oneOf", ()))
    return {*([own] if isinstance(own, str) else own), *(kind for each in choices for kind in _kinds(each, whole))}


def looks_typed(text: str) -> bool:
    """Whether the text has the shape of a command, whether or not there is such a tool."""
    text = _without_code_marks(text.strip())
    start = _NAME.match(text)
    return start is not None and (start.end() == len(text) or _KEY.match(text, start.end()) is not None)


def typed_help(text: str, offered: list[Tool]) -> str:
    """The reply to anything but a typed command, when no model is set up."""
    first_word = next(iter(text.split()), "")
    hint = did_you_mean(first_word, [tool.name for tool in offered]) if "_" in first_word else ""
    usages = "\n".join(f"• {tool.usage}" for tool in offered[:USAGES_SHOWN]) or "None are granted to you here."
    if len(offered) > USAGES_SHOWN:
        usages += f"\nThere are {len(offered) - USAGES_SHOWN:,} more."
    return f"No model is set up, so I only run typed commands.{hint} For example:\n{EXAMPLE}\n\n{usages}"


def _without_code_marks(text: str) -> str:
    is_wrapped = text.startswith("`") and text.endswith("`")
    return text.strip("`").strip() if is_wrapped else text


def _pairs(rest: str, tool: Tool) -> Iterator[tuple[str, str]]:
    # Only the tool's own fields may have a space before `=`. Otherwise `a + b = c` in a text would end it.
    fields = "|".join(map(re.escape, tool.schema["properties"])) or "="
    next_key = rf"[,;]?\s(?=[A-Za-z_]\w*=|(?i:{fields}) ?=)"
    at = 0
    while key := _KEY.match(rest, at):
        value, at = _value(rest, key.end(), re.compile(next_key), f"{key[1]}=", tool)
        yield key[1], value


def _value(rest: str, start: int, next_key: re.Pattern[str], key: str, tool: Tool) -> tuple[str, int]:
    """A value runs to the next key, so quotes are needed only around text that holds `word=`."""
    opening = _OPENING_QUOTE.match(rest, start)
    if opening is None:
        following = next_key.search(rest, start)
        end, resume = following.span() if following else (len(rest), len(rest))
        return rest[start:end].strip(), resume
    quotes = _DOUBLE if opening[1] in _DOUBLE else _SINGLE
    closing = re.compile(rf"(?<!\\)[{quotes}]\s*(?:$|{next_key.pattern})").search(rest, opening.end())
    if closing is None:
        raise Problem(f"The quote after {key} isn't closed, or other words follow it. Usage: {tool.usage}")
    return re.sub(rf"\\([{quotes}])", r"\1", rest[opening.end() : closing.start()]), closing.end()


def _items(value: str) -> list[str]:
    items = (item.strip(f" {_DOUBLE}{_SINGLE}") for item in re.split(r"[,;]", value.strip("[]")))
    return [item for item in items if item]
