"""The work of one job: a plain function from request to result."""

import logging
from collections.abc import Callable, Iterable
from functools import partial

from xdsl.dialects.builtin import ModuleOp

from accforge.common.messages import format_internal_error
from accforge.common.run_limits import Limits
from accforge.executor.embedded_check import check_embedded_code
from accforge.executor.entry_points import describe_entries
from accforge.executor.failed_step import record_failed_step
from accforge.executor.kernels import compile_kernels, emit_kernels
from accforge.executor.recorder import Recorder
from accforge.executor.run.runner import run_job
from accforge.executor.stages import FirstStageRequest, FirstStageResult, PendingGpuWork, SecondStageRequest
from accforge.ir.diagnostics import CompileError, Diagnostic
from accforge.ir.job_caches import clear_job_caches
from accforge.ir.printer import PrintOptions, PrintResult
from accforge.ir.reader import read_module
from accforge.ir.recursion_limit import MAX_NESTING, deep_recursion
from accforge.ir.render import render
from accforge.jobs.models import Message, Step
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult
from accforge.passes.driver import ChunkResult, TransformResult, transform
from accforge.passes.driver_options import DriverOptions

logger = logging.getLogger(__name__)


def execute_job(
    request: JobRequest,
    max_nesting: int = MAX_NESTING,
    on_step: Callable[[Step], None] | None = None,
    limits: Limits | None = None,
) -> JobResult:
    """A failed result keeps all that was done before the failure. Raises only MemoryError."""
    result = request.first_stage_result.to_job_result() if isinstance(request, SecondStageRequest) else JobResult()
    pending_work, limits = PendingGpuWork(), limits or Limits()
    try:
        with deep_recursion(max_nesting):
            option_fields = request.options.model_dump(exclude={"compiler", "cache"})
            options = DriverOptions(max_nesting=max_nesting, sizes=limits.sizes, **option_fields)
            if isinstance(request, SecondStageRequest):
                _run_second_stage(request, options, limits, result)
            else:
                modules = _run_passes(request, options, Recorder(result, on_step, limits.sizes), result)
                _compile_and_run(request, modules, options, limits, result, pending_work)
    except CompileError as error:
        result.failure = error.kind
        _add_diagnostics(error.diagnostics, request, result)
    except MemoryError:
        raise
    except Exception as error:
        logger.exception("internal error while compiling")
        result.failure = "internal"
        _add_diagnostics([Diagnostic("error", format_internal_error(error))], request, result)
    finally:
        clear_job_caches()
    return FirstStageResult(**dict(result), pending_work=pending_work) if pending_work else result


def _run_recorded_pipeline(
    request: JobRequest, options: DriverOptions, recorder: Recorder, result: JobResult
) -> TransformResult:
    """A pass that crashes needs its reproducer as much as one that reports an error."""

    def record_chunks(chunks: list[ChunkResult]) -> None:
        recorder.finish(chunks)
        if failed := next((chunk for chunk in recorder.chunks if chunk.unfinished_step), None):
            record_failed_step(failed, request, options, result)

    try:
        outcome = transform(request.source, request.filename, request.pipeline, options, observer=recorder)
    except MemoryError:
        raise
    except Exception:
        record_chunks([])
        raise
    record_chunks(outcome.chunks)
    return outcome


def _run_passes(request: JobRequest, options: DriverOptions, recorder: Recorder, result: JobResult) -> list[ModuleOp]:
    outcome = _run_recorded_pipeline(request, options, recorder, result)
    _add_diagnostics(outcome.diagnostics, request, result)
    result.failure = outcome.failure
    result.entries = describe_entries(outcome.modules, request)
    return outcome.modules


def _compile_and_run(
    request: JobRequest,
    modules: list[ModuleOp],
    options: DriverOptions,
    limits: Limits,
    result: JobResult,
    pending: PendingGpuWork,
) -> None:
    """A first stage defers to `pending` the work that needs PyCUDA, and all later work."""
    if result.failure:
        return
    for module in modules:
        check_embedded_code(module, options.max_nesting)
    is_first_stage = isinstance(request, FirstStageRequest)
    for program in filter(None, map(emit_kernels, modules if request.targets else [])):
        if is_first_stage and request.options.compiler == "pycuda":
            pending.programs.append(program)
        else:
            compile_kernels(program, request, result)
    if request.run is None:
        return
    if pending or (is_first_stage and request.run.device == "gpu"):
        pending.modules = [PrintResult(module, PrintOptions(generic=True, debuginfo=True)).text for module in modules]
    else:
        result.run = run_job(request, request.run, modules, options, limits)


def _run_second_stage(request: SecondStageRequest, options: DriverOptions, limits: Limits, result: JobResult) -> None:
    pending = request.first_stage_result.pending_work
    for program in pending.programs:
        compile_kernels(program, request, result)
    if request.run is not None and pending.modules:
        read = partial(read_module, allow_unregistered=options.allow_unregistered_dialect)
        # Passes and locations nest deeper than the input did, and the input has passed the limit already.
        modules = [read(text, request.filename, max_nesting=2 * options.max_nesting) for text in pending.modules]
        result.run = run_job(request, request.run, modules, options, limits)


def _add_diagnostics(diagnostics: Iterable[Diagnostic], request: JobRequest, result: JobResult) -> None:
    sources = request.files | {request.filename: request.source, "<pipeline>": request.pipeline}
    log = []
    for diagnostic in diagnostics:
        result.diagnostics += (_to_message(item, diagnostic.pass_name) for item in (diagnostic, *diagnostic.notes))
        if diagnostic.severity != "remark":
            log.append(render(diagnostic, sources))
    result.log += _escape_surrogates("".join(log))


def _to_message(diagnostic: Diagnostic, pass_name: str | None) -> Message:
    message = Message(severity=diagnostic.severity, message=_escape_surrogates(diagnostic.message), pass_name=pass_name)
    message.category = diagnostic.category
    message.function = diagnostic.function and _escape_surrogates(diagnostic.function)
    if position := diagnostic.position:
        message.file, message.line, message.column = _escape_surrogates(position.file), position.line, position.column
    return message


def _escape_surrogates(text: str) -> str:
    """An MLIR string may hold bytes that are not UTF-8, and JSON may not."""
    return text.encode(errors="backslashreplace").decode()
