from datetime import UTC, datetime

from bot.access.access import People
from bot.admin.keys import Keys
from bot.admin.who import parse_who
from bot.errors import Mistake
from bot.slack import blocks
from bot.slack.blocks import Span
from bot.slack.identity import Person
from bot.wording import did_you_mean, quoted, some
from handlers.commands.command import Invocation, Reply, command
from policy import principals
from storage.keys import Key, KeyKind

USES = {
    KeyKind.API: "It acts as its owner at /api/v1",
    KeyKind.MCP: "It acts as its owner at /mcp",
    KeyKind.ORG: "It starts service agents at /api/v1",
}


@command("key create api|mcp|org [LABEL] [--decide] [--tools A,B]")
async def create(asked: Invocation, people: People, keys: Keys) -> Reply:
    """Make a key for the HTTP API, for /mcp or, as an admin, for service agents. It is shown once."""
    words = asked.words
    decides, tools = words.flag("decide"), words.option("tools")
    kind, owner = KeyKind(words.choose(list(KeyKind))), await _owner(asked, people)
    label = words.rest("LABEL") if words.left else ""
    words.end()
    allowlist = None if tools is None else _allowlist(asked, tools)
    key, token = await keys.create(asked.actor, owner, kind, label=label, decides=decides, allowlist=allowlist)
    told = f"{USES[kind]}{_powers(key)}. Copy it now: I can't show it again. To end it: "
    return [*blocks.paragraph(told, blocks.code(f"/behalf key revoke {key.id}")), blocks.secret(token)]


@command("key list")
async def list_keys(asked: Invocation, keys: Keys) -> Reply:
    """Yours or, for an admin, everyone's."""
    asked.words.end()
    spans: list[Span] = []
    for key in await keys.visible_to(asked.actor):
        owner = await asked.name_of(key.owner)
        made = f"{datetime.fromtimestamp(key.created_at, UTC):%-d %b %Y}"
        spans += [blocks.code(key.id), f" {key.kind} key of {owner}, made {made}{_powers(key)}. {key.label}\n"]
    return blocks.paragraph(*spans or ["There are none. Make one with /behalf key create api"])


@command("key revoke ID")
async def revoke(asked: Invocation, keys: Keys) -> Reply:
    """End one of yours or, as an admin, anyone's."""
    key_id = asked.words.take("ID")
    asked.words.end()
    await keys.revoke(asked.actor, key_id)
    return blocks.paragraph("Revoked. The key no longer works.")


async def _owner(asked: Invocation, people: People) -> Person:
    """Nobody in Slack can make a key for someone else, an admin included."""
    if asked.actor.access:
        if any(word.startswith(("@", "<@")) for word in asked.words.left):
            raise Mistake("A key acts as whoever makes it, so you can't make one for someone else.")
        return asked.actor.access.person
    typed = asked.words.after("for", "@person")
    kind, user = principals.split(await parse_who(asked.actor, typed) if typed else "")
    if kind != "user":
        raise Mistake("A key belongs to one person. End the command with: for @person")
    return (await people.access(user)).person


def _allowlist(asked: Invocation, typed: str) -> list[str]:
    catalog, names = asked.catalog, typed.replace(",", " ").split()
    if not names or typed.endswith(","):
        raise Mistake("Put commas between the tools, and no spaces: --tools tasks_list,docs_read")
    if unknown := next((name for name in names if name not in catalog), None):
        raise Mistake(f"There is no tool {quoted(unknown)}.{did_you_mean(unknown, catalog)}")
    return sorted({catalog[name].name for name in names})


def _powers(key: Key) -> str:
    if key.allowlist:
        return f", with only {some(key.allowlist)}"
    return ", and may decide approvals" if key.decides else ""
