"""Built-in tools that an installation has not met. A new one grants them, and an upgraded one asks its admins."""

import re
from collections.abc import Iterable

from bot.access.access import People
from bot.access.policies import Policy
from bot.admin.grants import Selection
from bot.connections.toolbox import Toolbox
from bot.runs.buttons.offers import offer_button
from bot.slack import blocks, scopes
from bot.slack.api import SlackApi
from bot.slack.blocks import Block
from bot.slack.outbox import Address, Outbox
from bot.tools.catalog import NOT_SET_UP, Catalog
from bot.tools.tool import Tool
from bot.wording import one_line, some
from policy.facts import WORKSPACE, Effect, Setting
from policy.principals import ANYONE, EVERYONE, Who
from storage.database import Database
from storage.notices import Offer, OfferKind
from storage.policies import DEFAULT_AGENT, GrantedTool, KnownTool
from storage.transaction import Transaction


def is_standard(tool: Tool) -> bool:
    """Whether a new installation grants it. Posting in Slack, email and the web are left for an admin to grant."""
    facts = tool.facts
    return facts.connection == WORKSPACE or (facts.connection == "slack" and not facts.is_change)


async def grant_standard_tools(db: Database, toolbox: Toolbox) -> None:
    """Gives a new installation's default agent its tools, once, before anything reads or changes the policy."""

    def is_new(tx: Transaction) -> bool:
        return tx.first(KnownTool) is None

    def grant(tx: Transaction) -> None:
        if not is_new(tx):
            return
        seeded = {row.tool for row in tx.all(GrantedTool)}
        for tool in toolbox.built_in:
            tx.insert(KnownTool(name=tool.name))
            if is_standard(tool) and tool.name not in seeded:
                tx.insert(
                    GrantedTool(agent=DEFAULT_AGENT, connection=tool.facts.connection, who=ANYONE, tool=tool.name)
                )

    if await db.read(is_new):
        await db.write(grant)


class NewTools:
    def __init__(
        self, db: Database, api: SlackApi, people: People, outbox: Outbox, toolbox: Toolbox, wanted_scopes: list[str]
    ) -> None:
        self._db = db
        self._api = api
        self._people = people
        self._outbox = outbox
        self._toolbox = toolbox
        self._wanted_scopes = wanted_scopes

    async def announce(self) -> None:
        """Tells the admins of the tools that an upgrade brought, once, however many servers there are."""
        # A tool that appears when the operator sets up its server came with no upgrade.
        always_there = [tool for tool in self._toolbox.built_in if tool.facts.connection not in NOT_SET_UP]
        if not await self._db.read(lambda tx: _unknown(tx, always_there)):
            return
        if not (admins := await self._people.admins()):
            return
        lacking = await scopes.lacking(self._api, self._wanted_scopes) or []

        def tell(tx: Transaction) -> None:
            if not (new := _unknown(tx, always_there)):
                return
            for tool in new:
                tx.insert(KnownTool(name=tool.name))
            content, wanted = _news(self._people.policies.current_in(tx), new, lacking)
            about = {"selections": [vars(each) for each in wanted]}
            for admin in admins:
                offers = [Offer(kind=OfferKind.GRANT, person=admin, about=about)] if wanted else []
                buttons = blocks.actions(*(offer_button(offer, "Grant the new tools") for offer in offers))
                self._outbox.post(tx, Address(admin), content + buttons, offers=offers)

        await self._db.write(tell)


def _unknown(tx: Transaction, tools: list[Tool]) -> list[Tool]:
    known = {row.name for row in tx.all(KnownTool)}
    return sorted((tool for tool in tools if tool.name not in known), key=lambda tool: tool.name)


def _news(policy: Policy, new: list[Tool], lacking: list[str]) -> tuple[list[Block], list[Selection]]:
    """The message, and what its button grants."""
    owners = {row.name.lower(): row.connection for row in policy.app_tools}
    usable = [tool for tool in new if tool.name not in owners]
    granted = [tool for tool in usable if policy.grants_of(DEFAULT_AGENT, tool.facts)]
    standard = [tool for tool in usable if tool not in granted and is_standard(tool)]
    how = " I grant none by myself. You can pick among them at any time under Grants in my Home tab."
    content = blocks.paragraph(blocks.bold("I've been upgraded, and have new tools."), how)
    wanted = []
    for who, whom in ((ANYONE, "everyone, guests too"), (EVERYONE, "all full members")):
        tools = [tool for tool in standard if _audience(policy, tool.facts.connection) == who]
        content += _section(f"The button grants these to {whom}, each within their own access:", map(_line, tools))
        for connection, together in Catalog(tools).by_connection.items():
            wanted.append(Selection(DEFAULT_AGENT, connection, [tool.name for tool in together], who))
    content += _section("These are granted already:", map(_line, granted))
    content += _section(
        "These reach other people or the web, so they have no button:",
        (
            f"{_line(tool)} To grant it: /behalf grant add {tool.facts.connection} {tool.name}"
            for tool in usable
            if tool not in granted and not is_standard(tool)
        ),
    )
    content += _section(
        "These are left out, since your own apps' tools keep their names:",
        (f"{tool.name} is still the tool of {owners[tool.name]}." for tool in new if tool.name in owners),
    )
    if usable:
        content += _about_narrow_rules(policy, {tool.facts.connection for tool in usable})
    content += _section(
        "Your Slack app lacks these scopes. To add them, update the app from `behalf manifest` and reinstall it:",
        map(scopes.with_use, lacking),
    )
    return content, wanted


def _audience(policy: Policy, connection: str) -> Who:
    """Guests are included only where the admins have left them some tool of that connection."""
    held = (each for key, grants in policy.grants.items() if key[:2] == (DEFAULT_AGENT, connection) for each in grants)
    return ANYONE if any(each.who == ANYONE and each.setting is not Setting.BLOCK for each in held) else EVERYONE


def _about_narrow_rules(policy: Policy, connections: set[str]) -> list[Block]:
    """A rule that keeps one tool from a channel or a project does not keep a new tool from it."""
    tools = {tool for _, connection, tool in policy.grants if connection in connections}
    narrow = [rule for rule in policy.rules if rule.action in tools and rule.effect is not Effect.ALLOW]
    if not (numbers := [str(rule.id) for rule in narrow if not rule.personal]):
        return []
    return blocks.paragraph(
        f"Check these rules first, with /behalf rule list: {some(numbers)}. Each names one tool, so it may not bind "
        "the new ones. A rule that says read, write or any will."
    )


def _line(tool: Tool) -> str:
    first_sentence = re.split(r"(?<=\.) ", one_line(tool.description), maxsplit=1)[0]
    return f"{tool.name}: {first_sentence}"


def _section(heading: str, lines: Iterable[str]) -> list[Block]:
    items = [f"\n• {line}" for line in lines]
    return blocks.paragraph(heading, *items) if items else []
