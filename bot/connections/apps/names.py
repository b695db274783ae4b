"""Finds the names that an app's result gives to ids, in JSON or in text."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from bot.wording import words_of
from storage.base import Json

IDS = ("id", "uuid", "gid", "key", "number")
NAMES = ("name", "title", "subject", "summary", "filename", "displayname", "fullname", "label")
BROKEN_VALUES = 20
SHORT_RESULT_CHARACTERS = 50_000
LINE_CHARACTERS = 500
"""A longer line is prose, and is not searched."""

_ID = r"(?P<id>[\w.-]{1,100})"
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_NAME_THEN_ID = re.compile(rf"(?P<name>[^(\[]+)[(\[](?:[^()\[\]]*, )?(?:id\b[:= ] ?|#){_ID}[)\],]", re.IGNORECASE)
_ID_THEN_NAME = re.compile(
    rf"(?:id[:= ] ?)?(?:(?P<hash>#)|\[)?(?=[\w.-]*\d){_ID}(?:\]:? |: | [-–—] | {{2}}|(?(hash) |\t))(?P<name>[^\t]+)"
)
_KEY = re.compile(r"(?:^|[,;|] ?| (?=\w+=))([A-Za-z_]+(?: (?i:id|name))?)(?:: |=)")
_JSON_START = re.compile(r'^(?:[^\n{\[]{0,100}: )?(?=\{\s*"|\[\s*[{\[])', re.MULTILINE)


@dataclass(frozen=True)
class Naming:
    name: str
    kind: str = ""
    """What the id belongs to, where the result says so: `owner` for the owner of a file, `file` for `file_id`."""


def namings_in(result: str) -> Mapping[str, set[Naming]]:
    """By id. The calls of one turn all search the same results, so many short ones are cached, and a few long ones."""
    return (_in_short if len(result) <= SHORT_RESULT_CHARACTERS else _in_long)(result)


def _search(result: str) -> Mapping[str, set[Naming]]:
    found: defaultdict[str, set[Naming]] = defaultdict(set)
    values, text = _split(result)
    for record, kind in _records([*values, *_records_in_text(text)]):
        for its_id, naming in _namings(record, kind):
            found[its_id].add(naming)
    return dict(found)


_in_short, _in_long = lru_cache(maxsize=256)(_search), lru_cache(maxsize=16)(_search)


def _split(result: str) -> tuple[list[object], str]:
    """The JSON values in a result, and the text around them."""
    values, rest, at, failures = [], [], 0, 0
    for start in _JSON_START.finditer(result):
        if start.start() < at:
            continue
        try:
            value, end = json.JSONDecoder().raw_decode(result, start.end())
        except (ValueError, RecursionError):
            # Each failure takes time in proportion to the whole text.
            if (failures := failures + 1) == BROKEN_VALUES:
                break
        else:
            values.append(value)
            rest.append(result[at : start.start()])
            at = end
    return values, "\n".join([*rest, result[at:]])


def _records(values: list[object]) -> Iterator[tuple[Json, str]]:
    waiting: list[tuple[object, str]] = [(values, "")]
    while waiting:
        value, kind = waiting.pop()
        if isinstance(value, list):
            waiting += ((each, "") for each in value)
        elif isinstance(value, dict):
            yield value, kind
            waiting += ((each, "".join(words_of(key)) if "id" in value else "") for key, each in value.items())


def _namings(record: Json, kind: str) -> Iterator[tuple[str, Naming]]:
    fields = {"".join(words_of(key)): value for key, value in record.items() if type(value) in (str, int)}

    def name(prefix: str) -> str:
        return next((str(fields[prefix + each]) for each in NAMES if fields.get(prefix + each)), "")

    own = [key for key in IDS if key in fields]
    yield from ((str(fields[key]), Naming(name(""), kind)) for key in own if name(""))
    others = [words for words in map(words_of, record) if words[1:] and words[-1] == "id" and "".join(words) in fields]
    for words in others:
        prefix = "".join(words[:-1])
        if its_name := name(prefix) or (name("") if not own and len(others) == 1 else ""):
            yield str(fields[f"{prefix}id"]), Naming(its_name, prefix)


def _records_in_text(text: str) -> Iterator[Json]:
    """Reads tables, `key: value` pairs, and lists such as `Budget (id: 11)` or `11: Budget`."""
    record: Json = {}
    columns: list[str] = []
    for whole in text.splitlines():
        line = _BULLET.sub("", whole.strip().replace("**", "")) if len(whole) <= LINE_CHARACTERS else ""
        cells = [cell.strip() for cell in re.split(r"[|\t]", line.strip("|"))]
        pairs = _KEY.split(line)
        fields = dict(zip(pairs[1::2], (each.strip("\"' ") for each in pairs[2::2]), strict=True))
        if record and (not fields or record.keys() & fields.keys()):
            yield record
            record = {}
        if len(cells) > 1 and any(words_of(cell) in (["id"], [*words_of(cell)[:1], "id"]) for cell in cells):
            columns = cells
        elif len(cells) == len(columns):
            yield dict(zip(columns, cells, strict=True))
        elif listed := _NAME_THEN_ID.match(line) or (len(fields) < 2 and _ID_THEN_NAME.fullmatch(line)):
            yield {"id": listed["id"], "name": listed["name"].strip("\"' ")}
        else:
            record |= fields
    yield record
