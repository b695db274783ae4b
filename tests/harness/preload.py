"""Imported once by the fork server, so that each test's Behalf starts in a fraction of a second."""

import gc

import openai.resources.chat  # noqa: F401
import pydantic_ai.models.openai  # noqa: F401
import sqlalchemy.dialects.postgresql.psycopg  # noqa: F401

import handlers.app
import handlers.cli
import handlers.doctor  # noqa: F401

gc.freeze()
