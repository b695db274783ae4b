from bot.admin import bots
from bot.slack import blocks
from handlers.commands.command import Invocation, Reply, command


@command("bot trust @bot", for_admins=True)
async def trust(asked: Invocation) -> Reply:
    """Stop treating another bot's messages as outside content."""
    return await asked.commit(await bots.trust(asked.actor, asked.words.take("@bot")))


@command("bot distrust @bot", for_admins=True)
async def distrust(asked: Invocation) -> Reply:
    """Take that back."""
    return await asked.commit(await bots.distrust(asked.actor, asked.words.take("@bot")))


@command("bot list", for_admins=True)
async def list_bots(asked: Invocation) -> Reply:
    """The trusted bots."""
    asked.words.end()
    # The id is shown too, since a bot that Slack has forgotten can be named by nothing else.
    lines = [f"{await asked.name_of(each)}, {each}" for each in sorted(asked.policy.trusted_bots)]
    return blocks.paragraph("\n".join(lines) or "No bot is trusted. /behalf report shows where that would save cards.")
