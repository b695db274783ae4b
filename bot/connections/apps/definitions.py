"""A tool as its server describes it, and what Behalf makes of that."""

import hashlib
import json
import re
from dataclasses import dataclass

from bot.connections.apps.sorting import sort, vocabulary
from policy.facts import Kind, ToolFacts
from storage.base import Json
from storage.connections import AppTool

# The strictest of the providers' limits on a tool's name.
NAME_CHARACTERS = 64

RUNNING = vocabulary("bash cmd code command eval evaluate exec execute run script shell sql")
MAILING = vocabulary("email emails gmail mail")
MAIL_FIELDS = vocabulary("bcc cc subject")
SENDING = vocabulary("forward reply send")
REACHING = SENDING | MAILING | vocabulary("comment invite message notify post publish share tweet")


@dataclass(frozen=True)
class Definition:
    name: str
    description: str
    schema: Json
    hints: dict[str, bool]

    def differs_from(self, other: "Definition") -> bool:
        """A new description holds nothing up, since the model goes on being shown the accepted one."""
        return self.digest != other.digest

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.name, self.schema, self.hints], sort_keys=True).encode()).hexdigest()

    @property
    def kind(self) -> Kind:
        """It is never stored, so that a release which sorts better does so for every tool."""
        takes = {word for field in self.schema["properties"] for word in words_in(field)}
        return sort(words_in(self.name), takes, self.hints)


def accepted(row: AppTool) -> Definition:
    return Definition(**row.accepted)


def kind_of(row: AppTool) -> Kind:
    return row.corrected or accepted(row).kind


def is_held(row: AppTool) -> bool:
    return row.latest is not None and Definition(**row.latest).differs_from(accepted(row))


def facts_of(row: AppTool) -> ToolFacts:
    definition, kind = accepted(row), kind_of(row)
    said = set(words_in(definition.name))
    is_change = kind is not Kind.READ
    fields = definition.schema["properties"]
    is_mail = bool(MAILING & {*said, *words_in(row.connection)} or MAIL_FIELDS.intersection(fields))
    return ToolFacts(
        row.name,
        row.connection,
        kind,
        sends_email=is_change and is_mail and bool(said & SENDING),
        uses_credentials=True,
        reaches_others=is_change and (definition.hints.get("open_world", True) or bool(said & REACHING)),
        runs_code=not RUNNING.isdisjoint([*said, *fields]),
        also_reads=is_change,
    )


def full_name(connection: str, name: str) -> str:
    plain = f"{connection}_{re.sub(r'[^A-Za-z0-9_-]', '_', name)}"
    if len(plain) <= NAME_CHARACTERS and name.isascii():
        return plain
    return f"{plain[: NAME_CHARACTERS - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def words_in(name: str) -> list[str]:
    """`getIssue`, `get_issue` and `get-issue` all give the same two words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
