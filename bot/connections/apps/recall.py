"""What an app said earlier in a conversation, for a card to show beside a call's input."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sqlalchemy as sa

from bot.connections.apps.named_resources import unescaped
from bot.connections.apps.names import IDS, namings_in
from bot.tools import phrases
from bot.tools.tool import MASK
from bot.tools.workspace.differences import text_changes
from bot.wording import words_of
from storage.attachments import Attachment
from storage.base import Json
from storage.content import Excerpt, Text, sources_of
from storage.runs import Call, CallState, Run
from storage.transaction import Transaction

RESULTS = 200
OVERWRITING = frozenset(["overwrite", "put", "replace", "save", "set", "update", "upload", "write"])
CONTENTS = ("content", "contents", "text", "body")


@dataclass(frozen=True)
class Answer:
    given: Json
    text: str
    is_read: bool

    def names_for(self, value: str, kinds: set[str]) -> set[str]:
        """Apps repeat their input, so a name that the model sent along with the id is not the app's, and is blanked."""
        names = {each.name for each in namings_in(self.text).get(value, ()) if each.kind in kinds}
        return {"" if _phrase(value) in self._sent and _phrase(name) in self._sent else name for name in names}

    @cached_property
    def _sent(self) -> str:
        return _phrase(unescaped(json.dumps(self.given, ensure_ascii=False)))


@dataclass(frozen=True)
class EarlierAnswers:
    answers: list[Answer]
    """Newest first."""

    @classmethod
    def load(cls, tx: Transaction, run: Run, connection: str) -> "EarlierAnswers":
        """Only results whose sources the run holds, since those sources decide who may be shown its card."""
        runs = sa.select(Run.id).where(Run.conversation == run.conversation, Run.principal == run.principal)
        theirs = (Call.run.in_(runs), Call.connection == connection, Call.state == CallState.DONE)
        newest = sa.select(Call.id).where(*theirs).order_by(Call.id.desc()).limit(RESULTS)
        held = {replace(each, by_agent_step=False) for each in run.sources}
        calls = sorted(tx.all(Call, Call.id.in_(newest)), key=lambda call: call.id, reverse=True)
        usable = (call for call in calls if (sources := sources_of(call.parts)) and sources <= held)
        return cls([Answer(call.input, _whole_text(tx, call), not call.is_change) for call in usable])

    def name_of(self, tool: str, field: str, value: str) -> str:
        """The one name that the results give this value. It is empty if they give none, or several."""
        words = [word.removesuffix("s") for word in words_of(field)]
        is_id = bool(words) and (words[-1] in IDS or words[-1] in words_of(tool))
        # In any other field a number is more likely a count, and a word is just a word.
        if not is_id and (value.isdigit() or not any(map(str.isdigit, value))):
            return ""
        kinds = {"", "".join(words), "".join(words[:-1]), *(words_of(tool) if len(words) == 1 else ())}
        names = {name for each in self.answers if value in each.text for name in each.names_for(value, kinds)}
        return names.pop() if len(names) == 1 and value not in names else ""

    def against_reading(self, tool: str, given: Json) -> str:
        """How the text that this call writes differs from the latest reading of the same thing, if there is one."""
        field = next((each for each in CONTENTS if isinstance(given.get(each), str)), None)
        if field is None or OVERWRITING.isdisjoint(words_of(tool)) or given[field] == MASK:
            return ""
        # A reading with other arguments may be of a part, and one with fewer may be of the folder around it.
        where = {name for name in given if words_of(name)[-1:] in (["path"], ["id"], ["name"], ["key"], ["uri"])}
        for each in self.answers:
            if each.is_read and each.given and where <= each.given.keys() and each.given.items() <= given.items():
                before = _content_of(each.text, field, given[field])
                return "" if before is None else text_changes(before, given[field])
        return ""


def _phrase(text: str) -> str:
    return phrases.as_phrase(phrases.words_of(text))


def _whole_text(tx: Transaction, call: Call) -> str:
    if kept := [part.name for part in call.parts if isinstance(part, Excerpt)]:
        for attachment in tx.all(Attachment, Attachment.run == call.run, Attachment.name == kept[0]):
            return attachment.text
    return next((part.text for part in call.parts if isinstance(part, Text)), "")


def _content_of(result: str, field: str, written: str) -> str | None:
    """A result may be the text itself, or a record that holds it."""
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(result), dict) and not written.lstrip().startswith("{"):
            return content if isinstance(content := record.get(field), str) else None
    return result
