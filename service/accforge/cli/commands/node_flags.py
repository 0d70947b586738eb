"""The flags that `accforge serve` and `accforge worker` share, besides the limits on size."""

from typing import Annotated

from typer import Option

from accforge.cli.commands import limit_flags

Workers = Annotated[int | None, Option(help="Worker processes.", show_default="one a core, up to 8")]
MaxNesting = Annotated[int | None, Option(help="The deepest nesting in an input.", show_default="256")]
MaxAttempts = Annotated[int | None, Option(help="Tries of a job whose worker dies.", show_default="4")]
DrainSeconds = Annotated[float | None, Option(help="The shutdown timeout for jobs.", show_default="20")]
JobSeconds = Annotated[float | None, Option(help="The time for one job.", show_default="120")]
JobMemory = Annotated[str | None, Option(help="The memory of one worker.", show_default="2GiB")]
FunctionCache = Annotated[str | None, Option(help="The function cache's size; 0: none.", show_default="128MiB")]
RunSeconds = Annotated[float | None, Option(help="The time for a job's run.", show_default="60")]
ConfineRuns = Annotated[bool | None, Option(help="Filter a run's system calls.", show_default="yes")]
Queues = Annotated[str | None, Option(help="The queues to serve.", show_default="cpu,gpu")]
HeartbeatSeconds = Annotated[float | None, Option(help="The time between heartbeats.", show_default="2")]
StallSeconds = Annotated[float | None, Option(help="The heartbeat timeout of a node.", show_default="20")]
NodeWaitSeconds = Annotated[float | None, Option(help="A job's wait with no node.", show_default="300")]
LogFormat = Annotated[str | None, Option(help="text or json.", show_default="text")]
LogLevel = Annotated[str | None, Option(help="debug, info, warning or error.", show_default="info")]

JOB_LIMIT_OPTIONS = {
    "max_parts": limit_flags.MaxParts,
    "max_steps": limit_flags.MaxSteps,
    "max_diagnostics": limit_flags.MaxDiagnostics,
    "max_expansion": limit_flags.MaxExpansion,
    "max_output": limit_flags.MaxOutput,
    "max_stored": limit_flags.MaxStored,
    "run_stdout": limit_flags.RunStdout,
    "run_results": limit_flags.RunResults,
    "job_seconds": JobSeconds,
    "job_memory": JobMemory,
    "function_cache": FunctionCache,
    "run_seconds": RunSeconds,
    "confine_runs": ConfineRuns,
}
LIVENESS_OPTIONS = {
    "heartbeat_seconds": HeartbeatSeconds,
    "stall_seconds": StallSeconds,
    "node_wait_seconds": NodeWaitSeconds,
}
LOG_OPTIONS = {
    "log_format": LogFormat,
    "log_level": LogLevel,
}
