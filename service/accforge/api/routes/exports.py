"""A job as text to copy."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import PlainTextResponse, Response

from accforge.api.auth.caller import get_caller
from accforge.api.dependencies import HistoryDep, JobId
from accforge.api.problems import describe_problem_response
from accforge.api.routes.job_files import build_file_response
from accforge.history.export import NotExportableError, export_curl_command, export_filecheck_test, export_reproducer
from accforge.history.stored_job import StoredJob

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["jobs"])

ExportKind = Literal["curl", "filecheck", "reproducer"]


@router.get(
    "/export/{kind}",
    response_class=PlainTextResponse,
    responses={409: describe_problem_response("The job has no result to check, or no failed pass")},
)
def export_job(job_id: JobId, kind: ExportKind, request: Request, history: HistoryDep) -> Response:
    """A command that submits the job again, a FileCheck test of its result, or the input of the pass that failed."""
    try:
        with history.open_job(job_id) as stored:
            return build_file_response(
                _render_export(stored, kind, str(request.base_url), get_caller(request).owner is not None).encode()
            )
    except NotExportableError as error:
        raise HTTPException(409, str(error)) from None


def _render_export(stored: StoredJob, kind: ExportKind, server: str, with_key: bool) -> str:
    if kind == "curl":
        return export_curl_command(stored.get_request(), server, with_key=with_key)
    if kind == "filecheck":
        return export_filecheck_test(stored.get_job(), stored.get_source().decode())
    digest = stored.result.last_good_ir
    return export_reproducer(stored.get_job(), digest and stored.read_blob(digest).decode())
