"""A job in two stages, for a cluster: the passes on one node, and the work that needs PyCUDA on another."""

import base64
import json
import zlib
from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import InstanceOf

from accforge.common.blob import Blob
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult


@dataclass(frozen=True)
class KernelProgram:
    """A module's kernels, ready to compile. It is handed over as code, since printed IR loses the names of values."""

    source: str
    # The manifest of each kernel, less what only the compiler knows.
    kernels: list[dict[str, Any]]
    globals: list[dict[str, Any]]
    # A `LaunchShape` for each kernel.
    launches: list[dict[str, Any]]


@dataclass
class PendingGpuWork:
    """The work that remains for the second stage."""

    programs: list[KernelProgram] = field(default_factory=list)
    # The IR after the pipeline, if there is a run to do.
    modules: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.programs or self.modules)


class FirstStageResult(JobResult):
    """The partial result of the first stage, with the pending work."""

    pending_work: InstanceOf[PendingGpuWork]

    def to_job_result(self) -> JobResult:
        return JobResult(**{name: getattr(self, name) for name in JobResult.model_fields})

    def serialize(self) -> bytes:
        blobs = [(blob.digest, blob.size, base64.b64encode(blob.compressed).decode()) for blob in self.blobs.values()]
        document = {"result": self.to_job_result().model_dump_json(), "blobs": blobs, **asdict(self.pending_work)}
        return zlib.compress(json.dumps(document).encode(), 1)

    @staticmethod
    def deserialize(payload: bytes) -> FirstStageResult:
        document = json.loads(zlib.decompress(payload))
        result = JobResult.model_validate_json(document["result"])
        result.blobs = {digest: Blob(digest, size, base64.b64decode(data)) for digest, size, data in document["blobs"]}
        pending_work = PendingGpuWork(
            [KernelProgram(**program) for program in document["programs"]], document["modules"]
        )
        return FirstStageResult(**dict(result), pending_work=pending_work)


class FirstStageRequest(JobRequest):
    """A request whose execution stops where it needs PyCUDA. Its result is then a `FirstStageResult`."""


class SecondStageRequest(JobRequest):
    first_stage_result: FirstStageResult
