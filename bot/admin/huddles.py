"""Whether Behalf attends every huddle of a channel."""

from bot.admin.actor import Actor, Edit
from bot.errors import NoAccess, Problem
from policy import principals
from storage.huddles import Huddle, HuddleChannel
from storage.runs import is_dm
from storage.transaction import Transaction


async def switch(actor: Actor, channel: str, *, on: bool) -> Edit:
    """Any full member of the channel may do this, since it lends nobody's access."""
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
    where = await directory.label_of(channel)

    def change(tx: Transaction) -> str:
        tx.delete(HuddleChannel, HuddleChannel.channel == channel)
        if on:
            tx.insert(HuddleChannel(channel=channel))
            return f"I'll attend every new huddle in {where}, and say so in its thread."
        going_on = [Huddle.channel == channel, ~Huddle.invited, Huddle.ended_at.is_(None)]
        left = " I've left the one that is going on." if tx.delete(Huddle, *going_on) else ""
        return f"I'll attend a huddle in {where} only if someone mentions me in its thread.{left}"

    return actor.edit(f"huddles {'on' if on else 'off'} channel:{channel}", change)
