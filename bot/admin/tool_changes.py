"""What a server has changed about a tool, in the words that an admin reads before accepting it."""

from bot.connections import definitions
from bot.connections.definitions import Definition
from bot.wording import clip, one_line, some
from storage.base import Json
from storage.connections import AppTool


def difference(row: AppTool, room: int) -> str:
    """Empty if it is as it was accepted. `room` is for its new description."""
    if not row.latest or row.latest == row.accepted:
        return ""
    before, after = definitions.accepted(row), Definition(**row.latest)
    parts = []
    if before.hints != after.hints:
        parts.append(f"its hints, which now sort it as {after.kind}")
    if before.schema != after.schema:
        parts.append(f"its input ({_of_fields(before.schema['properties'], after.schema['properties'])})")
    if before.description != after.description:
        parts.append(f"its description, now “{clip(one_line(after.description), room)}”")
    return "; ".join(parts)


def _of_fields(old: Json, new: Json) -> str:
    fields = {
        "adds": new.keys() - old.keys(),
        "drops": old.keys() - new.keys(),
        "changes": {name for name in old.keys() & new.keys() if old[name] != new[name]},
    }
    parts = [f"{verb} {clip(some(sorted(names)), 150)}" for verb, names in fields.items() if names]
    return "; ".join(parts) or "other constraints"
