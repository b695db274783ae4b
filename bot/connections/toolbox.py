"""The catalog as of one version of the policy: the built-in tools, and each connection's."""

from bot.access.policies import Policy
from bot.connections.apps import Apps
from bot.connections.databases import database_tools
from bot.connections.vault import Vault
from bot.tools.catalog import Catalog
from bot.tools.tool import Tool
from storage.connections import Transport


class Toolbox:
    def __init__(self, built_in: list[Tool], apps: Apps, vault: Vault) -> None:
        self.built_in = built_in
        self._apps = apps
        self._vault = vault
        self._latest: tuple[int, Catalog] | None = None

    def add(self, tools: list[Tool]) -> None:
        """Built-in tools that need the gate's judge, which needs this toolbox."""
        self.built_in += tools
        self._latest = None

    def catalog(self, policy: Policy) -> Catalog:
        if self._latest is None or self._latest[0] != policy.version:
            databases = [each for each in policy.connections.values() if each.transport is Transport.DATABASE]
            offered = [row for row in policy.app_tools if row.latest and row.connection in policy.connections]
            tools = [
                *self.built_in,
                *(tool for each in databases for tool in database_tools(each, self._vault)),
                *(self._apps.tool(policy.connections[row.connection], row) for row in offered),
            ]
            self._latest = policy.version, Catalog(tools)
        return self._latest[1]
