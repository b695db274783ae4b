"""A person's own accounts in connected apps."""

from bot.connections.accounts.credentials import account_of, whose_account
from bot.connections.accounts.links import Links
from bot.connections.accounts.sign_ins import connectable
from bot.slack import blocks
from bot.slack.blocks import Block
from handlers.slack.home import lists
from handlers.slack.home.section import Section, joined
from handlers.slack.home.visit import Visit
from policy.facts import Setting
from storage.accounts import accounts_held_by
from storage.base import Json
from storage.connections import Connection
from storage.database import Database

section = Section(position=50)


@section.listing("Your accounts")
async def mine(visit: Visit) -> list[Block]:
    """Lists the personal connections that are granted to them, and any in which they have an account."""
    accounts = await visit.read(accounts_held_by, visit.actor.id)
    connected = {account.connection for account in accounts}
    granted = {
        connection
        for (_, connection, _), grants in visit.policy.grants.items()
        if any(each.setting is not Setting.BLOCK and visit.access.principal.is_in(each.who) for each in grants)
    }

    async def row(connection: Connection) -> list[Block]:
        is_connected = connection.id in connected
        state = joined("Connected" if is_connected else "Not connected", "" if connection.enabled else "switched off")
        return blocks.named_row(connection.name, state, account_button(connection, is_connected=is_connected))

    personal = [each for each in visit.policy.connections.values() if each.personal]
    theirs = [each for each in personal if each.name in granted or each.id in connected]
    return await lists.listed(visit, theirs, row, words=lambda each: each.name, empty="") if theirs else []


def account_button(connection: Connection, *, is_connected: bool) -> Json:
    name = connection.name
    if not is_connected:
        return connect.button("Connect", name)
    question = f"I'll forget {whose_account(connection)}, and can't use it until it is connected again."
    return blocks.confirmed(disconnect.button("Disconnect", name), f"Disconnect {name}?", question)


@section.page()
async def connect(visit: Visit, name: str, db: Database, links: Links) -> list[Block]:
    """This is a page and not a modal, since its buttons open modals of their own."""
    person, connection = visit.actor.id, connectable(visit.access, name)
    if await visit.read(account_of, connection, person):
        content = blocks.row(
            f"I hold {whose_account(connection)}.", "Connected", account_button(connection, is_connected=True)
        )
    else:
        content = await db.write(lambda tx: links.invite(tx, connection, person))
    return [blocks.header(f"Connect {name}"), *content]


@section.action
async def disconnect(visit: Visit, name: str) -> str:
    return blocks.text_of(await visit.command("disconnect", name))
