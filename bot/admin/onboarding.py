"""An admin's first checklist, and the one-click grants that it and Ask an admin offer."""

from bot.access.access import Access, People
from bot.admin import grants
from bot.admin.actor import Actor
from bot.errors import Problem
from bot.runs.offers import Change, offer_button
from bot.slack import blocks
from bot.slack.blocks import Block
from bot.slack.outbox import Address, Outbox
from bot.tools.catalog import NOT_SET_UP, Catalog, by_connection
from bot.wording import listed
from policy import principals
from policy.facts import Setting
from storage.base import Json
from storage.database import Database
from storage.notices import Offer, OfferKind, Welcome
from storage.policies import DEFAULT_AGENT, Level
from storage.transaction import Transaction

ADMINS_ASKED = 10


class Onboarding:
    def __init__(self, db: Database, people: People, outbox: Outbox, catalog: Catalog) -> None:
        self._db = db
        self._people = people
        self._outbox = outbox
        self._catalog = catalog
        self._welcomed: set[str] = set()

    async def welcome(self, user_id: str) -> None:
        """Send the checklist, if this is an admin who has not had it."""
        person = await self._people.directory.people.get(user_id)
        if person is None or not person.is_admin or user_id in self._welcomed:
            return
        content, offers = self._checklist(await self._people.access(user_id))

        def send_once(tx: Transaction) -> None:
            if tx.get(Welcome, user_id) is None:
                tx.insert(Welcome(person=user_id))
                self._outbox.post(tx, Address(user_id), content, offers=offers)

        await self._db.write(send_once)
        self._welcomed.add(user_id)

    async def grant(self, access: Access, about: Json) -> Change:
        # The button may be days old, so Slack is asked again whether they are an admin.
        actor = Actor.of(await self._people.access(access.person.id, fresh=True))
        wanted = grants.Selection(**about)
        add = await grants.add(actor, self._catalog, wanted)

        def change(tx: Transaction) -> str:
            told = add(tx)
            if wanted.who:
                # Only Ask an admin names a person, and they are waiting to hear.
                news = f"{access.person} granted you {listed(wanted.tools)}. Ask me again."
                self._outbox.post(tx, Address(principals.split(wanted.who)[1]), blocks.paragraph(news))
            return told

        return change

    async def ask_admins(self, access: Access, about: Json) -> Change:
        tool = self._catalog.get(about["tool"])
        roster = await access.directory.roster()
        admins = [person.id for person in roster.values() if person.is_admin][:ADMINS_ASKED]
        if tool is None or not admins:
            raise Problem("There is no admin who could grant that right now.")
        asker = access.person
        wanted = grants.Selection(about["agent"], tool.facts.connection, [tool.name], principals.user(asker.id))
        who = f"{asker}{'' if asker.is_member else ', a guest,'}"
        request = blocks.paragraph(f"{who} asks to use ", blocks.code(tool.name), ".")
        grants_held = access.policy.grants.get((wanted.agent, tool.name), ())
        # A block beats any grant, so a button that grants would not help.
        blocked = any(each.setting is Setting.BLOCK and access.principal.might_be_in(each.who) for each in grants_held)
        unblock = blocks.code(f"/behalf grant set {wanted.connection} {tool.name} unset")

        def change(tx: Transaction) -> str:
            for admin in admins:
                offer = Offer(kind=OfferKind.GRANT, person=admin, about=vars(wanted))
                if blocked:
                    self._outbox.post(
                        tx, Address(admin), request + blocks.paragraph("It is blocked. To undo that: ", unblock)
                    )
                else:
                    button = blocks.actions(offer_button(offer, f"Grant it to {asker.name}"))
                    self._outbox.post(tx, Address(admin), request + button, offers=[offer])
            return "I've asked the admins."

        return change

    def _checklist(self, access: Access) -> tuple[list[Block], list[Offer]]:
        lines, offers, buttons = [], [], []
        for connection, tools in by_connection(self._catalog).items():
            if any(access.policy.grants.get((DEFAULT_AGENT, tool.name)) for tool in tools):
                continue
            asks = " Each use asks for approval." if all(tool.facts.always_asks for tool in tools) else ""
            lines.append(f"☐ Nobody can use {listed(tool.name for tool in tools)} until you grant it.{asks}")
            wanted = grants.Selection(DEFAULT_AGENT, connection, ["all"], None)
            offers.append(Offer(kind=OfferKind.GRANT, person=access.person.id, about=vars(wanted)))
            buttons.append(offer_button(offers[-1], f"Grant {connection}"))
        lines += [f"☐ {how}" for name, how in NOT_SET_UP.items() if name not in by_connection(self._catalog)]
        general = access.policy.projects.get("general")
        if general and general.shares.get(principals.EVERYONE) is Level.EDIT:
            lines.insert(0, "☑ Everyone can keep tasks and documents in the project general.")
        has_projects = len(access.policy.projects) > 1
        has_rules = any(not rule.personal for rule in access.policy.rules)
        content = blocks.paragraph(
            blocks.bold("Welcome. You're an admin, so here is a short checklist.\n"),
            *(f"{line}\n" for line in lines),
            f"{'☑' if has_projects else '☐'} Give a team its own project: ",
            blocks.code("/behalf project create NAME"),
            f"\n{'☑' if has_rules else '☐'} Put something off limits: ",
            blocks.code("/behalf rule add never any email:*@rival.example"),
            "\nTo use me in a channel, run ",
            blocks.code("/invite @Behalf"),
            " there.",
        )
        return content + blocks.actions(*buttons), offers
