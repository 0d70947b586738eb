"""Probes for a supervisor or a load balancer, and the server's version."""

import asyncio
from typing import Literal

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel

from accforge import __version__
from accforge.api.problems import RETRY_AFTER_HEADERS, describe_problem_response
from accforge.api.store_probe import StoreProbe, StoreProbeDep
from accforge.common.version import get_build_version
from accforge.scheduler.cluster.monitoring_server import PROBE_TIMEOUT_SECONDS
from accforge.scheduler.queue import Queue

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str = __version__


class Version(BaseModel):
    version: str


@router.get("/v1/version")
def get_version() -> Version:
    """The `version` that a job submitted now gets."""
    return Version(version=get_build_version())


@router.get("/healthz")
async def get_health() -> Health:
    """The server answers."""
    return Health()


@router.get(
    "/readyz", responses={503: describe_problem_response("A job sent now would not be done; `detail` says why")}
)
async def get_readiness(request: Request, store: StoreProbeDep) -> Health:
    """A job sent now would be done: the server is not draining, its store answers, and a worker or a node is there."""
    if reason := await _get_unready_reason(request.state.queue, store):
        raise HTTPException(503, reason, RETRY_AFTER_HEADERS)
    return Health()


async def _get_unready_reason(queue: Queue, store: StoreProbe) -> str | None:
    if queue.draining:
        return "the server is draining"
    if (stats := await store.get_stats()) is None:
        return "the store does not answer"
    if stats.read_only:
        return "the store is read-only"
    try:
        return await asyncio.wait_for(queue.get_unready_reason(), PROBE_TIMEOUT_SECONDS)
    except TimeoutError:
        return "the store does not answer"
