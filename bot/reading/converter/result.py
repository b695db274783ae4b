"""What reading a file gives, and the limits on it."""

from dataclasses import dataclass

CHARACTERS = 20_000_000
PICTURES = 20
ILLUSTRATIONS = 8
"""The limit on pictures that stand beside text, which matter less than scans and cost the model as much."""

LOCKED = "It is encrypted. I need a copy without a password."
EMPTY = "It is empty."


class Unreadable(Exception):
    """Its message is for the person, and quotes nothing of the file."""


@dataclass(frozen=True)
class Image:
    data: bytes
    media_type: str
    label: str = ""
    """Where in the file it is, such as "page 3". It quotes nothing."""


@dataclass(frozen=True)
class Reading:
    text: str
    pictures: tuple[Image, ...]
    shape: str
    """What the file is, such as "a PDF of 12 pages". It quotes nothing."""
    caveat: str
    """What was left out, or may be wrong. It quotes nothing."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentences(*each: str) -> str:
    return " ".join(filter(None, each))


def pages_named(numbers: list[int]) -> str:
    """Such as "pages 2, 5 to 9". A very long list ends in a count."""
    present = set(numbers)
    firsts = [number for number in sorted(present) if number - 1 not in present]
    lasts = [number for number in sorted(present) if number + 1 not in present]
    runs = [str(first) if first == last else f"{first} to {last}" for first, last in zip(firsts, lasts, strict=True)]
    more = f" and {sum(number >= firsts[10] for number in present):,} more" if runs[10:] else ""
    return f"{'page' if len(present) == 1 else 'pages'} {', '.join(runs[:10])}{more}"
