"""The machines that do the jobs."""

from fastapi import APIRouter

from accforge.api.dependencies import QueueDep
from accforge.jobs.nodes import NodeList

router = APIRouter(tags=["workers"])


@router.get("/v1/workers")
async def list_workers(queue: QueueDep) -> NodeList:
    """The living nodes of a cluster, oldest first. With SQLite, this server is the only one."""
    return NodeList(items=await queue.list_nodes())
