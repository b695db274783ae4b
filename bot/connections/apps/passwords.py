"""Finds the secrets in a call's input, which no card shows."""

import json
from collections.abc import Iterable, Iterator

from bot.connections.apps.arguments import CHOICES, referred_to
from bot.connections.apps.definitions import words_in
from bot.tools.tool import MASK
from storage.base import Json

# A shorter secret turns up in ordinary text by chance.
SCRUBBED_CHARACTERS = 4

ANYWHERE_IN_A_NAME = frozenset(words_in("passcode passphrase passwd password pwd"))
LAST_IN_A_NAME = frozenset(words_in("apikey authorization credential credentials cvc cvv otp pass pin secret token"))
KEYS = frozenset(words_in("access api encryption license private secret signing"))
# After one of these words, a token only marks a position in a list.
CURSORS = frozenset(words_in("continuation cursor next page pagination sync"))
# Forms and headers come as pairs: `{"name": "Password", "value": …}`.
LABELS = ("name", "key", "label", "field", "element")
LABELLED = ("value", "text")


def masked(schema: Json, given: Json) -> tuple[Json, list[str]]:
    """The input with a mask in place of each secret, and those secrets."""
    secrets: list[str] = []

    def mask(value: object, described: list[object], is_secret: bool) -> object:
        parts = _parts(described, schema)
        is_secret = is_secret or any(part.get("format") == "password" or part.get("writeOnly") for part in parts)
        if isinstance(value, dict):
            is_pair = any(_labels_a_secret(value.get(label)) for label in LABELS)
            hidden = {name for name in value if is_secret or _names_a_secret(name) or (is_pair and name in LABELLED)}
            return {name: mask(inner, list(_of_field(name, parts)), name in hidden) for name, inner in value.items()}
        if isinstance(value, list):
            items = [part.get(key) for part in parts for key in ("items", "prefixItems")]
            return [mask(inner, items, is_secret) for inner in value]
        if not is_secret or value in (None, "") or isinstance(value, bool):
            return value
        secrets.append(str(value))
        return MASK

    shown = mask(given, [schema], False)
    assert isinstance(shown, dict)
    return shown, secrets


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    """The longest goes first, since one secret can hold another."""
    for secret in sorted((each for each in secrets if len(each) >= SCRUBBED_CHARACTERS), key=len, reverse=True):
        for spelling in (secret, json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]):
            text = text.replace(spelling, MASK)
    return text


def _names_a_secret(name: str) -> bool:
    words = words_in(name)
    if not words or not CURSORS.isdisjoint(words[-2:-1]):
        return False
    if words[-1] in ("key", "value"):
        return not KEYS.isdisjoint(words[-2:-1]) or not ANYWHERE_IN_A_NAME.isdisjoint(words)
    return words[-1] in LAST_IN_A_NAME or not ANYWHERE_IN_A_NAME.isdisjoint(words)


def _labels_a_secret(label: object) -> bool:
    """`New password` labels a secret, and the title `Password policy` does not."""
    words = words_in(label) if isinstance(label, str) else []
    return _names_a_secret("_".join(words)) and words[-1] in {*ANYWHERE_IN_A_NAME, *LAST_IN_A_NAME, "key"}


def _parts(described: list[object], schema: Json) -> list[Json]:
    """Every part of the schema that could describe one value. References can go in a circle."""
    found: dict[int, Json] = {}
    waiting = list(described)
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, dict) and part and id(part) not in found:
            found[id(part)] = part
            waiting += [referred_to(part, schema), *(part.get(key) for key in (*CHOICES, "then", "else"))]
    return list(found.values())


def _of_field(name: str, parts: list[Json]) -> Iterator[object]:
    for part in parts:
        fields = part.get("properties")
        yield fields[name] if isinstance(fields, dict) and name in fields else part.get("additionalProperties")
