from bot.admin import limits
from handlers.commands.command import Invocation, Reply, command


@command("pause", for_admins=True)
async def pause(asked: Invocation) -> Reply:
    """Stop every change at once, approved ones too."""
    return await asked.commit(limits.pause(asked.actor, paused=True))


@command("resume", for_admins=True)
async def resume(asked: Invocation) -> Reply:
    """Let changes run again."""
    return await asked.commit(limits.pause(asked.actor, paused=False))
