"""Which conversation a request belongs to."""

import re
import time

from policy.facts import Surface
from storage.base import new_id
from storage.runs import Run
from storage.transaction import Transaction

IDLE_SECONDS = 30 * 60
REPLY_SECONDS = 24 * 60 * 60

_LIST_ITEM = re.compile(r"\s*([-*•]|\d+[.)])\s")
_QUESTION = re.compile(r"\?[*_)]*(\s|$)|[？؟]")


def conversation_of(tx: Transaction, person: str, channel: str | None, thread: str | None, said_at: float) -> str:
    """A thread is one conversation. Top-level DM messages are one too, until they have been idle for a while."""
    if channel and thread:
        return thread_conversation(channel, thread)
    is_top_level_dm = ((Run.surface == Surface.DM) | (Run.surface == Surface.VOICE)) & Run.thread.is_(None)
    latest = tx.first(Run, Run.principal == person, is_top_level_dm, order_by=[Run.id.desc()])
    if latest and said_at - max(latest.said_at, latest.updated_at) < IDLE_SECONDS:
        return latest.conversation
    return new_conversation()


def thread_conversation(channel: str, thread: str) -> str:
    return f"{channel}:{thread}"


def new_conversation() -> str:
    return f"dm:{new_id()}"


def awaits_reply(tx: Transaction, conversation: str, person: str) -> bool:
    """Whether Behalf's latest answer to this person asked them a question."""
    latest = tx.first(Run, Run.conversation == conversation, Run.principal == person, order_by=[Run.id.desc()])
    return latest is not None and latest.expects_reply and time.time() - latest.updated_at < REPLY_SECONDS


def asks_a_question(answer: str) -> bool:
    """Whether it ends with a question, which may be followed by a list of choices and one closing line."""
    prose = [line for line in answer.splitlines() if line.strip() and not _LIST_ITEM.match(line)]
    return any(_QUESTION.search(line) for line in prose[-2:] or [answer])
