"""The catalog as of one version of the policy: the built-in tools, and each connection's."""

from bot.access.policies import Policy
from bot.tools.catalog import Catalog
from bot.tools.tool import Tool


class Toolbox:
    def __init__(self, built_in: list[Tool]) -> None:
        self.built_in = built_in
        self._latest: tuple[int, Catalog] | None = None

    def catalog(self, policy: Policy) -> Catalog:
        if self._latest is None or self._latest[0] != policy.version:
            self._latest = policy.version, Catalog(self.built_in)
        return self._latest[1]
