"""Which other bots' messages count as colleagues' text, and not as outside content."""

from bot.admin.actor import Actor, Edit
from bot.admin.who import parse_holder
from bot.errors import Mistake, Problem
from bot.slack.identity import SYSTEM_USERS, Person, Standing
from bot.slack.names import USER_ID, name_of, with_handle
from bot.wording import quoted
from policy import principals
from storage.policies import TrustedBot
from storage.transaction import Transaction


async def trust(actor: Actor, typed: str) -> Edit:
    actor.require_admin()
    bot = await _bot_meant(actor, typed)

    def change(tx: Transaction) -> str:
        if tx.get(TrustedBot, bot.id) is None:
            tx.insert(TrustedBot(id=bot.id))
        return f"{bot} is trusted: its messages count as a colleague's, and still give no orders. {risk_of_trust(bot)}"

    return actor.edit(f"bot trust {bot.id}", change)


async def distrust(actor: Actor, typed: str) -> Edit:
    """It must work for a bot that has since been removed from Slack."""
    actor.require_admin()
    not_trusted = Problem(f"{quoted(typed)} isn't a trusted bot. /behalf bot list shows those that are.")
    try:
        who = await parse_holder(actor, typed, map(principals.user, actor.policy.trusted_bots))
    except Problem:
        raise not_trusted from None
    bot_id, name = principals.split(who)[1], await name_of(actor.directory, who)

    def change(tx: Transaction) -> str:
        if not tx.delete(TrustedBot, TrustedBot.id == bot_id):
            raise not_trusted
        return f"The messages of {name} are outside content again."

    return actor.edit(f"bot distrust {bot_id}", change)


def risk_of_trust(bot: Person) -> str:
    return f"The risk is that anyone who can make @{bot.handle} post could then steer me into changes with no card."


async def _bot_meant(actor: Actor, typed: str) -> Person:
    """Finds it by mention, id or handle. The name that it posts under never counts, since a bot chooses that."""
    directory = actor.directory
    if (found := USER_ID.fullmatch(typed)) and (account := await directory.people.get(found[1] or found[2])):
        named = [account]
    else:
        await directory.staff.seek_newcomers()
        named = await with_handle(directory, f"@{typed.removeprefix('@')}")
    if len(named) != 1 or named[0].standing is not Standing.BOT:
        raise Mistake(f"{quoted(typed)} isn't one bot's account. Name the bot with an @mention.")
    if named[0].id in (directory.installation.bot_user_id, *SYSTEM_USERS):
        raise Problem("My own messages and Slack's can repeat anyone's words, so they can't be trusted as a whole.")
    return named[0]
