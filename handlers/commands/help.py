from bot.slack import blocks
from handlers.commands.command import Invocation, Reply, all_commands, command, usages


@command("help [COMMAND]")
async def show_help(asked: Invocation) -> Reply:
    """This list."""
    topic = [word.lower() for word in asked.words.left]
    for depth in range(len(topic), 0, -1):
        if about_topic := [each for each in all_commands() if each.name[:depth] == topic[:depth]]:
            return usages(about_topic)
    reply = blocks.paragraph(
        "DM me, or mention me in a channel, and I'll work with your access and no more. Try ",
        blocks.styled("add a general task for me, due Friday", "italic"),
        " or type a command such as ",
        blocks.code("tasks_list assignee=me"),
        ". Say ",
        blocks.code("new"),
        " in a DM to start fresh.",
    )
    reply += usages([each for each in all_commands() if not each.for_admins])
    if asked.actor.is_admin:
        reply += blocks.paragraph(blocks.bold("For admins"))
        reply += usages([each for each in all_commands() if each.for_admins])
    return [*reply, blocks.small_print("WHO is a @person, a @group, a #channel or everyone.")]
