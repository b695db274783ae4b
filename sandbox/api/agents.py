"""The `agents.sessions.*` methods, which only an app declared as an agent may call."""

from sandbox.api.call import Call
from sandbox.wire import Json, Refusal, Violation
from sandbox.workspace.message import SESSION_STATUSES, AgentSession, Message

LONGEST_TITLE = 200
NO_STOP_BUTTON = "missing_agent_session_stopped_event_subscription"


def set_status(call: Call) -> Json:
    root, status, title = _root(call), call.required("status"), _title(call)
    if status not in SESSION_STATUSES:
        raise Violation("invalid_arguments", f"status must be one of {', '.join(SESSION_STATUSES)}")
    session = root.session = root.session or AgentSession(title)  # Only a new session takes the title.
    session.statuses.append(status)
    call.workspace.changes.announce()
    answer: Json = {"status": status, "agent_status": status} | ({"title": session.title} if session.title else {})
    if not call.workspace.app.can_be_stopped:
        answer |= {"warning": NO_STOP_BUTTON, "response_metadata": {"warnings": [NO_STOP_BUTTON]}}
    return answer


def rename(call: Call) -> Json:
    session = _root(call).session
    if session is None:
        raise Refusal("session_not_found")
    session.title = _title(call) or call.required("title")
    call.workspace.changes.announce()
    return {"title": session.title}


def _root(call: Call) -> Message:
    if not call.workspace.app.is_agent:
        raise Refusal("not_authorized")
    channel = call.joined_channel("channel_id")
    if not call.args.get("thread_ts"):
        raise Violation("thread_ts_required")
    root = call.workspace.history.find(channel, call.args["thread_ts"])
    if root is None or root.visible_to or root.thread_ts:
        raise Refusal("thread_not_found")
    return root


def _title(call: Call) -> str | None:
    title = str(call.args.get("title", ""))
    if len(title) > LONGEST_TITLE:
        raise Violation("invalid_arguments", f"title must be at most {LONGEST_TITLE} characters")
    return title or None
