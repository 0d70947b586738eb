"""Raw MLIR in, raw MLIR or device code out: the route for `curl --data-binary`."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import PlainTextResponse, Response

from accforge.api.dependencies import HistoryDep, IdempotencyKey, QueueDep
from accforge.api.problems import RETRY_AFTER_HEADERS, describe_problem_response
from accforge.api.routes.job_files import MEDIA_TYPES, build_file_response
from accforge.common.targets import DEFAULT_TARGET
from accforge.history.job_history import History
from accforge.jobs import sample
from accforge.jobs.models import Job
from accforge.jobs.request import DEFAULT_FILENAME, DEFAULT_PIPELINE, JobOptions, JobRequest, Name, Target, Text
from accforge.jobs.source import NotTextError, decode_source

router = APIRouter(tags=["compile"])


class CompileQuery(JobOptions):
    pipeline: Text = DEFAULT_PIPELINE
    """As in a job."""
    filename: Name = DEFAULT_FILENAME
    """The name in diagnostics and locations."""
    emit: Literal["mlir", "cuda", "ptx", "cubin"] = "mlir"
    """The IR, or the code of all its kernels."""
    target: Target = DEFAULT_TARGET
    """The architecture to emit code for."""

    def as_request(self, source: str) -> JobRequest:
        options = JobOptions(**self.model_dump(include=set(JobOptions.model_fields)))
        targets = [] if self.emit == "mlir" else [self.target]
        return JobRequest(
            source=source, filename=self.filename, pipeline=self.pipeline, targets=targets, options=options
        )


_BAD_INPUT = describe_problem_response("Bad IR, with the diagnostics as text; or a bad parameter, as a problem")
_BAD_INPUT["content"]["text/plain"] = {}


@router.post(
    "/v1/compile",
    response_class=PlainTextResponse,
    responses={200: {"content": {MEDIA_TYPES["cubin"]: {}}}, 422: _BAD_INPUT},
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"text/plain": {"schema": {"type": "string"}, "example": sample.SOURCE}},
        }
    },
)
async def compile_text(
    query: Annotated[CompileQuery, Query()],
    request: Request,
    queue: QueueDep,
    history: HistoryDep,
    key: IdempotencyKey = None,
) -> Response:
    """Makes a job and waits for it. The header `Accforge-Job` holds its id."""
    if query.split_input_file and query.emit != "mlir":
        raise HTTPException(422, f"emit={query.emit} gives the code of one module, so the input cannot be split")
    try:
        source = decode_source(await request.body(), query.filename)
    except NotTextError as error:
        return _build_diagnostics_response(f"{error}\n")
    job_id = await queue.submit(query.as_request(source), idempotency_key=key)
    await queue.wait(job_id, None)
    response = await asyncio.to_thread(lambda: _build_response(history.get_job(job_id), query, history))
    response.headers["Accforge-Job"] = job_id
    return response


def _build_response(job: Job, query: CompileQuery, history: History) -> Response:
    if job.status == "failed":
        return _build_diagnostics_response(job.log)
    if not job.finished:
        raise HTTPException(503, f"the server is stopping; job {job.id} resumes after the restart", RETRY_AFTER_HEADERS)
    if job.output is None:
        raise HTTPException(409, f"job {job.id} was cancelled")
    if query.emit == "mlir":
        return build_file_response(job.output.encode())
    if not job.kernels:
        return _build_diagnostics_response(f"{query.filename}: error: the pipeline's output holds no kernel\n")
    return build_file_response(history.get_artifact(job.id, 0, query.emit), MEDIA_TYPES[query.emit])


def _build_diagnostics_response(diagnostics: str) -> Response:
    response = build_file_response(diagnostics.encode())
    response.status_code = 422
    return response
