"""The Share button, with which the asker posts a private answer in the channel, knowing who reads there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.access.access import Access, People
from bot.access.readers import Readers, readers_in, who_reads
from bot.errors import Problem
from bot.gate.posting import judge_post
from bot.runs.answer_files import Contents
from bot.runs.buttons.offers import Change, offer_button, unexpired_run
from bot.slack import blocks
from bot.slack.api import SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.outbox import Address, Outbox
from bot.wording import listed
from policy import principals
from policy.decision import Verdict
from policy.facts import Approval, Surface
from policy.sources import once_posted
from storage.base import Json
from storage.database import Database
from storage.notices import Offer, OfferKind
from storage.origins import Continuation
from storage.records import record
from storage.runs import Run, RunStatus, calls_of
from storage.transaction import Transaction

# An old button that stored no readers counts as having warned of the person's colleagues.
COLLEAGUES = Readers(everyone=True)


@dataclass(frozen=True)
class Share:
    """A button that is yet to be posted, and the warning that goes above it."""

    offer: Offer
    button: Json
    warning: Block

    @classmethod
    async def of(cls, access: Access, run: Run, channel: str, files: Sequence[str] = ()) -> "Share":
        where = await access.directory.label_of(channel)
        try:
            readers = await readers_in(access, channel)
        except SlackUnavailable:
            # The answer need not wait for Slack, since the click checks the readers again and then asks.
            readers = None
        about = {"run": run.id, "readers": (readers or Readers()).model_dump(mode="json")}
        offer = Offer(kind=OfferKind.SHARE, person=access.person.id, about=about)
        too = f", and the whole of {listed(f'“{name}”' for name in files)}" if files else ""
        warning = blocks.small_print(f"⚠️ {who_reads(where, readers)} Sharing shows them all of this answer{too}.")
        return cls(offer, offer_button(offer, f"Share in {where}"), warning)


async def share_back(db: Database, people: People, contents: Contents, *, private: bool) -> Share | None:
    """The Share button for an answer that goes by DM, if its request was made in a channel."""
    run = contents.run
    is_continued = isinstance(run.origin, Continuation)
    began = await db.read(lambda tx: tx.one(Run, run.lineage[0])) if is_continued else run
    if began.in_dm or began.channel is None or not (private or run.in_dm):
        return None
    files = (await _with_earlier(db, contents)).file_names
    return await Share.of(await people.access(run.principal), run, began.channel, files)


async def share(db: Database, outbox: Outbox, access: Access, about: Json) -> Change:
    """Posts exactly the answer that they were shown, unless the channel has gained readers since."""
    run = await unexpired_run(db, about["run"])
    began = await unexpired_run(db, run.lineage[0])
    channel, read = began.read_in or "", run.sources
    yes = Approval(widens_audience=True)
    judged = await judge_post(access, Surface.DM, run, channel, yes, in_thread=bool(began.thread))
    if not judged.may_go:
        await db.write(judged.commit)
        needs_card = judged.decision.verdict is Verdict.ASK
        how = " Someone else must approve it, so ask me in a DM to post it there." if needs_card else ""
        raise Problem(f"I haven't shared it. {judged.decision.reason}{how}")
    if not await access.may_read(read):
        raise Problem("You can no longer read something that this answer used, so I can't share it.")
    where, readers = await access.directory.label_of(channel), await readers_in(access, channel)
    if readers is None:
        raise Problem(f"Slack won't tell me who reads {where}, so I haven't shared it.")
    calls = await db.read(lambda tx: calls_of(tx, [run.id]))
    contents = await _with_earlier(db, Contents.of_ended(run, calls, access.directory.staff.known))
    body = contents.body
    warned = Readers(**about["readers"]) if "readers" in about else COLLEAGUES
    is_open_to_them = bool(read) and await access.may_show(read, frozenset([principals.channel(channel)]))
    if not warned.cover(readers) and not is_open_to_them:
        return _ask_again(outbox, run, body, where, await Share.of(access, run, channel, contents.file_names))
    content = [blocks.small_print(f"Shared by {access.person.name}"), *body]

    def change(tx: Transaction) -> str:
        judged.commit(tx)
        to = Address(run.principal, channel, began.thread)
        outbox.post(tx, to, content, sources=once_posted(read, channel, where), files=contents.files(tx))
        record(tx, "share", run, outcome="shared", why=f"The asker shared the answer to channel:{channel}.")
        return f"Shared to {where}."

    return change


async def _with_earlier(db: Database, contents: Contents) -> Contents:
    """An answer that stopped at a limit has no Share, so what it sent by DM is shared with the one that follows."""
    if not (ids := contents.run.lineage[:-1]):
        return contents

    def unshared(tx: Transaction) -> tuple[Contents, ...]:
        stopped = tx.all(Run, Run.id.in_(ids), Run.status == RunStatus.FAILED, order_by=[Run.id])
        by_dm = (run for run in stopped if run.answered_privately or run.in_dm)
        return tuple(Contents.of_ended(run, calls_of(tx, [run.id]), contents.people) for run in by_dm)

    return replace(contents, earlier=await db.read(unshared))


def _ask_again(outbox: Outbox, run: Run, body: list[Block], where: str, again: Share) -> Change:
    news = f"Not shared yet: more people read {where} than I had told you."
    content = [*blocks.paragraph(f"{news} Share it even so?"), *body, again.warning, *blocks.actions(again.button)]

    def change(tx: Transaction) -> str:
        outbox.post(tx, Address(run.principal), content, run=run.id, sources=run.sources, offers=[again.offer])
        return f"{news} I've asked you again below."

    return change
