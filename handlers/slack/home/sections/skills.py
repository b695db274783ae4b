"""An agent's skills, which are listed on its page."""

from bot.admin import agents
from bot.errors import Problem
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from bot.wording import clip, one_line
from handlers.slack.home.entries import Entries
from handlers.slack.home.section import Section
from handlers.slack.home.visit import Visit
from storage.policies import Agent

section = Section(for_admins=True)


def rows(agent: Agent) -> list[Block]:
    """Each skill takes two blocks, so that the most that an agent can have fit on one page."""
    content = blocks.named_row(
        "Skills", "How things are done here. They give no permission.", add.button("Add", agent.name)
    )
    for skill, text in agent.skills.items():
        content += blocks.row(f"• {skill}", clip(one_line(text), 200), edit.button("Edit", agent.name, skill))
    return content


@section.form("Add a skill", "Add")
async def add(visit: Visit, agent: str) -> list[Block]:
    text = fields.text("text", example="Refunds over $100 go to Maya.", multiline=True)
    return [fields.labelled("Name", fields.text("name", example="refunds", limit=40)), fields.labelled("Text", text)]


@add.saves
async def save_new(visit: Visit, entries: Entries, agent: str) -> None:
    skill, text = entries.text("name").lower(), entries.text("text")
    with entries.about("name" if text else "text") as edits:
        if skill in visit.policy.agent(agent).skills:
            raise Problem(f"{agent} has a skill {skill} already.")
        edits.append(agents.add_skill(visit.actor, agent, skill, text))


@section.form("Edit the skill")
async def edit(visit: Visit, agent: str, skill: str) -> list[Block]:
    text = fields.text("text", visit.policy.agent(agent).skills.get(skill, ""), multiline=True)
    removal = fields.checkbox("remove", "Remove this skill", "", checked=False)
    return [fields.labelled(skill, text), fields.labelled("Remove", removal, optional=True)]


@edit.saves
async def save_text(visit: Visit, entries: Entries, agent: str, skill: str) -> None:
    with entries.about("text") as edits:
        if entries.text("remove"):
            edits.append(agents.remove_skill(visit.actor, agent, skill))
        elif entries.is_changed("text"):
            edits.append(agents.add_skill(visit.actor, agent, skill, entries.text("text")))
