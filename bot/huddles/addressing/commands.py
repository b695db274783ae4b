"""A typed command that is said aloud. No model reads it, so code must find its end, and any change of mind."""

import re

from bot.huddles.addressing.turns import sentence_starts
from bot.runs.typed_commands import looks_typed

# Commands are English, and this can only keep one from running.
_TAKEN_BACK = re.compile(
    r"(?:^|[,.;!?]\s*|\b(?:actually|wait)\s+)"
    r"(?:never ?mind|(?:scratch|cancel|forget|ignore|undo) (?:that|it)|(?:don['’]?t|do not)(?: do (?:that|it))?)"
    r"\s*(?:[,.;!?]|\Z)",
    re.IGNORECASE,
)


def command_in(words: str) -> str:
    """The command that these words open with, if any. The transcript's full stop is no part of its last value."""
    sentence = words[: [*sentence_starts(words), len(words)][1]]
    if (change_of_mind := _TAKEN_BACK.search(sentence)) and not re.search('["”]', sentence[change_of_mind.start() :]):
        sentence = sentence[: change_of_mind.start()]
    command = sentence.rstrip(",;–— ").removesuffix(".")
    return command if looks_typed(command) else ""


def takes_back(text: str) -> bool:
    return _TAKEN_BACK.search(text) is not None
