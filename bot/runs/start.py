"""The one way to start a run, whichever way its request came in."""

import time
from dataclasses import dataclass, field

from bot.jobs import Job, Jobs
from bot.runs.conversations import conversation_of
from bot.runs.state import Proposal, RunState, calling
from bot.slack.blocks import Block
from policy.facts import Surface
from policy.sources import Sources
from storage import origins
from storage.base import Json
from storage.content import Quote, SlackFile
from storage.origins import Origin, ReplyTo
from storage.policies import DEFAULT_AGENT
from storage.runs import RequestKind, Run, RunStatus, is_dm
from storage.transaction import Transaction

SURFACES = {
    origins.FromSpeech: Surface.VOICE,
    origins.FromStep: Surface.AUTOMATION,
    origins.FromApi: Surface.API,
    origins.FromClient: Surface.MCP,
    origins.FromForm: Surface.INLINE,
}
CARRIED_ON = ("kind", "context", "sources", "inherited", "excerpts", "pictures_refused", "cost")
# These start afresh after a limit.
EFFORT = ("steps", "tokens", "seconds")


@dataclass(frozen=True)
class Request:
    """What someone asked for. Each field but `calls` becomes the run's column of that name."""

    key: str
    """It is unique among runs, so a request that arrives twice starts only one."""
    principal: str
    origin: Origin
    text: str
    """It is escaped as Slack escapes a message."""
    reply_to: ReplyTo = field(default_factory=origins.ToThread)
    channel: str | None = None
    """The channel in which it was asked, or `None` for the principal's DM."""
    thread: str | None = None
    conversation: str | None = None
    """If `None`, the request joins the conversation of its thread or DM."""
    said_at: float = field(default_factory=time.time)
    agent: str = DEFAULT_AGENT
    written: str | None = None
    quotes: tuple[Quote, ...] = ()
    files: tuple[SlackFile, ...] = ()
    search_token: str | None = field(default=None, repr=False)
    sources: Sources = frozenset()
    """The sources of whatever has been filled into its text or its calls."""
    calls: tuple[Proposal, ...] = ()
    """Its first calls, if no model is to choose them."""

    @property
    def surface(self) -> Surface:
        return SURFACES.get(type(self.origin), Surface.DM if is_dm(self.channel) else Surface.MENTION)

    def conversation_in(self, tx: Transaction) -> str:
        return self.conversation or conversation_of(tx, self.principal, self.channel, self.thread, self.said_at)


@dataclass(frozen=True)
class Ended:
    """The ending of a request that is dealt with as it is received. Its run is stored, but never queued."""

    status: RunStatus = RunStatus.DONE
    question: str | None = None
    """The question that Behalf asked in reply, if any."""
    outcome: list[Block] | None = None


def continuing(began: Run, key: str, *, after_limit: bool = False) -> Request:
    first = began.origin if began.in_dm and isinstance(began.origin, origins.Continuation) else None
    channel, thread = (first.channel, first.thread) if first else (began.read_in, began.thread)
    origin = origins.Continuation(began.id, tuple(began.lineage[:-1]), after_limit, channel, thread)
    return Request(key, began.principal, origin, began.text, agent=began.agent)


def start_run(tx: Transaction, jobs: Jobs, request: Request, ended: Ended | None = None) -> Run:
    """Store the run and its first calls, and queue its job, all in this transaction."""
    columns: Json = vars(request) | {"surface": request.surface, "conversation": request.conversation_in(tx)}
    calls, origin = columns.pop("calls"), request.origin
    run = Run(**columns)
    # A queued run has yet to read its request and its context. These three kinds come with all that they need.
    if calls:
        run.status, run.kind, run.steps = RunStatus.RUNNING, RequestKind.COMMAND, len(calls)
    if isinstance(origin, origins.FromStep):
        run.status, run.parent = RunStatus.RUNNING, origin.firing
    if isinstance(origin, origins.Continuation):
        run.status, run.parent, began = RunStatus.RUNNING, run.lineage[0], tx.one(Run, origin.run)
        for name in CARRIED_ON if origin.after_limit else CARRIED_ON + EFFORT:
            setattr(run, name, getattr(began, name))
        if run.channel:
            run.surface = began.surface
    if ended:
        run.status, run.outcome = ended.status, ended.outcome
        run.answer, run.expects_reply = ended.question, ended.question is not None
    tx.insert(run)
    if calls:
        RunState.load(tx, run).add(tx, calling(*calls), calls)
    if not ended:
        # An outside AI tool's calls do not wait for each other.
        lane = run.id if isinstance(origin, origins.FromClient) else run.conversation
        jobs.enqueue(tx, Job.ADVANCE, run.id, lane=lane)
    return run
