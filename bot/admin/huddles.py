"""Whether Behalf attends every huddle of a channel, and takes notes of them."""

from bot.admin.actor import Actor, Edit
from bot.errors import NoAccess, Problem
from policy import principals
from storage.huddles import Huddle, HuddleChannel
from storage.runs import is_dm
from storage.transaction import Transaction


async def _require_say(actor: Actor, channel: str, *, on: bool) -> None:
    """Any full member of the channel may change these, since they lend nobody else's access."""
    if is_dm(channel):
        raise Problem("Run that in the channel whose huddles you mean.")
    directory = actor.directory
    directory.conversations.changed(channel)
    if on and directory.installation.bot_user_id not in (await directory.channel_members.get(channel) or ()):
        raise Problem("I'm not in that channel. Run /invite @Behalf there first.")
    access = actor.access
    if (
        access
        and not actor.is_admin
        and not (access.person.is_member and await access.is_in(principals.channel(channel)))
    ):
        raise NoAccess("Only the channel's full members, and admins, can change that.")


async def switch(actor: Actor, channel: str, *, on: bool) -> Edit:
    await _require_say(actor, channel, on=on)
    where = await actor.directory.label_of(channel)

    def change(tx: Transaction) -> str:
        if on:
            _attend_all(tx, channel)
            return f"I'll attend every new huddle in {where}, and say so in its thread."
        tx.delete(HuddleChannel, HuddleChannel.channel == channel)
        going_on = [Huddle.channel == channel, ~Huddle.invited, Huddle.ended_at.is_(None)]
        left = " I've left the one that is going on." if tx.delete(Huddle, *going_on) else ""
        return f"I'll attend a huddle in {where} only if someone mentions me in its thread.{left}"

    return actor.edit(f"huddles {'on' if on else 'off'} channel:{channel}", change)


async def switch_minutes(actor: Actor, channel: str, *, on: bool) -> Edit:
    await _require_say(actor, channel, on=on)
    if on and not await actor.require_person().is_in(principals.channel(channel)):
        raise NoAccess("Notes are taken with your own access, so join that channel first.")
    where = await actor.directory.label_of(channel)

    def change(tx: Transaction) -> str:
        if on:
            _attend_all(tx, channel)
        tx.update(HuddleChannel, HuddleChannel.channel == channel, minutes_for=actor.id if on else None)
        if on:
            return f"I'll attend every huddle in {where}, and post its notes when it ends, with your access and limits."
        return f"I'll take notes of a huddle in {where} only if someone asks."

    return actor.edit(f"huddles notes {'on' if on else 'off'} channel:{channel}", change)


def _attend_all(tx: Transaction, channel: str) -> None:
    if tx.get(HuddleChannel, channel) is None:
        tx.insert(HuddleChannel(channel=channel))
