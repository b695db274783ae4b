from bot.admin import huddles
from bot.admin.who import parse_channel
from handlers.commands.command import Invocation, Reply, command


@command("huddles on|off [#channel]")
async def switch(asked: Invocation) -> Reply:
    """Whether I attend every huddle in this channel."""
    on = asked.words.choose(["on", "off"]) == "on"
    if asked.channel and not asked.words.left:
        channel = asked.channel
    else:
        channel = await parse_channel(asked.actor, asked.words.take("#channel"))
    return await asked.commit(await huddles.switch(asked.actor, channel, on=on))
