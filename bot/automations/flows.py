"""Turning on approves flows: text from a named origin may go to a step's targets."""

from collections.abc import Iterable

from bot.access.access import Access
from bot.slack.directory import Directory
from bot.tools.tool import Plan
from policy.facts import ToolFacts
from policy.principals import Who
from policy.sources import Source
from storage.connections import Connection, Transport

WEBHOOK = "webhook:"


def read_by(tool: ToolFacts, connection: Connection, plan: Plan) -> set[str]:
    """The origins that a step's result is expected to have. For a search that names none, those that it finds now."""
    if connection.transport is not Transport.BUILT_IN:
        return {f"connection:{connection.name}"}
    if tool.is_change:
        return set()
    targets = plan.named_targets or plan.targets
    return {Source(each.kind, each.value, "").flow for each in targets} | (
        {"directory:"} if tool.name == "slack_find_person" else set()
    )


async def private_among(actor: Access, origins: Iterable[str], reached: frozenset[Who]) -> frozenset[str]:
    """The origins that someone who is reached may not be able to read. Who can read an app is never known."""
    found = set()
    for origin in origins:
        kind, _, value = origin.partition(":")
        if reached != actor.alone and not await actor.may_show([Source(kind, value, "")], reached):
            found.add(origin)
    return frozenset(found)


async def in_words(directory: Directory, origin: str) -> str:
    kind, _, value = origin.partition(":")
    match kind:
        case "channel":
            return await directory.label_of(value)
        case "project":
            return f"the project {value}"
        case "webhook":
            return "the webhook's body"
        case "directory":
            return "the staff directory"
    return value
