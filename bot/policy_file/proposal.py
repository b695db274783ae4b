"""A whole file: the changes that it asks for, tried and taken back, or made all at once."""

from dataclasses import dataclass

from bot.access.policies import Policy, load
from bot.admin.actor import Actor, Edit
from bot.errors import Problem
from bot.models.models import Models
from bot.policy_file import agents, prices, rules
from bot.policy_file.changes import Changes
from bot.policy_file.expectations import Expectation, expectation
from bot.policy_file.names import Names
from bot.slack.outbox import Outbox
from bot.tools.catalog import Catalog
from bot.wording import listed
from bot.yaml_nodes import read_yaml
from storage import policies
from storage.database import Database
from storage.policies import PolicyState
from storage.transaction import Transaction

SECTIONS = ("agents", "prices", "rules", "tests")


@dataclass(frozen=True)
class Proposal:
    version: int
    """Of the policy that the file was compared with."""
    edits: list[Edit]
    expectations: list[Expectation]
    notes: list[str]

    def commit(self, tx: Transaction) -> list[str]:
        """The difference, line by line."""
        if policies.next_version(tx) != self.version + 1:
            raise Problem("Someone changed the policy meanwhile. Look at `behalf policy export`, and try again.")
        return [edit(tx) for edit in self.edits]

    def rehearse(self, tx: Transaction) -> tuple[list[str], Policy]:
        """The difference, and the policy as it would be. Nothing of it stays."""
        with tx.connection.begin_nested() as savepoint:
            # Under the old version, since caches go by it and the next one may come to mean something else.
            outcome = self.commit(tx), load(tx, self.version)
            savepoint.rollback()
        tx.callbacks.clear()
        return outcome


async def propose(db: Database, actor: Actor, catalog: Catalog, models: Models, outbox: Outbox, text: str) -> Proposal:
    """Raises `Problem`, naming the line."""
    actor.require_admin()
    file = read_yaml(text)
    if not file.value:
        raise Problem(f"The file is empty. It takes {listed(SECTIONS)}; `behalf policy export` writes one.")
    sections, names = file.fields(optional=SECTIONS), Names(actor)
    await names.prefetch()
    changes = Changes(actor, catalog, models, outbox, names)
    # A cost limit needs its price, so prices come before the agents and go after them.
    if "prices" in sections:
        prices.set_named(changes, sections["prices"])
    if "agents" in sections:
        await agents.change(changes, sections["agents"])
    if "prices" in sections:
        prices.remove_others(changes, sections["prices"])
    if "rules" in sections:
        await rules.change(changes, sections["rules"], await db.read(lambda tx: tx.all(PolicyState)[0].last_rule))
    tests = sections["tests"].items() if "tests" in sections else []
    return Proposal(
        actor.policy.version, changes.edits, [await expectation(names, each) for each in tests], names.notes
    )
