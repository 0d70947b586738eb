"""Which pass a job failed in, and what reproduces that."""

from dataclasses import replace

from accforge.jobs.models import FailedStep
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult
from accforge.passes.driver import ChunkResult, reproduce_ir_before_failure, resolve_syntax_options
from accforge.passes.driver_options import DriverOptions


def record_failed_step(part: ChunkResult, request: JobRequest, options: DriverOptions, result: JobResult) -> None:
    if (step := part.unfinished_step) is None:
        return
    previous_steps = [index for index, completed in enumerate(result.steps) if completed.part == part.index]
    result.failed_step = FailedStep(
        pass_name=step.pass_.name, pipeline=step.text, after_step=max(previous_steps, default=None), part=part.index
    )
    reproducer_options = replace(
        resolve_syntax_options(request.source, options), print_debuginfo=True, pretty_debuginfo=False
    )
    result.last_good_ir = result.add_blob(
        reproduce_ir_before_failure(part, request.filename, request.pipeline, reproducer_options)
    )
