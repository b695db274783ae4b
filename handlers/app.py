"""Starts the server's listeners, routes, jobs and sweeps in order, and stops them in reverse."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from aiohttp import ClientSession
from slack_bolt.async_app import AsyncApp
from starlette.routing import Route

from bot.api.webhook import Webhook
from bot.approvals.approvals import Approvals
from bot.automations.firings import Firings
from bot.automations.triggers import Triggers
from bot.connections.accounts.links import Links
from bot.connections.accounts.sign_ins import SignIns
from bot.connections.apps.tools import Apps
from bot.huddles.finished import FinishedHuddles
from bot.huddles.live import LiveFeed
from bot.huddles.report import write_report
from bot.jobs import Handler, Job, Jobs
from bot.mcp_server.calls import Calls
from bot.mcp_server.consent import Consent
from bot.models.models import Models
from bot.runs.replies.undelivered import report_undelivered
from bot.runs.runner import Runner
from bot.slack.api import SlackApi
from bot.slack.outbox import Outbox
from handlers import startup
from handlers.assembly import assembled
from handlers.http.api.app import api_route
from handlers.http.automation_hooks import automation_hooks
from handlers.http.connect import connect_routes
from handlers.http.health import health_routes
from handlers.http.huddle_lines import huddle_lines
from handlers.http.mcp.provider import Provider
from handlers.http.mcp.routes import mcp_routes
from handlers.http.server import serving_http
from handlers.http.slack_events import slack_events
from handlers.parts import Parts
from handlers.replica import seated
from handlers.settings import Settings
from handlers.slack import accounts, buttons, cards, directory, messages, slash, writing
from handlers.slack.background import Background
from handlers.slack.bolt import build_bolt, socket_mode
from handlers.slack.home import review
from handlers.slack.home.routing import Home
from handlers.slack.home.tabs import Tabs
from handlers.slack.interactions import Interactions
from handlers.slack.replies import Replies
from handlers.sweeps import sweeping
from handlers.tracing import tracing
from storage.database import Database

log = logging.getLogger(__name__)


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Parts]:
    async with AsyncExitStack() as stack:
        stack.enter_context(tracing(is_on=settings.behalf_traces))
        parts = await stack.enter_async_context(assembled(settings, to_serve=True))
        db, jobs, outbox = parts[Database], parts[Jobs], parts[Outbox]
        model = startup.open_model(settings, parts[Models])
        await startup.check_way_in(settings, parts[ClientSession])
        listener = stack.enter_context(startup.listen(settings))
        parts[Links].public_url = public_url = startup.public_url(settings, listener)
        bolt = _listen_to_slack(parts, agent_view=settings.behalf_agent_view)
        routes = [
            Route(
                "/slack/events", slack_events(bolt, parts[SlackApi], settings.slack_signing_secret), methods=["POST"]
            ),
            Route("/webhooks/huddles", huddle_lines(parts[LiveFeed], settings.behalf_huddle_secret), methods=["POST"]),
            parts.call(automation_hooks),
            parts.call(api_route, settings.behalf_api_per_minute),
            *connect_routes(parts[SignIns], public_url),
        ]

        server = await stack.enter_async_context(seated(db, jobs, startup.secret_key(settings)))
        await outbox.start(server)
        stack.push_async_callback(outbox.close)
        stack.callback(parts[Webhook].close)
        await stack.enter_async_context(jobs.working(_jobs(parts), server))
        await stack.enter_async_context(sweeping(parts, settings.behalf_retention_days))
        stack.callback(parts[Tabs].close)
        stack.push_async_callback(parts[Background].finish)
        socket = None
        if settings.slack_app_token:
            socket = await stack.enter_async_context(socket_mode(bolt, settings.slack_app_token.get_secret_value()))
        provider = parts.call(Provider, public_url)
        routes += await stack.enter_async_context(mcp_routes(public_url, provider, parts[Calls], parts[Consent]))
        await stack.enter_async_context(serving_http(listener, [*routes, *health_routes(db, socket)]))
        log.info(
            "Behalf is ready: %s, port %s, %s",
            "Socket Mode" if socket else "signed HTTP at /slack/events",
            listener.getsockname()[1],
            f"model {model.name}" if model else "typed commands only",
        )
        yield parts


def _listen_to_slack(parts: Parts, *, agent_view: bool) -> AsyncApp:
    for build in (build_bolt, Background, Replies, Interactions, Tabs, Home):
        parts.add(parts.call(build))
    parts.call(messages.listen, agent_view=agent_view)
    for listener in (slash, buttons, cards, parts[Home], review, accounts, writing, directory):
        parts.call(listener.listen)
    return parts[AsyncApp]


def _jobs(parts: Parts) -> dict[Job, Handler]:
    db, outbox, runner, firings = parts[Database], parts[Outbox], parts[Runner], parts[Firings]

    async def asked(card_id: str) -> None:
        await parts[Webhook].card_raised(card_id)
        await parts[Triggers].card_raised(card_id)

    return {
        Job.ADVANCE: Handler(runner.advance, runner.give_up),
        Job.FIRE: Handler(firings.advance, firings.give_up),
        Job.CLICK: Handler(parts[Interactions].take_up, parts[Interactions].give_up),
        Job.ASKED: Handler(asked),
        Job.UNDELIVERED: Handler(partial(report_undelivered, db, outbox, parts[Approvals])),
        Job.POLL: Handler(parts[FinishedHuddles].look),
        Job.NOTES: Handler(partial(parts[FinishedHuddles].look, announced=True)),
        Job.LISTEN: Handler(parts[LiveFeed].listen),
        Job.REPORT: Handler(partial(write_report, db, outbox)),
        Job.TRY_ACCOUNT: Handler(parts[Apps].try_account),
    }
