"""The passes that a pipeline may name."""

from fastapi import APIRouter

from accforge.api.dependencies import QueueDep
from accforge.jobs.models import PassList

router = APIRouter(tags=["passes"])


@router.get("/v1/passes")
async def list_passes(queue: QueueDep) -> PassList:
    """The named pipelines and the passes, with their options."""
    return PassList(items=queue.passes)
