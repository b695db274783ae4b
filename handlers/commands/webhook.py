from bot.api.events import WAITING
from bot.api.receiver import clear_receiver, load_receiver, new_receiver, set_receiver
from bot.connections.vault import Vault
from bot.network import Network
from bot.slack import blocks
from bot.wording import counted
from handlers.commands.command import Invocation, Reply, command
from storage.api import WebhookEvent
from storage.database import Database
from storage.transaction import Transaction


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
async def show(asked: Invocation, db: Database, vault: Vault) -> Reply:
    """Its address, and how delivery is going."""
    asked.words.end()

    def describe(tx: Transaction) -> Reply:
        receiver = load_receiver(tx, vault)
        if receiver is None:
            return blocks.paragraph("No webhook is set. Set one with /behalf webhook set URL")
        unsent = counted(tx.count(WebhookEvent, WebhookEvent.due_at.is_not(None)), "event")
        latest = tx.first(WebhookEvent, WebhookEvent.attempts > 0, order_by=[WebhookEvent.id.desc()])
        failure = f" The latest failed. {latest.failure}" if latest and latest.failure else ""
        return blocks.paragraph("Events go to ", blocks.code(receiver.url), f". Still to send: {unsent}.{failure}")

    return await db.read(describe)


@command("webhook clear", for_admins=True)
async def clear(asked: Invocation, db: Database) -> Reply:
    """Send no more events."""
    asked.words.end()
    await db.write(lambda tx: clear_receiver(tx, by=asked.actor.id))
    return blocks.paragraph("Cleared. I'll send no more events, and have dropped those that were still to send.")
