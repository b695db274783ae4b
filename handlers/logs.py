"""The server's log: one JSON object a line, with ids and without anyone's text."""

import json
import logging
import re
import sys
import threading
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime

from bot.telemetry import log_ids

log = logging.getLogger(__name__)

OURS = ("handlers", "bot", "storage")
# What a library goes on to quote may be a message, a result or a token.
_QUOTING = re.compile(r"""[:=({\['"<\n].*""", re.DOTALL)


def log_as_json(*, with_error_text: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(with_error_text=with_error_text))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    # Python would print these itself, with what they quote.
    sys.excepthook = lambda _kind, error, _traceback: log.critical("Behalf broke off", exc_info=error)
    sys.unraisablehook = lambda failure: log.error("A clean-up broke off", exc_info=failure.exc_value)
    threading.excepthook = lambda failure: log.error("A thread broke off", exc_info=failure.exc_value)
    # DBOS keeps its log apart, and gives it a handler unless it has one.
    logging.getLogger("dbos").handlers, logging.getLogger("dbos").propagate = [handler], False
    for package in OURS:
        logging.getLogger(package).setLevel(logging.INFO)


class JsonLines(logging.Formatter):
    def __init__(self, *, with_error_text: bool) -> None:
        super().__init__()
        self._with_error_text = with_error_text

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **log_ids.get(),
            **getattr(record, "fields", {}),
        }
        if record.name.partition(".")[0] not in OURS and not self._with_error_text:
            # Only the template is logged, since an argument may be someone's text with no quote mark before it.
            line |= {"message": _QUOTING.sub("", str(record.msg)).strip(), "at": f"{record.pathname}:{record.lineno}"}
        if error := record.exc_info and record.exc_info[1]:
            lines = traceback.format_exception(error) if self._with_error_text else _without_text(error)
            line["error"] = "".join(lines)
        return json.dumps(line)


def _without_text(error: BaseException, depth: int = 5) -> Iterator[str]:
    """Where it and its causes happened, and their kinds. What an error says can quote what it was given."""
    yield "Traceback:\n"
    yield from traceback.format_tb(error.__traceback__)
    yield f"{type(error).__qualname__}\n"
    causes = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__ or error.__context__]
    for cause in causes:
        if cause is not None and depth:
            yield from _without_text(cause, depth - 1)
