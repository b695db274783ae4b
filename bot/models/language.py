"""One turn of the model, through pydantic-ai's providers. The model only proposes calls, and never makes them."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from types import UnionType
from typing import cast
from urllib.parse import urlsplit

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import BinaryContent, InstructionPart, ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from bot.errors import ContextTooLong, Problem, RequestRefused
from bot.models.pictures import with_pictures
from bot.telemetry import MODEL_FAILURES, watched

log = logging.getLogger(__name__)

_EXPLANATIONS: list[tuple[type[Exception] | UnionType, str]] = [
    (TimeoutError | exceptions.ModelTimeoutError, "The model took too long to answer. Try again in a moment."),
    (exceptions.ModelConnectionError, "I couldn't reach the model. Try again in a moment."),
    (exceptions.ModelRateLimitError, "The model is too busy right now. Try again in a moment."),
    (exceptions.ModelQuotaExceededError, "The model's account has run out of credit. Tell an admin."),
    (exceptions.ModelAuthenticationError, "The model's provider rejected my key. Tell an admin."),
    (exceptions.ModelNotFoundError, "The model's provider doesn't know the model's name. Tell an admin."),
    (exceptions.ModelContextWindowExceededError, "This is more than the model can read. Start a new conversation."),
    (exceptions.ContentFilterError, "The model's provider declined this request. Try saying it another way."),
]
# Some servers answer 500 or 404 to a picture that their model cannot take.
_MAY_BE_THE_REQUEST = exceptions.ModelRequestRejectedError | exceptions.ModelServerError


class LanguageModel:
    def __init__(self, name: str, url: str | None, key: str | None, timeout: float) -> None:
        """Raises pydantic-ai's `UserError` for an unknown provider or a missing key."""
        self.name = name
        self._timeout = timeout
        self._model = _compatible_server(name, url, key) if url else infer_model(name)
        self._settings = ModelSettings() if url else ModelSettings(cache=True)
        if _keeps_conversations(name, url):
            self._settings = cast(ModelSettings, {**self._settings, "openai_store": False})

    async def turn(
        self,
        instructions: str,
        messages: Sequence[ModelMessage],
        tools: list[ToolDefinition],
        pictures: Mapping[str, BinaryContent] | None = None,
    ) -> ModelResponse:
        messages = with_pictures(messages, pictures or {})
        parameters = ModelRequestParameters(
            function_tools=tools, instruction_parts=[InstructionPart(content=instructions)]
        )
        try:
            async with asyncio.timeout(self._timeout):
                with watched("model"):
                    return await model_request(
                        self._model, messages, model_settings=self._settings, model_request_parameters=parameters
                    )
        except Exception as error:
            MODEL_FAILURES.inc()
            # A provider's error can quote the prompt, so only its kind is logged.
            log.warning("The model failed: %s %s", type(error).__name__, getattr(error, "status_code", ""))
            known = (text for kind, text in _EXPLANATIONS if isinstance(error, kind))
            told = next(known, "The model didn't give a usable answer. Try again in a moment.")
            if isinstance(error, exceptions.ModelContextWindowExceededError):
                raise ContextTooLong(told) from error
            raise (RequestRefused if isinstance(error, _MAY_BE_THE_REQUEST) else Problem)(told) from error


def _keeps_conversations(name: str, url: str | None) -> bool:
    """Providers of OpenAI's Responses API store conversations unless told not to. Others may refuse the field."""
    if url:
        return f".{urlsplit(url).hostname}".endswith(".api.openai.com")
    provider = name.partition(":")[0].removeprefix("gateway/")
    return provider.startswith("openai") or provider in ("azure-responses", "bedrock-mantle", "meta")


def _compatible_server(name: str, url: str, key: str | None) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    # Given no key, the provider would send OPENAI_API_KEY to this other server.
    return OpenAIChatModel(name, provider=OpenAIProvider(base_url=url, api_key=key or "none"))
