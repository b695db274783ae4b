"""A program as YAML, in as many boxes as it takes, since one of Slack's holds 3,000 characters."""

import re

from bot.slack import fields
from bot.slack.blocks import Block
from bot.yaml_writing import write_yaml
from handlers.slack.home.automation_form import Texts
from storage.base import Json

BOX = "yaml."
FIRST = f"{BOX}1"
EXAMPLE = 'name: overdue\nwhen: {schedule: "0 9 * * mon-fri"}\nsteps:\n- tool: tasks_list\n  input: {due: overdue}'
GO_ON = "For what does not fit above. Start with a line that has no indent."


def inputs(program: Json) -> list[Block] | None:
    """`None` if one step alone is too long for a box."""
    text = write_yaml(program, width=10_000, indent_lists=False) if program else ""
    parts = [""]
    # Slack may trim a box, so none starts with an indent.
    for piece in re.split(r"(?m)^(?=[a-z-])", text):
        if len(piece) > fields.TEXT_CHARACTERS:
            return None
        if len(parts[-1] + piece) > fields.TEXT_CHARACTERS:
            parts.append("")
        parts[-1] += piece
    first, *rest = (
        fields.text(f"{BOX}{number}", part.rstrip("\n"), example=EXAMPLE * (number == 1), multiline=True)
        for number, part in enumerate([*parts, ""], 1)
    )
    more = (fields.labelled(f"Part {at}", box, hint=GO_ON, optional=True) for at, box in enumerate(rest, 2))
    return [fields.labelled("Program", first), *more]


def joined(texts: Texts) -> str:
    return "\n".join(text for name, text in texts.items() if name.startswith(BOX) and text)
