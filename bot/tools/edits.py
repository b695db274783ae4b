"""Before and after, as a card shows an edit."""

from difflib import unified_diff
from itertools import islice

from bot.wording import clip, one_line

# Comparing takes time that grows with the square of the lines.
COMPARED_LINES = 2000


def field_changes(before: dict[str, str], after: dict[str, str]) -> str:
    return "\n".join(
        f"{name}: {clip(one_line(before[name]), 400)} → {clip(one_line(value), 400)}" for name, value in after.items()
    )


def text_changes(before: str, after: str) -> str:
    old, new = before.splitlines(), after.splitlines()
    if max(len(old), len(new)) > COMPARED_LINES:
        return f"{len(old):,} lines → {len(new):,} lines"
    lines = islice(unified_diff(old, new, n=1, lineterm=""), 2, None)
    return (
        "\n".join("…" if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in lines).removeprefix("…\n")
        or "No change."
    )
