"""Where an automation's last answer goes."""

from collections.abc import Callable
from dataclasses import replace

from bot import parts
from bot.access.access import Access
from bot.access.readers import readers_in
from bot.gate.posting import JudgedPost, judge_post, needs_someone_else
from bot.runs.buttons.share import Share
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.outbox import Address, Outbox
from policy import principals
from policy.decision import Row, Verdict
from policy.facts import AS_WRITTEN, Surface
from policy.sources import once_posted
from storage.automations import Automation, Firing
from storage.base import Json
from storage.content import Text
from storage.records import record
from storage.runs import Call, Run
from storage.transaction import Transaction


async def reply(
    outbox: Outbox, author: Access, actor: Access, automation: Automation, firing: Firing, run: Run, calls: list[Call]
) -> Callable[[Transaction], None]:
    """To its channel if the gate lets it, and otherwise to the author. The commit can raise `PolicyChanged`."""
    channel, me = run.read_in, author.person
    body = parts.as_blocks(
        [Text(run.answer or "", run.sources)], author.directory.staff.known, is_markdown=not run.is_command
    )
    if channel is None:
        says_nothing_new = run.is_command and calls[-1].is_change and not calls[-1].warning
        if says_nothing_new and not firing.event.get("by_hand"):
            return lambda _tx: None
        content = [blocks.small_print(f"From your automation {automation.name}:"), *body]
        return lambda tx: outbox.post(tx, Address(me.id), content, sources=run.sources)

    when = automation.program.get("when", {})
    in_same_channel = any(when.get(kind, {}).get("channel") == channel for kind in ("message", "reaction"))
    thread = firing.values.get("thread") if in_same_channel else None
    yes = replace(AS_WRITTEN, widens_audience=await _was_previewed(actor, automation.approved or {}, run, channel))
    # It is posted in the author's name, but what restricts a service agent holds as well.
    bound = replace(author.principal, unsure=author.principal.unsure | actor.principal.within)
    poster = replace(author, principal=bound)
    judged = await judge_post(poster, Surface.AUTOMATION, run, channel, yes, in_thread=bool(thread))
    where = await author.directory.label_of(channel)
    if not judged.may_go:
        could_share = actor is author and judged.decision.verdict is Verdict.ASK
        share = await Share.of(author, run, channel) if could_share and not needs_someone_else(judged.facts) else None
        heading = f"From your automation {automation.name}, which I haven't posted in {where}. {_why_not(judged)}"
        return _to_author(outbox, judged, [blocks.small_print(heading), *body], share)

    content = [*body, blocks.small_print(f"From {automation.name}, an automation of {me}")]
    posted = once_posted(run.sources, channel, where)

    def post(tx: Transaction) -> None:
        judged.commit(tx)
        outbox.post(tx, Address(me.id, channel, thread), content, sources=posted)
        why = f"The automation {automation.name} posted its answer to channel:{channel}."
        record(tx, "share", run, outcome="shared", why=why, who=me.id)

    return post


async def _was_previewed(actor: Access, approved: Json, run: Run, channel: str) -> bool:
    """Whether the preview named all that the channel may not read, and the kinds of people who read there now."""
    read, place = run.sources, frozenset([principals.channel(channel)])
    if await actor.may_show(read, place):
        return True
    if (warned := approved.get("readers")) is not None:
        readers = await readers_in(actor, channel)
        if readers is None or not set(readers.kinds) <= set(warned):
            return False
    return await actor.may_show([each for each in read if each.flow not in approved["reply"]], place)


def _why_not(judged: JudgedPost) -> str:
    is_for_audience = judged.decision.verdict is Verdict.ASK and judged.decision.row is not Row.TOLD_TO_ASK
    return "It may not be for everyone there." if is_for_audience else judged.decision.reason


def _to_author(
    outbox: Outbox, judged: JudgedPost, content: list[Block], share: Share | None
) -> Callable[[Transaction], None]:
    def post(tx: Transaction) -> None:
        judged.commit(tx)
        button, offers = ([share.warning, *blocks.actions(share.button)], [share.offer]) if share else ([], [])
        outbox.post(tx, Address(judged.facts.principal.id), content + button, sources=judged.run.sources, offers=offers)

    return post
