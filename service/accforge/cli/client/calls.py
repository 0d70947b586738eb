"""Each method of the clients, written once and without I/O. `client.py` makes it blocking and awaitable."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

from accforge.cli.client.httpx_transport import Call
from accforge.cli.transport.request import WAIT_SECONDS, HttpRequest, generate_idempotency_key
from accforge.common.targets import DEFAULT_TARGET
from accforge.jobs.models import ArtifactKind, Job, JobPage, Kernel, LineMap, PassInfo, PassList, Status
from accforge.jobs.request import DEFAULT_FILENAME, DEFAULT_PIPELINE, JobOptions, JobRequest

if TYPE_CHECKING:
    from accforge.jobs.nodes import NodeInfo
    from accforge.jobs.retention import Pruned, PruneRequest


def submit_job(request: JobRequest, *, wait: bool = True) -> Call[Job]:
    """The finished job or, without `wait`, the job as it stands."""
    return _request_job("POST", "/v1/jobs", wait, request)


def compile_text(
    source: str,
    *,
    pipeline: str = DEFAULT_PIPELINE,
    emit: Literal["mlir", "cuda", "ptx", "cubin"] = "mlir",
    target: str = DEFAULT_TARGET,
    filename: str = DEFAULT_FILENAME,
    options: JobOptions | None = None,
) -> Call[bytes]:
    """The IR, or the code of all its kernels. Bad IR raises `CompileFailedError`."""
    query = {"pipeline": pipeline, "emit": emit, "target": target, "filename": filename}
    query |= options.model_dump(exclude_defaults=True) if options else {}
    return (yield HttpRequest("POST", "/v1/compile", query, source, generate_idempotency_key(), is_long_running=True))


def get_job(job_id: str, *, wait: bool = False) -> Call[Job]:
    """The job as it stands or, with `wait`, once it is finished."""
    return _request_job("GET", _get_job_path(job_id), wait)


def replay_job(job_id: str, *, wait: bool = True) -> Call[Job]:
    """The same request as a new job, on the server's present version and without the cache."""
    return _request_job("POST", f"{_get_job_path(job_id)}/replay", wait)


def cancel_job(job_id: str) -> Call[Job]:
    """Stop the job. A finished job stays as it is."""
    return Job.model_validate_json((yield HttpRequest("POST", f"{_get_job_path(job_id)}/cancel")))


def keep_job(job_id: str) -> Call[Job]:
    """Make a draft an ordinary job."""
    return Job.model_validate_json((yield HttpRequest("POST", f"{_get_job_path(job_id)}/keep")))


def delete_job(job_id: str) -> Call[None]:
    yield HttpRequest("DELETE", _get_job_path(job_id))


def prune_jobs(request: PruneRequest) -> Call[Pruned]:
    """Delete finished jobs by age or by the size of the history."""
    from accforge.jobs.retention import Pruned  # Few callers need it, and every command loads this module.

    return Pruned.model_validate_json(
        (yield HttpRequest("POST", "/v1/jobs/prune", None, request, is_long_running=True))
    )


def list_jobs(
    *,
    status: Status | None = None,
    pass_name: str | None = None,
    labels: Mapping[str, str] | None = None,
    filename: str | None = None,
    text: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    drafts: bool = False,
    limit: int = 50,
    cursor: str | None = None,
) -> Call[JobPage]:
    """The history, newest first, in pages of `limit` jobs."""
    query = {
        "status": status,
        "pass": pass_name,
        "label": [f"{key}={value}" for key, value in (labels or {}).items()],
        "filename": filename,
        "q": text,
        "since": since and since.isoformat(),
        "until": until and until.isoformat(),
        "drafts": drafts or None,
        "limit": limit,
        "cursor": cursor,
    }
    return JobPage.model_validate_json((yield HttpRequest("GET", "/v1/jobs", query)))


def get_request(job_id: str) -> Call[JobRequest]:
    """All that the job was asked, ready to be submitted again."""
    return JobRequest.model_validate_json((yield _build_subresource_request(job_id, "request")))


def get_source(job_id: str) -> Call[str]:
    """The input, as it was sent."""
    return (yield _build_subresource_request(job_id, "source")).decode()


def get_parsed(job_id: str) -> Call[str]:
    """The input as the printer prints it, before any pass."""
    return (yield _build_subresource_request(job_id, "parsed")).decode()


def get_ir_after_step(job_id: str, index: int) -> Call[str]:
    """The IR after the job's `steps[index]`."""
    return (yield _build_subresource_request(job_id, f"steps/{index}")).decode()


def get_artifact(kernel: Kernel, kind: ArtifactKind) -> Call[bytes]:
    return (yield HttpRequest("GET", kernel.artifacts[kind]))


def get_lines(job_id: str, text: Literal["source", "parsed", "output"] | int) -> Call[LineMap]:
    """Where each line of the text came from. A number stands for the IR after that step."""
    name = f"steps/{text}" if isinstance(text, int) else text
    return LineMap.model_validate_json((yield _build_subresource_request(job_id, f"{name}/lines")))


def get_code_lines(kernel: Kernel, kind: Literal["cuda", "ptx"]) -> Call[LineMap]:
    """Where each line of the kernel's code came from."""
    return LineMap.model_validate_json((yield HttpRequest("GET", f"{kernel.artifacts[kind]}/lines")))


def export_job(job_id: str, kind: Literal["curl", "filecheck", "reproducer"]) -> Call[str]:
    """The job as a shell command, as a test, or as the input of its failed pass."""
    return (yield _build_subresource_request(job_id, f"export/{kind}")).decode()


def list_passes() -> Call[Sequence[PassInfo]]:
    """The passes and the named pipelines."""
    return PassList.model_validate_json((yield HttpRequest("GET", "/v1/passes"))).items


def list_workers() -> Call[Sequence[NodeInfo]]:
    """The machines that do the jobs, with their devices, versions and last heartbeats."""
    from accforge.jobs.nodes import NodeList  # As in `prune_jobs`.

    return NodeList.model_validate_json((yield HttpRequest("GET", "/v1/workers"))).items


def get_version() -> Call[str]:
    """The `version` that a job submitted now gets."""
    return str(json.loads((yield HttpRequest("GET", "/v1/version")))["version"])


def ping_server(*, store: bool = True) -> Call[None]:
    """Raises `ClientError` unless the server answers and, with `store`, its store too."""
    yield HttpRequest("GET", "/readyz" if store else "/healthz", is_probe=True)


def build_events_request(job_id: str) -> HttpRequest:
    return HttpRequest("GET", f"{_get_job_path(job_id)}/events", is_long_running=True)


def _request_job(method: str, path: str, wait: bool, body: JobRequest | None = None) -> Call[Job]:
    query = {"wait": WAIT_SECONDS if wait else 0}
    idempotency_key = generate_idempotency_key() if method == "POST" else None
    current_job = Job.model_validate_json(
        (yield HttpRequest(method, path, query, body, idempotency_key=idempotency_key))
    )
    while wait and not current_job.finished:
        current_job = Job.model_validate_json((yield HttpRequest("GET", _get_job_path(current_job.id), query)))
    return current_job


def _build_subresource_request(job_id: str, subresource: str) -> HttpRequest:
    return HttpRequest("GET", f"{_get_job_path(job_id)}/{subresource}")


def _get_job_path(job_id: str) -> str:
    return f"/v1/jobs/{quote(job_id, safe='')}"
