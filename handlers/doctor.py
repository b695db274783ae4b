"""`behalf doctor`: tries each thing that Behalf depends on, and says how to mend each fault."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import aiohttp
from pydantic_ai.messages import ModelRequest

from bot.access.access import People
from bot.access.policies import Policy
from bot.admin import rules
from bot.connections.accounts.credentials import Accounts, Login, NotConnected
from bot.connections.apps.servers import Servers, Unreachable
from bot.connections.databases import urls
from bot.connections.toolbox import Toolbox
from bot.errors import Problem
from bot.huddles.addressing import find_requests
from bot.huddles.slack_transcript import NoTranscript, slack_transcript
from bot.reading import Unreadable, convert
from bot.reading.computing import NoFiles, run_code
from bot.slack import scopes
from bot.slack.directory import Directory
from bot.slack.threads import read_root
from bot.tools.catalog import TAKE_NOTES
from bot.tools.mail.smtp import is_encrypted
from bot.wording import counted, listed
from handlers import startup
from handlers.assembly import assembled, http_session
from handlers.errors import StartupError
from handlers.settings import Settings, load_settings
from handlers.tracing import tracing
from storage.connections import Connection, Transport
from storage.database import Database, Outage

# Each of these is read by another library. A PDF page with no text on it is drawn as a picture.
SAMPLE_FILES = {
    "document.rtf": rb"{\rtf1 Behalf}",
    "notes.txt": b"Behalf",
    "picture.gif": b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;",
    "scan.pdf": b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 72 72]/Contents 4 0 R>>endobj\n"
    b"4 0 obj<</Length 14>>stream\n9 9 50 50 re f\nendstream endobj\n"
    b"trailer<</Root 1 0 R>>\nstartxref\n0\n%%EOF",
}


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    text: str

    def __str__(self) -> str:
        return f"{'ok  ' if self.ok else 'FAIL'}  {self.subject}: {self.text}"


async def examine(huddle: str | None) -> AsyncIterator[Finding]:
    try:
        settings = load_settings()
    except StartupError as error:
        yield Finding("Settings", False, str(error))
        return
    checks: dict[str, Callable[[Settings, aiohttp.ClientSession], Awaitable[str]]] = {
        "Bot token and scopes": _bot_token,
        "Events": _events,
        "Database": _database,
        "Model": _model,
        "Mail": _mail,
        "Files": _files,
        "Python": _python,
    }
    if settings.behalf_traces:
        checks["Traces"] = _traces
    if huddle:
        checks["Huddle"] = partial(_huddle, huddle)
    async with http_session() as session:
        for subject, check in checks.items():
            yield await _finding(subject, check(settings, session))
    # If Behalf can't be assembled, one of the checks above has already said why.
    with suppress(StartupError):
        async with assembled(settings) as registry:
            policy = await registry[People].policies.current()
            for rule in policy.rules:
                if not rule.personal and (fault := rules.fault_of(policy, registry[Toolbox].catalog(policy), rule)):
                    yield Finding(f"Rule {rule.id} ({rule})", False, fault)
            if lacking := _ungranted_for_minutes(policy):
                grants = " and ".join(f"`/behalf grant add slack {tool}`" for tool in lacking)
                yield Finding("Meeting notes", True, f"Off. To allow them, an admin runs {grants}.")
            for connection in policy.connections.values():
                if connection.enabled and connection.transport is not Transport.BUILT_IN:
                    yield await _finding(f"Connection {connection.name}", registry.call(_connection, connection))


def _ungranted_for_minutes(policy: Policy) -> list[str]:
    granted = {tool for (_, _, tool), grants in policy.grants.items() if grants}
    return [tool for tool in ("huddle_read", TAKE_NOTES) if tool not in granted]


async def _finding(subject: str, check: Awaitable[str]) -> Finding:
    try:
        return Finding(subject, True, await check)
    except (StartupError, Problem, Outage) as fault:
        return Finding(subject, False, str(fault))


async def _connection(connection: Connection, db: Database, accounts: Accounts, servers: Servers) -> str:
    """Tries the connection without using anyone's personal account."""
    address = await accounts.address_of(connection)
    if connection.transport is Transport.DATABASE:
        await urls.checked(address, db.url)
        return "The database answers."
    if connection.personal and connection.transport is Transport.PROGRAM:
        return "Not tried, since it starts only with a person's token."
    login = Login(connection, address) if connection.personal else await accounts.login(connection, "")
    try:
        async with servers.reach(login) as exchange:
            return f"It answers, and offers {counted(len(exchange.offered), 'tool')}."
    except NotConnected:
        if not connection.personal:
            raise
        return "It answers, and asks each person to sign in."
    except Unreachable as failure:
        raise Problem(
            f"{failure} {failure.stderr}\nMend it, or run: behalf admin connection disable {connection.name}"
        ) from None


