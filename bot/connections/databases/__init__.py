"""A team's own SQLite and PostgreSQL databases, as tools."""

from bot.connections.databases.address import checked, refuse_own_in
from bot.connections.databases.tools import database_tools

__all__ = ["checked", "database_tools", "refuse_own_in"]
