"""Builds the server from its parts, starts them in order, and stops them in reverse."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from slack_bolt.async_app import AsyncApp
from starlette.routing import Route

from bot.admin.grant_requests import GrantRequests
from bot.admin.onboarding import Onboarding
from bot.huddles.report import write_report
from bot.jobs import Handler, Job
from bot.runs.buttons.continue_in_dm import Handoff
from bot.runs.buttons.offers import Offers, Prepare
from bot.runs.buttons.undo import undo
from bot.runs.context.attachments import Attachments
from bot.runs.context.conversation import Contexts
from bot.runs.replies.answers import Answers
from bot.runs.replies.progress import Progress
from bot.runs.replies.undelivered import report_undelivered
from bot.runs.runner import Runner
from bot.runs.writing_help import Writing
from handlers import startup
from handlers.core import Core, open_core
from handlers.http.api.app import api_route
from handlers.http.automation_hooks import automation_hooks
from handlers.http.connect import connect_routes
from handlers.http.health import health_routes
from handlers.http.huddle_lines import huddle_lines
from handlers.http.mcp.routes import mcp_routes
from handlers.http.server import serving_http
from handlers.http.slack_events import slack_events
from handlers.replica import seated
from handlers.settings import Settings
from handlers.slack import accounts, buttons, cards, directory, messages, slash, triggers, writing
from handlers.slack.background import Background
from handlers.slack.bolt import build_bolt, socket_mode
from handlers.slack.home.routing import Home
from handlers.slack.interactions import Interactions
from handlers.sweeps import sweeping
from handlers.tracing import tracing
from handlers.voice import Voice, build_voice
from storage.notices import OfferKind

log = logging.getLogger(__name__)


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Core]:
    async with AsyncExitStack() as stack:
        stack.enter_context(tracing(is_on=settings.behalf_traces))
        core = await stack.enter_async_context(open_core(settings, to_serve=True))
        model = startup.open_model(settings, core.models)
        await startup.check_way_in(settings, core.session)
        listener = stack.enter_context(startup.listen(settings))
        core.links.public_url = startup.public_url(settings, listener)
        voice, background = build_voice(core, settings), Background()
        progress = Progress(core.db, core.api, core.outbox, agent_view=settings.behalf_agent_view)
        home = Home(core, background)
        bolt = build_bolt(core)
        on = Interactions(bolt, core, background)
        _listen(bolt, on, core, voice, home, background, agent_view=settings.behalf_agent_view)
        routes = [
            Route("/slack/events", slack_events(bolt, core.api, settings.slack_signing_secret), methods=["POST"]),
            Route("/webhooks/huddles", huddle_lines(voice.feed, settings.behalf_huddle_secret), methods=["POST"]),
            automation_hooks(core),
            api_route(core, settings.behalf_api_per_minute),
            *connect_routes(core.sign_ins, core.links.public_url),
        ]

        server = await stack.enter_async_context(seated(core.db, core.jobs, startup.secret_key(settings)))
        await core.outbox.start(server)
        stack.push_async_callback(core.outbox.close)
        stack.callback(core.webhook.close)
        await stack.enter_async_context(core.jobs.working(_jobs(core, voice, progress, on), server))
        await stack.enter_async_context(sweeping(core, voice.attendance, progress, settings.behalf_retention_days))
        stack.callback(home.close)
        stack.push_async_callback(background.finish)
        socket = None
        if settings.slack_app_token:
            socket = await stack.enter_async_context(socket_mode(bolt, settings.slack_app_token.get_secret_value()))
        routes += await stack.enter_async_context(mcp_routes(core))
        await stack.enter_async_context(serving_http(listener, [*routes, *health_routes(core.db, socket)]))
        log.info(
            "Behalf is ready: %s, port %s, %s",
            "Socket Mode" if socket else "signed HTTP at /slack/events",
            listener.getsockname()[1],
            f"model {model.name}" if model else "typed commands only",
        )
        yield core


def _jobs(core: Core, voice: Voice, progress: Progress, on: Interactions) -> dict[Job, Handler]:
    runner = Runner(
        db=core.db,
        api=core.api,
        people=core.people,
        toolbox=core.toolbox,
        contexts=Contexts(core.db, core.api, core.outbox),
        attachments=Attachments(core.db, core.api, core.outbox),
        gate=core.gate,
        answers=Answers(core.db, core.people, core.outbox, core.gate.ledger),
        stopping=core.stopping,
        meter=core.meter,
        progress=progress,
    )

    async def advance(run_id: str) -> None:
        if firing := (await runner.advance(run_id, voice.in_messages.look_at)).firing:
            await core.automations.firings.advance(firing)

    async def give_up(run_id: str) -> None:
        if firing := (await runner.give_up(run_id)).firing:
            await core.automations.firings.give_up(firing)

    async def asked(card_id: str) -> None:
        await core.webhook.card_raised(card_id)
        await core.automations.triggers.card_raised(card_id)

    return {
        Job.ADVANCE: Handler(advance, give_up),
        Job.FIRE: Handler(core.automations.firings.advance, core.automations.firings.give_up),
        Job.CLICK: Handler(on.take_up, on.give_up),
        Job.ASKED: Handler(asked),
        Job.UNDELIVERED: Handler(partial(report_undelivered, core.db, core.outbox, core.approvals)),
        Job.POLL: Handler(voice.finished.look),
        Job.NOTES: Handler(partial(voice.finished.look, announced=True)),
        Job.LISTEN: Handler(voice.feed.listen),
        Job.REPORT: Handler(partial(write_report, core.db, core.outbox)),
        Job.TRY_ACCOUNT: Handler(core.apps.try_account),
    }


def _offers(core: Core, voice: Voice) -> Offers:
    handoff = Handoff(core.db, core.outbox, core.jobs)
    grants = GrantRequests(core.people, core.outbox, core.toolbox)
    kinds: dict[OfferKind, Prepare] = {
        OfferKind.CONTINUE: handoff.continue_in_dm,
        OfferKind.REST: handoff.continue_in_dm,
        OfferKind.SHARE: handoff.share,
        OfferKind.ASK_ADMIN: grants.ask_admins,
        OfferKind.GRANT: grants.grant,
        OfferKind.DECLINE: grants.decline,
        OfferKind.UNDO: partial(undo, core.jobs),
        OfferKind.TURN_ON: core.automations.authoring.turn_on,
        OfferKind.CONFIRM: voice.requests.confirm,
        OfferKind.RUN_THEM: voice.pasted.run_them,
    }
    return Offers(core.db, core.people, core.outbox, kinds)


def _listen(
    bolt: AsyncApp, on: Interactions, core: Core, voice: Voice, home: Home, background: Background, *, agent_view: bool
) -> None:
    onboarding = Onboarding(core.db, core.people, core.outbox, core.toolbox)
    messages.listen(bolt, core, voice.attendance, onboarding, home, background, agent_view=agent_view)
    slash.listen(bolt, core, onboarding, home, background)
    buttons.listen(on, core, _offers(core, voice))
    cards.listen(on, core)
    home.listen(on)
    accounts.listen(on, core)
    writing.listen(bolt, on, core, Writing(core.db, core.people, core.jobs, core.models), background)
    triggers.listen(bolt, core)
    directory.listen(bolt, core.people, core.keys, core.mcp.clients)
