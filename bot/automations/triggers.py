"""The events that set an automation off. Each only stores a firing and queues its job."""

import time
from functools import partial

from bot.access.access import People
from bot.automations.failures import Failures
from bot.automations.matching import holds, searchable
from bot.automations.program import trigger_of
from bot.errors import Problem
from bot.jobs import Job, Jobs
from bot.slack.markup import unescape
from bot.slack.threads import parse_message
from storage.approvals import Card
from storage.automations import Automation, Firing, FiringStatus, firing_of
from storage.base import Json
from storage.database import Database
from storage.runs import Call, Run
from storage.transaction import Transaction

DEEPEST = 3
PER_HOUR = 200
UNDER_WAY = 50


class TooOften(Problem):
    pass


class Triggers:
    def __init__(self, db: Database, people: People, jobs: Jobs, failures: Failures) -> None:
        self._db = db
        self._people = people
        self._jobs = jobs
        self._failures = failures

    async def message(self, channel: str, raw: Json) -> None:
        triggers = ((each, trigger_of(each).message) for each in await self._listening("message"))
        if not (here := [(each, when) for each, when in triggers if when and when.channel == channel]):
            return
        text = searchable(unescape(parse_message(raw).as_sent().searchable))
        for automation, when in here:
            if holds(text, when.contains):
                await self._fire(automation, f"{channel}:{raw['ts']}", {"message": raw})

    async def reaction(self, channel: str, ts: str, emoji: str, user: str) -> None:
        """It fires once for each message and emoji, however many people add that emoji."""
        emoji = emoji.partition("::")[0]
        for automation in await self._listening("reaction"):
            when = trigger_of(automation).reaction
            if when and when.channel == channel and when.emoji in ("", emoji):
                await self._fire(automation, f"{channel}:{ts}:{emoji}", {"ts": ts, "emoji": emoji, "user": user})

    async def webhook(self, automation: Automation, delivery: str, body: str) -> None:
        """Raises `TooOften`."""
        if refusal := await self._fire(automation, delivery, {"body": body}):
            raise refusal

    async def card_raised(self, card_id: str) -> None:
        """An admin's automation hears of every request that waits, and anyone else's of their own."""

        def read(tx: Transaction) -> tuple[Run, Call, Firing | None]:
            call = tx.one(Call, tx.one(Card, card_id).call)
            run = tx.one(Run, call.run)
            return run, call, firing_of(tx, run)

        run, call, cause = await self._db.read(read)
        event = {"user": run.principal, "tool": call.tool, "run": run.id}
        for automation in await self._listening("waiting"):
            author = await self._people.directory.people.get(automation.author)
            may_hear = automation.author == run.principal or (author is not None and author.is_admin)
            if may_hear and not (cause and cause.automation == automation.id):
                await self._fire(automation, call.turn, event, cause.depth + 1 if cause else 0)

    def set_off(self, tx: Transaction, automation: Automation, key: str, event: Json, depth: int) -> None:
        """Raises `Problem` if the automation is off, and `TooOften` if it has reached a limit."""
        name, key, of_it = automation.name, f"{automation.id}:{key}", Firing.automation == automation.id
        if tx.first(Firing, Firing.key == key):
            return
        if not tx.first(Automation, Automation.version == automation.version, Automation.approved.is_not(None)):
            raise Problem(f"{name} is off. Its author turns it on with /behalf automation enable {name}")
        if depth > DEEPEST:
            raise TooOften(f"{DEEPEST} automations had set each other off in a row, so I didn't start {name}.")
        if tx.count(Firing, of_it, Firing.started_at > time.time() - 3600) >= PER_HOUR:
            raise TooOften(f"{name} has run {PER_HOUR} times in an hour, which is the limit.")
        if tx.count(Firing, of_it, Firing.status == FiringStatus.RUNNING) >= UNDER_WAY:
            raise TooOften(f"{name} has {UNDER_WAY} runs under way or waiting, which is the limit.")
        firing = Firing(key=key, automation=automation.id, version=automation.version, depth=depth, event=event)
        tx.insert(firing)
        self._jobs.enqueue(tx, Job.FIRE, firing.id, lane=firing.conversation)

    def set_off_or_tell(
        self, automation: Automation, key: str, event: Json, depth: int, tx: Transaction
    ) -> Problem | None:
        """Returns the refusal instead of raising it, so that the notice to the author is committed."""
        try:
            self.set_off(tx, automation, key, event, depth)
        except Problem as refusal:
            if isinstance(refusal, TooOften):
                self._failures.tell(tx, automation, str(refusal), event=event, is_refusal=True)
            return refusal
        return None

    async def _fire(self, automation: Automation, key: str, event: Json, depth: int = 0) -> Problem | None:
        return await self._db.write(partial(self.set_off_or_tell, automation, key, event, depth))

    async def _listening(self, kind: str) -> list[Automation]:
        return (await self._people.policies.current()).listening_for(kind)
