"""`behalf demo`: the real app against the sandbox, on loopback, with data that is thrown away."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory

from bot.runs.stop import Stopping
from handlers import startup
from handlers.app import running
from handlers.demo.company import set_up_company
from handlers.demo.settings import in_sandbox, model_name, operators_choices
from handlers.demo.tour import tour
from sandbox import Sandbox
from storage.database import Database

TYPED_ONLY = "No model is set, so this demo runs typed commands. Set BEHALF_MODEL to ask in plain English."


@asynccontextmanager
async def demo() -> AsyncIterator[str]:
    """Yields what to print."""
    choices = operators_choices()
    model = model_name(choices)
    banner = f"Ask in plain English: this demo uses {model}." if model else TYPED_ONLY
    port = _if_free(choices.behalf_port)
    with TemporaryDirectory(prefix="behalf-demo-") as data_dir:
        async with (
            Sandbox(startup.manifest(), port=port, banner=banner, tour=tour(has_model=bool(model))) as slack,
            running(in_sandbox(choices, slack, data_dir)) as registry,
        ):
            await registry.call(set_up_company, slack)
            try:
                yield f"Open {slack.page_url}\n{banner}\nCtrl+C stops it. Nothing is kept."
            finally:
                await registry.call(_stop_requests, slack)


async def _stop_requests(slack: Sandbox, db: Database, stopping: Stopping) -> None:
    """The app would wait for the model's answers before it stopped, and nobody is left to read them."""
    await db.write(lambda tx: [stopping.stop_in(tx, person.id) for person in slack.people.values()])


def _if_free(port: int) -> int:
    """This port if it is free, and otherwise 0, which means any."""
    try:
        with socket.create_server(("127.0.0.1", port)):
            return port
    except OSError:
        return 0
