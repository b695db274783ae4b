"""`tests`: the decisions that a file expects, put to the gate's own judge."""

from dataclasses import dataclass

from bot.access.access import People
from bot.access.policies import Policy
from bot.admin.actor import Actor
from bot.errors import NoAccess
from bot.gate.judge import Judge
from bot.insight.explain import explain, usual_surface
from bot.policy_file.names import Names
from bot.policy_file.schema import ExpectationEntry
from bot.runs.agents import answering_agent
from bot.wording import clip, listed, one_line
from bot.yaml_nodes import Node
from policy import principals
from policy.decision import Verdict
from policy.facts import Surface


@dataclass(frozen=True)
class Expectation:
    node: Node
    entry: ExpectationEntry
    person: str
    surface: Surface
    channel: str | None

    async def miss(self, people: People, judge: Judge, policy: Policy) -> str | None:
        """Says what happens instead, or `None` if the test passes."""
        with self.node.blamed():
            try:
                access = await people.access(self.person, policy=policy)
            except NoAccess as refusal:
                return self._unless(Verdict.REFUSE, None, str(refusal))
            named = self.entry.agent and Actor(policy, people.directory).require_agent(self.entry.agent)
            found = await explain(
                judge,
                access,
                agent=named or answering_agent(access, self.channel),
                surface=self.surface,
                channel=self.channel,
                call=self.entry.call,
                after=self.entry.after,
            )
        # A mistyped call is refused whatever the policy says, and so tests nothing.
        if found.fault:
            return f"{self._subject} is not a call that could run. {found.fault}"
        return self._unless(found.decision.verdict, found.decision.row, found.decision.reason)

    @property
    def _subject(self) -> str:
        return f"Line {self.node.line}: “{clip(one_line(self.entry.call), 80)}”"

    def _unless(self, verdict: Verdict, row: int | None, reason: str) -> str | None:
        expect, by_row = self.entry.expect, self.entry.row
        if verdict is expect and by_row in (None, row):
            return None
        return f"{self._subject}: expected {_outcome(expect, by_row)}, got {_outcome(verdict, row)}. {reason}"


async def expectation(names: Names, entry: ExpectationEntry, node: Node) -> Expectation:
    kind, person = principals.split(await names.who(entry.person, node.at("person")))
    if kind != "user":
        raise node.at("person").fault("`person` is one @person, or agent:NAME for a service agent.")
    if entry.place is None:
        return Expectation(node, entry, person, usual_surface(person), None)
    return Expectation(node, entry, person, *await _surface_and_channel(names, entry.place, node.at("place")))


async def _surface_and_channel(names: Names, typed: str, node: Node) -> tuple[Surface, str | None]:
    word, _, channel = one_line(typed).partition(" ")
    if word.startswith(("#", "<#")):
        return Surface.MENTION, await names.channel(typed, node)
    if word.lower() not in list(Surface) or (channel and word.lower() == Surface.DM):
        raise node.fault(f"`place` is a #channel, or {listed(Surface, 'or')}, or both, as in “voice #launch”.")
    return Surface(word.lower()), await names.channel(channel, node) if channel else None


def _outcome(verdict: Verdict, row: int | None) -> str:
    return f"{verdict} by row {int(row)}" if row else verdict
