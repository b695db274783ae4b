"""What a command is, and where they are all found."""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Concatenate, TypeAlias

from bot.access.access import Access
from bot.admin.actor import Edit
from bot.admin.who import parse_who
from bot.discovery import declared_in
from bot.runs.agents import answering_agent
from bot.slack import blocks
from bot.slack.blocks import Block
from handlers import commands
from handlers.acting import Acting
from handlers.commands.words import Words, prose
from policy.principals import Who
from storage.base import Json
from storage.database import Database

Reply = list[Block]
Run: TypeAlias = Callable[Concatenate["Invocation", ...], Awaitable[Reply]]

RUN = "run"


@dataclass
class Invocation(Acting):
    words: Words
    agent: str
    channel: str | None
    """Where it was typed, if in Slack."""
    names_agent: bool
    text: str = ""
    """For a command that takes text: all that follows its name, exactly as typed in Slack."""

    def agent_in(self, access: Access, channel: str | None) -> str:
        """The agent that `--agent` names, or else the one that would answer there."""
        return self.agent if self.names_agent else answering_agent(access, channel)

    async def commit(self, edit: Edit) -> Reply:
        self.words.end()
        return blocks.paragraph(await self._registry[Database].write(edit))

    def prose_or_none(self) -> str:
        """The command's text, which is empty for the word `none`. On the command line it comes as words."""
        text = prose(self.text) or self.words.rest("TEXT")
        return "" if text.lower() == "none" else text

    async def for_who(self) -> Who | None:
        typed = self.words.after("for", "WHO")
        return await parse_who(self.actor, typed) if typed else None


@dataclass(frozen=True)
class Command:
    usage: str
    summary: str
    for_admins: bool
    takes_text: bool
    run: Run

    @property
    def name(self) -> list[str]:
        return list(takewhile(lambda word: word.isalpha() and word.islower(), self.usage.split()))

    @property
    def options(self) -> list[str]:
        return re.findall(r"--([a-z-]+)", self.usage)


def command(usage: str, *, for_admins: bool = False, takes_text: bool = False) -> Callable[[Run], Command]:
    """The usage's first plain words are the command's name, and the function's docstring is its help.

    After the invocation, the function lists the components that it needs, such as `db: Database`, and is given them.
    """
    return lambda run: Command(usage, inspect.getdoc(run) or "", for_admins, takes_text, run)


@cache
def all_commands() -> list[Command]:
    return declared_in(commands, Command)


def command_button(label: str, words: str, style: str | None = None) -> Json:
    """Pressing it is the same as typing its words, with the same checks."""
    return blocks.button(label, f"{RUN}.{'_'.join(words.split())[:200]}", words, style)


def usages(shown: list[Command]) -> Reply:
    lines = ((blocks.code(f"/behalf {each.usage}"), f"  {each.summary}\n") for each in shown)
    return blocks.paragraph(*(span for line in lines for span in line))
