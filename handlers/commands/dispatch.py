"""Finds the command that some words name, and runs it."""

import re

from bot.access.access import People
from bot.admin.actor import Actor
from bot.admin.typed_secrets import refuse_secrets
from bot.errors import Mistake, NoAccess, Problem
from bot.wording import did_you_mean, quoted
from handlers.commands.command import Command, Invocation, Reply, all_commands
from handlers.commands.words import Words
from handlers.registry import Registry
from storage.database import Database
from storage.policies import DEFAULT_AGENT
from storage.records import record_refusal, refusal

OPTIONS = ["agent", "help"]


class Dispatcher:
    def __init__(self, registry: Registry, db: Database, people: People) -> None:
        self._registry = registry
        self._db = db
        self._people = people

    async def actor(self, user_id: str, channel: str | None = None) -> Actor:
        """Raises `NoAccess` for someone without authority. One such refusal an hour is recorded, without its words."""
        try:
            return Actor.of(await self._people.access(user_id))
        except NoAccess as denial:
            refused = refusal(user_id, "command", str(denial), channel)
            await self._db.write(lambda tx: record_refusal(tx, refused, listed=1))
            raise

    async def operator(self) -> Actor:
        return Actor(await self._people.policies.current(), self._people.directory)

    async def run_as_operator(self, typed: list[str]) -> Reply:
        return await self.run(await self.operator(), typed)

    async def run(self, actor: Actor, typed: list[str], channel: str | None = None, raw: str = "") -> Reply:
        """Raises `Problem` if nothing was done, with the usage if the words were at fault."""
        if actor.access:
            refuse_secrets(typed)
        words = Words(typed[1:] if typed and typed[0].lower() == "/behalf" else typed)
        named = words.option("agent")
        if words.flag("help") or not words.left:
            words.left.insert(0, "help")
        found = _find(words)
        try:
            if found.for_admins:
                actor.require_admin()
            text = ""
            if found.takes_text and raw:
                # A first line of its own keeps its indentation, which matters in YAML.
                text = re.split(rf"(?i)\b{found.name[-1]}\b(?:\s*\n|\s*)", raw, maxsplit=1)[-1].rstrip()
                words = Words([])
            words.no_more_options([*OPTIONS, *found.options])
            agent = actor.require_agent(named.lower()) if named else DEFAULT_AGENT
            asked = Invocation(self._registry, actor, words, agent, channel, named is not None, text)
            return await asked.call(found.run)
        except Mistake as mistake:
            raise Problem(f"{mistake}\n{_usage([found])}") from None
        except NoAccess as denial:
            refused = refusal(actor.id, " ".join(found.name), str(denial), channel)
            await self._db.write(lambda tx: record_refusal(tx, refused))
            raise


def _find(words: Words) -> Command:
    candidates, depth = all_commands(), 0
    while not (len(candidates) == 1 and len(candidates[0].name) == depth):
        if not words.left:
            raise Problem(_usage(candidates))
        word = words.left.pop(0).lower()
        matching = [each for each in candidates if each.name[depth] == word]
        if not matching:
            hint = did_you_mean(word, {each.name[depth] for each in candidates})
            raise Problem(f"I don't know {quoted(word)}.{hint}\n{_usage(candidates if depth else [])}")
        candidates, depth = matching, depth + 1
    return candidates[0]


def _usage(shown: list[Command]) -> str:
    lines = [f"/behalf {each.usage}" for each in shown]
    names = " | ".join(sorted({" ".join(each.name[:-1] or each.name) for each in all_commands()}))
    return "Usage: " + ("\n".join(lines) or f"/behalf {names}")
