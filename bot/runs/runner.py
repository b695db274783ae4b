"""`advance` reads a run's rows and does the next thing. Start, click, expiry and recovery are this one path."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from pydantic_ai.messages import ModelResponse

from bot.access import sources
from bot.access.access import Access, People
from bot.access.policies import Policy
from bot.approvals.approvals import REPLACED
from bot.connections.toolbox import Toolbox
from bot.errors import NoAccess, Problem
from bot.gate.gate import Gate
from bot.interrupts import Stopped
from bot.models.meter import Meter, check_limits, spent, start_clock, worked
from bot.runs.agents import agent_for
from bot.runs.context import prompt, tool_choice
from bot.runs.context.attachments import Attachments
from bot.runs.context.conversation import Contexts
from bot.runs.replies.answers import LOST_ACCESS, Answer, Answers
from bot.runs.replies.progress import Progress
from bot.runs.state import RunState, calling, dumped
from bot.runs.stop import Stopping
from bot.runs.typed_commands import EXAMPLE, parse_typed, typed_help
from bot.slack.api import SlackApi
from bot.slack.working import working_on
from bot.slots import Shares
from bot.tools.catalog import FIND, HANDOVER
from storage.approvals import Card
from storage.database import Database, Outage
from storage.runs import Call, CallState, Run, RunStatus, change_open_run
from storage.transaction import Transaction

log = logging.getLogger(__name__)

GREETING = "I'm here. Tell me what you need, or run /behalf help."
BROKE = "Something went wrong on my side, and I stopped. An admin can find the cause in my log."
WAITED_TOO_LONG = (
    "Slack or my database was out of reach for an hour, so I stopped waiting. Ask again if you still want this."
)

FirstLook = Callable[[Run, Access], Awaitable[bool]]
"""Sees a new run before the model does. It may change the run, or end it and return True."""


@dataclass(frozen=True)
class PaidTurn:
    """A model's response that is not stored yet, with the run as it was then."""

    run: Run
    turns_before: int
    response: ModelResponse


