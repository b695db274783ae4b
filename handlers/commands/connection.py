from bot.admin import connections
from bot.admin.connecting import Connecting, require_operator
from bot.admin.connections import difference
from bot.admin.typed_secrets import NOT_AS_WORDS
from bot.connections.accounts.links import Links
from bot.connections.apps import definitions
from bot.errors import Mistake
from bot.slack import blocks
from bot.slack.blocks import Span
from bot.wording import clip, counted, one_line
from handlers.commands.command import Invocation, Reply, command, command_button
from policy.facts import Kind
from policy.resources import fold
from storage.accounts import holders_by_connection
from storage.connections import AppTool, Connection, Transport

DESCRIPTIONS_CHARACTERS = 30_000


@command("connection add NAME URL|-- COMMAND… [--personal] [--token-env VARIABLE]", for_admins=True)
async def add(asked: Invocation, connecting: Connecting) -> Reply:
    """Connect an MCP server. Only the operator can give a command."""
    words, actor = asked.words, asked.actor
    personal, variable = words.flag("personal"), words.option("token-env")
    name, program = _name(asked), words.take_tail()
    if program or variable:
        require_operator(actor)
        if not program or words.left:
            raise Mistake("Put -- between the name and the command.")
        edit = await connecting.add_program(actor, name, program, personal=personal, token_variable=variable)
    else:
        url = words.take("URL")
        if words.left:
            raise Mistake(f"Nothing but options may follow the URL. {NOT_AS_WORDS}")
        edit = await connecting.add_server(actor, name, url, personal=personal)
    return await asked.commit(edit) + _offer_of_trust(asked, name)


@command("database add NAME URL [--allow-writes]", for_admins=True)
async def add_database(asked: Invocation, connecting: Connecting) -> Reply:
    """Connect a SQLite or PostgreSQL database. For the operator."""
    require_operator(asked.actor)
    allow_writes, name = asked.words.flag("allow-writes"), _name(asked)
    edit = await connecting.add_database(asked.actor, name, asked.words.rest("URL"), allow_writes=allow_writes)
    return await asked.commit(edit) + _offer_of_trust(asked, name)


@command("connection list", for_admins=True)
async def list_connections(asked: Invocation) -> Reply:
    """Every connection, and its state."""
    asked.words.end()
    spans: list[Span] = []
    holders = await asked.read(holders_by_connection)
    for connection in asked.policy.connections.values():
        spans += [blocks.bold(connection.name), f": {_state(asked, connection, holders)}\n"]
    return blocks.paragraph(*spans)


@command("connection show NAME [TEXT]", for_admins=True)
async def show(asked: Invocation) -> Reply:
    """Its tools, or those that hold this text, with their sorting and descriptions."""
    connection = connections.named(asked.actor, _name(asked))
    wanted = fold(" ".join(asked.words.left))
    rows = {row.name: row for row in connections.tools_of(asked.actor, connection)}
    tools = [
        tool
        for tool in asked.catalog.by_connection.get(connection.name, ())
        if wanted in fold(f"{tool.name} {tool.description}")
    ]
    room = DESCRIPTIONS_CHARACTERS // max(len(tools), 1)
    reply = blocks.paragraph(
        blocks.bold(connection.name), f": {_state(asked, connection, await asked.read(holders_by_connection))}"
    )
    spans: list[Span] = []
    for tool in sorted(tools, key=lambda tool: not tool.held):
        row = rows.get(tool.name)
        sorting = f"{tool.facts.kind}{', as an admin set' if row and row.corrected else ''}"
        spans += [blocks.code(tool.name), f" ({sorting}) {_readable(tool.description, room)}{_change(row, room)}\n"]
    reply += blocks.paragraph(*spans or ["No tools match."])
    if any(len(tool.description) > room for tool in tools):
        reply.append(blocks.small_print("Add a tool's name to the command to read its whole description."))
    return reply


