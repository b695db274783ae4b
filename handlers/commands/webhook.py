from bot.api.receiver import clear_receiver, load_receiver, new_receiver, set_receiver
from bot.api.webhook import WAITING
from bot.connections.vault import Vault
from bot.network import Network
from bot.slack import blocks
from bot.wording import counted
from handlers.commands.command import Invocation, Reply, command
from storage.api import delivery_state
from storage.database import Database


@command("webhook set URL", for_admins=True)
async def set_webhook(asked: Invocation, db: Database, vault: Vault, network: Network) -> Reply:
    """Tell a server of yours when a run of the API or an automation waits for approval."""
    typed = asked.words.take("URL")
    asked.words.end()
    receiver = await new_receiver(network, typed)
    await db.write(lambda tx: set_receiver(tx, vault, receiver, by=asked.actor.id))
    told = f"I'll send {WAITING} there, signed as Standard Webhooks with this secret. I can't show it again."
    return [*blocks.paragraph(told), blocks.secret(receiver.secret)]


@command("webhook show", for_admins=True)
async def show(asked: Invocation, vault: Vault) -> Reply:
    """Its address, and how delivery is going."""
    asked.words.end()
    if (receiver := await asked.read(load_receiver, vault)) is None:
        return blocks.paragraph("No webhook is set. Set one with /behalf webhook set URL")
    unsent, failure = await asked.read(delivery_state)
    state = f". Still to send: {counted(unsent, 'event')}.{failure and f' The latest failed. {failure}'}"
    return blocks.paragraph("Events go to ", blocks.code(receiver.url), state)


@command("webhook clear", for_admins=True)
async def clear(asked: Invocation, db: Database) -> Reply:
    """Send no more events."""
    asked.words.end()
    await db.write(lambda tx: clear_receiver(tx, by=asked.actor.id))
    return blocks.paragraph("Cleared. I'll send no more events, and have dropped those that were still to send.")
