"""`tests`: the decisions that a file expects, put to the gate's own judge."""

from dataclasses import dataclass

from bot.access.access import People
from bot.access.policies import Policy
from bot.admin.actor import Actor
from bot.errors import NoAccess
from bot.gate.judge import Judge
from bot.insight.explain import explain, usual_surface
from bot.policy_file.names import Names
from bot.runs.agents import answering_agent
from bot.wording import clip, listed, one_line
from bot.yaml_nodes import Node
from policy import principals
from policy.decision import Row, Verdict
from policy.facts import Mark, Surface

ROWS = [str(int(row)) for row in Row]


@dataclass(frozen=True)
class Expectation:
    node: Node
    person: str
    surface: Surface
    channel: str | None
    agent: str | None
    """With none, whichever would answer there."""
    call: str
    after: Mark | None
    verdict: Verdict
    row: int | None

    async def miss(self, people: People, judge: Judge, policy: Policy) -> str | None:
        """What happens instead, if anything."""
        with self.node.blamed():
            try:
                access = await people.access(self.person, policy=policy)
            except NoAccess as refusal:
                return self._unless(Verdict.REFUSE, None, str(refusal))
            named = self.agent and Actor(policy, people.directory).require_agent(self.agent)
            found = await explain(
                judge,
                access,
                agent=named or answering_agent(access, self.channel),
                surface=self.surface,
                channel=self.channel,
                call=self.call,
                after=self.after,
            )
        # A mistyped call is refused whatever the policy says, and so tests nothing.
        if found.fault:
            return f"{self._subject} is not a call that could run. {found.fault}"
        return self._unless(found.decision.verdict, found.decision.row, found.decision.reason)

    @property
    def _subject(self) -> str:
        return f"Line {self.node.line}: “{clip(one_line(self.call), 80)}”"

    def _unless(self, verdict: Verdict, row: int | None, reason: str) -> str | None:
        if verdict is self.verdict and self.row in (None, row):
            return None
        return f"{self._subject}: expected {_outcome(self.verdict, self.row)}, got {_outcome(verdict, row)}. {reason}"


async def expectation(names: Names, node: Node) -> Expectation:
    fields = node.fields(["person", "call", "expect"], ["place", "agent", "after", "row"])
    kind, person = principals.split(await names.who(fields["person"]))
    if kind != "user":
        raise fields["person"].fault("`person` is one @person, or agent:NAME for a service agent.")
    surface, channel = await _place(names, fields["place"]) if "place" in fields else (usual_surface(person), None)
    return Expectation(
        node=node,
        person=person,
        surface=surface,
        channel=channel,
        agent=fields["agent"].text() if "agent" in fields else None,
        call=fields["call"].text(),
        after=Mark(fields["after"].choice([Mark.COLLEAGUE, Mark.OUTSIDE])) if "after" in fields else None,
        verdict=Verdict(fields["expect"].choice(list(Verdict))),
        row=int(fields["row"].choice(ROWS)) if "row" in fields else None,
    )


async def _place(names: Names, node: Node) -> tuple[Surface, str | None]:
    word, _, channel = one_line(node.text()).partition(" ")
    if word.startswith(("#", "<#")):
        return Surface.MENTION, await names.channel(node)
    if word.lower() not in list(Surface) or (channel and word.lower() == Surface.DM):
        raise node.fault(f"`place` is a #channel, or {listed(Surface, 'or')}, or both, as in “voice #launch”.")
    return Surface(word.lower()), await names.channel(node, channel) if channel else None


def _outcome(verdict: Verdict, row: int | None) -> str:
    return f"{verdict} by row {int(row)}" if row else verdict
