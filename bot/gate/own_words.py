"""Whether a request's own words spell a change out whole, so that nothing that was read earlier can be in it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from enum import Enum, auto

from bot.access.access import Access
from bot.gate import quoting
from bot.slack.identity import Person
from bot.slack.names import could_be_more, matching_people
from bot.tools.dates import written
from bot.tools.phrases import words_of
from bot.tools.tool import Plan, Tool
from bot.tools.workspace.assignees import NONE
from policy.decision import Decision, Row, Verdict
from policy.facts import Facts, Mark, Surface
from policy.sources import Sources
from storage.base import Json
from storage.content import sources_of
from storage.database import Database
from storage.runs import RequestKind, Run, calls_of

TYPED_ON = (Surface.DM, Surface.MENTION, Surface.API)
DEFAULT_PROJECT = "general"
# Enough pieces of any request could be put together to say something else.
CHANGES_AT_MOST = 5
VALUES_AT_MOST = 20
DAYS_AHEAD = 366

_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Basis(Enum):
    """How one value of an input follows from the words."""

    QUOTED = auto()
    DEFAULT = auto()
    RESOLVED = auto()
    """It is a day or a choice, and only the reviewer can tell whether the words mean it."""
    FOREIGN = auto()


@dataclass(frozen=True)
class SpelledOut:
    earlier: Sources
    """The sources that came only with earlier requests."""
    for_reviewer: Json
    """The input, with the asker's names for things in place of ids."""


def could_matter(run: Run, facts: Facts, decision: Decision) -> bool:
    """Row 6 is included for replay, which may take its rule away."""
    is_typed = run.kind is RequestKind.WORDS and run.surface in TYPED_ON
    is_held_up = decision.verdict is not Verdict.RUN and Row.TOLD_TO_ASK <= decision.row <= Row.WIDER_AUDIENCE
    return is_typed and is_held_up and bool(run.inherited) and facts.tool.is_change and not facts.tool.automates


async def spelled_out(db: Database, access: Access, run: Run, tool: Tool, plan: Plan) -> SpelledOut | None:
    calls = await db.read(lambda tx: calls_of(tx, run.lineage))
    # What this request has read again is no longer only an earlier one's.
    read = access.as_trusted((run.sources - run.inherited) | sources_of(part for call in calls for part in call.parts))
    changes = sum(call.changed for call in calls)
    if changes >= CHANGES_AT_MOST or plan.encloses or any(each.mark is Mark.OUTSIDE for each in read):
        return None
    comparison = Comparison(access, run.own_words, run.channel)
    bases = await comparison.bases(tool, plan.input)
    if Basis.FOREIGN in bases or Basis.QUOTED not in bases or len(bases) > VALUES_AT_MOST:
        return None
    return SpelledOut(access.as_trusted(run.inherited) - read, plan.input | comparison.as_named)


