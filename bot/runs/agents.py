"""Which agent takes a request."""

from bot.access.access import Access
from bot.slack.identity import service_of
from policy import principals
from storage.database import Database
from storage.notices import Notice
from storage.policies import DEFAULT_AGENT
from storage.runs import Run, is_dm


async def agent_for(db: Database, access: Access, run: Run) -> str:
    """That of a Try it thread, else the channel's, or in a DM the person's own choice."""
    if run.agent != DEFAULT_AGENT or not run.surface.answers_in_slack or len(access.policy.agents) == 1:
        return run.agent
    if run.thread and is_dm(run.channel) and access.person.is_admin:
        root = await db.read(lambda tx: tx.first(Notice, Notice.channel == run.channel, Notice.ts == run.thread))
        if root and (tried := access.policy.choices.get(trial_place(root.id))):
            return tried
    return chosen_agent(access, None if run.in_dm else run.channel)


def chosen_agent(access: Access, channel: str | None) -> str:
    if itself := service_of(access.person.id):
        return itself
    policy = access.policy
    place = principals.user(access.person.id) if channel is None or is_dm(channel) else principals.channel(channel)
    name = policy.choices.get(place, DEFAULT_AGENT)
    return name if name in policy.agents and policy.agents[name].can_be_chosen else DEFAULT_AGENT


def trial_place(notice: str) -> str:
    return f"trial:{notice}"
