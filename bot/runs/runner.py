"""`advance` reads a run's rows and does the next thing. Start, click, expiry and recovery are this one path."""

import logging
from dataclasses import dataclass, replace
from functools import partial

from pydantic_ai.messages import ModelResponse

from bot import ledger
from bot.access.access import Access, People
from bot.access.policies import Policy
from bot.connections.toolbox import Toolbox
from bot.errors import NoAccess, Problem
from bot.gate.gate import Gate
from bot.interrupts import Stopped
from bot.models.meter import Meter, check_limits, spent, start_clock, worked
from bot.runs.agents import agent_for
from bot.runs.context import prompt, tool_choice
from bot.runs.context.conversation import Contexts
from bot.runs.replies.answers import Answer, Answers
from bot.runs.replies.destination import Destination, destination_of
from bot.runs.replies.progress import Progress
from bot.runs.state import Proposal, RunState, calling, dumped
from bot.runs.steps import FollowsStep, ReadsMessage
from bot.runs.stop import Stopping
from bot.runs.typed_commands import EXAMPLE, parse_typed, typed_help
from bot.slack.api import SlackApi
from bot.slack.working import working_on
from bot.slots import RunsPerPerson
from bot.tools.catalog import FIND, HANDOVER
from bot.tools.tool import Result
from storage.approvals import Card
from storage.database import Database, Outage
from storage.origins import Continuation, FromMessage, FromSpeech, FromStep, ToCaller
from storage.runs import Call, CallState, EndReason, RequestKind, Run, RunStatus, change_open_run
from storage.transaction import Transaction

log = logging.getLogger(__name__)

GREETING = "I'm here. Tell me what you need, or run /behalf help."
BROKE = "Something went wrong on my side, and I stopped. An admin can find the cause in my log."
WAITED_TOO_LONG = (
    "Slack or my database was out of reach for an hour, so I stopped waiting. Ask again if you still want this."
)


@dataclass(frozen=True)
class PaidTurn:
    """A model's response that is not stored yet, with the run as it was then."""

    run: Run
    turns_before: int
    response: ModelResponse
    destination: Destination


