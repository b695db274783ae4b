from bot.admin.secrecy import NOT_AS_WORDS
from bot.connections.sign_ins import as_code, connectable
from bot.errors import Problem
from bot.slack import blocks
from handlers.commands.command import Invocation, Reply, command


@command("connect NAME [CODE]")
async def connect(asked: Invocation) -> Reply:
    """Connect your own account in an app."""
    access, core = asked.actor.require_person(), asked.core
    name, code = asked.words.take("NAME").lower(), " ".join(asked.words.left)
    if code and not as_code(code):
        raise Problem(NOT_AS_WORDS)
    if code:
        return blocks.paragraph(await core.sign_ins.confirm(access, name, code))
    connection = connectable(access, name)
    return await core.db.write(lambda tx: core.links.invite(tx, connection, access.person.id))


@command("disconnect NAME")
async def disconnect(asked: Invocation) -> Reply:
    """Forget your account in an app."""
    access = asked.actor.require_person()
    connection = connectable(access, asked.words.take("NAME").lower())
    asked.words.end()
    whose = f"your {connection.name} account" if connection.personal else f"the shared {connection.name} account"
    if not await asked.core.accounts.disconnect(connection, access.person.id):
        raise Problem(f"I don't hold {whose}.")
    return blocks.paragraph(f"I've forgotten {whose}.")
