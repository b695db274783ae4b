"""Ask an admin, and the one-click grant with which an admin answers it or the checklist."""

from bot.access.access import Access, People
from bot.admin import grants
from bot.admin.actor import Actor
from bot.connections.toolbox import Toolbox
from bot.errors import Problem
from bot.runs.offers import Change, offer_button
from bot.slack import blocks
from bot.slack.outbox import Address, Outbox
from bot.wording import listed
from policy import principals
from policy.facts import Setting
from storage.base import Json
from storage.notices import Offer, OfferKind
from storage.transaction import Transaction


class GrantRequests:
    def __init__(self, people: People, outbox: Outbox, toolbox: Toolbox) -> None:
        self._people = people
        self._outbox = outbox
        self._toolbox = toolbox

    async def grant(self, access: Access, about: Json) -> Change:
        # The button may be days old, so Slack is asked again whether they are an admin.
        actor = Actor.of(await self._people.access(access.person.id, fresh=True))
        wanted = grants.Selection(**about)
        add = await grants.add(actor, self._toolbox.catalog(actor.policy), wanted)

        def change(tx: Transaction) -> str:
            told = add(tx)
            if wanted.who:
                # Only Ask an admin names a person, and they are waiting to hear.
                news = f"{access.person} granted you {listed(wanted.tools)}. Ask me again."
                self._outbox.post(tx, Address(principals.split(wanted.who)[1]), blocks.paragraph(news))
            return told

        return change

    async def ask_admins(self, access: Access, about: Json) -> Change:
        tool = self._toolbox.catalog(access.policy).get(about["tool"])
        admins = await self._people.admins()
        if tool is None or not admins:
            raise Problem("There is no admin who could grant that right now.")
        asker = access.person
        wanted = grants.Selection(about["agent"], tool.facts.connection, [tool.name], principals.user(asker.id))
        who = f"{asker}{'' if asker.is_member else ', a guest,'}"
        request = blocks.paragraph(f"{who} asks to use ", blocks.code(tool.name), ".")
        grants_held = access.policy.grants_of(wanted.agent, tool.facts)
        connection, through = wanted.connection, access.policy.connections[wanted.connection]
        # Each of these beats any grant, so a button that grants would not help.
        obstacles = {
            f"It is blocked. To undo that: /behalf grant set {connection} {tool.name} unset": any(
                each.setting is Setting.BLOCK and access.principal.might_be_in(each.who) for each in grants_held
            ),
            f"Its connection is off. To undo that: /behalf connection enable {connection}": not through.enabled,
            f"It has changed, and is held. See /behalf connection show {connection}": tool.held,
            "Changes are paused. To undo that: /behalf resume": access.policy.paused and tool.facts.is_change,
        }
        obstacle = next((text for text, holds in obstacles.items() if holds), None)
        if through.is_shared:
            request += blocks.paragraph(f"{connection} is shared, so a grant would lend them its access.")

        def change(tx: Transaction) -> str:
            for admin in admins:
                offer = Offer(kind=OfferKind.GRANT, person=admin, about=vars(wanted))
                if obstacle:
                    self._outbox.post(tx, Address(admin), request + blocks.paragraph(obstacle))
                else:
                    button = blocks.actions(offer_button(offer, f"Grant it to {asker.name}"))
                    self._outbox.post(tx, Address(admin), request + button, offers=[offer])
            return "I've asked the admins."

        return change
