"""The tools that this installation has, by name."""

from bot.tools import documents, people, projects, tasks
from bot.tools.email import email_tool
from bot.tools.smtp import Mailer
from bot.tools.tool import Tool

Catalog = dict[str, Tool]

NOT_SET_UP = {"email": "Email isn't set up. The operator sets BEHALF_SMTP_URL and BEHALF_EMAIL_FROM."}


def build_catalog(mailer: Mailer | None) -> Catalog:
    modules = (projects, tasks, documents, people)
    tools = [value for module in modules for value in vars(module).values() if isinstance(value, Tool)]
    if mailer:
        tools.append(email_tool(mailer))
    return {tool.name: tool for tool in tools}


def by_connection(catalog: Catalog) -> dict[str, list[Tool]]:
    connections: dict[str, list[Tool]] = {}
    for tool in catalog.values():
        connections.setdefault(tool.facts.connection, []).append(tool)
    return connections
