"""The result of executing one job."""

from pydantic import Field

from accforge.common.blob import Blob
from accforge.jobs.models import Failure, Findings, Message


class JobResult(Findings):
    """Stored as JSON, so a new field needs a default. Long values, and kernels' artifacts, are digests of blobs."""

    failure: Failure | None = None
    output: str | None = None
    step_ir: list[str] = Field(default_factory=list)
    # The input as the printer prints it, before any pass.
    parsed: str | None = None
    # What `failed_step` failed on, with locations, in a form that can be read back.
    last_good_ir: str | None = None
    # One blob for all the texts; see line_maps.py.
    line_maps: str | None = None
    blobs: dict[str, Blob] = Field(default_factory=dict, exclude=True)

    def add_blob(self, content: bytes | str) -> str:
        blob = Blob.from_content(content)
        self.blobs[blob.digest] = blob
        return blob.digest

    def read_blob(self, digest: str) -> bytes:
        return self.blobs[digest].decompress()


def build_failed_result(failure: Failure, reason: str) -> JobResult:
    """The result of a job whose worker returned none."""
    error = Message(severity="error", message=reason)
    return JobResult(failure=failure, diagnostics=[error], log=f"{error}\n")
