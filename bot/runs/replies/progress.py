"""Shows how far a long run has got, with a Stop button. Nothing here is retried, and no work waits for it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial

import sqlalchemy as sa

from bot.runs.state import RunState
from bot.slack import blocks
from bot.slack.api import SlackApi, SlackRefused, SlackUnavailable
from bot.slack.blocks import Block
from bot.slack.lost_posts import find_tagged, tagged
from bot.slack.outbox import Outbox
from bot.slack.sender import Post, Update, send
from bot.tools.actions import action_of
from bot.wording import counted
from storage.database import Database, DatabaseUnavailable
from storage.origins import ToThread
from storage.runs import OPEN_STATUSES, CallState, ProgressMessage, Run, RunStatus
from storage.transaction import Transaction

STOP = "stop"
QUIET_SECONDS = 3
UPDATE_SECONDS = 2
REACTION = "eyes"
# A quick answer needs no reaction, which saves two calls against Slack's rate limit.
REACTION_SECONDS = 0.4
SESSION_STATUS = {RunStatus.WAITING: "suspended"}


class Progress:
    def __init__(self, db: Database, api: SlackApi, outbox: Outbox, *, agent_view: bool) -> None:
        self._db = db
        self._api = api
        self._outbox = outbox
        self._agent_view = agent_view
        self._tasks: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def showing(self, state: RunState) -> AsyncIterator[None]:
        """Shows a reaction on the request's message, and then a message of its own."""
        run, finished = state.run, asyncio.Event()
        # A crash may have left the reaction there. Adding it again at once makes sure that it is removed.
        react_after = 0 if run.status is RunStatus.RUNNING else REACTION_SECONDS
        # A run that was waiting may already have a message that says so, which must be updated at once.
        show_after = 0 if self._agent_view or run.status is RunStatus.WAITING else QUIET_SECONDS
        timers = [
            self._start_after(react_after, partial(self._react, run, finished)),
            self._start_after(show_after, partial(self._show, state, finished)),
        ]
        try:
            yield
        finally:
            for timer in timers:
                timer.cancel()
            finished.set()

    async def clear_ended(self) -> None:
        """Remove the progress messages of runs that have ended, including those left behind by a crash."""
        still_open = sa.select(Run.id).where(Run.id == ProgressMessage.run, Run.status.in_(OPEN_STATUSES)).exists()
        for shown in await self._db.read(lambda tx: tx.all(ProgressMessage, ~still_open, limit=20)):
            if self._api.is_throttled:
                return
            try:
                await self._take_down(shown)
            except SlackUnavailable:
                return
            await self._db.write(partial(_forget, shown))

    async def _take_down(self, shown: ProgressMessage) -> None:
        if ts := await self._timestamp_of(shown):
            try:
                await self._api.write("chat.delete", channel=shown.channel, ts=ts)
            except SlackRefused:
                with suppress(SlackRefused, SlackUnavailable):
                    await send(self._api, Update(shown.channel, ts), [blocks.small_print("Finished.")])

    async def _timestamp_of(self, shown: ProgressMessage) -> str | None:
        if shown.ts:
            return shown.ts
        run = await self._db.read(lambda tx: tx.one(Run, shown.run))
        return await find_tagged(self._api, Post(shown.channel, run.thread), _tag(run), since=run.said_at)

    def _start_after(self, seconds: float, work: Callable[[], Coroutine[None, None, None]]) -> asyncio.TimerHandle:
        def start() -> None:
            task = asyncio.create_task(work())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

        return asyncio.get_running_loop().call_later(seconds, start)

    async def _react(self, run: Run, finished: asyncio.Event) -> None:
        for method in ("reactions.add", "reactions.remove") if run.message_ts else ():
            with suppress(SlackRefused, SlackUnavailable):
                await self._api.write(method, channel=run.channel, timestamp=run.message_ts, name=REACTION)
            await finished.wait()

    async def _show(self, state: RunState, finished: asyncio.Event) -> None:
        if not ((channel := state.run.channel) and state.run.is_open and isinstance(state.run.reply_to, ToThread)):
            return
        with suppress(DatabaseUnavailable):
            if self._agent_view and state.run.thread:
                await self._as_session(state.run, finished)
            else:
                await self._as_message(state, channel, finished)

    async def _as_message(self, state: RunState, channel: str, finished: asyncio.Event) -> None:
        run = state.run
        shown = await self._db.read(lambda tx: tx.get(ProgressMessage, run.id))
        if shown is None and run.status is RunStatus.WAITING and await _within(finished, QUIET_SECONDS):
            return
        last = ""
        while not finished.is_set():
            if (text := _doing(state)) != last and self._has_room(channel):
                last = text
                shown = await self._put(run, channel, shown, text)
            await _within(finished, UPDATE_SECONDS)
        if shown and await self._status(run) is RunStatus.WAITING and not self._api.is_throttled:
            is_connecting = any(call.state is CallState.CONNECTING for call in state.calls)
            await self._put(run, channel, shown, "Waiting for a sign-in" if is_connecting else "Waiting for approval")

    async def _as_session(self, run: Run, finished: asyncio.Event) -> None:
        """In Slack's agent view, Slack itself shows the state and the Stop button."""

        async def set_status(status: str) -> None:
            with suppress(SlackRefused, SlackUnavailable):
                await self._api.write(
                    "agents.sessions.setStatus", channel_id=run.channel, thread_ts=run.thread, status=status
                )

        if not self._api.is_throttled:
            await set_status("processing")
        await finished.wait()
        await set_status(SESSION_STATUS.get(await self._status(run), "active"))

    async def _put(self, run: Run, channel: str, shown: ProgressMessage | None, text: str) -> ProgressMessage | None:
        with suppress(SlackRefused, SlackUnavailable):
            if shown is None or (ts := await self._timestamp_of(shown)) is None:
                return await self._post(run, channel, text)
            if not shown.ts:
                # The update will remove the tag by which the message was found, so its ts is stored first.
                shown.ts = ts
                await self._db.write(partial(_keep, shown))
            await send(self._api, Update(channel, ts), _content(run, text))
        return shown

    async def _post(self, run: Run, channel: str, text: str) -> ProgressMessage:
        """The row is stored first, so that the message can be removed after a crash or a lost response."""
        shown = ProgressMessage(run=run.id, channel=channel, ts="")
        await self._db.write(partial(_keep, shown))
        with suppress(SlackRefused, SlackUnavailable):
            shown.ts = await send(self._api, Post(channel, run.thread), tagged(_content(run, text), _tag(run))) or ""
        await self._db.write(partial(_keep, shown))
        return shown

    async def _status(self, run: Run) -> RunStatus:
        return (await self._db.read(lambda tx: tx.one(Run, run.id))).status

    def _has_room(self, channel: str) -> bool:
        """Progress gives way to answers and cards."""
        return not self._api.is_throttled and not self._outbox.is_busy(channel)


def _keep(shown: ProgressMessage, tx: Transaction) -> None:
    tx.delete(ProgressMessage, ProgressMessage.run == shown.run)
    tx.insert(shown)


def _forget(shown: ProgressMessage, tx: Transaction) -> None:
    """The row stays if its ts has been stored since it was read, because that message is still showing."""
    tx.delete(ProgressMessage, ProgressMessage.run == shown.run, ProgressMessage.ts == shown.ts)


def _tag(run: Run) -> str:
    return f"progress.{run.id}"


def _doing(state: RunState) -> str:
    """Only a DM is told what is being done."""
    run, calls = state.run, state.own_calls
    running = next((call for call in calls if call.state is CallState.RUNNING), None)
    done = sum(not call.is_open for call in calls)
    now = f"Working: {action_of(running.tool, running.connection)}…" if running and run.in_dm else "Working…"
    return f"{now} {counted(done, 'step')} done." if done else now


def _content(run: Run, text: str) -> list[Block]:
    return [blocks.sentence(text) | {"accessory": blocks.button("Stop", STOP, run.id)}]


async def _within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()
