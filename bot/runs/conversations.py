"""Which conversation a request belongs to."""

import time

from bot.runs.request import Request
from policy.facts import Surface
from storage.base import new_id
from storage.runs import Run, latest_run
from storage.transaction import Transaction

IDLE_SECONDS = 30 * 60
REPLY_SECONDS = 24 * 60 * 60


def conversation_of(tx: Transaction, request: Request) -> str:
    """A thread is one. Top-level DM messages continue one until it has been idle for a while."""
    if request.channel and request.thread:
        return thread_conversation(request.channel, request.thread)
    is_top_level_dm = (Run.surface == Surface.DM) & Run.thread.is_(None)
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
