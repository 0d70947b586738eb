"""Submit, read, list, cancel, keep, replay, delete and prune jobs."""

import asyncio
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from fastapi.openapi.models import Example
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from accforge.api.dependencies import HistoryDep, IdempotencyKey, JobId, PrunerDep, QueueDep, Wait
from accforge.api.problems import describe_problem_response
from accforge.jobs import sample
from accforge.jobs.models import Job, JobPage, Status
from accforge.jobs.request import JobRequest, Name, Text
from accforge.jobs.retention import Pruned, PruneRequest
from accforge.store.records import JobFilter

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

_EXAMPLES = {
    "cubin": Example(summary="Compile to a cubin", value=sample.REQUEST.model_dump(exclude_defaults=True)),
    "one-pass": Example(summary="Run one pass", value={"source": sample.SOURCE, "pipeline": "acc-implicit-data"}),
    "generic": Example(
        summary="Verify, and print in generic form",
        value={"source": sample.SOURCE, "pipeline": "", "options": {"print_generic": True}, "labels": {"build": "7"}},
    ),
}
_ACCEPTED: dict[int | str, dict[str, Any]] = {
    201: {"description": "The finished job"},
    202: {"model": Job, "description": "The job as it stands"},
    429: describe_problem_response("Too many jobs are waiting"),
    503: describe_problem_response("The store is full or does not answer, or the server is stopping"),
}


def _convert_to_utc(timestamp: datetime) -> datetime:
    try:
        return timestamp.astimezone(UTC) if timestamp.tzinfo else timestamp
    except OverflowError:
        raise ValueError("the time is out of range") from None


Timestamp = Annotated[datetime, AfterValidator(_convert_to_utc)]


class ListQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    status: Status | None = None
    pass_name: Name | None = Field(default=None, alias="pass")
    """A pass that the job ran, or the name that is its whole pipeline."""
    label: Annotated[
        list[Annotated[str, StringConstraints(pattern=r"^[^=\x00]+=[^\x00]*$")]], Field(max_length=64)
    ] = []
    """`key=value`. May be given several times."""
    filename: Name | None = None
    q: Annotated[Text, Field(max_length=512)] | None = None
    """Words that must each occur in the file name or the diagnostics."""
    since: Timestamp | None = None
    """Created at or after this time; UTC unless it names a zone."""
    until: Timestamp | None = None
    """Created before this time."""
    drafts: bool = False
    """List drafts too."""
    limit: int = Field(default=50, ge=1, le=1000)
    cursor: str | None = Field(default=None, pattern=r"^[0-9]{1,18}$")
    """The `next` of the page before."""

    def as_filter(self) -> JobFilter:
        return JobFilter(
            status=self.status,
            pass_name=self.pass_name,
            labels=[(key, value) for key, _, value in (label.partition("=") for label in self.label)],
            filename=self.filename,
            text=self.q,
            since=self.since,
            until=self.until,
            before_number=None if self.cursor is None else int(self.cursor),
            with_drafts=self.drafts,
        )


@router.post("", status_code=201, responses=_ACCEPTED)
async def submit_job(
    request: Annotated[JobRequest, Body(openapi_examples=_EXAMPLES)],
    queue: QueueDep,
    history: HistoryDep,
    response: Response,
    wait: Wait = 0,
    key: IdempotencyKey = None,
) -> Job:
    """Bad IR makes a job with the status `failed`, not an HTTP error."""
    job_id = await queue.submit(request, idempotency_key=key)
    return _set_status_and_location(await get_job(job_id, queue, history, wait), response)


@router.get("")
def list_jobs(query: Annotated[ListQuery, Query()], history: HistoryDep) -> JobPage:
    """Newest first."""
    return history.list_jobs(query.as_filter(), query.limit)


@router.post("/prune")
async def prune_jobs(limits: PruneRequest, pruner: PrunerDep) -> Pruned:
    """Delete finished jobs, oldest first, and answer when that is done."""
    return await pruner.prune(limits)


@router.get("/{job_id}")
async def get_job(job_id: JobId, queue: QueueDep, history: HistoryDep, wait: Wait = 0) -> Job:
    await queue.wait(job_id, wait)
    return await asyncio.to_thread(history.get_job, job_id)


@router.delete("/{job_id}", status_code=204)
async def delete_job(job_id: JobId, queue: QueueDep, history: HistoryDep) -> None:
    """Cancel the job if it is unfinished, and remove it with all data that no other job shares."""
    await queue.cancel(job_id)
    await asyncio.to_thread(history.delete, job_id)


@router.post("/{job_id}/cancel")
async def cancel_job(job_id: JobId, queue: QueueDep, history: HistoryDep) -> Job:
    """Stop the job. A finished job stays as it is."""
    await queue.cancel(job_id)
    return await get_job(job_id, queue, history)


@router.post("/{job_id}/keep")
def keep_job(job_id: JobId, history: HistoryDep) -> Job:
    """Make a draft an ordinary job. Any other job stays as it is."""
    history.keep_draft(job_id)
    return history.get_job(job_id)


@router.post("/{job_id}/replay", status_code=201, responses=_ACCEPTED)
async def replay_job(
    job_id: JobId, queue: QueueDep, history: HistoryDep, response: Response, wait: Wait = 0, key: IdempotencyKey = None
) -> Job:
    """Do the same request again as a new job, on this version and without the cache."""
    replay_id = await queue.submit(await asyncio.to_thread(history.get_request, job_id), job_id, key)
    return _set_status_and_location(await get_job(replay_id, queue, history, wait), response)


def _set_status_and_location(job: Job, response: Response) -> Job:
    response.status_code = 201 if job.finished else 202
    response.headers["Location"] = f"{router.prefix}/{job.id}"
    return job
