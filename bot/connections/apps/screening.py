"""Keeps one call of an app away from Behalf's own files, and its result away from what a rule forbids."""

import json
import os.path
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import gettempdir
from urllib.parse import unquote

from bot.connections.apps import named_resources
from bot.connections.apps.definitions import Definition, words_in
from bot.connections.apps.targets import VALUE_CHARACTERS, Targets, is_in_repository, is_shallow, leaves
from bot.connections.own_files import OwnFiles
from bot.errors import NoAccess
from bot.tools.tool import Caller
from policy.facts import Effect, Kind, Rule
from policy.resources import resource
from policy.rulebook import Rulebook
from storage.base import Json
from storage.connections import Connection, Transport

# A long result is screened in pieces, so that other requests get their turn. A name can straddle two of them.
PIECE_CHARACTERS = 100_000
OVERLAP = 5000

OWN_FILE = "That could be one of my own files, which I never hand out or change. If it is another, give its whole path."
OWN_FOLDER = "That folder holds my own files, which I never hand out or change. Name a file or another folder in it."

# A read whose name has only these words goes down into folders, but gives only names.
LISTING = frozenset(words_in("branch dir directory files folder git list log ls recursive status tree"))
# With these words too it gives only names, unless its description says that it looks into the files.
FINDING = LISTING | {"file", "find", "glob", "search"}
# Instructions speak of this name in passing, as in "copy it to `.env`, then". What it holds is masked in any case.
IN_PASSING = re.compile(r"""(?<=\w )[`'"(]\.env[`'")](?!:)""")
INTO_FILES = frozenset(words_in("content contents grep line lines regex text"))


