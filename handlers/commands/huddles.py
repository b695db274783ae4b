from bot.admin import huddles
from bot.admin.who import parse_channel
from handlers.commands.command import Invocation, Reply, command


@command("huddles [notes] on|off [#channel]")
async def switch(asked: Invocation) -> Reply:
    """Whether I attend every huddle in this channel. With notes, whether I also post its notes and action items."""
    word = asked.words.choose(["on", "off", "notes"])
    change = huddles.switch_minutes if word == "notes" else huddles.switch
    on = (asked.words.choose(["on", "off"]) if word == "notes" else word) == "on"
    if asked.channel and not asked.words.left:
        channel = asked.channel
    else:
        channel = await parse_channel(asked.actor, asked.words.take("#channel"))
    return await asked.commit(await change(asked.actor, channel, on=on))
