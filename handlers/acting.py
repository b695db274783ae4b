"""What a command and a control in App Home have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from bot.access.policies import Policy
from bot.admin.actor import Actor
from bot.connections.toolbox import Toolbox
from bot.slack.directory import Directory
from bot.slack.names import name_of
from bot.tools.catalog import Catalog
from handlers.registry import Registry
from policy import principals
from storage.database import Database
from storage.transaction import Transaction

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Acting:
    """A person or the operator, with the policy and the tools as they were when the action began."""

    _registry: Registry
    actor: Actor

    @property
    def policy(self) -> Policy:
        return self.actor.policy

    @property
    def directory(self) -> Directory:
        return self.actor.directory

    @property
    def catalog(self) -> Catalog:
        return self._registry[Toolbox].catalog(self.policy)

    def call(self, function: Callable[..., T], *args: object) -> T:
        """Calls it with this object, these arguments, and the components that its other parameters name by type."""
        return self._registry.call(function, self, *args)

    async def read(self, query: Callable[Concatenate[Transaction, P], T], *args: P.args, **named: P.kwargs) -> T:
        return await self._registry[Database].read(lambda tx: query(tx, *args, **named))

    async def name_of(self, user_id: str) -> str:
        return await name_of(self.directory, principals.user(user_id))
