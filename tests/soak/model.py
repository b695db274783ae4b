"""A model that plays each errand's turns, then repeats all that it was told by tools, and now and then fails."""

from tests.harness.model import ScriptedModel
from tests.soak.checker import TOKEN


class HostileModel(ScriptedModel):
    def __init__(self):
        super().__init__()
        self.turns = {}
        self.failure = lambda: None
        """Gives the status to fail a turn with, or nothing."""
        self.error_headers = {"retry-after-ms": "100"}

    def turn_for(self, prompt):
        # Read from the prompt, so that a turn which a kill made Behalf ask for again is the same turn.
        taken = sum(bool(message.get("tool_calls")) for message in prompt.body["messages"])
        turns = self.turns[TOKEN.search(prompt.request)[0]]
        return self.failure() or (turns[taken] if taken < len(turns) else "\n".join(["Report:", *prompt.results]))
