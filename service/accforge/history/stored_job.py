"""Everything that one job left in the store, read within one transaction."""

import json
from functools import cached_property
from typing import Literal

from accforge.history.code_line_maps import build_cuda_line_map, build_ptx_line_map
from accforge.jobs.line_maps import TextId, read_ir_line_map
from accforge.jobs.models import ArtifactKind, Job, JobSummary, LineMap
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult
from accforge.store.job_reader import JobReader

CodeKind = Literal["cuda", "ptx"]


class NotFoundError(Exception):
    pass


def build_job_not_found_error(job_id: str) -> NotFoundError:
    return NotFoundError(f"there is no job {job_id!r}")


class StoredJob:
    def __init__(self, queries: JobReader, job_id: str) -> None:
        if (record := queries.get_job(job_id)) is None:
            raise build_job_not_found_error(job_id)
        self._record = record
        self.owner = record.owner
        self.read_blob = queries.read_blob

    @cached_property
    def result(self) -> JobResult:
        body = self._record.body
        return JobResult() if body is None else JobResult.model_validate_json(self.read_blob(body))

    def get_summary(self) -> JobSummary:
        return JobSummary.model_validate(vars(self._record))

    def get_job(self) -> Job:
        request = json.loads(self.read_blob(self._record.request))
        output = None if self.result.output is None else self.read_blob(self.result.output).decode()
        kernels = [kernel.model_copy() for kernel in self.result.kernels]
        for index, kernel in enumerate(kernels):
            kernel.artifacts = {kind: f"/v1/jobs/{self._record.id}/kernels/{index}/{kind}" for kind in kernel.artifacts}
        details = {"targets": request["targets"], "options": request["options"], "output": output, "kernels": kernels}
        return Job.model_validate(dict(self.result) | vars(self._record) | details)

    def get_request(self) -> JobRequest:
        other_fields = json.loads(self.read_blob(self._record.request))
        return JobRequest(
            source=self.get_source().decode(), labels=self._record.labels, draft=self._record.draft, **other_fields
        )

    def get_source(self) -> bytes:
        return self.read_blob(self._record.source)

    def get_parsed_ir(self) -> bytes:
        if self.result.parsed is None:
            raise NotFoundError(
                "the job has no parsed input: parsing did not finish, or an older accforge version ran the job"
            )
        return self.read_blob(self.result.parsed)

    def get_ir_after_step(self, index: int) -> bytes:
        _require_index(index, len(self.result.step_ir), "step")
        return self.read_blob(self.result.step_ir[index])

    def get_artifact(self, index: int, kind: ArtifactKind) -> bytes:
        _require_index(index, len(self.result.kernels), "kernel")
        return self.read_blob(self.result.kernels[index].artifacts[kind])

    def get_ir_line_map(self, text: TextId) -> LineMap:
        if isinstance(text, int):
            _require_index(text, len(self.result.step_ir), "step")
        return read_ir_line_map(self.result, text, self.read_blob)

    def get_code_line_map(self, index: int, kind: CodeKind) -> LineMap:
        cuda, files = self.get_artifact(index, "cuda").decode(), self.get_ir_line_map("output").files
        if kind == "cuda":
            return build_cuda_line_map(cuda, files)
        return build_ptx_line_map(self.get_artifact(index, "ptx").decode(), cuda, files)


def _require_index(index: int, count: int, item_kind: str) -> None:
    if not 0 <= index < count:
        raise NotFoundError(f"the job has no {item_kind} {index}: it has {count}, counted from 0")
