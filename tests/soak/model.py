"""A model that plays each errand's turns, then repeats all that it was told by tools, and now and then fails."""

import time
from collections import Counter
from functools import partial
from itertools import takewhile

from tests.harness.model import ScriptedModel
from tests.soak.checker import REPORT, TOKEN
from tests.soak.mix import CROWDS

MOST_FAILURES = 2
"""Of one turn. A third would rightly end the request."""


class HostileModel(ScriptedModel):
    def __init__(self, cue):
        super().__init__()
        self.errands = {}
        self.failure = lambda: None
        """Gives the status to fail a turn with, or nothing."""
        self.error_headers = {"retry-after-ms": "100"}
        self._cue = cue
        self._failures = Counter()

    def turn_for(self, prompt):
        # Read from the prompt, so that a turn which a kill made Behalf ask for again is the same turn.
        since_asked = takewhile(lambda message: message["role"] != "user", reversed(prompt.body["messages"]))
        number = sum(bool(message.get("tool_calls")) for message in since_asked)
        if not (found := TOKEN.search(prompt.request)):
            return "Nobody asked me for this."
        token = found[0]
        if self._failures[token, number] < MOST_FAILURES and (status := self.failure()):
            self._failures[token, number] += 1
            return status
        return partial(self._take, self.errands[token], number)

    async def _take(self, errand, number, prompt):
        request = errand.request
        request.paid_turns.append((number, time.monotonic()))
        if number < len(errand.turns):
            turn = errand.turns[number]
            if calls := turn(prompt) if callable(turn) else turn:
                return calls
        await self._cue.wait()
        lines = (f"\nLine {each}: {'and so on ' * 95}" for each in range(request.lines))
        return "\n".join([f"{REPORT} {request.token}:", CROWDS, *prompt.results, *lines])