async def _bot_token(settings: Settings, session: aiohttp.ClientSession) -> str:
    api = startup.slack_api(settings, session)
    directory = Directory(api, await startup.identify(settings, api))
    missing = await scopes.lacking(api, startup.wanted_scopes(settings))
    if missing is None:
        return "Slack accepts the token, but did not say which scopes it has."
    if missing:
        command = "behalf manifest --agent-view" if settings.behalf_agent_view else "behalf manifest"
        mend = f"The token lacks {listed(missing)}. Update the app from `{command}`, and reinstall it."
        raise StartupError("\n        ".join([mend, *map(scopes.with_use, missing)]))
    for user_id in sorted(settings.behalf_admins):
        person = await directory.people.get(user_id)
        if person is None or not person.is_member:
            raise StartupError(f"{user_id} is no full member of the workspace. Take it out of BEHALF_ADMINS.")
    return "Slack accepts the token, and it has every scope of the manifest."


async def _events(settings: Settings, session: aiohttp.ClientSession) -> str:
    await startup.check_event_source(settings, session)
    if settings.slack_app_token:
        return "Socket Mode. Slack accepts the app token."
    return "Signed HTTP. Only Slack can try the secret: point the app's request URLs at /slack/events."


async def _database(settings: Settings, _session: aiohttp.ClientSession) -> str:
    with startup.open_database(settings) as db:
        return f"{f'SQLite at {db.url.database}' if db.is_sqlite else 'PostgreSQL'}, with an up-to-date schema."


async def _model(settings: Settings, _session: aiohttp.ClientSession) -> str:
    model = startup.open_model(settings, startup.models(settings))
    if model is None:
        return "None, so only typed commands run."
    try:
        await model.turn("Answer in one word.", [ModelRequest.user_text_prompt("Say ok.")], [])
    except Problem as problem:
        cause = str(problem).partition(". ")[0]
        others = ["BEHALF_MODEL_URL", "BEHALF_MODEL_KEY"] if settings.behalf_model_url else ["the provider's key"]
        raise StartupError(f"{cause}. Check {listed(['BEHALF_MODEL', *others])}.") from None
    return f"{model.name} answers."


async def _mail(settings: Settings, _session: aiohttp.ClientSession) -> str:
    if settings.mailer is None:
        return "Not set up. For email, set BEHALF_SMTP_URL and BEHALF_EMAIL_FROM."
    try:
        async with settings.mailer.connected() as smtp:
            how = "over TLS" if is_encrypted(smtp) else "with no encryption, which suits only a relay on this host"
            return f"The server accepts a connection, {how}. Nothing was sent."
    except Problem as problem:
        raise StartupError(f"{str(problem).partition('. ')[0]}. Check BEHALF_SMTP_URL.") from None


async def _files(_settings: Settings, _session: aiohttp.ClientSession) -> str:
    async def is_read(name: str, data: bytes) -> bool:
        with suppress(Unreadable, OSError):
            found = await convert(data, name=name)
            return "Behalf" in found.text or bool(found.pictures)
        return False

    read = await asyncio.gather(*(is_read(name, data) for name, data in SAMPLE_FILES.items()))
    if failed := [name for name, is_ok in zip(SAMPLE_FILES, read, strict=True) if not is_ok]:
        raise StartupError(
            f"The reader failed on the sample {listed(failed)}. Install Behalf again with its dependencies, "
            "and check that it may start a process with 1 GB of memory."
        )
    return "The reader reads a document, a text, a picture and a scanned PDF."


async def _python(_settings: Settings, _session: aiohttp.ClientSession) -> str:
    with suppress(OSError):
        outcome = await run_code("print(read_table(write_table('sample.xlsx', [{'n': 6 * 7}])))", NoFiles())
        if outcome.printed == "[{'n': 42}]\n":
            return "The runner runs code, and writes and reads a workbook."
    raise StartupError(
        "The runner failed on a sample. Install Behalf again with its dependencies, "
        "and check that it may start the program `monty`, which pydantic-monty puts beside Python."
    )


async def _traces(_settings: Settings, _session: aiohttp.ClientSession) -> str:
    with tracing(is_on=True):
        return "The exporter starts. Nothing was sent."


async def _huddle(link: str, settings: Settings, session: aiohttp.ClientSession) -> str:
    """Reads what Behalf would read, runs nothing, and prints none of what was said."""
    found = re.search(r"([CG][A-Z0-9]+)[/: ]p?(\d{10})\.?(\d{6})", link)
    if found is None:
        raise StartupError("Give the link of the huddle's message (Copy link), or CHANNEL:TIMESTAMP.")
    in_thread = re.search(r"thread_ts=(\d+\.\d+)", link)
    api, channel = startup.slack_api(settings, session), found[1]
    root = await read_root(api, channel, in_thread[1] if in_thread else f"{found[2]}.{found[3]}")
    if root is None:
        raise StartupError("I can't see that message. Run /invite @Behalf in its channel.")
    if root.room is None:
        raise StartupError("That message is not a huddle. Copy the link of the message that the huddle made.")
    if root.room.ended is None:
        raise StartupError("That huddle is still going on. Try again five minutes after its end.")
    try:
        lines = await slack_transcript(api, channel, root.room, announced=True)
    except NoTranscript as absence:
        raise StartupError(f"{absence} People can paste or upload a transcript instead.") from None
    addressed = len(find_requests(lines, settings.behalf_names))
    return f"Slack gives its transcript: {counted(len(lines), 'line')}, with {counted(addressed, 'request')}."
