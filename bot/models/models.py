"""The operator's model, and any other that an agent names. Each is built when first needed."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bot.errors import Problem
from bot.wording import one_line
from storage.policies import Agent

if TYPE_CHECKING:
    from bot.models.language import LanguageModel


@dataclass(frozen=True)
class Models:
    default: str | None
    url: str | None
    """If set, every model is served there."""
    key: str | None = field(repr=False)
    seconds: float
    _built: dict[str, "LanguageModel"] = field(default_factory=dict)

    def name_for(self, agent: Agent) -> str | None:
        return agent.model or self.default

    def of(self, agent: Agent) -> "LanguageModel | None":
        name = self.name_for(agent)
        try:
            return self.named(name) if name else None
        except Problem as problem:
            raise Problem(f"The model {name} {problem} Tell an admin.") from None

    def named(self, name: str) -> "LanguageModel":
        """Raises `Problem` with the end of a sentence. The caller puts the model's or the setting's name first."""
        if name in self._built:
            return self._built[name]
        provider, _, model = name.partition(":")
        # pydantic-ai would take `test` for its own stand-in, which calls every tool with made-up input.
        if not self.url and not (provider and model):
            raise Problem("must be PROVIDER:NAME. For a server of your own, set BEHALF_MODEL_URL.")
        # Imported late, since most uses of the command line need no model and this takes a second.
        from pydantic_ai.exceptions import UserError

        from bot.models.language import LanguageModel

        try:
            self._built[name] = LanguageModel(name, self.url, self.key, self.seconds)
        except (UserError, ImportError, ValueError) as error:
            raise Problem(f"can't be used. {one_line(str(error)).partition(' or pass it')[0]}") from None
        return self._built[name]
