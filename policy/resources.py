"""The things that rules protect, each in one normal spelling."""

import posixpath
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile
from urllib.parse import urlsplit

import idna

TREE = "/**"
PERSON = "person"
"""The kind of a DM's recipient. An admin may also map an app's argument to it."""

# Phones and word processors put these in place of the keyboard's quotes and hyphen.
_PLAIN_PUNCTUATION = str.maketrans("‘’“”„‐–—", '\'\'"""---')
# People put these between the parts of a table's name, and around them.
_TABLE_PUNCTUATION = str.maketrans("/\\:", "...", "\"'`[]")
_HOST = re.compile(r"[a-z0-9_*-]+(?:\.[a-z0-9_*-]+)*|[0-9a-f:.]+")
_ADDRESS = re.compile(r"(?:[^<>@]*<)?(?:mailto:)?(?:([^\s<>@,;:]*)@)?([^\s<>@]+)>?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Resource:
    """Make one with `resource`. In a rule, `*` in the value is a wildcard."""

    kind: str
    value: str

    def __str__(self) -> str:
        return f"{self.kind}:{self.value}"

    @property
    def user_id(self) -> str | None:
        """Whom it names, if it was made by `colleague`."""
        found = re.fullmatch(r"<@(\w+)>", self.value) if self.kind == PERSON else None
        return found[1].upper() if found else None

    @property
    def is_whole_folder(self) -> bool:
        return self.kind == "file" and f"/{self.value}".endswith(TREE)

    @property
    def plain(self) -> "Resource":
        """The spelling in which it is compared: `shop/pay` and `"shop"."pay"` are both the table `shop.pay`."""
        if self.kind != "table":
            return self
        return Resource("table", re.sub(r" ?\. ?", ".", self.value.translate(_TABLE_PUNCTUATION)))

    def with_containers(self) -> tuple["Resource", ...]:
        """This resource and whatever holds it, since a rule on a container covers its contents."""
        if self.kind == "doc":
            return self, Resource("project", self.value.partition("/")[0])
        if self.kind == "email":
            mailbox, _, domain = self.value.rpartition("@")
            return self, Resource("email", f"{mailbox.partition('+')[0]}@{domain}")
        if self.kind == "table":
            # A rule may leave out the connection, or the schema, or both: `sales.public.orders`.
            parts = self.value.split(".", 2)
            shorter = (parts[1:], parts[::2], parts[2:]) if len(parts) == 3 else ()
            return self, *(Resource("table", ".".join(each)).plain for each in (parts, *shorter))
        if self.kind == "file":
            parts = self.value.split("/")
            folders = ("/".join(parts[:end]) or "/" for end in range(1, len(parts)))
            return self, *(Resource("file", folder) for folder in folders)
        return (self,)

    def matches(self, other: "Resource") -> bool:
        """Whether this pattern names `other` itself."""
        if self.kind != other.kind:
            return False
        if self.kind == "table":
            return _text_matches(self.plain.value, other.plain.value)
        if "*" not in self.value:
            return self.value == other.value
        if self.kind == "file" and self.value != "*":
            return _path_matches(self.value, other.value)
        return _text_matches(self.value, other.value)

    def includes(self, other: "Resource") -> bool:
        """Whether this pattern surely covers all that the pattern `other` does."""
        if other.kind == "file" and self not in (other, Resource("file", "*")):
            # A `*` would match the text `**`, but not all that it stands for.
            folder = "/".join(takewhile(lambda name: name != "**", other.value.split("/")))
            return other.value != "*" and bool(folder) and self.covers(Resource("file", folder))
        return self.covers(other)

    def covers(self, other: "Resource") -> bool:
        """Whether this pattern names `other`, or what holds it."""
        return self.matches(other) or any(map(self.matches, other.with_containers()[1:]))

    def could_match_within(self, other: "Resource") -> bool:
        """Whether `other` is all of a folder, `/srv/**`, and this pattern could name something in it."""
        if self.kind != "file" or not other.is_whole_folder:
            return False
        if other.value == "**":
            # `**` is the whole of `.`, which is how the root of a hosted repository is named.
            return not self.value.startswith("/")
        parts = self.value.split("/")
        folder = other.value.removesuffix(TREE)
        return any(_path_matches("/".join(parts[:end]), folder) for end in range(1, len(parts) + 1))


def resource(kind: str, value: str) -> Resource:
    """Normalise a resource or a pattern. Raises `ValueError` if the value names nothing.

    Admins can add kinds of their own, such as `repo`.
    """
    normal = NORMALISERS.get(kind, fold)(value.strip())
    if not normal:
        raise ValueError(f"{kind}: needs one name after the colon")
    return Resource(kind, normal)


def colleague(user_id: str) -> Resource:
    """A person in Slack is named by their id, since they can change their handle."""
    return resource(PERSON, f"<@{user_id}>")


def fold(text: str) -> str:
    """One spelling for names that differ only in case, spacing, curly quotes or invisible characters."""
    visible = "".join(char for char in text if unicodedata.category(char) != "Cf")
    # It is normalised twice, since folding the case can leave a letter apart from its accent.
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    return " ".join(folded.translate(_PLAIN_PUNCTUATION).split())


def normal_host(host: str) -> str:
    labels = idna.uts46_remap(host, std3_rules=False).rstrip(".").split(".")
    return ".".join(label if label.isascii() else idna.alabel(label).decode() for label in labels)


def _site(value: str) -> str:
    url = urlsplit(value if "://" in value else f"//{value}")
    return _host(url.hostname or "")


def _email(value: str) -> str:
    found = _ADDRESS.fullmatch(value)
    domain = _host(found[2]) if found else ""
    return f"{(found[1] or '*').casefold()}@{domain}" if found and domain else ""


def _host(value: str) -> str:
    host = normal_host(value)
    return host if _HOST.fullmatch(host) else ""


def _file(value: str) -> str:
    path = posixpath.normpath(unicodedata.normalize("NFC", value)) if value else ""
    return "/" + path.lstrip("/") if path.startswith("/") else path


def _doc(value: str) -> str:
    return "/".join(fold(part) for part in value.split("/", 1))


NORMALISERS: dict[str, Callable[[str], str]] = {
    "project": fold,
    "doc": _doc,
    "channel": str.upper,
    "email": _email,
    "site": _site,
    "file": _file,
    "table": fold,
    "connection": fold,
    "automation": fold,
}


def _text_matches(pattern: str, text: str) -> bool:
    if "*" not in pattern:
        return pattern == text
    # Titles may hold `?` and `[`, so only `*` is special.
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))


def _path_matches(pattern: str, path: str) -> bool:
    """`*` stays within one name, and `**` spans any number of names."""
    names = path.split("/")
    reached = {0}
    for part in pattern.split("/"):
        if not reached:
            break
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _text_matches(part, names[at])}
    return len(names) in reached
