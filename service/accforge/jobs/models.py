"""What a client gets back. These names are the API's contract: add fields, but change none."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from accforge.common.targets import CompilerName
from accforge.jobs.request import JobOptions

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Failure = Literal["input", "unsupported", "limit", "runtime", "internal"]
ArtifactKind = Literal["cuda", "ptx", "cubin", "manifest"]
ARTIFACT_SUFFIXES: dict[ArtifactKind, str] = {"cuda": ".cu", "ptx": ".ptx", "cubin": ".cubin", "manifest": ".json"}


class Reply(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
        json_schema_serialization_defaults_required=True,
    )


class Message(Reply):
    """A diagnostic. A note follows the diagnostic that it explains."""

    severity: Literal["error", "warning", "remark", "note"]
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    pass_name: str | None = Field(default=None, validation_alias="pass", serialization_alias="pass")
    category: str | None = None
    """Of an optimization remark: what `--remarks-filter` matches."""
    function: str | None = None
    """Of an optimization remark: the function that it is about."""

    def __str__(self) -> str:
        location = "" if self.file is None else f"{self.file}:{self.line}:{self.column}: "
        return f"{location}{self.severity}: {self.message}"


class Step(Reply):
    pass_name: str = Field(validation_alias="pass", serialization_alias="pass")
    changed: bool
    seconds: float
    part: int = 0
    """Which part of a split input it ran on, counted from 0."""


class FailedStep(Reply):
    pass_name: str = Field(validation_alias="pass", serialization_alias="pass")
    pipeline: str
    """Runs the pass alone, with its options and nesting."""
    after_step: int | None = None
    """The index in `steps` of the last good IR; null when that is `parsed`."""
    part: int = 0
    """The part of a split input that it failed on, counted from 0."""


class LineMap(Reply):
    """Where the lines of a text came from. Two lines are counterparts if they share an origin."""

    files: list[str] = []
    lines: list[tuple[int, int, int]] = []
    """Sorted rows of a line, an index into `files` and a line of that file. A line may have several rows."""


class EntryArgument(Reply):
    name: str
    type: str
    example: JsonValue
    """A value that fits the type; null if none does."""


class Entry(Reply):
    """A function that `run.entry` may name."""

    name: str
    display_name: str
    """Of a Fortran procedure, the name in the source."""
    arguments: list[EntryArgument]
    problem: str | None = None
    """Why it cannot be run."""


class LaunchShape(Reply):
    """A size is null where only a run can tell it."""

    grid: tuple[int | None, int | None, int | None] = (None, None, None)
    block: tuple[int | None, int | None, int | None] = (None, None, None)


class Kernel(Reply):
    """One kernel, compiled for one target."""

    name: str
    source_lang: str | None
    target: str
    compiler: CompilerName
    registers: int
    shared_bytes: int
    """Static shared memory of a block."""
    spill_bytes: int
    """The bytes that a thread stores to spill registers."""
    artifacts: dict[ArtifactKind, str]
    """Where to get each artifact. The code holds all kernels of the module; the manifest is this kernel's."""
    launch: LaunchShape = LaunchShape()

    def __str__(self) -> str:
        resources = f"{self.registers} registers, {self.shared_bytes} bytes shared, {self.spill_bytes} bytes spilled"
        return f"{self.name} ({self.target}, {self.compiler}): {resources}"


class Launch(Reply):
    kernel: str
    grid: tuple[int, int, int]
    block: tuple[int, int, int]


class TimelineEvent(Reply):
    """A copy or a launch."""

    kind: Literal["to_device", "to_host", "launch"]
    name: str
    """The variable or the kernel; empty for data without a name."""
    bytes: int = 0
    grid: tuple[int, int, int] | None = None
    block: tuple[int, int, int] | None = None
    start: float
    """Seconds since the program started."""
    seconds: float
    file: str | None = None
    line: int | None = None


class Difference(Reply):
    """One of `argument` and `result` is set; each counts from 0."""

    argument: int | None = None
    result: int | None = None
    name: str | None = None
    index: list[int] | None
    """Null when the shapes differ. The two values are then the shapes."""
    parallel: JsonValue
    sequential: JsonValue
    unchanged: bool = False
    """The whole argument kept its input, as a scratch array under `create` does. Other differences come first."""


class Comparison(Reply):
    equal: bool
    first_difference: Difference | None = None


class RunResult(Reply):
    device: Literal["gpu", "emulator"]
    results: list[JsonValue]
    args: list[JsonValue]
    """Every argument's value after the run."""
    stdout: str
    launches: list[Launch]
    comparison: Comparison | None = None
    timeline: list[TimelineEvent] = []
    """The first 10,000 copies and launches, in the order in which they started."""
    timeline_truncated: bool = False


class JobSummary(Reply):
    id: str
    status: Status
    failure: Failure | None
    cached: bool
    filename: str
    pipeline: str
    labels: dict[str, str]
    version: str
    """The accforge that did the work."""
    replay_of: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    draft: bool = False
    """History does not list it, and the server deletes it after a while."""
    attempts: int = 0
    """How often work on it began. An attempt that an orderly stop cut short does not count."""

    @property
    def finished(self) -> bool:
        return self.status not in ("queued", "running")


class Findings(Reply):
    """What the work of a job found."""

    diagnostics: list[Message] = []
    log: str = ""
    """The errors and warnings as MLIR prints them, each with its source line and a caret."""
    steps: list[Step] = []
    kernels: list[Kernel] = []
    run: RunResult | None = None
    failed_step: FailedStep | None = None
    entries: list[Entry] = []


class Job(Findings, JobSummary):
    targets: list[str]
    options: JobOptions
    output: str | None = None
    """The IR after the pipeline."""


class JobPage(Reply):
    items: list[JobSummary]
    next: str | None
    """The `cursor` of the next page; null on the last."""


class PassOption(Reply):
    name: str
    type: str
    default: str
    description: str


class PassInfo(Reply):
    name: str
    summary: str
    options: list[PassOption]
    pipeline: str | None
    """What a named pipeline stands for; null for a pass."""


class PassList(Reply):
    items: list[PassInfo]
