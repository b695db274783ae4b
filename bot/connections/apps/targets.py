"""The resources that a call's arguments name, so that rules reach inside apps."""

import os.path
import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from bot.connections.apps.definitions import Definition, words_in
from bot.errors import Problem
from bot.wording import clip
from policy.resources import TREE, Resource, resource
from storage.base import Json
from storage.connections import Connection, Transport

NOTHING = "none"
"""The mapping for an argument that only looks like a resource."""

TARGET_LIMIT = 1000
VALUE_CHARACTERS = 4096

# The kind of resource that an argument names, by the last word of its name.
KINDS = {
    **dict.fromkeys(("path", "paths", "file", "files", "filename", "filepath", "dir", "directory", "folder"), "file"),
    **dict.fromkeys(("filenames", "filepaths", "dirs", "directories", "folders", "cwd", "workdir"), "file"),
    **dict.fromkeys(("source", "sources", "src", "destination", "destinations", "dest", "dst"), "file"),
    **dict.fromkeys(("url", "urls", "uri", "link", "href", "domain", "host", "hostname"), "site"),
    **dict.fromkeys(("to", "cc", "bcc", "email", "emails", "recipient", "recipients", "attendees"), "email"),
}
BASES = ("repo_path", "cwd")
# A tool whose name has only these words stays on the path that it is given, and does not go down into folders.
SHALLOW = frozenset(words_in("contents create directory edit file files get info list media multiple or read sizes"))
SHALLOW |= {"text", "update", "with", "write"}
DEEP_ARGUMENTS = frozenset(("recursive", "recurse", "depth", "glob", "pattern"))

_WEB_ADDRESS = re.compile(r"(?:https?|ftp|wss?):\S*", re.IGNORECASE)
_ONE_EMAIL = re.compile(r"(?:mailto:)?[^\s<>@/:]+@[^\s<>@/:]+\.[^\s<>@/:]+")


@dataclass(frozen=True)
class Targets:
    resources: tuple[Resource, ...]
    addresses: list[str]
    """Web addresses, which the app may fetch."""
    unlocated: list[str]
    """Paths that only the app can resolve."""
    paths: list[str]
    """Every path, as it was written."""


def targets_of(connection: Connection, definition: Definition, given: Json, secrets: Collection[str] = ()) -> Targets:
    named = list(_named(connection, given, secrets))
    if len(named) > TARGET_LIMIT or any(len(value) > VALUE_CHARACTERS for _, _, value in named):
        raise Problem(f"One call can name {TARGET_LIMIT:,} things, of up to {VALUE_CHARACTERS:,} characters each.")
    found: list[Resource] = []
    paths: list[str] = []
    for argument, kind, value in named:
        try:
            if "\0" in value or (kind == "site" and "\\" in value) or _escapes(argument, kind, value):
                raise ValueError
            if kind == "file":
                paths.append(_under_base(argument, value, definition, given))
                found += _files(connection, definition, paths[-1])
            else:
                found.append(resource(kind, value))
        except ValueError:
            raise Problem(f"I can't tell which {kind} “{clip(value, 80)}” names, so rules could not hold.") from None
    relative = [each.value for each in found if each.kind == "file" and not each.value.startswith("/")]
    shifting = [value for _, kind, value in named if kind == "file" and _may_lead_elsewhere(value)]
    addresses = [value for _, kind, value in named if kind == "site"]
    unlocated = [] if is_in_repository(definition) else relative + shifting
    return Targets(tuple(dict.fromkeys(found)), addresses, unlocated, paths)


def is_in_repository(definition: Definition) -> bool:
    """In a hosted repository a path is relative by nature, and is no file of any machine."""
    return not {"repo", "repository"}.isdisjoint(definition.schema["properties"])


def is_shallow(definition: Definition) -> bool:
    return SHALLOW.issuperset(words_in(definition.name)) and DEEP_ARGUMENTS.isdisjoint(definition.schema["properties"])


