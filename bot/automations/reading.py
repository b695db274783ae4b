"""Reads a program from YAML, and forgives the usual slips of a Slack message, a phone or a model."""

import json
import re

from bot import validation
from bot.automations.program import PROGRAM_CHARACTERS, OnMessage, OnReaction, Program, Step, When
from bot.errors import Problem
from bot.yaml_nodes import Node, read_yaml

_OPENING_FENCE = re.compile(r"\s*```(?:ya?ml\b|json\b)?")
_CURLY = re.compile(r"(?<=[:,\[] )[“”„]([^“”„\"\n]*)[“”](?=\s*(?:$|[,}\]]))", re.MULTILINE)
_IN_CURLY_QUOTES = re.compile(r"\A[“„]([^“”„]*)[“”]\Z")
# Left unquoted, YAML would read #channel as a comment, @person as an error and {{ }} as a mapping.
_UNQUOTED = re.compile(
    r"\b(channel|reply_in|assignee|to): +([#@][\w.-]+|<[#@][^<>\n]+>)(?=\s*(?:$|[,}]))", re.MULTILINE
)
_BARE_PLACEHOLDER = re.compile(r"^([ \t-]*\w+: +)(\{\{[^{}\n\"]*\}\}(?:[^\n\"\\]*[^\n\"\\ ])?) *$", re.MULTILINE)
_BARE_IN_BRACES = re.compile(r"(?<=\w: )(\{\{[^{}\n\"]*\}\})(?= *[,}])")
_BARE_EMOJI = re.compile(r"\b(emoji: +):([\w+-]+):")
# Text also needs quotes if it starts with a star, as a schedule can, or holds a colon.
_BARE_TEXT = re.compile(
    r"^([ -]*(?:schedule|contains|agent|title|subject|text|body): +)"
    r"(?![\"'|>{\[ ])(?=[*@]|.*:(?: |$))([^\"\\#\n]*[^\"\\#\n ]) *$",
    re.MULTILINE,
)
_KEYS = [key for part in (Program, When, OnMessage, OnReaction, Step) for key in part.model_fields]


def as_text(program: object) -> object:
    """Models often give the structure itself, and JSON is YAML."""
    return json.dumps(program, ensure_ascii=False) if isinstance(program, dict) else program


def read_program(text: str) -> Program:
    """Raises `Problem`, which names the line."""
    if len(text) > PROGRAM_CHARACTERS:
        raise Problem(f"A program has up to {PROGRAM_CHARACTERS:,} characters.")
    text = _unfenced(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\xa0", " "))
    try:
        return _validated(read_yaml(text))
    except Problem:
        # The text is mended only after it has failed, since a prompt may hold the same marks on purpose.
        mended = _BARE_PLACEHOLDER.sub(r'\1"\2"', _UNQUOTED.sub(r'\1: "\2"', _CURLY.sub(r'"\1"', text)))
        mended = _BARE_TEXT.sub(r'\1"\2"', _BARE_EMOJI.sub(r'\1"\2"', mended))
        for each in (_BARE_IN_BRACES.sub(r'"\1"', mended), mended):
            try:
                root = read_yaml(each)
            except Problem:
                continue
            return _validated(root)
        raise


def _unfenced(text: str) -> str:
    """With no opening fence, a closing one belongs to the last step's text."""
    opening = _OPENING_FENCE.match(text)
    return text[opening.end() :].rstrip().removesuffix("```") if opening else text


def _validated(root: Node) -> Program:
    if not isinstance(root.value, dict):
        raise root.fault(f"A program needs lines of key: value, but has {root.shape}.")
    return root.validated(Program, validation.PROGRAM, _uncurled, _KEYS)


def _uncurled(node: Node) -> object:
    """To YAML, the quotes that a phone has curled are part of the text."""
    return _IN_CURLY_QUOTES.sub(r"\1", node.value) if isinstance(node.value, str) and node.is_bare else node.value