@dataclass
class Comparison:
    """Compares one input with one request."""

    access: Access
    said: str
    here: str | None
    as_named: Json = field(default_factory=dict)

    async def bases(self, tool: Tool, given: Json) -> list[Basis]:
        of_built_in = {
            "project": self._project,
            "name": self._project,
            "assignee": self._people,
            "person": self._people,
            "notify": self._people,
            "channel": self._channel,
            "due": self._day,
            "at": self._day,
            "repeat": self._repeat,
        }
        naming = {} if tool.facts.uses_credentials else of_built_in
        prose = {name: value for name, value in given.items() if name not in naming}
        bases = list(self._values(prose, tool.schema))
        # In “add a task to call Ravi”, Ravi belongs to the title, and so is not named as the assignee.
        rest = quoting.without([each for each in prose.values() if isinstance(each, str)], self.said)
        return bases + [await naming[name](name, value, rest) for name, value in given.items() if name in naming]

    def _values(self, value: object, schema: object) -> Iterator[Basis]:
        forms = _forms(schema)
        if isinstance(value, dict):
            fields = {name: each for form in forms for name, each in form.get("properties", {}).items()}
            for name, inner in value.items():
                yield from self._values(inner, fields[name]) if name in fields else [Basis.FOREIGN]
        elif isinstance(value, list):
            items = {"anyOf": [each for form in forms for each in _forms(form.get("items"))]}
            yield from (basis for inner in value for basis in self._values(inner, items))
            if not self._is_in_order(value):
                yield Basis.FOREIGN
        else:
            yield self._scalar(value, forms)

    def _scalar(self, value: object, forms: list[Json]) -> Basis:
        if value is None or value == "":
            return Basis.DEFAULT
        if isinstance(value, bool):
            return Basis.RESOLVED
        if quoting.quotes(_as_text(value), self.said):
            return Basis.QUOTED
        choices = [each for form in forms for each in form.get("enum", ())]
        if value in choices:
            names_another = any(quoting.names(_as_text(each), self.said) for each in choices if each != value)
            return Basis.FOREIGN if names_another else Basis.RESOLVED
        if any(value in (form.get("default"), form.get("const")) for form in forms):
            return Basis.DEFAULT
        with suppress(ValueError):
            if isinstance(value, str) and _ISO_DAY.fullmatch(value):
                return self._basis_of_day(date.fromisoformat(value))
        return Basis.FOREIGN

    def _is_in_order(self, items: list[object]) -> bool:
        """A list must not put pieces of the request in another order, or repeat one."""
        start = 0
        for text in (each for each in _leaves(items) if quoting.find(each, self.said)):
            if (place := quoting.find(text, self.said, start)) is None:
                return False
            start = place.stop
        return True

    async def _project(self, _field: str, project: str, rest: str) -> Basis:
        def is_named(name: str) -> bool:
            return quoting.names(name, rest) or quoting.names(name.replace("-", " "), rest)

        others = (name for name in self.access.policy.projects if name != project)
        if is_named(project):
            # “q3 launch” does not name the project launch.
            return Basis.FOREIGN if any(project in name and is_named(name) for name in others) else Basis.QUOTED
        return Basis.DEFAULT if project == DEFAULT_PROJECT and not any(map(is_named, others)) else Basis.FOREIGN

    async def _people(self, name: str, given: str | list[str], rest: str) -> Basis:
        if given == NONE:
            return Basis.RESOLVED
        if given == self.access.person.id and not self._names_a_colleague(rest):
            self.as_named[name] = "me"
            return Basis.DEFAULT
        # Whom a post notifies can stand in its text.
        user_ids, within = ([given], rest) if isinstance(given, str) else (given, self.said)
        people = await self.access.directory.people_by_id(user_ids)
        found = [await self._name_for(people[each], within) if each in people else "" for each in user_ids]
        self.as_named[name] = ", ".join(found)
        return Basis.QUOTED if all(found) else Basis.FOREIGN

    async def _name_for(self, person: Person, said: str) -> str:
        """The name in these words that can mean nobody else, if there is one."""
        directory = self.access.directory
        for name in (f"@{person.handle}", person.name, person.display_name, *person.name.split(), person.handle):
            if quoting.names(name, said):
                matches = await matching_people(directory, name)
                if [each.id for each in matches] == [person.id] and not could_be_more(directory, name, matches, None):
                    return name
        return ""

    def _names_a_colleague(self, said: str) -> bool:
        known, asker = self.access.directory.staff.known.values(), self.access.person
        colleagues = (each for each in known if each.has_authority and each.id != asker.id)
        words = set(words_of(said))
        names = (name for each in colleagues for name in (each.handle, *each.name.split()))
        return any(words.issuperset(words_of(name)) and quoting.names(name, said) for name in names)

    async def _channel(self, name: str, channel: str, rest: str) -> Basis:
        label = await self.access.directory.label_of(channel)
        is_named = quoting.names(label, rest) or quoting.names(f"#{channel}", rest)
        self.as_named[name] = label if is_named else "here"
        if is_named:
            return Basis.QUOTED
        return Basis.DEFAULT if channel == self.here and "#" not in rest else Basis.FOREIGN

    async def _day(self, name: str, given: str, _rest: str) -> Basis:
        if given == NONE:
            return Basis.RESOLVED
        day = datetime.fromisoformat(given).date()
        self.as_named[name] = f"{day:%a} {given} (today is {written(self.access.person.today())})"
        basis = self._basis_of_day(day)
        return Basis.RESOLVED if basis is Basis.QUOTED and given != day.isoformat() else basis

    def _basis_of_day(self, day: date) -> Basis:
        if typed := _ISO_DAY.findall(self.said):
            return Basis.QUOTED if day.isoformat() in typed else Basis.FOREIGN
        today = self.access.person.today()
        return Basis.RESOLVED if today <= day <= today + timedelta(DAYS_AHEAD) else Basis.FOREIGN

    async def _repeat(self, _field: str, _given: str, _rest: str) -> Basis:
        """Its tool has already checked that it is a schedule."""
        return Basis.RESOLVED


def _forms(schema: object) -> list[Json]:
    """The schema, and the alternatives that it offers."""
    if not isinstance(schema, dict):
        return []
    return [schema, *(form for key in ("anyOf", "oneOf") for each in schema.get(key, ()) for form in _forms(each))]


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, list):
        yield from (leaf for inner in value for leaf in _leaves(inner))
    elif isinstance(value, dict):
        # The fields of one item have no order, so the longest stands for it.
        yield max(_leaves(list(value.values())), key=len, default="")
    else:
        yield _as_text(value)


def _as_text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
