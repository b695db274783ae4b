"""Which conversation a request belongs to."""

import re
import time

from bot.runs.start import Request
from policy.facts import Surface
from storage.base import new_id
from storage.runs import Run, RunStatus, latest_run
from storage.transaction import Transaction

IDLE_SECONDS = 30 * 60
REPLY_SECONDS = 24 * 60 * 60

_LIST_ITEM = re.compile(r"\s*([-*•]|\d+[.)])\s")
_QUESTION = re.compile(r"\?[*_)]*(\s|$)|[？؟]")


def conversation_of(tx: Transaction, request: Request) -> str:
    """A thread is one. Top-level DM messages continue one until it has been idle for a while."""
    if request.channel and request.thread:
        return thread_conversation(request.channel, request.thread)
    is_top_level_dm = ((Run.surface == Surface.DM) | (Run.surface == Surface.VOICE)) & Run.thread.is_(None)
    latest = tx.first(Run, Run.principal == request.principal, is_top_level_dm, order_by=[Run.id.desc()])
    if latest and request.said_at - max(latest.said_at, latest.updated_at) < IDLE_SECONDS:
        return latest.conversation
    return new_conversation()


def thread_conversation(channel: str, thread: str) -> str:
    return f"{channel}:{thread}"


def new_conversation() -> str:
    return f"dm:{new_id()}"


def awaits_reply(tx: Transaction, conversation: str, person: str) -> bool:
    """Whether Behalf's last word to this person was a question."""
    latest = latest_run(tx, conversation, person)
    return latest is not None and latest.expects_reply and time.time() - latest.updated_at < REPLY_SECONDS


def asks_a_question(answer: str) -> bool:
    """A list of choices, and a closing sentence, may follow the question."""
    prose = [line for line in answer.splitlines() if line.strip() and not _LIST_ITEM.match(line)]
    return any(_QUESTION.search(line) for line in prose[-2:] or [answer])


def continuation(tx: Transaction, run: Run, key: str) -> Run:
    """A run in the asker's DM with the same context, ledger and spending. It is not yet stored."""
    request = Request(key, run.principal, Surface.DM, run.text, time.time(), agent=run.agent)
    continued = request.as_run(conversation_of(tx, request))
    for name in ("typed", "context", "sources", "inherited", "steps", "tokens", "cost", "seconds"):
        setattr(continued, name, getattr(run, name))
    continued.continues = run.id
    return continued


def copy_into_dm(tx: Transaction, run: Run, question: str) -> None:
    """A question that went by DM will be answered there, so the DM's conversation must hold it."""
    copy = continuation(tx, run, f"question:{run.id}")
    copy.status, copy.answer, copy.expects_reply = RunStatus.DONE, question, True
    tx.insert(copy)
