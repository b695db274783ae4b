"""`agents`. Whatever an agent's entry leaves out is as for a new agent."""

from collections.abc import Callable
from difflib import unified_diff
from functools import partial

from bot.access.policies import Policy
from bot.admin import agents, limits
from bot.admin.actor import Edit
from bot.admin.approvers import set_for_agent
from bot.policy_file import approvers, grants
from bot.policy_file.changes import Changes
from bot.policy_file.names import Names
from bot.yaml_nodes import Node
from policy import principals
from policy.facts import Mode
from storage.base import Json
from storage.policies import DEFAULT_AGENT, Agent, approvers_from

KEYS = (
    "service",
    "draft",
    "mode",
    "model",
    "instructions",
    "guidance",
    "skills",
    "limits",
    "approvers",
    "channels",
    "grants",
)


async def written(names: Names, policy: Policy, agent: Agent) -> Json:
    channels = [principals.channel(channel) for channel, name in _chosen(policy).items() if name == agent.name]
    everything = {
        "service": agent.service,
        "draft": agent.draft,
        "mode": agent.mode,
        "model": agent.model,
        "instructions": agent.instructions,
        "guidance": agent.guidance,
        "skills": agent.skills,
        "limits": {unit: value for unit in limits.CEILINGS if (value := getattr(agent, limits.column_of(unit)))},
        "approvers": agent.approvers and await approvers.written(names, approvers_from(agent.approvers)),
        "channels": tuple([await names.written(channel) for channel in channels]),
        "grants": await grants.written(names, policy, agent.name),
    }
    return {key: value for key, value in everything.items() if value}


async def change(changes: Changes, section: Node) -> None:
    actor, wanted = changes.actor, section.entries()
    if DEFAULT_AGENT not in wanted:
        raise section.fault(f"`agents` lacks `{DEFAULT_AGENT}`, which answers wherever no other is chosen.")
    for name, node in wanted.items():
        with node.blamed():
            if (service := node.fields(optional=KEYS).get("service")) and service.flag():
                changes.names.expect_service(name)
    # A daily limit can need a price for every agent's model, so it goes before they change, and comes after.
    _change_daily_limits(changes, section, lifted=True)
    for name, node in wanted.items():
        with node.blamed():
            await _change_one(changes, name, node)
    await _change_channels(changes, section)
    for name in sorted(actor.policy.agents.keys() - wanted.keys()):
        changes.add(section, await agents.remove(actor, changes.models, changes.outbox, name), "-", with_reply=True)
    _change_daily_limits(changes, section, lifted=False)


async def _change_one(changes: Changes, name: str, node: Node) -> None:
    actor, fields = changes.actor, node.fields(optional=KEYS)
    now = actor.policy.agents.get(name) or Agent(name=name)
    service = "service" in fields and fields["service"].flag()
    if name not in actor.policy.agents:
        told = f"+ Created the {'service ' * service}agent {name}."
        changes.add(node, agents.create(actor, name, service=service), told)
    elif service != now.service:
        kind = "a service agent, so it needs `service: true`" if now.service else "not a service agent"
        raise fields.get("service", node).fault(f"{name} is {kind}. To change that, remove it first.")

    def differ(key: str, before: object, after: object, edit: Callable[[], Edit], at: Node | None = None) -> None:
        if before != after:
            with (at := at or fields.get(key, node)).blamed():
                changes.add(at, edit(), f"~ {name}, {key}:{_difference(before, after)}")

    if (draft := _is_draft(node)) != now.draft:
        with (at := fields.get("draft", node)).blamed():
            edit = await agents.set_draft(actor, name, draft=draft)
            is_in_use = draft and name in _chosen(actor.policy).values()
            changes.add(at, edit, f"~ {name}, draft:{_difference(now.draft, draft)}", with_reply=is_in_use)
    mode = Mode(fields["mode"].choice(list(Mode))) if "mode" in fields else Mode.STANDARD
    differ("mode", now.mode, mode, partial(agents.set_mode, actor, name, mode))
    for key, set_text in (("instructions", agents.set_instructions), ("guidance", agents.set_guidance)):
        text = fields[key].text().strip() if key in fields else ""
        differ(key, getattr(now, key), text, partial(set_text, actor, name, text))

    skills = fields["skills"].entries() if "skills" in fields else {}
    for skill in sorted(now.skills.keys() - skills.keys()):
        changes.add(node, agents.remove_skill(actor, name, skill), "-", with_reply=True)
    for skill, at in skills.items():
        text = at.text().strip()
        differ(f"skill {skill}", now.skills.get(skill), text, partial(agents.add_skill, actor, name, skill, text), at)

    given = _limits_in(node)
    values = {unit: _limit(unit, given.get(unit)) for unit in limits.CEILINGS if unit != limits.DAILY}

    def set_limits(*, lifted: bool) -> None:
        for unit, value in values.items():
            if (value is None) == lifted:
                edit = partial(limits.set_limit, actor, changes.models, name, unit, value)
                differ(f"limit on {unit}", getattr(now, limits.column_of(unit)), value, edit, given.get(unit))

    # At no step may a cost limit hold for a model with no price.
    set_limits(lifted=True)
    typed = fields["model"].text() if "model" in fields else "default"
    model = None if typed in ("", "default") else typed
    differ("model", now.model, model, partial(agents.set_model, actor, changes.models, name, model))
    set_limits(lifted=False)

    deciding = approvers_from(now.approvers) if now.approvers else None
    if (wanted := await approvers.wanted(changes.names, fields.get("approvers"), deciding)) != deciding:
        with (at := fields.get("approvers", node)).blamed():
            changes.add(at, await set_for_agent(actor, name, wanted), "~", with_reply=True)
    await grants.change(changes, name, fields["grants"].items() if "grants" in fields else [], node)


