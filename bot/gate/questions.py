"""Draws up the card for a call that needs approval: what it shows, what it offers, and who gets a copy."""

from bot.approvals import deciders
from bot.approvals.approvals import Question
from bot.gate.judge import Judgement
from bot.tools.tool import Plan
from policy import approvers
from policy.decision import Row
from policy.facts import Mark, Surface
from policy.resources import Resource
from policy.sources import Source
from storage.approvals import Control
from storage.runs import Run

# Even the name of a resource of these kinds can be private.
WITH_READERS = ("project", "doc", "channel")


async def question_for(run: Run, judged: Judgement, plan: Plan) -> Question:
    """Raises `Problem` if nobody could answer it."""
    facts, decision = judged.facts, judged.decision
    offered = {
        Control.APPROVE_ALL: not facts.is_destructive,
        Control.ALLOW_FOR_TASK: approvers.may_last_the_task(facts, decision),
        Control.ALWAYS_ALLOW: approvers.may_last_for_good(facts, decision) and run.surface is not Surface.AUTOMATION,
        Control.START_FRESH: run.surface is Surface.DM and _asks_for_an_old_source(run, judged),
    }
    named = {Source(each.kind, each.value, str(each)) for each in plan.targets if each.kind in WITH_READERS}
    shown = run.sources | plan.summary_sources | named
    route = await deciders.route(judged.access, approvers.required(facts), shown, widens=decision.widens_audience)
    controls = [control for control in offered if offered[control]]
    is_watched = not run.surface.answers_in_slack or bool(judged.access.policy.listening_for("waiting"))
    labels = {Resource("channel", channel): f"channel:{name}" for channel, name in facts.channel_names}
    return Question(judged.access.person, plan, decision, judged.scope, controls, shown, route, is_watched, labels)


def _asks_for_an_old_source(run: Run, judged: Judgement) -> bool:
    if judged.decision.row not in (Row.INFLUENCED, Row.WIDER_AUDIENCE):
        return False
    old = {source.label for source in run.inherited}
    return any(
        each.label in old and (each.mark is not Mark.NONE or not each.readable_at_destination)
        for each in judged.facts.sources
    )