def _escapes(argument: str, kind: str, value: str) -> bool:
    """Joined names tend to end up in an address, where `acme/x/../secret` and `acme/secret?` are `acme/secret`."""
    is_joined = "/" in argument and kind not in ("file", "site", "email")
    return is_joined and (bool(re.search(r"[?#%]", value)) or not {"", ".", ".."}.isdisjoint(value.split("/")))


def _may_lead_elsewhere(path: str) -> bool:
    """A server may fill in variables and wildcards, and has a /proc/self of its own."""
    return bool(re.search(r"/proc/(thread-)?self/", path) or (re.search(r"[$*]", path) and not os.path.lexists(path)))


def _named(connection: Connection, given: Json, secrets: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """Yields the argument, kind and value of each resource that the input names."""
    for argument, exact in leaves("", given):
        value = exact.strip()
        kind = connection.mappings.get(argument) or KINDS.get("".join(words_in(argument)[-1:]))
        if kind == "file" and _has_a_second_reading(connection, exact):
            yield argument, kind, posixpath.join(".", exact)
        # A password can look like an address, and targets are shown and recorded.
        if kind == NOTHING or not (value or kind == "file") or (kind is None and exact in secrets):
            continue
        if kind not in (None, "file", "site", "email"):
            yield argument, kind, value
        elif value.lower().startswith("file:"):
            yield argument, "file", unquote(urlsplit(value).path)
        elif kind == "site" or _WEB_ADDRESS.fullmatch(value):
            yield argument, "site", value
        elif kind == "file" or (kind is None and _is_local_path(connection, value)):
            yield argument, "file", value or "."
        elif kind == "email" or (len(value) <= 320 and _ONE_EMAIL.fullmatch(value)):
            yield from ((argument, "email", word) for word in re.split(r"[\s,;<>()]+", value) if "@" in word[1:])
    for joined, kind in connection.mappings.items():
        parts = [given.get(argument) for argument in joined.split("/")]
        if len(parts) > 1 and None not in parts:
            yield joined, kind, "/".join(str(part).strip() for part in parts)


def _is_local_path(connection: Connection, value: str) -> bool:
    """Text can begin with a slash too, but hardly with a folder of this machine."""
    is_one_line = len(value) <= VALUE_CHARACTERS and "\n" not in value
    if connection.transport is not Transport.PROGRAM or not value.startswith("/") or not is_one_line:
        return False
    top = posixpath.normpath(value).lstrip("/").partition("/")[0]
    return bool(top) and os.path.isdir(f"/{top}")  # noqa: PTH112


def _has_a_second_reading(connection: Connection, path: str) -> bool:
    """A server that knows no addresses and trims no spaces takes `file:/../a` for a relative path."""
    is_address = path.lower().startswith("file:") or _WEB_ADDRESS.fullmatch(path) is not None
    return path != path.strip() or (is_address and (connection.transport is Transport.PROGRAM or ".." in path))


def leaves(argument: str, value: object) -> Iterator[tuple[str, str]]:
    """Every value at any depth, under the nearest name."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(name, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(argument, inner)
    elif value is not None and not isinstance(value, bool):
        yield argument, str(value)


def _under_base(argument: str, path: str, definition: Definition, given: Json) -> str:
    base = next((given[name] for name in BASES if name in given and name in definition.schema["properties"]), "")
    return path if argument in BASES else posixpath.join(str(base), path)


def _files(connection: Connection, definition: Definition, path: str) -> list[Resource]:
    """The path, where it really leads if it is on this machine, and all that a call on a folder could touch."""
    paths = [path]
    is_local = connection.transport is Transport.PROGRAM and path.startswith("/")
    if is_local:
        # Servers differ on whether `..` or a link is resolved first.
        paths += [os.path.realpath(path), os.path.realpath(posixpath.normpath(path))]
    folders = [each for each in paths if not (is_local and os.path.isfile(each))]  # noqa: PTH113
    trees = [] if is_shallow(definition) else folders
    # A .git folder holds a copy of every file beside it.
    trees += [found[1] for each in paths if (found := re.match(r"(.*?)/\.git(/|$)", posixpath.normpath(each)))]
    return [resource("file", each) for each in (*paths, *(f"{tree}{TREE}" for tree in trees))]