def _change_daily_limits(changes: Changes, section: Node, *, lifted: bool) -> None:
    actor, entries = changes.actor, section.entries()
    for name in sorted(entries.keys() | actor.policy.agents.keys()):
        given = _limits_in(entries[name]).get(limits.DAILY) if name in entries else None
        before, after = (actor.policy.agents.get(name) or Agent(name=name)).max_daily_cost, _limit(limits.DAILY, given)
        if before != after and (after is None) == lifted:
            with (at := given or entries.get(name, section)).blamed():
                edit = limits.set_limit(actor, changes.models, name, limits.DAILY, after, alone=True)
                changes.add(at, edit, f"~ {name}, limit on {limits.DAILY}:{_difference(before, after)}")


async def _change_channels(changes: Changes, section: Node) -> None:
    wanted: dict[str, tuple[str, Node]] = {}
    for name, node in section.entries().items():
        given = node.entries().get("channels")
        for at in given.one_or_more() if given and given.value != [] else ():
            other, earlier = wanted.setdefault(await changes.names.channel(at), (name, at))
            if other != name:
                raise at.fault(f"A channel has one agent, and line {earlier.line} gives this one to {other}.")
    now = _chosen(changes.actor.policy)
    # A channel whose agent goes, or is a draft, gets another only if the file names it there.
    released = {name for name, node in section.entries().items() if not _is_draft(node)}
    given_up = {channel: (DEFAULT_AGENT, section) for channel, name in now.items() if name in released}
    for channel, (name, at) in (given_up | wanted).items():
        if name != now.get(channel, DEFAULT_AGENT):
            changes.add(at, await agents.use(changes.actor, name, channel), "~", with_reply=True)


def _chosen(policy: Policy) -> dict[str, str]:
    """By channel. People's choices for their own DMs are theirs."""
    places = [(*principals.split(place), name) for place, name in sorted(policy.choices.items())]
    return {slack_id: name for kind, slack_id, name in places if kind == "channel"}


def _is_draft(agent: Node) -> bool:
    draft = agent.entries().get("draft")
    return draft is not None and draft.flag()


def _limits_in(agent: Node) -> dict[str, Node]:
    given = agent.entries().get("limits")
    return given.fields(optional=limits.CEILINGS) if given else {}


def _limit(unit: str, node: Node | None) -> float | None:
    if node is None:
        at_first: float | None = getattr(Agent(name=""), limits.column_of(unit))
        return at_first
    with node.blamed():
        return limits.parse_limit(unit, node.text())


def _difference(before: object, after: object) -> str:
    old, new = (
        "" if each is None else str(each).lower() if isinstance(each, bool) else str(each) for each in (before, after)
    )
    if len(old + new) < 100 and not any(map(str.isspace, old + new)):
        return f" {old or 'none'} → {new or 'none'}"
    lines = list(unified_diff(old.split("\n") if old else [], new.split("\n") if new else [], n=0, lineterm=""))[2:]
    return "".join(f"\n    {line[0]} {line[1:]}" for line in lines if not line.startswith("@@"))
