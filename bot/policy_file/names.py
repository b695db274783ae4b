"""People, groups and channels in a file. An export writes them as Slack's mentions, whose id outlives a rename."""

import re

from bot.admin.actor import Actor
from bot.admin.agents import by_channel
from bot.admin.who import parse_holder
from bot.policy_file.schema import ApproversEntry
from bot.slack.identity import service_id, service_of
from bot.yaml_nodes import Node
from policy import principals
from policy.facts import Approvers
from policy.principals import ANYONE, EVERYONE, Who

_OPENINGS = {"user": "<@", "channel": "<#", "group": "<!subteam^"}
_LABELLED = re.compile(r"<[^<>|]+\|[@#]?([^<>]+)>")


class Names:
    def __init__(self, actor: Actor) -> None:
        self._actor = actor
        self._in_policy = _named_by(actor)
        self._found: dict[str, Who] = {}
        self.notes: list[str] = []
        self.services: set[str] = set()

    async def prefetch(self) -> None:
        """Looks up all names at once, since Slack's rate limits forbid asking about each."""
        named, directory = [principals.split(who) for who in self._in_policy], self._actor.directory
        await directory.people_by_id(slack_id for kind, slack_id in named if kind == "user")
        await directory.conversations.expect(slack_id for kind, slack_id in named if kind == "channel")

    def expect_service(self, agent: str) -> None:
        """The file may name a service agent that it also creates."""
        self.services.add(agent)
        self._found[service_id(agent)] = principals.user(service_id(agent))

    async def written(self, who: Who) -> str:
        kind, slack_id = principals.split(who)
        if kind not in _OPENINGS:
            return who
        if service_of(slack_id):
            return slack_id
        label = await self._label(who)
        return f"{_OPENINGS[kind]}{slack_id}{f'|{label}' if label else ''}>"

    async def who(self, typed: str, node: Node) -> Who:
        """Whoever the policy names already is found, even if they have left."""
        typed = typed.strip()
        if typed not in self._found:
            with node.blamed():
                who = self._found[typed] = await parse_holder(self._actor, typed, self._in_policy)
            # Someone may have changed the name and left the id, which is what counts.
            if (found := _LABELLED.fullmatch(typed)) and await self._label(who) not in ("", found[1]):
                self.notes.append(f"Line {node.line}: {typed} means {await self.written(who)}, since the id counts.")
        return self._found[typed]

    async def all_of(self, typed: list[str], node: Node) -> list[Who]:
        return list(dict.fromkeys([await self.who(each, at) for each, at in node.paired(typed)]))

    async def channel(self, typed: str, node: Node) -> str:
        typed = typed.strip()
        kind, slack_id = principals.split(await self.who(typed if typed.startswith(("#", "<")) else f"#{typed}", node))
        if kind != "channel":
            raise node.fault(f"{node.name} needs a #channel.")
        return slack_id

    async def approvers(self, entry: ApproversEntry | None, node: Node, now: Approvers | None) -> Approvers | None:
        """Keeps the order of `now` if it names the same people, so that another order is no change."""
        if entry is None:
            return None
        named = [EVERYONE if who == ANYONE else who for who in await self.all_of(entry.who, node.at("who"))]
        channel = None if entry.channel is None else await self.channel(entry.channel, node.at("in"))
        who = now.who if now and set(now.who) == set(named) else tuple(dict.fromkeys(named))
        return Approvers(who, entry.second_person, channel)

    async def _label(self, who: Who) -> str:
        (kind, slack_id), directory = principals.split(who), self._actor.directory
        if kind == "user":
            person = (await directory.people_by_id([slack_id])).get(slack_id)
            label = person.handle if person else ""
        elif kind == "channel":
            channel = await directory.channels.get(slack_id)
            label = channel.name if channel else ""
        else:
            label = (await directory.groups.handles()).get(slack_id, "")
        return re.sub("[<>|]", "", label)


def _named_by(actor: Actor) -> list[Who]:
    policy, rules = actor.policy, [rule for rule in actor.policy.rules if not rule.personal]
    approvers = [each.named_approvers for each in policy.agents.values() if each.named_approvers]
    approvers += [rule.approvers for rule in rules if rule.approvers]
    channels = [each.channel for each in approvers if each.channel]
    channels += [rule.pattern.value for rule in rules if rule.pattern.kind == "channel" and rule.pattern.value != "*"]
    return sorted(
        {
            *(grant.who for held in policy.grants.values() for grant in held),
            *(rule.who for rule in rules),
            *(who for each in approvers for who in each.who),
            *map(principals.channel, [*channels, *by_channel(policy)]),
        }
    )
