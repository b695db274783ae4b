"""A run's turns: asking the model, and storing the calls that it or a typed command proposes."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.tools import ToolDefinition

from bot import ledger
from bot.access.access import People
from bot.access.policies import Policy
from bot.connections.toolbox import Toolbox
from bot.errors import Problem, RequestRefused
from bot.interrupts import Interrupts, Stopped
from bot.models import pictures
from bot.models.meter import Meter, check_limits, spent, worked
from bot.runs.context import prompt, tool_choice
from bot.runs.context.steps_left import with_steps_left
from bot.runs.replies.answers import Answer
from bot.runs.replies.destination import Destination, destination_of
from bot.runs.state import RunState
from bot.tools.catalog import FIND, HANDOVER
from bot.tools.tool import Result
from storage.database import Database
from storage.runs import EndReason, Run, RunStatus, change_open_run
from storage.transaction import Transaction

# Reading a request sets these columns of its run. They are stored with its first turn.
SET_BY_READING = ("text", "kind", "surface", "agent", "context", "sources", "inherited", "excerpts")


@dataclass(frozen=True)
class PaidTurn:
    """A model's response that is not stored yet, with the run as it was when the model read it."""

    run: Run
    turns_before: int
    response: ModelResponse
    destination: Destination


@dataclass
class Turns:
    db: Database
    people: People
    toolbox: Toolbox
    meter: Meter
    interrupts: Interrupts
    _paid: dict[str, PaidTurn] = field(default_factory=dict, init=False)

    async def take(self, state: RunState) -> Answer | None:
        """One model turn, which either answers or proposes calls."""
        run = state.run
        access = await self.people.access(run.principal)
        destination = await destination_of(self.people, access, run)
        given = await prompt.build(self.db, access, state, destination, self.toolbox.catalog(access.policy))
        messages = with_steps_left(state.messages(), access.policy.agent(run.agent).max_steps - run.steps)
        turn = self._ask(access.policy, run, given.instructions, messages, given.tools)
        response = await self.interrupts.unless_stopped(run.id, turn)

        # An outage from here on starts the job again, which must not pay for this turn twice.
        paid = self._paid[run.id] = PaidTurn(replace(run, seconds=worked(run)), len(state.turns), response, destination)
        return await self.act_on(state, paid, access.policy)

    async def _ask(
        self, policy: Policy, run: Run, instructions: str, messages: list[ModelMessage], tools: list[ToolDefinition]
    ) -> ModelResponse:
        """No provider says beforehand whether a model takes pictures, so they are tried, and left out if need be."""
        ask = partial(self.meter.turn, policy, run, instructions, messages, tools)
        if run.pictures_refused or not (ids := pictures.referred_to(messages)):
            return await ask()
        with suppress(RequestRefused):
            return await ask(await self.db.read(partial(pictures.load, ids=ids)))
        response = await ask()
        run.pictures_refused = True
        return response

    def recall(self, state: RunState) -> PaidTurn | None:
        """The turn that an outage interrupted. The run is put back too, so its sources are what the model read."""
        paid = self._paid.get(state.run.id)
        if paid is None or not state.run.is_open or paid.turns_before != len(state.turns):
            return None
        state.run = replace(paid.run)
        return paid

    def forget(self, run_id: str) -> None:
        self._paid.pop(run_id, None)

    async def act_on(self, state: RunState, paid: PaidTurn, policy: Policy) -> Answer | None:
        response = paid.response
        cut_off = response.finish_reason == "length"
        if response.tool_calls and cut_off:
            raise Problem("The model's reply was cut off, so I didn't act on it. Try asking for less at once.")
        if response.tool_calls:
            await self.propose(state, response, policy)
            return None
        if not (text := (response.text or "").strip()):
            raise Problem("The model gave an empty answer. Try again, or say it another way.")
        text += "\n\n(The model's answer was cut off here.)" if cut_off else ""
        return Answer(text, by_model=True, destination=paid.destination)

    async def propose(self, state: RunState, response: ModelResponse, policy: Policy) -> None:
        run = state.run
        check_limits(policy, run, more_steps=len(response.tool_calls))
        run.steps += len(response.tool_calls)

        def store(tx: Transaction) -> None:
            read = {name: getattr(run, name) for name in SET_BY_READING if run.status is RunStatus.QUEUED}
            columns = {"status": RunStatus.RUNNING, "pictures_refused": run.pictures_refused, **spent(run), **read}
            if state.is_overtaken(tx) or not change_open_run(tx, run.id, **columns):
                raise Stopped
            run.status = RunStatus.RUNNING
            state.add(tx, response)

        await self.db.write(store)

    async def answer_own_tools(self, state: RunState) -> None:
        """The model's two tools that have no effect. Anyone else who names one is refused by the gate."""
        run = state.run
        for call in state.own_calls:
            if run.is_command or not call.is_open or call.tool not in (FIND, HANDOVER):
                continue
            if call.tool == FIND:
                access = await self.people.access(run.principal)
                offered, _ = prompt.available(access, run, self.toolbox.catalog(access.policy))
                reason, text = EndReason.RAN, tool_choice.found(call, offered)
            elif run.surface.can_ask:
                reason, text = EndReason.RAN, "You are in their DM now. Carry on."
            else:
                reason, text = EndReason.NEEDS_DM, "Not here. They will be shown Continue in DM."
            await self.db.write(partial(ledger.end, run=run, call=call, reason=reason, result=Result(text)))
