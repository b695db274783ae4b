"""Builds the server from its parts, starts them in order, and stops them in reverse."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from bot.admin.onboarding import Onboarding
from bot.admin.requests import GrantRequests
from bot.jobs import Handler, Job
from bot.runs.answers import Answers
from bot.runs.handoff import Handoff
from bot.runs.intake import Intake
from bot.runs.offers import Offers
from bot.runs.runner import Runner
from bot.runs.undelivered import report_undelivered
from handlers import startup
from handlers.core import Core, open_core
from handlers.http.server import serving_http
from handlers.settings import Settings
from handlers.slack import buttons, directory, messages, slash
from handlers.slack.background import Background
from handlers.slack.bolt import build_bolt, socket_mode
from handlers.sweeps import sweeping
from storage.notices import OfferKind

log = logging.getLogger(__name__)


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Core]:
    model = startup.open_model(settings)
    async with AsyncExitStack() as stack:
        core = await stack.enter_async_context(open_core(settings, to_serve=True))
        db, people, outbox = core.db, core.people, core.outbox
        await startup.check_way_in(settings, core.session)
        listener = stack.enter_context(startup.listen(settings))

        runner = Runner(
            db=db,
            api=core.api,
            people=people,
            catalog=core.catalog,
            gate=core.gate,
            answers=Answers(db, people, outbox, core.gate.ledger, core.catalog),
            stopping=core.stopping,
            model=model,
        )
        onboarding = Onboarding(db, people, outbox, core.catalog)
        requests = GrantRequests(people, outbox, core.catalog)
        handoff = Handoff(db, outbox, core.jobs)
        offers = {
            OfferKind.CONTINUE: handoff.continue_in_dm,
            OfferKind.REST: handoff.continue_in_dm,
            OfferKind.SHARE: handoff.share,
            OfferKind.ASK_ADMIN: requests.ask_admins,
            OfferKind.GRANT: requests.grant,
        }
        jobs: dict[Job, Handler] = {
            Job.ADVANCE: runner.advance,
            Job.UNDELIVERED: partial(report_undelivered, db, outbox, core.approvals),
        }

        background = Background()
        bolt = build_bolt(core)
        intake = Intake(db, core.jobs, outbox, core.approvals, core.stopping)
        messages.listen(bolt, core, intake, onboarding, background)
        slash.listen(bolt, core, onboarding, background)
        buttons.listen(bolt, core, Offers(db, people, outbox, offers), background)
        directory.listen(bolt, core.directory)

        stack.push_async_callback(outbox.close)
        await stack.enter_async_context(core.jobs.working(jobs))
        await stack.enter_async_context(sweeping(core, settings.behalf_retention_days))
        stack.push_async_callback(background.finish)
        socket = None
        if settings.slack_app_token:
            socket = await stack.enter_async_context(socket_mode(bolt, settings.slack_app_token.get_secret_value()))
        await stack.enter_async_context(serving_http(listener, bolt, db, socket, settings.slack_signing_secret))
        log.info(
            "Behalf is ready: %s, port %s, %s",
            "Socket Mode" if socket else "signed HTTP at /slack/events",
            listener.getsockname()[1],
            f"model {model.name}" if model else "typed commands only",
        )
        yield core
