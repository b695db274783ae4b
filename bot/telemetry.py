"""What operators can watch: metrics, spans, and the ids on log lines. None of it holds a name or anyone's text."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import product
from types import MappingProxyType

from opentelemetry.trace import NoOpTracer, StatusCode, Tracer
from prometheus_client import Counter, Histogram

from policy.facts import Surface
from storage.runs import OPEN_STATES, OPEN_STATUSES, CallState, RunStatus

SECONDS = (0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300)

RUNS = Counter("behalf_runs", "Requests that ended", ["surface", "status"])
CALLS = Counter("behalf_calls", "Tool calls that ended", ["state"])
SLACK_CALLS = Counter("behalf_slack_calls", "Calls to Slack's Web API", ["method", "outcome"])
MODEL_FAILURES = Counter("behalf_model_failures", "Model turns that failed")
WORK_SECONDS = Histogram("behalf_work_seconds", "Jobs, model turns and calls to the outside", ["work"], buckets=SECONDS)

log_ids: ContextVar[Mapping[str, str]] = ContextVar("log_ids", default=MappingProxyType({}))
_tracer: Tracer = NoOpTracer()


def count_from_zero() -> None:
    """Prometheus sees no increase in a series that first appears at 1, so an alert would miss the first `unknown`."""
    for state in set(CallState) - set(OPEN_STATES):
        CALLS.labels(state)
    for surface, status in product(Surface, set(RunStatus) - set(OPEN_STATUSES)):
        RUNS.labels(surface, status)


def trace_with(tracer: Tracer) -> None:
    """The global provider stays unset, since libraries would use it for spans of their own that quote errors."""
    global _tracer
    _tracer = tracer


@contextmanager
def watched(work: str, **ids: str) -> Iterator[None]:
    """Times and traces what is inside, and puts the ids on its log lines."""
    token = log_ids.set({**log_ids.get(), **ids})
    with (
        WORK_SECONDS.labels(work).time(),
        _tracer.start_as_current_span(work, record_exception=False, set_status_on_exception=False) as span,
    ):
        span.set_attributes({f"behalf.{name}": value for name, value in log_ids.get().items()})
        try:
            yield
        except Exception as error:
            span.set_status(StatusCode.ERROR, type(error).__name__)
            raise
        finally:
            log_ids.reset(token)
