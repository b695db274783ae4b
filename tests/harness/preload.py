"""Imported once by the fork server, so that each test's Behalf starts in a fraction of a second.

It does only what every process would do for itself on first use: imports, and the building of pydantic's schemas.
The demo's tests run the installed command, with none of this.
"""

import gc
import importlib
import pkgutil
from contextlib import suppress

from openai.types.chat import ChatCompletion
from pydantic_ai.messages import ModelMessagesTypeAdapter
from pydantic_ai.models.openai import LenientChatCompletion
from sqlalchemy.orm import configure_mappers

from bot.models.language import LanguageModel

PRODUCT = ["storage", "bot", "handlers"]
LEFT_OUT = ("handlers.__main__", "handlers.demo", "storage.migrations")
IMPORTED_LATE = [
    "anyio._backends._asyncio",
    "httpcore2",
    "mcp.client.oauth",
    "openai.resources.chat.chat",
    "psycopg",
    "sqlalchemy.dialects.postgresql.psycopg",
    "sqlalchemy.dialects.sqlite",
    "tests.harness.process",
    "uvicorn.lifespan.on",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
]


def import_all(name):
    for module in pkgutil.iter_modules(getattr(importlib.import_module(name), "__path__", []), f"{name}."):
        if module.name not in LEFT_OUT:
            # A broken module should fail the tests that need it, with its traceback, and no others.
            with suppress(Exception):
                import_all(module.name)


gc.disable()
for package in PRODUCT:
    import_all(package)
for library in IMPORTED_LATE:
    importlib.import_module(library)
configure_mappers()
LanguageModel("scripted", "http://127.0.0.1/v1", None, 1)
ModelMessagesTypeAdapter.rebuild()
ChatCompletion.model_rebuild()
LenientChatCompletion.model_rebuild()
gc.freeze()
gc.enable()
