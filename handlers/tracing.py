"""Sends spans to an OpenTelemetry collector, if the operator names one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from bot.telemetry import trace_with
from handlers.errors import StartupError


@contextmanager
def tracing(*, is_on: bool) -> Iterator[None]:
    if not is_on:
        yield
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        raise StartupError("BEHALF_TRACES is on, and needs Behalf installed with its otel extra.") from None
    try:
        provider = TracerProvider(resource=Resource.create({"service.name": os.getenv("OTEL_SERVICE_NAME", "behalf")}))
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    except ValueError as error:
        raise StartupError(f"One of the OTEL_ settings is wrong: {error}") from None
    trace_with(provider.get_tracer("behalf"))
    try:
        yield
    finally:
        provider.shutdown()
