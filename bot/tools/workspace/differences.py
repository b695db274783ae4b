"""An edit's before and after, as a card shows them. If "before" changes, so does this text, and a new card asks."""

from collections import Counter
from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice

from bot.wording import one_line

# Aligning two texts takes time that grows at least with the square of their lines, so long ones are not aligned.
ALIGNED_LINES = 150
SHORT_CHARACTERS = 400


def field_changes(before: dict[str, str], after: dict[str, str]) -> str:
    return "\n".join(
        f"{name}: {one_line(before[name])} → {one_line(value)}"
        if max(len(before[name]), len(value)) <= SHORT_CHARACTERS
        else f"{name}:\n{text_changes(before[name], value)}"
        for name, value in after.items()
    )


def text_changes(before: str, after: str) -> str:
    old, new = before.splitlines(), after.splitlines()
    if old == new:
        return "No change."
    if max(len(old), len(new)) > ALIGNED_LINES:
        return "\n".join([*_only_in(old, new, "-"), *_only_in(new, old, "+")]) or "The same lines, in another order."
    lines = islice(unified_diff(old, new, n=1, lineterm=""), 2, None)
    return "\n".join("…" if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in lines).removeprefix("…\n")


def _only_in(lines: list[str], others: list[str], sign: str) -> Iterator[str]:
    unmatched = Counter(others)
    for line in lines:
        unmatched[line] -= 1
        if unmatched[line] < 0:
            yield f"{sign} {line}"
