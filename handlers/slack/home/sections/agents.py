"""Named agents: what each is told, where it answers, and whether people can choose it."""

from bot.admin import agents
from bot.admin.who import parse_channel
from bot.models.models import Models
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from bot.slack.outbox import Outbox
from bot.wording import clip, counted, one_line, some
from handlers.slack.home import lists
from handlers.slack.home.entries import Entries
from handlers.slack.home.section import Section, joined
from handlers.slack.home.sections import approvers, grants, limits, skills
from handlers.slack.home.visit import Visit
from policy import principals
from policy.facts import Mode
from storage.base import Json
from storage.policies import DEFAULT_AGENT, Agent

CHANNELS_NAMED = 10
DRAFT = "Only admins can try it until you release it."
SERVICE = "It acts as itself, for organisation keys and admins' automations."
# Slack allows an option 75 characters of explanation.
MODES = agents.MODES | {Mode.AUTO: "A reviewer model passes what was plainly asked for. The rest asks."}

section = Section(position=40, for_admins=True)


@section.summary
async def count(visit: Visit) -> list[Block]:
    drafts = sum(agent.draft for agent in visit.policy.agents.values())
    return listing.row(
        "What each is told, and where it answers",
        counted(len(visit.policy.agents), "agent"),
        counted(drafts, "draft") if drafts else "",
    )


@section.page("Agents")
async def listing(visit: Visit, models: Models) -> list[Block]:
    async def row(agent: Agent) -> list[Block]:
        return blocks.named_row(agent.name, _state(visit, models, agent), one.button("Manage", agent.name))

    rows = await lists.listed(visit, list(visit.policy.agents.values()), row, words=lambda agent: agent.name, empty="")
    return blocks.actions(create.button("Create an agent", style="primary")) + rows


@section.page(parent=listing)
async def one(visit: Visit, name: str, models: Models) -> list[Block]:
    agent = _agent(visit, name)
    told = clip(one_line(agent.instructions), 300) or "No instructions of its own"
    granted = sorted({connection for holder, connection, _ in visit.policy.grants if holder == name})
    in_channels = [] if name == DEFAULT_AGENT or agent.service else [channels.button("Edit", name)]
    trial = [] if agent.service else [try_out.button("Try it", name, style="primary")]
    return [
        blocks.header(name),
        blocks.small_print(_state(visit, models, agent)),
        *blocks.actions(*trial, *_life_buttons(agent)),
        blocks.DIVIDER,
        *blocks.named_row("Instructions, model and mode", told, settings.button("Edit", name)),
        *blocks.named_row("Grants", some(granted) if granted else "No tools yet", grants.listing.button("Open", name)),
        *blocks.named_row(
            "Approvers", await approvers.of_agent(visit, agent), approvers.for_agent.button("Edit", name)
        ),
        *blocks.named_row("Channels", await _where(visit, name), *in_channels),
        *blocks.named_row("Limits", limits.in_words(visit, agent), limits.edit.button("Edit", name)),
        blocks.DIVIDER,
        *skills.rows(agent),
    ]


@section.form("Create an agent", "Create", words="agent create")
async def create(visit: Visit) -> list[Block]:
    draft = fields.checkbox("draft", "Keep it as a draft", DRAFT, checked=True)
    service = fields.checkbox("service", "A service agent", SERVICE, checked=False)
    return [
        fields.labelled(
            "Name", fields.text("name", example="support", limit=40), hint="Small letters, with no spaces."
        ),
        _instructions(""),
        fields.labelled("Kind", service, hint="This can't be changed later.", optional=True),
        fields.labelled("Release", draft, optional=True),
    ]


@create.saves
async def save_new(visit: Visit, entries: Entries) -> None:
    name = entries.text("name").lower()
    with entries.about("name") as edits:
        draft, service = bool(entries.text("draft")), bool(entries.text("service"))
        edits.append(agents.create(visit.actor, name, draft=draft, service=service))
    if entries.text("instructions"):
        with entries.about("instructions") as edits:
            edits.append(agents.set_instructions(visit.actor, name, entries.text("instructions")))
    visit.location = one.at(name)


