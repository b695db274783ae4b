"""The runs that one key can start, see and stop."""

from bot.access.access import Access, People
from bot.api.idempotency import Idempotency
from bot.api.refusals import Cause, Refusal
from bot.errors import NoAccess
from bot.jobs import Jobs
from bot.runs.start import Request, start_run
from bot.runs.stop import Stopping
from bot.slack.identity import service_id
from bot.slack.markup import escape
from policy.facts import Surface
from storage.base import new_id
from storage.database import Database
from storage.keys import Key, KeyKind
from storage.origins import FromApi, ToCaller
from storage.policies import DEFAULT_AGENT
from storage.records import record
from storage.runs import OPEN_STATUSES, Run, RunStatus, run_with_key
from storage.transaction import Condition, Transaction

OPEN_AT_ONCE = 50
FULL_SECONDS = 10


class KeyRuns:
    def __init__(self, db: Database, people: People, jobs: Jobs, stopping: Stopping, key: Key, owner: Access) -> None:
        self._db = db
        self._people = people
        self._jobs = jobs
        self._stopping = stopping
        self._key = key
        self._owner = owner

    async def start(self, text: str, agent: str | None, conversation: str | None, once: Idempotency | None) -> Run:
        """This bypasses `Intake`, since "stop" and "yes" from a program are only text."""
        name = (agent or DEFAULT_AGENT).lower()

        def store(tx: Transaction) -> Run:
            request_key = f"api:{once.remember(tx).id if once else new_id()}"
            if earlier := run_with_key(tx, request_key):
                return earlier
            principal = self._principal_of(name)
            _require_room(tx, principal)
            named = _conversation_prefix(principal) + (conversation or new_id())
            request = Request(
                request_key, principal, FromApi(), escape(text), ToCaller(), conversation=named, agent=name
            )
            run = start_run(tx, self._jobs, request)
            self._record(tx, run, "started")
            return run

        return await self._db.write(store)

    async def get(self, run_id: str) -> Run:
        return await self._db.read(lambda tx: self._get(tx, run_id))

    async def page(self, cursor: str | None, limit: int) -> tuple[list[Run], str | None]:
        """Returns runs, newest first, and the next page's cursor."""
        where = [self._is_visible(), *([Run.id < cursor] if cursor else [])]
        runs = await self._db.read(lambda tx: tx.all(Run, *where, order_by=[Run.id.desc()], limit=limit + 1))
        return runs[:limit], runs[limit - 1].id if len(runs) > limit else None

    async def stop(self, run_id: str, once: Idempotency | None) -> Run:
        def stop(tx: Transaction) -> Run:
            run = self._get(tx, run_id)
            if once:
                once.remember(tx)
            if run.is_open:
                self._record(tx, run, "told to stop")
                self._stopping.stop_run(tx, run)
            elif run.status is not RunStatus.STOPPED:
                raise Refusal(Cause.ALREADY_ENDED, "This run has already ended.")
            return tx.one(Run, run.id)

        return await self._db.write(stop)

    async def is_withheld(self, run: Run) -> bool:
        """Whether its answer drew on something that its principal may not read now."""
        if run.answer is None or not run.sources:
            return False
        try:
            reader = self._owner if run.principal == self._key.owner else await self._people.access(run.principal)
        except NoAccess:
            return True
        return not await reader.may_read(run.sources)

    def _get(self, tx: Transaction, run_id: str) -> Run:
        run = tx.first(Run, Run.id == run_id, self._is_visible())
        if run is None:
            raise Refusal(Cause.NOT_FOUND, "There is no such run that this key can see.")
        return run

    def _is_visible(self) -> Condition:
        if self._key.kind is KeyKind.ORG:
            agents = self._owner.policy.agents.values()
            return Run.principal.in_([service_id(agent.name) for agent in agents if agent.service])
        return (Run.principal == self._key.owner) & (Run.surface == Surface.API)

    def _principal_of(self, name: str) -> str:
        """An agent that does not exist is refused in the same words as one that this key may not use."""
        agent = self._owner.policy.agents.get(name)
        if self._key.kind is KeyKind.ORG:
            if agent is None or not agent.service:
                raise Refusal(Cause.FORBIDDEN, "An organisation key starts only service agents. Name one as `agent`.")
            return service_id(name)
        if agent is None or not agent.can_be_chosen:
            raise Refusal(Cause.FORBIDDEN, f"There is no agent {name} that a person's key can start.")
        return self._key.owner

    def _record(self, tx: Transaction, run: Run, outcome: str) -> None:
        """Records whose key it was, which a service agent's run would not otherwise show."""
        record(tx, "request", run, outcome=outcome, who=self._key.owner, why=f"With the key {self._key.id}.")


def conversation_name(run: Run) -> str | None:
    """Returns the conversation's name as the client gave it. An automation's step has none."""
    return run.conversation.removeprefix(_conversation_prefix(run.principal)) if run.surface is Surface.API else None


def _conversation_prefix(principal: str) -> str:
    """The prefix keeps a client from entering someone else's conversation, or holding up their queue."""
    return f"api:{principal}:"


def _require_room(tx: Transaction, principal: str) -> None:
    theirs = (Run.principal == principal, Run.surface == Surface.API, Run.status.in_(OPEN_STATUSES))
    if tx.count(Run, *theirs) >= OPEN_AT_ONCE:
        told = f"{OPEN_AT_ONCE} runs are running or waiting, which is the limit. Let some end, or stop them."
        raise Refusal(Cause.TOO_MANY_OPEN_RUNS, told, retry_after=FULL_SECONDS)
