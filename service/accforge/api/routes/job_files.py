"""A job's input, its IR after each step, its kernels' artifacts, and the line maps that tie them together."""

from typing import Literal

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse, Response

from accforge.api.dependencies import HistoryDep, JobId
from accforge.history.stored_job import CodeKind
from accforge.jobs.models import ARTIFACT_SUFFIXES, ArtifactKind, LineMap
from accforge.jobs.request import JobRequest

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["jobs"])

MEDIA_TYPES: dict[ArtifactKind, str] = {
    "cuda": "text/plain",
    "ptx": "text/plain",
    "cubin": "application/octet-stream",
    "manifest": "application/json",
}


def build_file_response(content: bytes, media_type: str = "text/plain") -> Response:
    """The content is a client's, so no browser may take it for a page."""
    return Response(content, media_type=media_type, headers={"X-Content-Type-Options": "nosniff"})


@router.get("/request")
def get_request(job_id: JobId, history: HistoryDep) -> JobRequest:
    """All that the job was asked, ready to be submitted again."""
    return history.get_request(job_id)


@router.get("/source", response_class=PlainTextResponse)
def get_source(job_id: JobId, history: HistoryDep) -> Response:
    """The input, byte for byte."""
    return build_file_response(history.get_source(job_id))


@router.get("/parsed", response_class=PlainTextResponse)
def get_parsed(job_id: JobId, history: HistoryDep) -> Response:
    """The input as the printer prints it, before any pass."""
    with history.open_job(job_id) as stored:
        return build_file_response(stored.get_parsed_ir())


@router.get("/steps/{index}", response_class=PlainTextResponse)
def get_step(job_id: JobId, index: int, history: HistoryDep) -> Response:
    """The IR after the job's `steps[index]`, counted from 0."""
    return build_file_response(history.get_ir_after_step(job_id, index))


@router.get(
    "/kernels/{index}/{kind}",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def get_artifact(job_id: JobId, index: int, kind: ArtifactKind, history: HistoryDep) -> Response:
    """An artifact of the job's `kernels[index]`. Take the address from that kernel's `artifacts`."""
    response = build_file_response(history.get_artifact(job_id, index, kind), MEDIA_TYPES[kind])
    response.headers["Content-Disposition"] = f'inline; filename="kernel-{index}{ARTIFACT_SUFFIXES[kind]}"'
    return response


@router.get("/{text}/lines")
def get_lines(job_id: JobId, text: Literal["source", "parsed", "output"], history: HistoryDep) -> LineMap:
    """Where each line of the text came from. Empty if the job has no such text, or is from a version without maps."""
    with history.open_job(job_id) as stored:
        return stored.get_ir_line_map(text)


@router.get("/steps/{index}/lines")
def get_step_lines(job_id: JobId, index: int, history: HistoryDep) -> LineMap:
    """Where each line of the IR after `steps[index]` came from."""
    with history.open_job(job_id) as stored:
        return stored.get_ir_line_map(index)


@router.get("/kernels/{index}/{kind}/lines")
def get_code_lines(job_id: JobId, index: int, kind: CodeKind, history: HistoryDep) -> LineMap:
    """Where each line of a kernel's CUDA or PTX came from."""
    with history.open_job(job_id) as stored:
        return stored.get_code_line_map(index, kind)
