"""A job's progress as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event

from accforge.api.dependencies import HistoryDep, JobId, QueueDep
from accforge.history.job_history import History, NotFoundError
from accforge.jobs.models import Failure, Status, Step
from accforge.scheduler.progress import Event

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["jobs"])


class EventStream(StreamingResponse):
    """FastAPI's own class logs a traceback when a client disconnects between two events."""

    media_type = "text/event-stream"


@router.get("/events", response_class=EventStream)
async def get_events(job_id: JobId, queue: QueueDep, history: HistoryDep) -> EventStream:
    """A `status` event for each change of status and a `step` event for each pass. The final status ends the stream."""
    unbuffered = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return EventStream(_stream_events(job_id, await queue.iter_events(job_id), history), headers=unbuffered)


async def _stream_events(job_id: str, events: AsyncIterator[Event], history: History) -> AsyncIterator[bytes]:
    """An attempt that follows a lost one repeats its steps, and the client gets each only once."""
    steps_sent = attempt_step_count = 0
    status_sent = None
    async for event in events:
        if isinstance(event, Step):
            attempt_step_count += 1
            if attempt_step_count > steps_sent:
                steps_sent += 1
                yield _format_step_event(event)
        else:
            attempt_step_count = 0
            if event != status_sent:
                status_sent = event
                yield _format_status_event(event, None)
    with suppress(NotFoundError):  # Deleted meanwhile.
        job = await asyncio.to_thread(history.get_job, job_id)
        yield b"".join(
            [*map(_format_step_event, job.steps[steps_sent:]), _format_status_event(job.status, job.failure)]
        )


def _format_step_event(step: Step) -> bytes:
    return format_sse_event(event="step", data_str=step.model_dump_json())


def _format_status_event(status: Status, failure: Failure | None) -> bytes:
    return format_sse_event(event="status", data_str=json.dumps({"status": status, "failure": failure}))