class Runner:
    def __init__(
        self,
        *,
        db: Database,
        api: SlackApi,
        people: People,
        toolbox: Toolbox,
        contexts: Contexts,
        gate: Gate,
        answers: Answers,
        stopping: Stopping,
        meter: Meter,
        progress: Progress,
        huddles: ReadsMessage,
        automations: FollowsStep,
    ) -> None:
        self._db = db
        self._api = api
        self._people = people
        self._toolbox = toolbox
        self._gate = gate
        self._answers = answers
        self._stopping = stopping
        self._meter = meter
        self._progress = progress
        self._per_person = RunsPerPerson()
        self._contexts = contexts
        self._huddles = huddles
        self._automations = automations
        self._paid: dict[str, PaidTurn] = {}

    async def advance(self, run_id: str) -> None:
        load = partial(self._db.read_by_key, lambda tx: RunState.load(tx, tx.one(Run, run_id)))
        state = await load()
        async with self._per_person.turn_of(state.run) as waited:
            await self._advance(await load() if waited else state)
        if isinstance(origin := state.run.origin, FromStep):
            await self._automations.advance(origin.firing)

    async def give_up(self, run_id: str) -> None:
        self._paid.pop(run_id, None)
        run = await self._db.read(lambda tx: tx.one(Run, run_id))
        await self._answers.give_up(run, WAITED_TOO_LONG)
        if isinstance(run.origin, FromStep):
            await self._automations.give_up(run.origin.firing)

    async def _advance(self, state: RunState) -> None:
        paid = self._take_up_paid_turn(state)
        run = state.run
        # After a crash the reaction may still be there, and only showing it again clears it.
        reaction = working_on(self._api, run.channel, run.message_ts, at_once=run.status is RunStatus.RUNNING)
        start_clock(run)
        async with reaction, self._progress.showing(state):
            try:
                try:
                    answer = await self._work(state, paid)
                except Problem as problem:
                    answer = Answer(str(problem), RunStatus.FAILED, is_refusal=isinstance(problem, NoAccess))
                if answer:
                    await self._answers.give(state, answer)
            except Stopped:
                pass
            except Outage:
                raise
            except Exception:
                log.exception("Run %s broke off", run.id)
                await self._answers.give_up(run, BROKE)
        self._paid.pop(run.id, None)

    def _take_up_paid_turn(self, state: RunState) -> PaidTurn | None:
        """The run is put back as it was too, since its sources must be those of what the model read."""
        paid = self._paid.get(state.run.id)
        if paid is None or not state.run.is_open or paid.turns_before != len(state.turns):
            return None
        state.run = replace(paid.run)
        return paid

    async def _work(self, state: RunState, paid: PaidTurn | None) -> Answer | None:
        """Go on until there is an answer. `None` if the run waits, or has nothing more to say."""
        run = state.run
        unless_stopped = partial(self._stopping.unless_stopped, run.id)
        if paid:
            if answer := await self._act_on(state, paid, (await self._people.access(run.principal)).policy):
                return answer
        elif run.status is RunStatus.QUEUED:
            access = await self._people.access(run.principal)
            run.agent = await agent_for(self._db, access, run)
            if isinstance(run.origin, FromMessage) and await unless_stopped(self._huddles.read_message(run, access)):
                return None
            if answer := await self._open(state, access):
                return answer
        while True:
            await self._settle(state)
            calls = state.own_calls
            if not run.is_open:
                return None
            if any(call.is_open for call in calls):
                await self._db.write(lambda tx: change_open_run(tx, run.id, status=RunStatus.WAITING, **spent(run)))
                return None
            lapsed = next((call for call in calls if call.state is CallState.EXPIRED), None)
            if lapsed and isinstance(run.origin, FromStep):
                return Answer(f"{lapsed.tool}: {lapsed.result}", RunStatus.FAILED)
            # A model that heard of a replaced draft might propose it again, in place of the new one.
            replaced = any(call.end_reason is EndReason.REPLACED for call in calls)
            if replaced and any(call.changed for call in calls):
                return Answer("A newer request replaced part of this one, so I stopped here.", RunStatus.STOPPED)
            if replaced or (run.is_command and await self._card_says_it_all(run, calls[-1])):
                await self._answers.end_quietly(run)
                return None
            if run.is_command:
                return Answer("\n".join(f"{'Undo: ' if call.undoes else ''}{call.result}" for call in calls))
            if answer := await self._think(state):
                return answer

    async def _card_says_it_all(self, run: Run, call: Call) -> bool:
        """Unless there is a doubt to flag, someone else's decision, a long read to show or an outcome to share back."""
        if call.approval is None or call.state is CallState.UNKNOWN or isinstance(run.reply_to, ToCaller):
            return False
        if (await self._db.read(lambda tx: tx.one(Card, call.approval or ""))).decider:
            return False
        return call.state is not CallState.DONE or (not isinstance(run.origin, Continuation) and call.is_change)

    async def _open(self, state: RunState, access: Access) -> Answer | None:
        """Read the request and its context. Nothing is stored until there is a first turn to store with it."""
        run, catalog = state.run, self._toolbox.catalog(access.policy)
        run.text = (await access.directory.as_typed(run.text)).strip()
        has_model = self._meter.models.name_for(access.policy.agent(run.agent)) is not None
        if command := parse_typed(run.text, catalog):
            run.kind = RequestKind.COMMAND
            await self._contexts.leave_out_files(run, access)
            await self._propose(state, calling(Proposal(*command)), access.policy)
        elif not has_model and isinstance(run.origin, FromSpeech):
            return Answer(f"No model is set up, so I only run typed commands, such as {EXAMPLE}")
        elif not has_model:
            return Answer(typed_help(run.text, prompt.available(access, run, catalog)[0]))
        else:
            messages, origin = await self._stopping.unless_stopped(run.id, self._contexts.gather(run, access))
            if not run.text and not messages:
                return Answer(GREETING)
            run.text = run.text or "(They mentioned you, and said nothing more.)"
            run.context, run.sources = dumped(messages), origin
            run.inherited = frozenset() if run.files or run.quotes else run.sources
        return None

    async def _settle(self, state: RunState) -> None:
        run = state.run
        # These two tools have no effect, and are the model's. Anyone else who names one is refused by the gate.
        for call in [] if run.is_command else state.own_calls:
            if call.tool in (HANDOVER, FIND) and call.is_open:
                reason, text = await self._answer_for(run, call)
                await self._db.write(partial(ledger.end, run=run, call=call, reason=reason, result=Result(text)))
        await self._gate.settle(run, state.calls)

    async def _answer_for(self, run: Run, call: Call) -> tuple[EndReason, str]:
        if call.tool == FIND:
            access = await self._people.access(run.principal)
            offered, _ = prompt.available(access, run, self._toolbox.catalog(access.policy))
            return EndReason.RAN, tool_choice.found(call, offered)
        if run.surface.can_ask:
            return EndReason.RAN, "You are in their DM now. Carry on."
        return EndReason.NEEDS_DM, "Not here. They will be shown Continue in DM."

    async def _think(self, state: RunState) -> Answer | None:
        """One model turn, which either answers or proposes calls."""
        run = state.run
        access = await self._people.access(run.principal)
        destination = await destination_of(self._people, access, run)
        instructions = await prompt.instructions(access, run, destination)
        tools = prompt.tool_definitions(access, run, state.calls, self._toolbox.catalog(access.policy))
        turn = self._meter.turn(access.policy, run, instructions, state.messages(), tools)
        response = await self._stopping.unless_stopped(run.id, turn)

        # An outage from here on starts the job again, which must not pay for this turn twice.
        paid = PaidTurn(replace(run, seconds=worked(run)), len(state.turns), response, destination)
        self._paid[run.id] = paid
        return await self._act_on(state, paid, access.policy)

    async def _act_on(self, state: RunState, paid: PaidTurn, policy: Policy) -> Answer | None:
        response = paid.response
        cut_off = response.finish_reason == "length"
        if response.tool_calls and cut_off:
            raise Problem("The model's reply was cut off, so I didn't act on it. Try asking for less at once.")
        if response.tool_calls:
            await self._propose(state, response, policy)
            return None
        if not (text := (response.text or "").strip()):
            raise Problem("The model gave an empty answer. Try again, or say it another way.")
        text += "\n\n(The model's answer was cut off here.)" if cut_off else ""
        return Answer(text, by_model=True, destination=paid.destination)

    async def _propose(self, state: RunState, response: ModelResponse, policy: Policy) -> None:
        run = state.run
        check_limits(policy, run, more_steps=len(response.tool_calls))
        run.steps += len(response.tool_calls)
        opening = {
            "text": run.text,
            "surface": run.surface,
            "agent": run.agent,
            "inherited": run.inherited,
            "kind": run.kind,
            "context": run.context,
            "sources": run.sources,
        }

        def store(tx: Transaction) -> None:
            first = opening if run.status is RunStatus.QUEUED else {}
            if state.is_overtaken(tx) or not change_open_run(
                tx, run.id, status=RunStatus.RUNNING, **spent(run), **first
            ):
                raise Stopped
            run.status = RunStatus.RUNNING
            state.add(tx, response)

        await self._db.write(store)
