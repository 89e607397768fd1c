"""Health and Prometheus metrics."""

from collections.abc import Iterator

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from ..callers import Refused
from ..service import Service

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class _Intake(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        activity = self._service.activity
        for outcome, word in (("accepted", "accepted"), ("duplicates", "duplicate"), ("rejected", "rejected")):
            yield CounterMetricFamily(f"ostensive_records_{word}", f"{word.title()} records.", activity.totals[outcome])
        yield GaugeMetricFamily("ostensive_pending_bytes", "Held for unanswered requests.", self._service.room.held)
        lag = GaugeMetricFamily("ostensive_consumer_lag", "Messages not yet stored.", labels=["source"])
        up = GaugeMetricFamily("ostensive_consumer_up", "Whether the consumer is working.", labels=["source"])
        for name, source in activity.sources.items():
            state = source()
            up.add_metric([name], int(state["ok"]))
            if state.get("lag") is not None:
                lag.add_metric([name], state["lag"])
        yield from (lag, up)


def add_routes(app: FastAPI, service: Service) -> None:
    registry = CollectorRegistry()
    registry.register(_Intake(service))
    ProcessCollector(registry=registry)
    commits = Histogram("ostensive_commit_seconds", "Time to store a group.", registry=registry, buckets=_BUCKETS)
    service.activity.on_commit = commits.observe

    @app.get("/healthz", tags=["Monitoring"], summary="Health", openapi_extra={"security": []})
    async def healthz(request: Request) -> Response:
        """`status` is `ok`, `degraded` while a consumer is not working, or `failing` (503) if the store cannot commit.

        Needs no key. With the admin key it gives the causes too.
        """
        states = {name: source() for name, source in service.activity.sources.items()}
        failure = service.committer.failure
        status = "failing" if failure else "ok" if all(state["ok"] for state in states.values()) else "degraded"
        try:
            service.require_admin(request)
            details = states | ({"error": failure} if failure else {})
        except Refused:
            details = {name: {"ok": state["ok"], "lag": state.get("lag")} for name, state in states.items()}
        return JSONResponse({"status": status} | details, 503 if failure else 200)

    @app.get("/metrics", tags=["Monitoring"], summary="Prometheus metrics")
    async def metrics(request: Request) -> Response:
        """Counts of accepted, duplicate and rejected records, commit time and consumer lag."""
        service.require_admin(request)
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
