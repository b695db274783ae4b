"""Each step is a menu, and a box for its prompt or for each field of its tool.

A step has a slot, which it keeps when an earlier one is removed, since Slack keeps what is typed by the input's name.
"""

import json
from dataclasses import dataclass
from zlib import crc32

from bot.automations.program import STEP_LIMIT, Step
from bot.runs.typed_commands import as_field
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from bot.tools.catalog import Catalog
from bot.tools.tool import Tool
from bot.wording import clip, listed, one_line
from handlers.slack.home.automation_form import Texts
from handlers.slack.home.section import live, reshaping
from storage.base import Json

MENU = reshaping("step.")
# No tool's name starts with a colon.
AGENT, REMOVE, KEPT = ":agent", ":remove", ":kept."
PROMPT = "prompt"
# A form has 100 blocks. The rest are for the steps' menus, the trigger and the settings.
BOXES = 66
OPTIONAL_BOXES = 10
TOOLS_IN_LAST_MENU = 300
TOOLS_IN_EVERY_MENU = 30


@dataclass(frozen=True)
class Box:
    name: str
    label: str
    hint: str
    is_required: bool


def menus(texts: Texts) -> list[str]:
    """The names of the menus that hold a step, in order."""
    return [name for name, chosen in texts.items() if name.startswith(MENU) and chosen not in ("", REMOVE)]


class Steps:
    def __init__(self, catalog: Catalog, saved: list[Step]) -> None:
        self._catalog = catalog
        self._saved = saved

    def texts(self) -> Texts:
        """If boxes could not hold a saved step exactly, it gets no boxes, and is kept as written."""
        texts: Texts = {}
        room = BOXES
        for slot, step in enumerate(self._saved):
            menu = f"{MENU}{slot}"
            boxes = self._as_boxes(menu, step)
            if boxes is None or len(boxes) > room:
                texts[menu] = f"{KEPT}{slot}"
            else:
                texts |= {menu: step.tool or AGENT, **boxes}
                room -= len(boxes)
        return texts

    def written(self, texts: Texts) -> list[Json]:
        return [self._written(menu, texts) for menu in menus(texts)]

    def inputs(self, texts: Texts, offered: list[str]) -> list[Block]:
        """`offered` are the tools to choose from."""
        chosen, with_room = menus(texts), self._with_room(texts)
        shown: list[Block] = []
        for number, menu in enumerate(chosen, 1):
            kind, others = texts[menu], offered if len(offered) <= TOOLS_IN_EVERY_MENU else []
            options = {kind: self._label(kind), **_options(others), REMOVE: "Remove this step"}
            hint = "The form can't show this step, and leaves it as it is." * kind.startswith(KEPT)
            shown.append(_menu(f"Step {number}", fields.select(menu, options, kind), hint=hint))
            shown += [_input(number, box, texts) for box in self._boxes(menu, kind) if box.name in with_room]
        if len(chosen) < STEP_LIMIT:
            select = fields.select(f"{MENU}{_free_slot(texts)}", _options(offered[:TOOLS_IN_LAST_MENU]))
            shown.append(_menu("Add a step", select, optional=bool(chosen)))
        return [blocks.DIVIDER, *shown, blocks.DIVIDER]

    def _with_room(self, texts: Texts) -> set[str]:
        """The boxes that fit in the form: first those with text, then required ones, then a few of each step."""
        by_step = [self._boxes(menu, texts[menu]) for menu in reversed(menus(texts))]
        wanted = [
            *(box for boxes in by_step for box in boxes if texts.get(box.name)),
            *(box for boxes in by_step for box in boxes if box.is_required),
            *(box for boxes in by_step for box in [each for each in boxes if not each.is_required][:OPTIONAL_BOXES]),
        ]
        return set(list(dict.fromkeys(box.name for box in wanted))[:BOXES])

    def _boxes(self, menu: str, kind: str) -> list[Box]:
        if kind == AGENT:
            return [Box(_box_name(menu, AGENT), PROMPT, "What the agent is to do, as you would ask it.", True)]
        if (tool := self._catalog.get(kind)) is None:
            return []
        return [
            Box(_box_name(menu, name), name, _hint(schema), name in tool.schema.get("required", ()))
            for name, schema in tool.schema["properties"].items()
        ]

    def _as_boxes(self, menu: str, step: Step) -> Texts | None:
        tool = self._catalog.get(step.tool)
        given = {name: _as_text(tool, name, value) for name, value in step.input.items()} if tool else {}
        boxes = {_box_name(menu, name): text for name, text in (given if step.tool else {AGENT: step.agent}).items()}
        if any(len(text) > fields.TEXT_CHARACTERS or "\r" in text for text in boxes.values()):
            return None
        back = self._written(menu, {menu: step.tool or AGENT} | {name: text.strip() for name, text in boxes.items()})
        return boxes if back == _stored(step) else None

    def _written(self, menu: str, texts: Texts) -> Json:
        kind = texts[menu]
        if kind.startswith(KEPT):
            return _stored(self._saved[int(kind.removeprefix(KEPT))])
        if kind == AGENT:
            return {"agent": texts.get(_box_name(menu, AGENT), "")}
        if (tool := self._catalog.get(kind)) is None:
            return {"tool": kind}
        given = {
            name: as_field(tool, schema, text)
            for name, schema in tool.schema["properties"].items()
            if (text := texts.get(_box_name(menu, name)))
        }
        return {"tool": kind} | ({"input": given} if given else {})

    def _label(self, kind: str) -> str:
        if not kind.startswith(KEPT):
            return kind
        step = self._saved[int(kind.removeprefix(KEPT))]
        return f"As written: {step.tool or one_line(step.agent)}"


