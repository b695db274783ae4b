"""Draws up the card for a call that needs approval: what it shows, what it offers, and who gets a copy."""

from dataclasses import asdict

from bot.approvals import deciders
from bot.approvals.approvals import Question, as_fields
from bot.approvals.faces import face_of
from bot.gate.judge import Judgement
from bot.gate.telling import telling_for
from bot.tools.tool import Plan
from policy import approvers
from policy.decision import Row
from policy.facts import Mark, Surface
from policy.sources import Source
from storage.approvals import Card, Control
from storage.runs import Call, Run

# Even the name of a resource of these kinds can be private.
WITH_READERS = ("project", "doc", "channel")


async def question_for(run: Run, call: Call, judged: Judgement, plan: Plan) -> Question:
    """Raises `NobodyCouldApprove`."""
    access, facts, decision = judged.access, judged.facts, judged.decision
    offered = {
        Control.ALLOW_FOR_TASK: approvers.may_last_the_task(facts, decision),
        Control.ALWAYS_ALLOW: approvers.may_last_for_good(facts, decision) and run.surface is not Surface.AUTOMATION,
        Control.START_FRESH: run.surface is Surface.DM and _asks_for_an_old_source(run, judged),
    }
    named = {Source(each.kind, each.value, str(each)) for each in plan.targets if each.kind in WITH_READERS}
    read = run.sources | plan.summary_sources
    route = await deciders.route(access, approvers.required(facts), read | named, widens=decision.widens_audience)
    names = dict(facts.channel_names)
    card = Card(
        call=call.id,
        run=run.id,
        principal=run.principal,
        conversation=run.conversation,
        fingerprint=plan.fingerprint(facts.tool.name),
        topic=plan.topic_fingerprint(facts.tool.name),
        scope=judged.scope,
        targets=[asdict(each) | {"label": f"{each.kind}:{names.get(each.value, each.value)}"} for each in plan.targets],
        asker=str(access.person),
        summary=plan.summary,
        fields=as_fields(plan.input) | plan.shown,
        changes=plan.changes(),
        face=await face_of(facts.tool, plan),
        sources=read | named,
        telling=await telling_for(access, run, read | named),
        reason=decision.reason,
        row=int(decision.row),
        rule=decision.rule,
        widens_audience=decision.widens_audience,
        destroys=facts.is_destructive,
        controls=[control for control in offered if offered[control]],
        required=[asdict(each) for each in route.required],
        approvers=route.approvers,
        unsent=route.once_agreed,
        agreed=route.is_agreed,
    )
    is_watched = not run.surface.answers_in_slack or bool(access.policy.listening_for("waiting"))
    return Question(call, card, read, route.now, is_watched)


def _asks_for_an_old_source(run: Run, judged: Judgement) -> bool:
    if judged.decision.row not in (Row.INFLUENCED, Row.WIDER_AUDIENCE):
        return False
    old = {source.label for source in run.inherited}
    return any(
        each.label in old and (each.mark is not Mark.NONE or not each.readable_at_destination)
        for each in judged.facts.sources
    )
