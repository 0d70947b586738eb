"""Prometheus metrics: the route that serves them, and the middleware that counts requests."""

import logging
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Counter, Gauge, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from accforge.api.store_probe import StoreProbeDep
from accforge.config.telemetry import SECONDS_BUCKETS
from accforge.store.queue_stats import QueueStats

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
_JOB_ID = re.compile(r"[0-9a-f]{32}")
_CLIENT_CLOSED_REQUEST = 499

logger = logging.getLogger("accforge.http")
router = APIRouter(tags=["health"])

_requests = Counter("accforge_http_requests", "Requests answered.", ["method", "route", "status"])
_in_progress = Gauge("accforge_http_requests_in_progress", "Requests being answered, waiters and streams included.")
_duration = Histogram(
    "accforge_http_request_duration_seconds", "To the last byte.", ["method", "route"], buckets=SECONDS_BUCKETS
)


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(store: StoreProbeDep) -> Response:
    """This process's counters and the depth of the queue, in Prometheus's text format."""
    gauges = _StoreGauges(await store.get_stats())
    return Response(generate_latest() + generate_latest(gauges), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(frozen=True)
class _StoreGauges(Collector):
    stats: QueueStats | None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """Without the store the depth is unknown, so it is left out: 0 would look healthy."""
        yield GaugeMetricFamily("accforge_store_up", "1 if the store answered this scrape.", self.stats is not None)
        if stats := self.stats:
            yield GaugeMetricFamily("accforge_jobs_queued", "Jobs that wait, in the whole store.", stats.queued)
            yield GaugeMetricFamily("accforge_jobs_running", "Jobs that run, in the whole store.", stats.running)
            yield GaugeMetricFamily(
                "accforge_longest_wait_seconds", "The age of the oldest job that waits.", stats.longest_wait_seconds
            )


class RequestMetricsMiddleware:
    """Labels and log lines hold the route's template, never its path or query, which a client chooses."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        status, start = None, time.perf_counter()

        async def send_and_record_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        try:
            with _in_progress.track_inprogress():
                await self._app(scope, receive, send_and_record_status)
        except Exception:
            status = status or 500
            raise
        finally:
            _record_request(scope, int(status or _CLIENT_CLOSED_REQUEST), time.perf_counter() - start)


def _record_request(scope: Scope, status: int, seconds: float) -> None:
    method = scope["method"] if scope["method"] in _METHODS else "other"
    route = getattr(scope.get("route"), "path", "none")
    _requests.labels(method, route, status).inc()
    _duration.labels(method, route).observe(seconds)
    level = logging.WARNING if status >= 500 and route != "/readyz" else logging.DEBUG
    if logger.isEnabledFor(level):
        job_id = _JOB_ID.fullmatch(scope.get("path_params", {}).get("job_id", ""))
        fields = {"method": method, "route": route, "status": status, "seconds": seconds}
        logger.log(level, "request", extra=fields | {"job_id": job_id and job_id[0]})
