"""A flow names where text comes from, such as `channel:C1`. Turn on lets it reach a step's targets."""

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
    """The flows that a step's result should hold. For a search of everything, those that it finds today."""
    if connection.transport is not Transport.BUILT_IN:
        return {f"connection:{connection.name}"}
    if tool.is_change:
        return set()
    targets = plan.named_targets or plan.targets
    found = {Source(each.kind, each.value, "").flow for each in targets}
    return found | {"directory:"} if tool.name == "slack_find_person" else found


async def private_among(actor: Access, flows: Iterable[str], reached: frozenset[Who]) -> frozenset[str]:
    """The flows that someone who is reached may be unable to read. An app's readers are never known."""
    found = set()
    for flow in flows:
        kind, _, value = flow.partition(":")
        if reached != actor.alone and not await actor.may_show([Source(kind, value, "")], reached):
            found.add(flow)
    return frozenset(found)


async def in_words(directory: Directory, flow: str) -> str:
    kind, _, value = flow.partition(":")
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
