"""Tells a fixed step's text fields from those that choose its target, and gives samples for a preview."""

from collections.abc import Callable, Iterator
from typing import Any

from bot.automations import templates
from bot.connections.apps.arguments import referred_to
from bot.connections.apps.definitions import words_in
from bot.errors import Problem
from bot.runs.typed_commands import as_field
from bot.tools.tool import Tool, longest_in
from bot.wording import one_line
from storage.base import Json

SAMPLE = "filled-in-later"
SAMPLES = {"assignee": "none", "due": "today", "status": "open"}
# These fields only carry text. Any other could say what a call acts on.
CONTENT = frozenset(
    words_in("assignee body comment content description due message notes status subject summary text title")
)
HEADLINES = ("title", "subject", "summary")
# Most trackers take no longer a title, though few say so in their schemas.
HEADLINE_CHARACTERS = 250
MESSAGE_TEXT = f"{templates.TRIGGER}text"


def fills_a_target(tool: Tool, given: Json) -> bool:
    """Whether filled-in text could choose what the call acts on. Raises `Problem` if it would run as code."""
    names = set(_filled_in(given))
    if names and (tool.facts.runs_code or "sql" in names):
        raise Problem(f"{tool.name} runs what it is given, so no text can be filled into it.")
    # What a file holds is known only when the step runs, so no preview could approve sending it.
    sends_files = tool.facts.sends_email and bool(given.get("attachments"))
    return sends_files or not all(_is_content(tool, name) for name in names)


def with_samples(tool: Tool, given: Json) -> Json:
    """Puts samples in place of placeholders. An app's optional field is left out, as none may suit it."""

    def sample(name: str, value: Any) -> Any:
        if name in SAMPLES and not tool.in_app and templates.names_in(value):
            return SAMPLES[name]
        return templates.filled(value, lambda _name: SAMPLE)

    optional = tool.schema["properties"].keys() - tool.schema.get("required", ()) if tool.in_app else ()
    return {
        name: sample(name, value)
        for name, value in given.items()
        if not (name in optional and templates.names_in(value))
    }


def filled_to_fit(tool: Tool, given: Json, look_up: Callable[[str], str], link: str) -> Json:
    """Fills in a step's input. A message that is too long for a field is cut there, and ends with its `link`."""
    limits = tool.longest or longest_in(tool.schema)

    def fitted(name: str, template: Any) -> Any:
        whole, limit = templates.filled(template, look_up), limits.get(name)
        if not isinstance(whole, str) or MESSAGE_TEXT not in templates.names_in(template):
            return whole
        if tool.in_app and name in HEADLINES:
            whole, limit = one_line(whole), limit or HEADLINE_CHARACTERS
        rest = f"… {link}"
        if limit is None or not len(rest) < limit < len(whole):
            return whole
        return whole[: limit - len(rest)] + rest

    return {name: fitted(name, template) for name, template in given.items()}


def as_schema_has_it(tool: Tool, schema: Any, value: Any) -> Any:
    """Our YAML leaves every scalar as text, and an app wants its numbers as numbers."""
    schema = referred_to(schema, tool.schema) | schema if isinstance(schema, dict) else {}
    if isinstance(value, dict):
        return {
            name: as_schema_has_it(tool, schema.get("properties", {}).get(name), inner) for name, inner in value.items()
        }
    if isinstance(value, list):
        return [as_schema_has_it(tool, schema.get("items"), inner) for inner in value]
    return as_field(tool, schema, value) if isinstance(value, str) and not templates.names_in(value) else value


def _filled_in(value: Any) -> Iterator[str]:
    """Yields the fields that hold a placeholder, at any depth, since an app's `body` can nest them."""
    if isinstance(value, dict):
        for name, inner in value.items():
            if templates.names_in(inner):
                yield name
                yield from _filled_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _filled_in(inner)


def _is_content(tool: Tool, name: str) -> bool:
    word = "".join(words_in(name)[-1:])
    if word == "query":
        # Unless the tool is a search, a query may well be SQL or GraphQL.
        return not tool.facts.is_change and not {"search", "find"}.isdisjoint(words_in(tool.short_name))
    if tool.name == "docs_edit" and name == "new":
        return True
    return word in CONTENT and not (name == "title" and tool.name in ("docs_read", "docs_write", "docs_edit"))
