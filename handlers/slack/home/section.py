"""What a section is made of: pages, actions and forms.

Each is a function that takes the visit, the arguments of its button, and then the components that it needs, by type.
"""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any, Concatenate, TypeAlias, TypeVar

from bot.slack import blocks, fields
from bot.slack.blocks import Block
from handlers.slack.home.entries import Entries
from handlers.slack.home.visit import Location, Visit
from storage.base import Json

HOME = "home"
RESHAPE = "reshape"

Draw: TypeAlias = Callable[Concatenate[Visit, ...], Awaitable[list[Block]]]
Act: TypeAlias = Callable[Concatenate[Visit, ...], Awaitable[str | None]]
Save: TypeAlias = Callable[Concatenate[Visit, Entries, ...], Awaitable[None]]
Redraw: TypeAlias = Callable[Concatenate[Visit, Entries, str, ...], Awaitable[list[Block]]]


def home_button(label: str, name: str, *args: str, style: str | None = None) -> Json:
    """The button has no value, since a click's value is passed on as one more argument."""
    button = blocks.button(label, action_id(name, *args), "", style)
    return {key: value for key, value in button.items() if key != "value"}


def reshaping(name: str) -> str:
    """The name for a button or a menu in a form, that redraws the form when it is used."""
    return f"{RESHAPE}.{name}"


def live(labelled: Block) -> Block:
    """The same input, which redraws its form when it is used. It needs a `reshaping` name."""
    return labelled | {"dispatch_action": True}


def action_id(name: str, *args: str) -> str:
    """Slack allows an action id 255 characters, so arguments are names and ids, never free text."""
    return f"{HOME}.{json.dumps([name, *args], separators=(',', ':'))}"


def read_action_id(action: str) -> list[str]:
    return list(json.loads(action.partition(".")[2]))


@dataclass
class Control:
    name: str
    for_admins: bool

    def button(self, label: str, *args: str, style: str | None = None) -> Json:
        return home_button(label, self.name, *args, style=style)

    async def use(self, visit: Visit, *args: str) -> str:
        """Returns what to tell the person."""
        raise NotImplementedError


@dataclass
class Page(Control):
    draw: Draw
    title: str
    """Empty if the page draws its own header."""
    parent: "Page | None"
    way_back: Callable[..., Json | None] | None = None

    def leads_back(self, way_back: Callable[..., Json | None]) -> None:
        """Given the page's arguments, it returns the back button, or `None` for the one that leads to the parent."""
        self.way_back = way_back

    def at(self, *args: str) -> Location:
        return Location(self.name, args)

    def row(self, *facts: str) -> list[Block]:
        """The row that leads to this page from the admins' first page."""
        return blocks.named_row(self.title, joined(*facts), self.button("Open"))

    async def use(self, visit: Visit, *args: str) -> str:
        visit.location = self.at(*args)
        return ""


@dataclass
class Action(Control):
    act: Act

    def menu(self, options: fields.Options, chosen: str, *args: str) -> Json:
        """The option that is chosen is passed after the other arguments."""
        return fields.select(action_id(self.name, *args), options, chosen)

    async def use(self, visit: Visit, *args: str) -> str:
        return await visit.call(self.act, *args) or ""


@dataclass
class Form(Control):
    draw: Draw
    title: str
    submit: str
    words: str
    """The slash command that opens it, when typed with nothing more."""
    per_agent: bool
    """Its first argument is an agent."""
    save: Save = field(init=False)
    redraw: Redraw = field(init=False)

    def saves(self, save: Save) -> Save:
        self.save = save
        return save

    def redraws(self, redraw: Redraw) -> Redraw:
        """It is given what has been entered so far, and the `reshaping` name that was used."""
        self.redraw = redraw
        return redraw

    async def use(self, visit: Visit, *args: str) -> str:
        subject = json.dumps([self.name, args, visit.location.packed() if visit.on_home else None], ensure_ascii=False)
        await visit.open_modal(self.title, await visit.call(self.draw, *args), (self.submit, HOME, subject))
        return ""


C = TypeVar("C", bound=Control)


class Section:
    """Declares pages, actions and forms. `for_admins` is checked on every drawing, click and submission."""

    def __init__(self, *, position: int = 0, for_admins: bool = False) -> None:
        self.position = position
        """This orders the summaries in Home, and the buttons for forms that `/behalf` offers."""
        self.for_admins = for_admins
        self.controls: list[Control] = []
        self.draw_summary: Draw | None = None
        """What it shows on the first page, or on the admins' first page."""

    def summary(self, draw: Draw) -> Draw:
        self.draw_summary = draw
        return draw

    def listing(self, title: str) -> Callable[[Draw], Page]:
        """A page whose start is shown on the first page, unless it draws nothing."""

        def declare(draw: Draw) -> Page:
            page = self.page(title)(draw)

            @self.summary
            async def start(visit: Visit) -> list[Block]:
                content = await replace(visit, location=page.at(), is_summary=True).call(draw)
                return [blocks.header(title), *content] if content else []

            return page

        return declare

    def page(self, title: str = "", *, parent: Page | None = None) -> Callable[[Draw], Page]:
        return lambda draw: self._add(Page, draw, title, parent)

    def action(self, act: Act) -> Action:
        return self._add(Action, act)

    def form(
        self, title: str, submit: str = "Save", *, words: str = "", per_agent: bool = False
    ) -> Callable[[Draw], Form]:
        return lambda draw: self._add(Form, draw, title, submit, words, per_agent)

    def _add(self, kind: type[C], function: Callable[..., object], *more: Any) -> C:
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        control = kind(name, self.for_admins, *(function, *more))
        self.controls.append(control)
        return control


def joined(*facts: str) -> str:
    return " · ".join(filter(None, facts))
