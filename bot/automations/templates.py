"""Fills in `{{ trigger.text }}` and `{{ steps.1 }}` in one pass, so that what is put in stays text."""

import re
from collections.abc import Callable, Iterator
from typing import Any

_PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")
_STEP = re.compile(r"steps?[.\[](\d{1,3})\]?(?:\.(?:result|text|answer|output))?")
TRIGGER = "trigger."


def names_in(value: Any) -> list[str]:
    return [found.strip() for text in texts_in(value) for found in _PLACEHOLDER.findall(text)]


def step_named(name: str) -> int | None:
    """Returns the number of the step that a placeholder names, counted from 1."""
    found = _STEP.fullmatch(name)
    return int(found[1]) if found else None


def filled(value: Any, look_up: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return _PLACEHOLDER.sub(lambda found: look_up(found[1].strip()), value)
    if isinstance(value, dict):
        return {key: filled(inner, look_up) for key, inner in value.items()}
    return [filled(inner, look_up) for inner in value] if isinstance(value, list) else value


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
