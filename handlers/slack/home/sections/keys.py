"""Keys for the HTTP API and for `/mcp`: a person's own or, for an admin, everyone's."""

from datetime import datetime

from bot.admin.keys import LABEL_CHARACTERS, Keys
from bot.errors import Problem
from bot.mcp_server.calls import Calls
from bot.slack import blocks, fields
from bot.slack.blocks import Block
from bot.wording import some
from handlers.slack.home import lists
from handlers.slack.home.entries import Entries
from handlers.slack.home.section import Section, joined
from handlers.slack.home.visit import Visit
from storage.keys import Key, KeyKind

KINDS = {
    KeyKind.API.value: ("API key", "Acts as you at /api/v1."),
    KeyKind.MCP.value: ("MCP key", "Acts as you at /mcp, for an AI tool that can't sign in."),
    KeyKind.ORG.value: ("Organisation key", "Starts service agents at /api/v1."),
}
NONE_YET = "None. A key lets a program of yours use the HTTP API or /mcp."

section = Section(position=80)


@section.listing("API keys")
async def listing(visit: Visit, keys: Keys) -> list[Block]:
    async def row(key: Key) -> list[Block]:
        name = key.label or KINDS[key.kind][0]
        button = blocks.confirmed(revoke.button("Revoke", key.id), "Revoke this key?", f"{name} stops working at once.")
        return blocks.named_row(name, facts(key), button)

    def facts(key: Key) -> str:
        return joined(
            f"{KINDS[key.kind][0]} {key.id} of {owners[key.owner]}",
            f"made {datetime.fromtimestamp(key.created_at, visit.access.person.zone):%-d %b %Y}",
            "may decide approvals" * key.decides,
            f"only {some(key.allowlist, at_most=5)}" if key.allowlist else "",
        )

    visible = await keys.visible_to(visit.actor)
    visible.sort(key=lambda key: (key.owner != visit.actor.id, key.kind is not KeyKind.ORG, -key.created_at))
    owners = {each: await visit.name_of(each) for each in {key.owner for key in visible}}
    rows = await lists.listed(visit, visible, row, words=lambda key: f"{key.label} {facts(key)}", empty=NONE_YET)
    return blocks.actions(create.button("Make a key")) + rows


@section.form("Make a key", "Make", words="key create")
async def create(visit: Visit, calls: Calls) -> list[Block]:
    kinds = {kind: words for kind, words in KINDS.items() if kind != KeyKind.ORG or visit.actor.is_admin}
    label = fields.text("label", example="Nightly report", limit=LABEL_CHARACTERS)
    decides = fields.checkbox("decides", "It may decide approvals", "Not for an MCP key.", checked=False)
    tools = {tool.name: tool.name for tool in calls.offered(visit.access)}
    shown = [
        fields.labelled("Label", label, optional=True),
        fields.labelled("Kind", fields.radio_buttons("kind", kinds, KeyKind.API)),
        fields.labelled("Approvals", decides, optional=True),
    ]
    if tools:
        menu, hint = fields.multi_select("tools", tools, []), "For an MCP key. Leave it empty for all of yours."
        shown.append(fields.labelled("Only these tools", menu, hint=hint, optional=True))
    return shown


@create.saves
async def save_new(visit: Visit, entries: Entries, keys: Keys) -> None:
    kind, decides, tools = KeyKind(entries.text("kind")), bool(entries.text("decides")), entries.choices("tools")
    if tools and kind is not KeyKind.MCP:
        with entries.about("tools"):
            raise Problem("Only an MCP key can be narrowed to some tools.")
    with entries.about("decides" if decides and kind is KeyKind.MCP else "kind") as edits:
        key, token = await keys.create(
            visit.actor,
            visit.access.person,
            kind,
            label=entries.text("label"),
            decides=decides,
            allowlist=sorted(tools) or None,
        )
        edits.append(lambda _tx: f"Made the key {key.id}.")
    entries.shown_once += [
        blocks.secret(token),
        blocks.small_print("A key is shown once. Copy it before you close this."),
    ]


@section.action
async def revoke(visit: Visit, key_id: str) -> str:
    return blocks.text_of(await visit.command("key", "revoke", key_id))
