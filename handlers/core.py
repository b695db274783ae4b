"""The parts that the server and the command line both need."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp

from bot.access.access import People
from bot.access.policies import Policies
from bot.admin.connecting import Connecting
from bot.admin.keys import Keys
from bot.api.webhook import Webhook
from bot.approvals.approvals import Approvals
from bot.approvals.deciding import Deciding
from bot.automations.checking import Checker
from bot.automations.tools import automation_tools
from bot.connections.accounts.credentials import Accounts
from bot.connections.accounts.links import Links
from bot.connections.accounts.oauth import OAuth
from bot.connections.accounts.sign_ins import SignIns
from bot.connections.apps.servers import Servers
from bot.connections.apps.tools import Apps
from bot.connections.own_files import OwnFiles
from bot.connections.toolbox import Toolbox
from bot.connections.vault import Vault
from bot.gate.gate import Gate
from bot.gate.judge import Judge
from bot.jobs import Jobs
from bot.models.meter import Meter
from bot.models.models import Models
from bot.network import Network
from bot.restoring import settle_restore, warn_until_resumed
from bot.runs.intake import Intake
from bot.runs.stop import Stopping
from bot.slack.api import TIMEOUT_SECONDS, SlackApi
from bot.slack.changes import DirectoryEvents
from bot.slack.directory import Directory
from bot.slack.outbox import Outbox
from bot.tools.catalog import RESERVED_NAMES, built_in_tools
from bot.tools.tool import Services
from handlers import startup
from handlers.automating import Automations, build_automations
from handlers.outside_tools import OutsideTools, build_outside_tools
from handlers.settings import Settings
from storage.base import continue_ids_after
from storage.database import Database
from storage.runs import newest_id
from storage.seal import Chain


@dataclass(frozen=True)
class Core:
    db: Database
    session: aiohttp.ClientSession
    api: SlackApi
    directory: Directory
    people: People
    jobs: Jobs
    outbox: Outbox
    vault: Vault
    chain: Chain
    accounts: Accounts
    links: Links
    sign_ins: SignIns
    servers: Servers
    apps: Apps
    toolbox: Toolbox
    connecting: Connecting
    models: Models
    meter: Meter
    approvals: Approvals
    deciding: Deciding
    judge: Judge
    gate: Gate
    stopping: Stopping
    intake: Intake
    mcp: OutsideTools
    automations: Automations
    keys: Keys
    network: Network
    webhook: Webhook


def http_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS))


@asynccontextmanager
async def open_core(settings: Settings, *, to_serve: bool = False) -> AsyncIterator[Core]:
    with startup.open_database(settings, to_serve=to_serve) as db:
        continue_ids_after(await db.read(newest_id))
        async with http_session() as session:
            api = startup.slack_api(settings, session)
            directory = Directory(api, await startup.identify(settings, api), patient=not to_serve)
            core = _build(settings, db, session, api, directory)
            # Read later, old changes would cast doubt on what has been listed since.
            await core.people.changes.catch_up()
            try:
                # For commands too, or the server's start would undo a resume, and drop the notices of a revocation.
                was_restored = await settle_restore(
                    db,
                    people=core.people,
                    jobs=core.jobs,
                    outbox=core.outbox,
                    ledger=core.gate.ledger,
                )
                if was_restored or to_serve:
                    await db.read(warn_until_resumed)
                yield core
            finally:
                await core.servers.close()


def _build(
    settings: Settings, db: Database, session: aiohttp.ClientSession, api: SlackApi, directory: Directory
) -> Core:
    people, jobs = People(directory, Policies(db), DirectoryEvents(db, directory)), Jobs(db)
    outbox = Outbox(db, api, directory, jobs)
    vault, network = Vault(startup.secret_key(settings)), Network(settings.behalf_private_hosts)
    services = Services(db, api, outbox, people, network)

    built_in = built_in_tools(settings.mailer)
    reserved = [*(tool.name for tool in built_in), *RESERVED_NAMES]
    oauth, servers = OAuth(db, vault, network), Servers(network, settings.behalf_app_seconds)
    accounts, links = Accounts(db, vault, oauth), Links(db, outbox, jobs)
    sqlite_file = db.url.database if db.is_sqlite else None
    own_files = OwnFiles.of_this_process(settings.behalf_data_dir, sqlite_file, startup.secret_key(settings))
    apps = Apps(services, accounts, links, servers, reserved, own_files)
    toolbox = Toolbox(built_in, apps, vault)

    approvals = Approvals(db, outbox, jobs, settings.behalf_approval_seconds)
    meter = Meter(db, startup.models(settings))
    judge = Judge(services, toolbox, meter)
    gate = Gate(db, judge, approvals, links, jobs.interrupts)
    stopping = Stopping(gate.ledger, jobs, directory)
    automations = build_automations(services, jobs, Checker(people, toolbox, judge, meter.models), stopping)
    toolbox.add(automation_tools(automations.authoring, automations.triggers))
    return Core(
        db=db,
        session=session,
        api=api,
        directory=directory,
        people=people,
        jobs=jobs,
        outbox=outbox,
        vault=vault,
        chain=startup.chain(settings),
        accounts=accounts,
        links=links,
        sign_ins=SignIns(db, people, accounts, oauth, links),
        servers=servers,
        apps=apps,
        toolbox=toolbox,
        connecting=Connecting(vault, network, accounts, oauth, servers, reserved, db.url),
        models=meter.models,
        meter=meter,
        approvals=approvals,
        deciding=Deciding(db, people, approvals),
        judge=judge,
        gate=gate,
        stopping=stopping,
        mcp=build_outside_tools(services, jobs, toolbox, stopping),
        intake=Intake(db, jobs, outbox, approvals, stopping),
        automations=automations,
        keys=Keys(db, people, stopping),
        network=network,
        webhook=Webhook(db, vault, network),
    )
