"""A rule's resource, from what was typed. A spelling that no call could match is refused, with the right one.

A name that matches nothing today but could tomorrow is accepted, and `rule_warnings` tells of it.
"""

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from bot.access.access import project_name
from bot.access.policies import Policy
from bot.connections.apps.targets import NOTHING
from bot.errors import Mistake, Problem
from bot.wording import clip, did_you_mean, listed, quoted
from policy.facts import Effect
from policy.resources import NORMALISERS, PERSON, Resource, resource

PATTERN_CHARACTERS = 500

_NAMES = {
    "project": re.compile(r"[\w*][\w*-]{0,39}"),
    "connection": re.compile(r"[a-z*][a-z0-9_*-]{0,23}"),
    "automation": re.compile(r"[a-z0-9*][a-z0-9_*-]{0,39}"),
}
_IN_QUOTES = re.compile(r"""["“”„`]([^"“”„`]+)["“”„`]|['‘]([^'‘’]+)['’]""")
_WHO = re.compile(r"\sfor\s+(?:<?[@#!]\S+|everyone|anyone)$", re.IGNORECASE)
# The wildcards of shells and of SQL. Only a file's name is likely to hold a real `%`.
_SHELL_WILDCARDS = re.compile(r"\?|\{[^{}]*,[^{}]*\}|\[\w-\w\]")
_OTHER_WILDCARDS = re.compile(rf"{_SHELL_WILDCARDS.pattern}|\B%|%\B")
# In a joined value such as owner/repo/path, only arguments with these names can hold slashes of their own.
_WITH_SLASHES = re.compile(r"(?i)(branch|file|key|path|ref)$")


def mapped_kinds(policy: Policy) -> set[str]:
    return {each for connection in policy.connections.values() for each in connection.mappings.values()}


def kind_and_value(policy: Policy, typed: str) -> tuple[str, str]:
    kind, colon, value = _unquoted(typed).partition(":")
    kind, value = kind.strip().lower(), _unquoted(value)
    known = list(dict.fromkeys([*NORMALISERS, PERSON, *sorted(mapped_kinds(policy) - {NOTHING})]))
    if not colon or kind not in known:
        kinds = [f"{each}:" for each in known]
        raise Mistake(
            f"A resource starts with {listed(kinds, 'or')}, as in project:launch.{did_you_mean(f'{kind}:', kinds)}"
        )
    if len(value) > PATTERN_CHARACTERS:
        raise Problem(f"That resource is too long: the limit is {PATTERN_CHARACTERS} characters.")
    return kind, value


def understood(policy: Policy, effect: Effect, kind: str, value: str) -> Resource:
    """A channel or a colleague is given by id."""
    if value == "*":
        return resource(kind, value)
    try:
        _refuse_other_syntax(kind, value)
        match kind:
            case "project" | "connection" | "automation":
                return Resource(kind, _name(kind, value))
            case "doc":
                return _doc(value)
            case "email":
                return _email(value)
            case "site":
                return _site(effect, value)
            case "file":
                return _file(effect, value)
            case "table":
                return _table(policy, value)
        return _mapped(policy, kind, value)
    except ValueError:
        typed = quoted(f"{kind}:{value}")
        raise Mistake(f"{typed} doesn't name one thing. Write it like {_example(kind)}, one to a rule.") from None


def _example(kind: str) -> str:
    values = {"doc": "hr/Salaries", "email": "*@rival.example", "site": "rival.example", "file": "/srv/hr/**"}
    return f"{kind}:{(values | {'table': 'shop.pay', 'project': 'launch'}).get(kind, 'NAME')}"


def _rewrite(why: str, kind: str, *values: str) -> Mistake:
    return Mistake(f"{why} Write {listed([f'{kind}:{clip(value, 200)}' for value in values], 'or')}")


def _unquoted(text: str) -> str:
    found = _IN_QUOTES.fullmatch(text.strip())
    return (found[1] or found[2] if found else text).strip()


def _refuse_other_syntax(kind: str, value: str) -> None:
    if (whom := _WHO.search(value)) and (kind != "doc" or "@" in whom[0]):
        raise _rewrite("Whom a rule is for is no part of its resource.", kind, value[: whom.start()])
    if value.lower().startswith(f"{kind}:") and kind != "file":
        raise _rewrite("The kind is there twice.", kind, value.partition(":")[2])
    wildcards = _SHELL_WILDCARDS if kind == "file" else _OTHER_WILDCARDS
    if kind != "doc" and "://" not in value and wildcards.search(value):
        raise _rewrite("The only wildcard is *.", kind, wildcards.sub("*", value))
    if re.search(rf"[\s,;]{kind}:\S", value) or (kind == "table" and re.search(r"[,;|]", value)):
        raise ValueError