def _free_slot(texts: Texts) -> int:
    """The slot of the empty menu, or else the one after the highest in use."""
    slots = (int(name.removeprefix(MENU)) + bool(kind) for name, kind in texts.items() if name.startswith(MENU))
    return max(slots, default=0)


def _stored(step: Step) -> Json:
    return step.model_dump(mode="json", exclude_defaults=True)


def _as_text(tool: Tool, name: str, value: object) -> str:
    if isinstance(value, str):
        return value
    with_commas = ", ".join(map(str, value)) if isinstance(value, list) else ""
    if with_commas and as_field(tool, tool.schema["properties"].get(name), with_commas) == value:
        return with_commas
    return json.dumps(value, ensure_ascii=False)


def _box_name(menu: str, field: str) -> str:
    """An app can name a field anything, at any length."""
    return f"step.{menu.removeprefix(MENU)}.{crc32(field.encode(errors='replace'))}"


def _hint(schema: object) -> str:
    about = schema if isinstance(schema, dict) else {}
    choices = about.get("enum")
    hints = [
        clip(one_line(str(about.get("description", ""))), 100),
        clip(f"One of {listed(map(str, choices), 'or')}.", 100) if choices and isinstance(choices, list) else "",
        "Put commas between them." if about.get("type") == "array" else "",
    ]
    return " ".join(filter(None, hints))


def _options(tools: list[str]) -> dict[str, str]:
    return {AGENT: "Ask the agent", **{name: name for name in tools}}


def _menu(label: str, select: Json, *, hint: str = "", optional: bool = False) -> Block:
    return live(fields.labelled(label, select, hint=hint, optional=optional))


def _input(number: int, box: Box, texts: Texts) -> Block:
    text = texts.get(box.name, "")
    is_long = "\n" in text or box.label in (PROMPT, "body", "content", "notes", "sql", "text")
    element = fields.text(box.name, text, multiline=is_long)
    return fields.labelled(
        f"Step {number}: {clip(box.label, 40)}", element, hint=box.hint, optional=not box.is_required
    )
