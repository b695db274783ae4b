"""Where an automation's last answer goes."""

from collections.abc import Callable

from bot.access import sources
from bot.access.access import Access
from bot.access.posting import A_POST, may_post
from bot.runs.offers import offer_button
from bot.runs.rendering import rendered
from bot.slack import blocks
from bot.slack.outbox import Address, Outbox
from policy import principals
from policy.facts import Effect
from policy.resources import Resource
from storage.automations import Automation, Firing
from storage.notices import Offer, OfferKind
from storage.runs import Call, Run
from storage.transaction import Transaction


async def reply(
    outbox: Outbox, author: Access, actor: Access, automation: Automation, firing: Firing, run: Run, calls: list[Call]
) -> Callable[[Transaction], None]:
    """To its channel if that may read it, or by a flow that the author approved. Otherwise to the author."""
    read, channel, me = sources.loaded(run.sources), run.reply_in, author.person
    body = rendered(run.answer or "", author.directory, is_markdown=not run.typed)
    is_barred = channel is not None and not await may_post(author, channel)
    is_ruled = author.ruled(Effect.ASK, A_POST, Resource("channel", channel or ""))
    if channel and not is_barred and not is_ruled:
        named = (automation.approved or {})["reply"]
        unnamed = [source for source in read if source.origin not in named]
        if await actor.may_show(unnamed, frozenset([principals.channel(channel)])):
            when = automation.program.get("when", {})
            in_same_channel = any(when.get(kind, {}).get("channel") == channel for kind in ("message", "reaction"))
            to = Address(me.id, channel, firing.values.get("thread") if in_same_channel else None)
            content = [*body, blocks.small_print(f"From {automation.name}, an automation of {me}")]
            posted = sources.stored(sources.once_posted(read, channel, await author.directory.label_of(channel)))
            return lambda tx: outbox.post(tx, to, content, sources=posted)

    says_nothing_new = run.typed and calls[-1].is_change and not calls[-1].warning
    if says_nothing_new and not channel and not firing.event.get("by_hand"):
        return lambda _tx: None
    where = await author.directory.label_of(channel)
    cause = "a rule says to ask first" if is_ruled else "it may not be for everyone there"
    cause = "I may no longer post there for you" if is_barred else cause
    why = f", which I haven't posted in {where}, since {cause}" if channel else ""
    can_share = channel and actor is author and not is_barred
    offers = [Offer(kind=OfferKind.SHARE, person=me.id, about={"run": run.id})] if can_share else []
    content = [
        blocks.small_print(f"From your automation {automation.name}{why}:"),
        *body,
        *blocks.actions(*map(offer_button, offers)),
    ]
    return lambda tx: outbox.post(tx, Address(me.id), content, sources=run.sources, offers=offers)
