"""The routes' dependencies. Each is scoped to the caller here, so that no route can omit that."""

from typing import Annotated

from fastapi import Depends, Header, Path, Query, Request

from accforge.api.auth.caller import get_caller
from accforge.history.job_history import History
from accforge.history.pruning import Pruner
from accforge.scheduler.queue import OwnerScopedQueue


async def _get_history(request: Request) -> History:
    history: History = request.state.history
    return history.scope_to_owner(get_caller(request).owner)


async def _get_queue(request: Request) -> OwnerScopedQueue:
    return OwnerScopedQueue(request.state.queue, await _get_history(request), get_caller(request).check_may_submit)


async def _get_pruner(request: Request) -> Pruner:
    pruner: Pruner = request.state.pruner
    return pruner.scope_to_owner(get_caller(request).owner)


HistoryDep = Annotated[History, Depends(_get_history)]
QueueDep = Annotated[OwnerScopedQueue, Depends(_get_queue)]
PrunerDep = Annotated[Pruner, Depends(_get_pruner)]
JobId = Annotated[str, Path(pattern=r"^[^\x00]+$")]
Wait = Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds to wait for the job to finish.")]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="Makes a retry safe: the same key with the same request gives the same job.",
    ),
]
