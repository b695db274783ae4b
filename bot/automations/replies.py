"""Where an automation's last answer goes."""

from collections.abc import Callable
from dataclasses import replace

from bot.access.access import Access
from bot.access.readers import readers_in
from bot.automations.program import trigger_of
from bot.gate.posting import JudgedPost, judge_post, needs_someone_else
from bot.runs.answer_files import Contents, newest_files
from bot.runs.buttons.share import Share
from bot.runs.replies.receipt import changes_in
from bot.slack import blocks
from bot.slack.outbox import Address, Outbox
from policy import principals
from policy.decision import Row, Verdict
from policy.facts import AS_WRITTEN, Surface
from policy.sources import once_posted
from storage.automations import Approved, Automation, Firing
from storage.records import record
from storage.runs import Call, Run, calls_of
from storage.transaction import Transaction


async def reply(
    outbox: Outbox, author: Access, actor: Access, automation: Automation, firing: Firing, run: Run, calls: list[Call]
) -> Callable[[Transaction], None]:
    """Returns a write that posts it in its channel if the gate allows, or else by DM. It can raise `PolicyChanged`."""
    post_answer = await _answer(outbox, author, actor, automation, firing, run, calls)

    def post(tx: Transaction) -> None:
        post_answer(tx)
        # Only the last answer has been judged for the channel, so the files of other steps go to the author.
        for step in tx.all(Run, Run.parent == firing.id, Run.id != run.id, order_by=[Run.id]):
            if files := newest_files(tx, step, calls_of(tx, [step.id])):
                heading = blocks.small_print(f"From an earlier step of your automation {automation.name}:")
                outbox.post(tx, Address(author.person.id), [heading], sources=step.sources, files=files)

    return post


async def _answer(
    outbox: Outbox, author: Access, actor: Access, automation: Automation, firing: Firing, run: Run, calls: list[Call]
) -> Callable[[Transaction], None]:
    channel, me = run.read_in, author.person
    contents = Contents.of_ended(run, calls, author.directory.staff.known)
    body = [*contents.body, *map(blocks.small_print, [] if run.is_command else changes_in(calls))]
    if channel is None:
        says_nothing_new = run.is_command and calls[-1].is_change and not calls[-1].warning
        if says_nothing_new and not firing.event.get("by_hand"):
            return lambda _tx: None
        content = [blocks.small_print(f"From your automation {automation.name}:"), *body]
        return lambda tx: outbox.post(tx, Address(me.id), content, sources=run.sources, files=contents.files(tx))

    watched = trigger_of(automation).watched
    thread = firing.values.get("thread") if watched and watched.channel == channel else None
    yes = replace(AS_WRITTEN, widens_audience=await _was_previewed(actor, automation.approved, run, channel))
    # It is posted in the author's name, but the rules that restrict its service agent apply too.
    bound = replace(author.principal, unsure=author.principal.unsure | actor.principal.within)
    poster = replace(author, principal=bound)
    judged = await judge_post(poster, Surface.AUTOMATION, run, channel, yes, in_thread=bool(thread))
    where = await author.directory.label_of(channel)
    if not judged.may_go:
        could_share = actor is author and judged.decision.verdict is Verdict.ASK
        could_share = could_share and not needs_someone_else(judged.facts)
        share = await Share.of(author, run, channel, contents.file_names) if could_share else None
        heading = f"From your automation {automation.name}, which I haven't posted in {where}. {_why_not(judged)}"
        content = [blocks.small_print(heading), *body]
        content += [share.warning, *blocks.actions(share.button)] if share else []

        def send_to_author(tx: Transaction) -> None:
            judged.commit(tx)
            offers = [share.offer] if share else []
            outbox.post(tx, Address(me.id), content, sources=run.sources, offers=offers, files=contents.files(tx))

        return send_to_author

    content = [*body, blocks.small_print(f"From {automation.name}, an automation of {me}")]
    posted = once_posted(run.sources, channel, where)

    def post(tx: Transaction) -> None:
        judged.commit(tx)
        outbox.post(tx, Address(me.id, channel, thread), content, sources=posted, files=contents.files(tx))
        why = f"The automation {automation.name} posted its answer to channel:{channel}."
        record(tx, "share", run, outcome="shared", why=why, who=me.id)

    return post


async def _was_previewed(actor: Access, approved: Approved | None, run: Run, channel: str) -> bool:
    """Whether the preview warned of every private source in the answer, and of each kind of reader."""
    read, audience = run.sources, frozenset([principals.channel(channel)])
    if await actor.may_show(read, audience):
        return True
    if approved is None:
        return False
    if approved.readers is not None:
        readers = await readers_in(actor, channel)
        if readers is None or not set(readers.kinds) <= set(approved.readers):
            return False
    return await actor.may_show([each for each in read if each.flow not in approved.reply], audience)


def _why_not(judged: JudgedPost) -> str:
    is_for_audience = judged.decision.verdict is Verdict.ASK and judged.decision.row is not Row.TOLD_TO_ASK
    return "It may not be for everyone there." if is_for_audience else judged.decision.reason