class Runner:
    def __init__(
        self,
        *,
        db: Database,
        api: SlackApi,
        people: People,
        toolbox: Toolbox,
        contexts: Contexts,
        attachments: Attachments,
        gate: Gate,
        answers: Answers,
        stopping: Stopping,
        meter: Meter,
        progress: Progress,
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
        self._shares = Shares()
        self._contexts = contexts
        self._attachments = attachments
        self._paid: dict[str, PaidTurn] = {}

    async def advance(self, run_id: str, first_look: FirstLook) -> Run:
        load = partial(self._db.read_by_key, lambda tx: RunState.load(tx, tx.one(Run, run_id)))
        transcript = await load()
        async with self._shares.turn_of(transcript.run) as waited:
            return await self._advance(await load() if waited else transcript, first_look)

    async def give_up(self, run_id: str) -> Run:
        self._paid.pop(run_id, None)
        run = await self._db.read(lambda tx: tx.one(Run, run_id))
        await self._answers.give_up(run, WAITED_TOO_LONG)
        return run

    async def _advance(self, transcript: RunState, first_look: FirstLook) -> Run:
        paid = self._take_up_paid_turn(transcript)
        run = transcript.run
        # After a crash the reaction may still be there, and only showing it again clears it.
        reaction = working_on(self._api, run.channel, run.message_ts, at_once=run.status is RunStatus.RUNNING)
        start_clock(run)
        async with reaction, self._progress.showing(transcript):
            try:
                try:
                    answer = await self._work(transcript, first_look, paid)
                except Problem as problem:
                    answer = Answer(str(problem), RunStatus.FAILED, is_refusal=isinstance(problem, NoAccess))
                if answer:
                    await self._answers.give(transcript, answer)
            except Stopped:
                pass
            except Outage:
                raise
            except Exception:
                log.exception("Run %s broke off", run.id)
                await self._answers.give_up(run, BROKE)
        self._paid.pop(run.id, None)
        return run

    def _take_up_paid_turn(self, transcript: RunState) -> ModelResponse | None:
        """The run is put back as it was too, since its sources must be those of what the model read."""
        paid = self._paid.get(transcript.run.id)
        if paid is None or not transcript.run.is_open or paid.turns_before != len(transcript.turns):
            return None
        transcript.run = replace(paid.run)
        return paid.response

    async def _work(self, transcript: RunState, first_look: FirstLook, paid: ModelResponse | None) -> Answer | None:
        """Go on until there is an answer. `None` if the run waits, or has nothing more to say."""
        run = transcript.run
        if paid:
            if answer := await self._act_on(transcript, paid, (await self._people.access(run.principal)).policy):
                return answer
        elif run.status is RunStatus.QUEUED:
            access = await self._people.access(run.principal)
            run.agent = await agent_for(self._db, access, run)
            if await first_look(run, access):
                return None
            if answer := await self._open(transcript, access):
                return answer
        while True:
            await self._settle(transcript)
            calls = transcript.own_calls
            if not run.is_open:
                return None
            if any(call.is_open for call in calls):
                await self._db.write(lambda tx: change_open_run(tx, run.id, status=RunStatus.WAITING, **spent(run)))
                return None
            if run.firing and (lapsed := next((call for call in calls if call.state is CallState.EXPIRED), None)):
                return Answer(f"{lapsed.tool}: {lapsed.result}", RunStatus.FAILED)
            # A model that heard of a replaced draft might propose it again, in place of the new one.
            replaced = any(call.result == REPLACED for call in calls)
            if replaced and any(call.changed for call in calls):
                return Answer("A newer request replaced part of this one, so I stopped here.", RunStatus.STOPPED)
            if replaced or (run.typed and await self._card_says_it_all(run, calls[-1])):
                await self._answers.end_quietly(run)
                return None
            if run.typed:
                return Answer("\n".join(f"{'Undo: ' if call.undoes else ''}{call.result}" for call in calls))
            if answer := await self._think(transcript):
                return answer

    async def _card_says_it_all(self, run: Run, call: Call) -> bool:
        """Unless there is a doubt to flag, someone else's decision, a long read to show or an outcome to share back."""
        if call.approval is None or call.state is CallState.UNKNOWN or not run.surface.answers_in_slack:
            return False
        if (await self._db.read(lambda tx: tx.one(Card, call.approval or ""))).decider:
            return False
        return call.state is not CallState.DONE or (not run.continues and call.is_change)

    async def _open(self, transcript: RunState, access: Access) -> Answer | None:
        """Read the request and its context. Nothing is stored until there is a first turn to store with it."""
        run, catalog = transcript.run, self._toolbox.catalog(access.policy)
        run.text = (await access.directory.as_typed(run.text)).strip()
        has_model = self._meter.models.name_for(access.policy.agent(run.agent)) is not None
        if command := parse_typed(run.text, catalog):
            run.typed = True
            await self._attachments.leave_out(run, access)
            await self._propose(transcript, calling(command), access.policy)
        elif not has_model and run.reported:
            return Answer(f"No model is set up, so I only run typed commands, such as {EXAMPLE}")
        elif not has_model:
            return Answer(typed_help(run.text, prompt.available(access, run, catalog)[0]))
        else:
            messages, origin = await self._contexts.gather(run, access)
            if not run.text and not messages:
                return Answer(GREETING)
            run.text = run.text or "(They mentioned you, and said nothing more.)"
            run.context, run.sources = dumped(messages), sources.stored(origin)
            run.inherited = [] if run.files or run.quotes else run.sources
        return None

    async def _settle(self, transcript: RunState) -> None:
        run, ledger = transcript.run, self._gate.ledger
        # These two are the model's. Anyone else who names one is refused by the gate.
        for call in [] if run.typed else transcript.own_calls:
            if call.tool == HANDOVER and call.is_open:
                await self._db.write(partial(ledger.hand_over, run=run, call=call))
            elif call.tool == FIND and call.is_open:
                access = await self._people.access(run.principal)
                offered, _ = prompt.available(access, run, self._toolbox.catalog(access.policy))
                await self._db.write(partial(ledger.answer, run=run, call=call, text=tool_choice.found(call, offered)))
        await self._gate.settle(run, transcript.calls)

    async def _think(self, transcript: RunState) -> Answer | None:
        """One model turn, which either answers or proposes calls."""
        run = transcript.run
        access = await self._people.access(run.principal)
        if not await access.may_read(sources.loaded(run.sources)):
            raise Problem(LOST_ACCESS)
        instructions = await prompt.instructions(access, run)
        tools = prompt.tool_definitions(access, run, transcript.calls, self._toolbox.catalog(access.policy))
        turn = self._meter.turn(access.policy, run, instructions, transcript.messages(), tools)
        response = await self._stopping.unless_stopped(run.id, turn)

        # An outage from here on starts the job again, which must not pay for this turn twice.
        self._paid[run.id] = PaidTurn(replace(run, seconds=worked(run)), len(transcript.turns), response)
        return await self._act_on(transcript, response, access.policy)

    async def _act_on(self, transcript: RunState, response: ModelResponse, policy: Policy) -> Answer | None:
        cut_off = response.finish_reason == "length"
        if response.tool_calls and cut_off:
            raise Problem("The model's reply was cut off, so I didn't act on it. Try asking for less at once.")
        if response.tool_calls:
            await self._propose(transcript, response, policy)
            return None
        if not (text := (response.text or "").strip()):
            raise Problem("The model gave an empty answer. Try again, or say it another way.")
        return Answer(f"{text}\n\n(The model's answer was cut off here.)" if cut_off else text, by_model=True)

    async def _propose(self, transcript: RunState, response: ModelResponse, policy: Policy) -> None:
        run = transcript.run
        check_limits(policy, run, more_steps=len(response.tool_calls))
        run.steps += len(response.tool_calls)
        opening = {
            "text": run.text,
            "surface": run.surface,
            "agent": run.agent,
            "inherited": run.inherited,
            "typed": run.typed,
            "context": run.context,
            "sources": run.sources,
        }

        def store(tx: Transaction) -> None:
            first = opening if run.status is RunStatus.QUEUED else {}
            if transcript.is_overtaken(tx) or not change_open_run(
                tx, run.id, status=RunStatus.RUNNING, **spent(run), **first
            ):
                raise Stopped
            run.status = RunStatus.RUNNING
            transcript.add(tx, response)

        await self._db.write(store)