@command("connection refresh NAME", for_admins=True)
async def refresh(asked: Invocation, connecting: Connecting) -> Reply:
    """Ask the server for its tools again. New ones are not granted."""
    return await asked.commit(await connecting.refresh(asked.actor, _name(asked)))


@command("connection accept NAME [TOOL…]", for_admins=True)
async def accept(asked: Invocation) -> Reply:
    """Release tools that are held because they changed."""
    return await asked.commit(connections.accept(asked.actor, _name(asked), asked.words.names()))


@command("connection sort NAME TOOL read|write|destructive|binding", for_admins=True)
async def sort(asked: Invocation) -> Reply:
    """Correct how a tool is sorted."""
    name, tool = _name(asked), asked.words.take("TOOL")
    return await asked.commit(connections.sort(asked.actor, name, tool, Kind(asked.words.choose(list(Kind)))))


@command("connection map NAME ARGUMENT KIND", for_admins=True)
async def map_argument(asked: Invocation) -> Reply:
    """Let rules see an argument, as in: map github owner/repo repo."""
    name, argument = _name(asked), asked.words.take("ARGUMENT")
    asked.words.skip("to", "as")
    kind = asked.words.take("KIND").lower().removesuffix(":")
    return await asked.commit(connections.map_argument(asked.actor, name, argument, kind))


@command("connection trust NAME", for_admins=True)
async def trust(asked: Invocation) -> Reply:
    """Stop treating its results as outside content."""
    return await asked.commit(connections.trust(asked.actor, _name(asked), trusted=True))


@command("connection distrust NAME", for_admins=True)
async def distrust(asked: Invocation) -> Reply:
    """Take that back."""
    return await asked.commit(connections.trust(asked.actor, _name(asked), trusted=False))


@command("connection disable NAME", for_admins=True)
async def disable(asked: Invocation) -> Reply:
    """Switch it off, and lose nothing."""
    return await asked.commit(connections.switch(asked.actor, _name(asked), on=False))


@command("connection enable NAME", for_admins=True)
async def enable(asked: Invocation) -> Reply:
    """Switch it on again."""
    return await asked.commit(connections.switch(asked.actor, _name(asked), on=True))


@command("connection remove NAME", for_admins=True)
async def remove(asked: Invocation, links: Links) -> Reply:
    """Remove it, with everyone's accounts."""
    return await asked.commit(connections.remove(asked.actor, links, _name(asked)))


def _name(asked: Invocation) -> str:
    return asked.words.take("NAME").lower()


def _offer_of_trust(asked: Invocation, name: str) -> Reply:
    offer = f"Once I have read from {name}, every change asks for approval, unless you trust it: "
    content = blocks.paragraph(
        offer, blocks.code(f"/behalf connection trust {name}"), f"\n{connections.risk_of_trust(name)}"
    )
    return content + blocks.actions(command_button(f"Trust {name}", f"connection trust {name}"))


def _state(asked: Invocation, connection: Connection, holders: dict[str, set[str]]) -> str:
    tools = asked.catalog.by_connection.get(connection.name, [])
    held = sum(tool.held for tool in tools)
    sharing = "personal" if connection.personal else "shared" if connection.is_shared else ""
    parts = [
        connection.shown,
        sharing,
        "not set up"
        if asked.catalog.not_set_up(connection.name) and connection.transport is Transport.BUILT_IN
        else counted(len(tools), "tool"),
        f"{held} held" if held else "",
        counted(len(holders[connection.id]), "account") if connection.is_app else "",
        "trusted" if connection.trusted else "",
        "" if connection.enabled else "switched off",
        *(f"{argument} names {kind}" for argument, kind in connection.mappings.items()),
    ]
    return ", ".join(filter(None, parts))


def _readable(description: str, room: int) -> str:
    return blocks.revealed(clip(one_line(description), room))


def _change(row: AppTool | None, room: int) -> str:
    if row is None or not (changes := difference(row, room)):
        return ""
    return f"\n    {'Held. ' if definitions.is_held(row) else ''}Changed: {blocks.revealed(changes)}"
