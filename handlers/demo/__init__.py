"""`behalf demo`: the real app against the sandbox, on loopback, with data that is thrown away."""

import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory

from handlers import startup
from handlers.app import running
from handlers.demo.company import set_up_company
from handlers.demo.tour import tour
from handlers.settings import NO_MODEL, load_settings
from sandbox import Sandbox

TYPED_ONLY = "No model is set, so this demo runs typed commands. Set BEHALF_MODEL to ask in plain English."


@asynccontextmanager
async def demo() -> AsyncIterator[str]:
    """Yields what to print. Of the operator's settings only the model's and the port are used."""
    model = os.environ.get("BEHALF_MODEL", "").strip() or NO_MODEL
    has_model = model.lower() != NO_MODEL
    banner = f"Ask in plain English: this demo uses {model}." if has_model else TYPED_ONLY
    sandbox = Sandbox(startup.manifest(), port=_page_port(), banner=banner, tour=tour(has_model=has_model))
    with TemporaryDirectory(prefix="behalf-demo-") as data:
        async with sandbox as slack:
            settings = load_settings(
                slack_bot_token=slack.bot_token,
                slack_app_token=slack.app_token,
                slack_api_url=slack.api_url,
                behalf_model=model,
                behalf_data_dir=data,
                behalf_database_url=None,
                behalf_host="127.0.0.1",
                behalf_port=0,
                behalf_smtp_url=slack.smtp_url,
                behalf_email_from="behalf@acme.example",
                behalf_admins="",
            )
            async with running(settings) as core:
                await set_up_company(core, slack)
                yield f"Open {slack.page_url}\n{banner}\nCtrl+C stops it. Nothing is kept."


def _page_port() -> int:
    """The usual port if it is free, and otherwise any."""
    wanted = load_settings(slack_bot_token="xoxb-demo", slack_app_token=None).behalf_port
    try:
        with socket.create_server(("127.0.0.1", wanted)):
            return wanted
    except OSError:
        return 0
