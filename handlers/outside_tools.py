"""Builds the parts that serve outside AI tools."""

from dataclasses import dataclass

from bot.connections.toolbox import Toolbox
from bot.jobs import Jobs
from bot.mcp_server.calls import Calls
from bot.mcp_server.clients import Clients
from bot.mcp_server.consent import Consent
from bot.mcp_server.tokens import Tokens
from bot.runs.stop import Stopping
from bot.tools.tool import Services


@dataclass(frozen=True)
class OutsideTools:
    calls: Calls
    clients: Clients
    consent: Consent
    tokens: Tokens


def build_outside_tools(services: Services, jobs: Jobs, toolbox: Toolbox, stopping: Stopping) -> OutsideTools:
    db, people = services.db, services.people
    calls, clients = Calls(db, jobs, toolbox), Clients(db, people, services.outbox, stopping)
    return OutsideTools(calls, clients, Consent(db, people, calls, clients), Tokens(db, people, clients))