@dataclass(frozen=True)
class Screen:
    """Its methods look at the disk, so call them in a thread."""

    own: OwnFiles
    caller: Caller
    connection: Connection
    definition: Definition
    given: Json
    targets: Targets
    address: str
    is_near: bool
    """Whether its server could be on this machine."""

    def check_input(self) -> None:
        """Raises `NoAccess` if the call could touch one of Behalf's own files."""
        roots = self._roots()
        paths = [each for path in self.targets.paths for each in self._readings(path, roots)]
        if any(self.own.include(each) or (self.is_near and self.own.match(each)) for each in paths):
            raise NoAccess(OWN_FILE)
        if not self._may_see_this_disk:
            return
        # Any argument could be a path, and any word of a command.
        is_a_search = "search" in self._name and not self.caller.tool.is_change
        texts = {text for name, text in leaves("", self.given) if not (is_a_search and name == "query")}
        words = {word for text in texts for word in re.split(r"[\s\"'`<>|;&=(),]+", text) if self.caller.tool.runs_code}
        if self._finds_own_file(texts | words, roots):
            raise NoAccess(OWN_FILE)
        if is_shallow(self.definition) or self._gives_only_names:
            return
        # Over HTTP, `/` is far more often the top of the app's own folders.
        folders = [each for each in paths if self._is_program or each != "/"]
        if len(roots) <= 1:
            # Its root is unknown, and could be any folder above them.
            below = [path for path in self.targets.paths if posixpath.normpath(path) != "."]
            folders += [each for path in below for each in self._readings(path, self.own.folders_above) if each != "/"]
        if any(map(self.own.lie_within, folders)):
            raise NoAccess(OWN_FOLDER)

    def reason_to_withhold(self, result: str, beside: object = None) -> str | None:
        """`beside` is what came with the text, and may be all that says where it is from."""
        rules = self._forbidding()
        if not (rules or self._looks_for_own_files):
            return None
        whole = f"{result}\n{json.dumps(beside)}"
        pieces = (whole[at : at + PIECE_CHARACTERS + OVERLAP] for at in range(0, len(whole), PIECE_CHARACTERS))
        return next(filter(None, (self._named_in(named_resources.unescaped(each), rules) for each in pieces)), None)

    def _named_in(self, text: str, rules: list[Rule]) -> str | None:
        shallow = is_shallow(self.definition)
        # A list of one folder may show a protected name, and a file may speak of another.
        paths = {path for path in named_resources.paths_in(text) if path.startswith("/") or not shallow}
        roots = self._roots()
        starts = roots | {each for path in self.targets.paths for each in self._readings(path, roots)}
        if self._looks_for_own_files and self._finds_own_file(
            named_resources.paths_in(IN_PASSING.sub("", text)), starts
        ):
            return "one of my own files, which I never hand out"
        named = list(named_resources.things_in(text, rules, self.connection.mappings))
        if any(rule.pattern.kind == "file" for rule in rules):
            starts |= set() if is_in_repository(self.definition) else named_resources.folders_above(rules)
            whole = {each for path in paths for each in (path, *self._readings(path, starts))}
            whole |= {os.path.realpath(each) for each in whole if self._is_program and each.startswith("/")}
            named += [resource("file", each) for each in whole if each.strip()]
        as_read = replace(self.caller.tool, kind=Kind.READ)
        is_forbidden = Rulebook(rules).bearing_on(self.caller.access.principal, as_read, named)
        return "something that a rule forbids me to read for you" if is_forbidden else None

    @property
    def _name(self) -> list[str]:
        return words_in(self.definition.name)

    @property
    def _is_program(self) -> bool:
        return self.connection.transport is Transport.PROGRAM

    @property
    def _may_see_this_disk(self) -> bool:
        names_a_folder_here = str(self.given.get("repo") or self.given.get("repository")).startswith(("/", "~"))
        return self.is_near and (names_a_folder_here or not is_in_repository(self.definition))

    @property
    def _looks_for_own_files(self) -> bool:
        return self._may_see_this_disk and not is_shallow(self.definition) and not LISTING.issuperset(self._name)

    @property
    def _gives_only_names(self) -> bool:
        finds = FINDING.issuperset(self._name) and INTO_FILES.isdisjoint(words_in(self.definition.description))
        return not self.caller.tool.is_change and (finds or LISTING.issuperset(self._name))

    def _forbidding(self) -> list[Rule]:
        """The rules against reading. One such as `site:*` names no site, and would match any word with a dot."""
        access, as_read = self.caller.access, replace(self.caller.tool, kind=Kind.READ)
        return [
            rule
            for rule in access.policy.rules
            if rule.effect is Effect.NEVER
            and rule.applies(access.principal, as_read)
            and (rule.pattern.kind == "file" or any(map(str.isalnum, rule.pattern.value)))
        ]

    def _roots(self) -> set[str]:
        """Where a program starts a relative path: in a folder that its command names, or in its own empty one."""
        if not self._is_program:
            return set()
        words = (word.rpartition("=")[2] for word in shlex.split(self.address))
        folders = (each for word in words for each in self._readings(word, ()))
        return {str(Path(gettempdir(), "behalf-app")), *filter(os.path.isdir, folders)}

    def _finds_own_file(self, paths: Iterable[str], starts: set[str]) -> bool:
        """A server's root can be any folder above them, so every one is tried."""
        starts = starts | self.own.folders_above
        short = (path for path in paths if len(path) <= VALUE_CHARACTERS and "\n" not in path and "\0" not in path)
        whole = {each for path in short for each in self._readings(path, starts)}
        return any(map(self.own.include, filter(os.path.isfile, {*whole, *map(posixpath.normpath, whole)})))

    def _readings(self, path: str, starts: Iterable[str]) -> Iterator[str]:
        """The whole paths that a server could take this for."""
        bare = unquote(re.sub(r"(?i)^file:(//[^/]*)?", "", path.strip().strip("\"'"))).replace("\0", "")
        expanded = os.path.expanduser(re.sub(r"^\$(HOME|\{HOME\})", "~", bare))  # noqa: PTH111
        for each in {path, expanded, expanded.replace("\\", "/")}:
            if each.startswith("/"):
                yield each
            # Some servers put their root before a path that begins with a slash too.
            yield from (posixpath.join(start, each.lstrip("/")) for start in starts if each.strip("/"))
