"""A tool as its server describes it, and what Behalf makes of that."""

import hashlib
import json
import re
from dataclasses import dataclass

from policy.facts import Kind, ToolFacts
from storage.base import Json
from storage.connections import AppTool

# The strictest of the providers' limits on a tool's name.
NAME_CHARACTERS = 64


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


READING = _words(
    "browse check count describe diff fetch find get inspect list log lookup read retrieve search show stat status "
    "tree view whoami"
)
CHANGING = _words(
    "add and append apply approve archive assign cancel close commit copy create deploy edit enable disable in insert "
    "invite mark merge modify move or out patch post publish push put rename replace reply save send set start stop "
    "submit then update upload upsert write"
)
DESTROYING = _words(
    "clear del delete destroy discard drop erase force kill overwrite prune purge remove reset revoke rm terminate "
    "trash truncate wipe"
)
PAYING = _words("buy charge donate pay purchase refund withdraw")
PAYMENTS = _words("payment payments payout")
COMMITTING = _words("accept agree confirm make place send sign transfer wire")
COMMITMENTS = _words("agreement contract eula funds licence license money nda order terms tos")
RUNNING = _words("bash cmd code command eval evaluate exec execute run script shell sql")
MAILING = _words("email emails gmail mail")
SENDING = _words("forward reply send")
REACHING = SENDING | MAILING | _words("comment invite message notify post publish share tweet")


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
        """By the hints, and otherwise by the name. No hint makes a read of a name that says it deletes or pays."""
        words = words_in(self.name)
        verb = next((word for word in words if word in READING | CHANGING | DESTROYING | PAYING | COMMITTING), "")
        said = set(words)
        if self.hints.get("read_only") and not self.hints.get("destructive") and verb not in DESTROYING | PAYING:
            return Kind.READ
        only_reads = verb in READING and not said & (CHANGING | DESTROYING | COMMITTING | {"exec", "execute"})
        if not only_reads and (said & (PAYING | PAYMENTS) or (said & COMMITTING and said & COMMITMENTS)):
            return Kind.BINDING
        if self.hints.get("destructive") or said & DESTROYING:
            return Kind.DESTRUCTIVE
        return Kind.READ if only_reads and "read_only" not in self.hints else Kind.WRITE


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
    return ToolFacts(
        row.name,
        row.connection,
        kind,
        sends_email=is_change and bool(said & SENDING and MAILING & {*said, *words_in(row.connection)}),
        uses_credentials=True,
        reaches_others=is_change and (definition.hints.get("open_world", True) or bool(said & REACHING)),
        runs_code=not RUNNING.isdisjoint([*said, *definition.schema["properties"]]),
        also_reads=is_change,
    )


def full_name(connection: str, name: str) -> str:
    plain = f"{connection}_{re.sub(r'[^A-Za-z0-9_-]', '_', name)}"
    if len(plain) <= NAME_CHARACTERS:
        return plain
    return f"{plain[: NAME_CHARACTERS - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def words_in(name: str) -> list[str]:
    """`getIssue`, `get_issue` and `get-issue` have the same two."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
