"""`approvers`, of an agent or of a rule."""

from dataclasses import replace

from bot.policy_file.names import Names
from bot.yaml_nodes import Node
from policy import principals
from policy.facts import Approvers
from policy.principals import ANYONE, EVERYONE
from storage.base import Json


async def written(names: Names, approvers: Approvers) -> Json:
    return {
        "who": tuple([await names.written(who) for who in approvers.who]),
        **({"not-requester": True} if approvers.second_person else {}),
        **({"in": await names.written(principals.channel(approvers.channel))} if approvers.channel else {}),
    }


async def wanted(names: Names, node: Node | None, now: Approvers | None) -> Approvers | None:
    """`now` itself if only the order of the names differs."""
    if node is None:
        return None
    fields = node.fields(["who"], ["not-requester", "in"])
    whos = [EVERYONE if who == ANYONE else who for who in await names.all_of(fields["who"])]
    second_person = "not-requester" in fields and fields["not-requester"].flag()
    channel = await names.channel(fields["in"]) if "in" in fields else None
    read = Approvers(tuple(dict.fromkeys(whos)), second_person, channel)
    return replace(read, who=now.who) if now and set(now.who) == set(whos) else read
