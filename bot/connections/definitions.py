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


READING = _words("browse describe fetch find get inspect list lookup read retrieve search show whoami")
# These are nouns as well, as in `toggle_status`, so they read only at the start of a name.
READING_FIRST = _words("check count diff stat status tree view")
CHANGING = _words(
    "add and append apply approve archive assign cancel change close commit copy create deploy disable edit enable "
    "grant import in insert invite manage mark merge modify move or out patch post publish push put rebuild rename "
    "reorder replace reply restore save send set share start stop submit subscribe sync then toggle unsubscribe "
    "update upload upsert write"
)
# What `get` can be followed by, and still only read.
THINGS = _words("archive change commit deploy grant import invite merge patch post reply share sync transfer upload")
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
MAIL_FIELDS = _words("bcc cc subject")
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
        verbs = READING | READING_FIRST.intersection(words[:1]) | CHANGING | DESTROYING | PAYING | COMMITTING
        verb = next((word for word in words if word in verbs), "")
        said = set(words)
        if self.hints.get("read_only") and not self.hints.get("destructive") and verb not in DESTROYING | PAYING:
            return Kind.READ
        only_reads = _only_reads(words, verb)
        if not only_reads and (said & (PAYING | PAYMENTS) or (said & COMMITTING and said & COMMITMENTS)):
            return Kind.BINDING
        if self.hints.get("destructive") or said & DESTROYING:
            return Kind.DESTRUCTIVE
        return Kind.READ if only_reads and "read_only" not in self.hints else Kind.WRITE


def _only_reads(words: list[str], verb: str) -> bool:
    own = words[1:] if words[:1] == ["git"] else words
    reads = verb in READING or own == ["log"] or not READING_FIRST.isdisjoint(own[:1])
    acts = CHANGING | DESTROYING | COMMITTING | {"exec", "execute"}
    return reads and (acts - THINGS if verb == "get" else acts).isdisjoint(words)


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
    """`getIssue`, `get_issue` and `get-issue` have the same two."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
