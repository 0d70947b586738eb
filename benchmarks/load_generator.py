"""Job requests, and a closed-loop load generator: each client sends a job as soon as its last one has finished."""

import itertools
import json
import math
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPConnection
from time import perf_counter
from typing import Any

from accforge.jobs import sample

CLIENT_COUNT = 64

Request = dict[str, Any]

_numbers = itertools.count()


def build_lowering_request() -> Request:
    """One parallel loop through all of `acc-to-gpu`. No two requests are equal, so the cache answers none."""
    return {"source": sample.SOURCE.replace("@scale", f"@scale_{next(_numbers)}")}


def build_tiny_request() -> Request:
    """Next to no work for the compiler, which leaves the cost of the service."""
    return {"source": f"func.func private @f{next(_numbers)}()\n", "pipeline": "acc-legalize-serial"}


def build_mixed_request() -> Request:
    """Mostly tiny, to fit many jobs in little time, but with enough of the others for a leak in them to show."""
    number = next(_numbers)
    if number % 500 == 0:
        return build_lowering_request() | {"targets": ["sm_90"]}
    return build_lowering_request() if number % 100 == 2 else build_tiny_request()


@dataclass(frozen=True)
class Timing:
    seconds: float
    latencies: list[float]

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def get_percentile_milliseconds(self, percentile: int) -> float:
        return 1000 * sorted(self.latencies)[math.ceil(len(self.latencies) * percentile / 100) - 1]


def run_load(submit: Callable[[Request], object], build_request: Callable[[], Request], count: int) -> Timing:
    def measure_latency(request: Request) -> float:
        started = perf_counter()
        submit(request)
        return perf_counter() - started

    requests = [build_request() for _ in range(count)]
    with ThreadPoolExecutor(CLIENT_COUNT) as clients:
        started = perf_counter()
        latencies = list(clients.map(measure_latency, requests))
        return Timing(perf_counter() - started, latencies)


class JobSubmitter(threading.local):
    """A connection for each client. The clients share the cores with the service, and httpx would take too much."""

    def __init__(self, url: str) -> None:
        self._connection = HTTPConnection(url.removeprefix("http://"), timeout=300)

    def __call__(self, request: Request) -> None:
        self._connection.request("POST", "/v1/jobs?wait=120", json.dumps(request), {"Content-Type": "application/json"})
        job = json.load(self._connection.getresponse())
        if job["status"] != "succeeded" or job["cached"]:
            sys.exit(f"expected an uncached job with status 'succeeded', got {job}")
