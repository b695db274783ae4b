"""The parts that the server and the command line both need."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp

from bot.access.access import People
from bot.access.policies import Policies
from bot.approvals.approvals import Approvals
from bot.connections.toolbox import Toolbox
from bot.connections.vault import Vault
from bot.gate.gate import Gate
from bot.gate.judge import Judge
from bot.jobs import Jobs
from bot.network import Network
from bot.runs.stopping import Stopping
from bot.slack.api import TIMEOUT_SECONDS, SlackApi
from bot.slack.directory import Directory
from bot.slack.outbox import Outbox
from bot.tools.catalog import built_in_tools
from bot.tools.tool import Services
from handlers import startup
from handlers.settings import Settings
from storage.database import Database


@dataclass(frozen=True)
class Core:
    db: Database
    session: aiohttp.ClientSession
    api: SlackApi
    directory: Directory
    people: People
    vault: Vault
    toolbox: Toolbox
    jobs: Jobs
    outbox: Outbox
    approvals: Approvals
    gate: Gate
    stopping: Stopping


def http_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS))


@asynccontextmanager
async def open_core(settings: Settings, *, to_serve: bool = False) -> AsyncIterator[Core]:
    with startup.open_database(settings, to_serve=to_serve) as db:
        async with http_session() as session:
            api = startup.slack_api(settings, session)
            directory = Directory(api, await startup.identify(settings, api))
            people = People(directory, Policies(db))
            vault, network = Vault(startup.secret_key(settings)), Network(settings.behalf_private_hosts)
            toolbox = Toolbox(built_in_tools(settings.mailer))
            jobs = Jobs(db)
            outbox = Outbox(db, api, directory, jobs)
            approvals = Approvals(db, outbox, jobs, settings.behalf_approval_seconds)
            gate = Gate(db, Judge(Services(db, api, outbox, people, network), toolbox), approvals)
            stopping = Stopping(gate.ledger)
            yield Core(db, session, api, directory, people, vault, toolbox, jobs, outbox, approvals, gate, stopping)
