"""Spans for the collector that the user has named, if any."""

import os
from collections.abc import Sequence

from folkmoot.core.events import Event
from folkmoot.report.tracing import spans

_ENDPOINTS = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"


def endpoint_variable() -> str | None:
    return next((name for name in _ENDPOINTS if os.environ.get(name, "").strip()), None)


def send_spans(events: Sequence[Event], after: int) -> None:
    if not endpoint_variable() or len(events) <= after:
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        # The variable is often set for other programs. `folkmoot doctor` names the extra.
        return
    resource = Resource.create()
    if str(resource.attributes.get("service.name")).startswith("unknown_service"):
        resource = resource.merge(Resource({"service.name": "folkmoot"}))
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    # They are all made at once, and a queue of the usual size would drop most of a large run's.
    room = max(2048, 2 * len(events))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_queue_size=room))
    try:
        spans(events, provider, after=after)
    finally:
        provider.shutdown()
