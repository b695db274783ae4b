"""The resources that an app's result names. A search can return text from what its input never named."""

import html
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import unquote

from bot.connections.apps.targets import VALUE_CHARACTERS
from policy.facts import Rule
from policy.resources import NORMALISERS, Resource, resource

# No real path is deeper, and matching one takes time by the square of its depth.
DEEPEST = 100

_ESCAPE = re.compile(r"\\{1,8}(?:u([0-9a-fA-F]{4})|([/\"])|[nrt])")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_FROM_THE_ROOT = re.compile(r"(?<![\w/.~-])/[^\n\t\":]+")
_STRETCH = re.compile(r"([^\n\t\"'`<>|:;,=#?*()\[\]{}]+)(:?)")
# What grep sets between a file's name and a line beside the match.
_LINE_NUMBER = re.compile(r"-\d{1,7}-")
_FIELD = re.compile(r"(?<![\w-])([\w-]+)[\"']? ?[:=] ?[\"']?([^\s\"',;{}\[\]]+)")
_EMAIL = r"(?<![\w.+-])[\w.+-]+@[\w.-]+"
_DOTTED = r"(?<![\w.@-])[\w-]+(?:\.[\w-]+)+"
# Projects, documents and automations are Behalf's own, so no app can be quoting one.
SPELLINGS = {"email": _EMAIL, "site": _DOTTED, "table": _DOTTED, "channel": r"\b[CG][A-Z0-9]{8,}\b"}


def unescaped(text: str) -> str:
    """Without the escapes of JSON, addresses, HTML and terminals."""
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else found[2] or "\n", text)
    return _COLOUR.sub("", html.unescape(unquote(text))).encode(errors="replace").decode()


def paths_in(text: str) -> set[str]:
    """Whole paths, and relative ones that look like a file's and not like a word. Names can hold spaces."""
    text = text.replace("file://localhost/", "/")
    text = f"{text}\n{_LINE_NUMBER.sub(':', text)}"
    found = {each.strip() for each in _FROM_THE_ROOT.findall(text)}
    for stretch, colon in _STRETCH.findall(text):
        words = stretch.split()
        alone = {stretch.strip(), *words[-1:] * bool(colon), *(word for word in words if "/" in word)}
        for path in (each.rstrip(".!") for each in alone):
            if path.startswith(("/", "~/")) or "." in posixpath.basename(path) or (colon and "/" in path):
                # A diff puts `a/` or `b/` before each path.
                found |= {path, path.removeprefix("a/").removeprefix("b/")}
    return {path for path in found if len(path) <= VALUE_CHARACTERS and path.count("/") <= DEEPEST and "\0" not in path}


def folders_above(rules: Iterable[Rule]) -> set[str]:
    """Where a relative path would have to start, to lead into what these rules protect."""
    patterns = (rule.pattern.value for rule in rules if rule.pattern.kind == "file")
    fixed = (PurePosixPath(pattern.partition("*")[0]) for pattern in patterns if pattern.startswith("/"))
    return {str(folder) for path in fixed for folder in path.parents}


def things_in(text: str, rules: list[Rule], mappings: dict[str, str]) -> Iterator[Resource]:
    """Whatever could be a resource, other than a file, of a kind that these rules name."""
    kinds = {rule.pattern.kind for rule in rules}
    added = kinds - NORMALISERS.keys()
    named = {(kind, each) for kind in kinds & SPELLINGS.keys() for each in re.findall(SPELLINGS[kind], text)}
    named |= {(kind, value) for kind, value in _fields(text, mappings) if kind in kinds & {*added, *SPELLINGS}}
    for names in (each.rstrip(".").split("/") for each in set(re.findall(r"[\w./-]+", text)) if added):
        for kind in added:
            # One word alone is taken for a name only in an app where an admin has mapped that kind.
            for length in range(1 if kind in mappings.values() else 2, 4):
                runs = ("/".join(names[at : at + length]) for at in range(len(names) - length + 1))
                named |= {(kind, run.removesuffix(".git")) for run in runs}
    for kind, value in named:
        with suppress(ValueError):
            yield resource(kind, value[:VALUE_CHARACTERS])


def _fields(text: str, mappings: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The kind and value of each `name: value`, and of those that a mapping joins."""
    latest: dict[str, str] = {}
    for name, value in _FIELD.findall(text):
        latest[name] = value
        yield name.lower().removesuffix("_name"), value
        for joined, kind in mappings.items():
            names = joined.split("/")
            if name in names and latest.keys() >= set(names):
                yield kind, "/".join(latest[each] for each in names)