def _name(kind: str, value: str) -> str:
    name = project_name(value)
    # `hr/*` means all of hr.
    whole = re.sub(r"[/.]\*+$|/$", "", name)
    if not _NAMES[kind].fullmatch(whole):
        if kind == "project" and "/" in name.strip("/"):
            raise _rewrite("A project's name has no slash.", "doc", value)
        raise ValueError
    return whole


def _doc(value: str) -> Resource:
    project, slash, title = value.partition("/")
    if not slash or not title.strip():
        raise Mistake("Name a document as doc:PROJECT/TITLE, with * for any part.")
    if _unquoted(title) != title.strip():
        raise _rewrite("Quotes would count as part of the title.", "doc", f"{project}/{_unquoted(title)}")
    return resource("doc", f"{_name('project', project)}/{title}")


def _email(value: str) -> Resource:
    pattern = resource("email", value)
    domain = pattern.value.rpartition("@")[2]
    if domain != "localhost" and not re.search(r"[.*]", domain):
        meant = [f"{pattern.value}.*"] if "@" in value else [f"{domain}@*", f"*@{domain}.*"]
        raise _rewrite("An address ends in a whole domain.", "email", *meant)
    return pattern


def _site(effect: Effect, value: str) -> Resource:
    pattern = resource("site", value)
    path = urlsplit(value if "://" in value else f"//{value}").path.strip("/*")
    is_number = re.fullmatch(r"[\d.]+", pattern.value)
    if is_number and (path.isdecimal() or pattern.value.count(".") != 3):
        raise _rewrite("Give a whole address, or a range with *.", "site", "192.0.2.7", "192.0.2.*")
    if pattern.value in ("http", "https"):
        raise ValueError
    if path and effect is Effect.ALLOW:
        raise _rewrite("A rule covers a whole site, not a part of one.", "site", pattern.value)
    return pattern


def _file(effect: Effect, value: str) -> Resource:
    if address := re.match(r"(?i)(?:file:|(?=//))(?://(?:localhost(?=/))?)?", value):
        value = f"/{unquote(value[address.end() :])}"
    if "\\" in value and "/" not in value:
        raise _rewrite("Folders are set apart by /.", "file", re.sub(r"^\w:", "", value).replace("\\", "/"))
    if re.search(r"[,;]\s*/|://", value):
        raise ValueError
    # In other tools `**.csv` reaches into folders, and whoever writes it means that.
    path = resource("file", re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", value)).value
    if path.startswith(("~", "$")) or not {".", ".."}.isdisjoint(path.split("/")):
        raise Mistake("Give a file's whole path, as in file:/srv/hr/**.")
    # Otherwise `never any file:*.env` would protect no file that is named by its whole path.
    is_anchored = effect is Effect.ALLOW or re.match(r"/|\*\*/|\*+$", path)
    return Resource("file", path if is_anchored else f"**/{path}")


def _table(policy: Policy, value: str) -> Resource:
    pattern = resource("table", value)
    parts = pattern.plain.value.split(".")
    if not all(parts):
        raise _rewrite(
            "A part of that name is missing.", "table", ".".join([*filter(None, parts[:-1]), parts[-1] or "*"])
        )
    if len(parts) > 3:
        raise _rewrite("A rule names a table, not a column.", "table", ".".join(parts[:3]))
    database = policy.connections.get(parts[0])
    if len(parts) == 3 and database and database.is_sqlite and not fnmatchcase("main", parts[1]):
        why = f"{parts[0]} has no schema {parts[1]}, and a rule names no column."
        raise _rewrite(why, "table", f"{parts[0]}.{parts[2]}", f"{parts[0]}.{parts[1]}")
    return pattern


def _mapped(policy: Policy, kind: str, value: str) -> Resource:
    """An admin's own kind has a known shape only if it is always joined from several arguments."""
    pattern = resource(kind, value)
    mappings = (each.mappings.items() for each in policy.connections.values())
    shapes = [arguments.split("/") for each in mappings for arguments, mapped in each if mapped == kind]
    if not shapes or any(_fits(pattern.value, shape) for shape in shapes):
        return pattern
    count = len(shapes[0])
    parts = [part for part in re.sub(r"^\S+?(://[^/]+/|@[^:]+:)|\.git$", "", pattern.value).split("/") if part]
    parts = parts[1:] if len(parts) > count and "." in parts[0] else parts
    gap = ["*"] * (count - len(parts))
    meant = dict.fromkeys(["/".join([*parts, *gap][:count]), "/".join([*gap, *parts][:count])])
    raise _rewrite(f"A {kind} is named as {'/'.join(shapes[0])}.", kind, *meant)


def _fits(value: str, shape: list[str]) -> bool:
    parts = value.split("/")
    if len(shape) == 1:
        return True
    if not all(parts) or re.search(r"^git@|\.git$", value):
        return False
    if len(parts) > len(shape):
        return bool(_WITH_SLASHES.search(shape[-1]))
    return len(parts) == len(shape) or "*" in value
