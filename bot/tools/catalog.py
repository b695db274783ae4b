"""The tools that this installation has, by name."""

from bot import tools as package
from bot.discovery import declared_in
from bot.tools.email import email_tool
from bot.tools.smtp import Mailer
from bot.tools.tool import Tool

Catalog = dict[str, Tool]

NOT_SET_UP = {"email": "Email isn't set up. The operator sets BEHALF_SMTP_URL and BEHALF_EMAIL_FROM."}


def build_catalog(mailer: Mailer | None) -> Catalog:
    """Every `@tool` of every module here, and email if there is a server for it."""
    tools = declared_in(package, Tool)
    if mailer:
        tools.append(email_tool(mailer))
    return {tool.name: tool for tool in tools}


def by_connection(catalog: Catalog) -> dict[str, list[Tool]]:
    connections: dict[str, list[Tool]] = {}
    for tool in catalog.values():
        connections.setdefault(tool.facts.connection, []).append(tool)
    return connections


def is_change(catalog: Catalog, name: str) -> bool:
    return name in catalog and catalog[name].facts.is_change
