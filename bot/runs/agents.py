"""Which agent takes a request."""

from bot.access.access import Access
from bot.errors import Problem
from bot.slack.identity import service_of
from policy import principals
from storage.database import Database
from storage.notices import Notice
from storage.origins import FromControl
from storage.policies import DEFAULT_AGENT
from storage.runs import Run, is_dm


async def agent_for(db: Database, access: Access, run: Run) -> str:
    """The agent of a Try it thread, or else the channel's, or in a DM the person's own choice.

    Raises `Problem` if it is a draft or has been removed. No other agent steps in, since it may have more tools.
    """
    # A button, such as Run now or Undo, names the agent of the thing that it belongs to.
    is_named = run.agent != DEFAULT_AGENT or isinstance(run.origin, FromControl)
    if is_named or not run.surface.answers_in_slack or not access.policy.choices:
        return run.agent
    if run.thread and is_dm(run.channel) and access.person.is_admin:
        root = await db.read(lambda tx: tx.first(Notice, Notice.channel == run.channel, Notice.ts == run.thread))
        if root and (tried := access.policy.choices.get(trial_place(root.id))):
            return access.policy.agent(tried).name
    return answering_agent(access, None if run.in_dm else run.channel)


def answering_agent(access: Access, channel: str | None) -> str:
    """The chosen agent's name. Raises `Problem` if it is a draft or has been removed."""
    name = chosen_agent(access, channel)
    agent = access.policy.agents.get(name)
    if agent and (agent.can_be_chosen or service_of(access.person.id)):
        return name
    state = "is a draft for now" if agent and not agent.service else "has been removed"
    if is_dm(channel):
        raise Problem(
            f"Your agent, {name}, {state}, so I've done nothing. To choose another: /behalf agent use default"
        )
    mend = "An admin can choose another with /behalf agent use"
    raise Problem(f"This channel's agent, {name}, {state}, so I've done nothing. {mend}")


def chosen_agent(access: Access, channel: str | None) -> str:
    """The name of the agent chosen for this channel or DM, whether or not it can answer."""
    if itself := service_of(access.person.id):
        return itself
    place = principals.user(access.person.id) if channel is None or is_dm(channel) else principals.channel(channel)
    return access.policy.choices.get(place, DEFAULT_AGENT)


def trial_place(notice: str) -> str:
    return f"trial:{notice}"