@section.form("Edit the agent")
async def settings(visit: Visit, name: str, models: Models) -> list[Block]:
    agent, usual = _agent(visit, name), models.default or "no model"
    modes = {mode.value: (mode.capitalize(), meaning) for mode, meaning in MODES.items()}
    model = fields.text("model", agent.model or "", example=usual)
    guidance = fields.text("guidance", agent.guidance, example="Pass new tasks, never a new due date.", multiline=True)
    return [
        blocks.small_print(f"For the agent {name}."),
        _instructions(agent.instructions),
        fields.labelled("Model", model, hint=f"Leave it empty for the operator's choice: {usual}.", optional=True),
        fields.labelled("Mode", fields.radio_buttons("mode", modes, agent.mode)),
        fields.labelled("Reviewer's guidance", guidance, hint="Used in auto mode only.", optional=True),
    ]


@settings.saves
async def save_settings(visit: Visit, entries: Entries, name: str, models: Models) -> None:
    actor = visit.actor
    setters = {
        "instructions": lambda text: agents.set_instructions(actor, name, text),
        "model": lambda text: agents.set_model(actor, models, name, text or None),
        "mode": lambda text: agents.set_mode(actor, name, Mode(text)),
        "guidance": lambda text: agents.set_guidance(actor, name, text),
    }
    for field in filter(entries.is_changed, setters):
        with entries.about(field) as edits:
            edits.append(setters[field](entries.text(field)))


@section.form("Choose channels")
async def channels(visit: Visit, name: str) -> list[Block]:
    picker = fields.conversations("channels", _channels_of(visit, _agent(visit, name).name))
    hint = f"It answers mentions there, in place of {DEFAULT_AGENT}."
    return [fields.labelled(f"Channels of {name}", picker, hint=hint, optional=True)]


@channels.saves
async def save_channels(visit: Visit, entries: Entries, name: str) -> None:
    actor, current = visit.actor, _channels_of(visit, name)
    wanted = entries.merged("channels", current)
    with entries.about("channels") as edits:
        edits += [await agents.use(actor, DEFAULT_AGENT, each) for each in current if each not in wanted]
        added = [await parse_channel(actor, f"<#{each}>") for each in wanted if each not in current]
        edits += [await agents.use(actor, name, each) for each in added]


@section.action
async def try_out(visit: Visit, name: str, outbox: Outbox) -> str:
    return await visit.commit(agents.try_out(visit.actor, outbox, name))


@section.action
async def release(visit: Visit, name: str) -> str:
    return await visit.commit(await agents.set_draft(visit.actor, name, draft=False))


@section.action
async def withdraw(visit: Visit, name: str) -> str:
    return await visit.commit(await agents.set_draft(visit.actor, name, draft=True))


@section.action
async def remove(visit: Visit, name: str, outbox: Outbox, models: Models) -> str:
    visit.location = listing.at()
    return await visit.commit(await agents.remove(visit.actor, models, outbox, name))


def _agent(visit: Visit, name: str) -> Agent:
    return visit.policy.agents[visit.actor.require_agent(name)]


def _state(visit: Visit, models: Models, agent: Agent) -> str:
    model = clip(models.name_for(agent) or "no model", 100)
    return joined("Service agent" * agent.service, "Draft" if agent.draft else "Released", f"{agent.mode} mode", model)


def _life_buttons(agent: Agent) -> list[Json]:
    name = agent.name
    if name == DEFAULT_AGENT:
        return []
    loss = "Its grants and skills go with it. Nobody answers in its channels until you choose another agent there."
    return [
        release.button("Release", name) if agent.draft else withdraw.button("Make it a draft", name),
        blocks.confirmed(remove.button("Remove", name, style="danger"), f"Remove {name}?", loss),
    ]


def _instructions(text: str) -> Block:
    box = fields.text("instructions", text, example="Answer as our support team would.", multiline=True)
    return fields.labelled("Instructions", box, hint="They give no permission. Grants do.", optional=True)


def _channels_of(visit: Visit, name: str) -> list[str]:
    places = [principals.split(place) for place, agent in visit.policy.choices.items() if agent == name]
    return [slack_id for kind, slack_id in places if kind == "channel"]


async def _where(visit: Visit, name: str) -> str:
    if name == DEFAULT_AGENT:
        return "Wherever no other agent is chosen"
    if visit.policy.agents[name].service:
        return f"None. {SERVICE} To share a project with it: /behalf project share NAME agent:{name} read"
    chosen = _channels_of(visit, name)
    labels = [await visit.directory.label_of(each) for each in chosen[:CHANNELS_NAMED]]
    return some([*labels, *chosen[CHANNELS_NAMED:]], at_most=CHANNELS_NAMED) if chosen else "None"
