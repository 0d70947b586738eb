"""A job's `run`: lower the host code, compile it, run it with the kernels, and read back the values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import monotonic
from typing import Literal

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import SSAValue

from accforge.codegen.cuda import emit_gpu_module
from accforge.codegen.host.main import emit_host_program, get_result_conventions
from accforge.codegen.manifest import CudaModule
from accforge.device.compilers.selection import create_compiler
from accforge.device.execute import execute
from accforge.device.execution.results import Limits, RunError
from accforge.executor.run.arguments import Argument, check_arguments, find_entry
from accforge.executor.run.comparison import compare_runs
from accforge.executor.run.json_arrays import Array, to_json
from accforge.executor.run.timeline import build_timeline
from accforge.executor.run.values import from_output, to_buffer
from accforge.ir.diagnostics import CompileError, Diagnostic
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc.data import get_var_name
from accforge.ir.dialects.acc.op_groups import DataEntryOp
from accforge.jobs.models import Launch, RunResult, TimelineEvent
from accforge.jobs.request import JobRequest, RunRequest
from accforge.passes.driver import transform
from accforge.passes.driver_options import DriverOptions
from accforge.passes.manager.base import PassReport
from accforge.passes.manager.pipeline import build_pipeline
from accforge.passes.manager.runner import run_steps
from accforge.passes.utils.dead_functions import erase_unreachable_functions

_SEQUENTIAL_PIPELINE = (
    "acc-repair-forced-collapse,acc-repair-reduction-identity,acc-specialize-for-host{enable-host-fallback=true}"
)
_HOST_LOWERING_PIPELINE = "acc-to-runtime-calls,acc-lower-hlfir{host=true}"
_STDOUT_TAIL = 2000


@dataclass(frozen=True)
class _RunOutput:
    device: Literal["gpu", "emulator"]
    # The arguments, then the results.
    values: list[Array]
    stdout: str
    launches: list[Launch]
    timeline: list[TimelineEvent]
    timeline_truncated: bool


def run_job(
    request: JobRequest, run: RunRequest, modules: Sequence[ModuleOp], options: DriverOptions, limits: Limits
) -> RunResult:
    """Changes `modules`. The time limit covers both runs of a comparison. Raises CompileError."""
    deadline = monotonic() + limits.seconds
    entry = find_entry(modules, run.entry)
    arguments = check_arguments(entry, run.args, request)
    output = _run_entry(entry, arguments, request, run, limits)
    values = [to_json(array) for array in output.values]
    result = RunResult(
        device=output.device,
        results=values[len(arguments) :],
        args=values[: len(arguments)],
        stdout=output.stdout,
        launches=output.launches,
        timeline=output.timeline,
        timeline_truncated=output.timeline_truncated,
    )
    if run.compare:
        remaining_limits = replace(limits, seconds=round(max(deadline - monotonic(), 1), 1))
        sequential = _run_sequentially(arguments, request, run, options, remaining_limits)
        result.comparison = compare_runs(output.values, sequential.values, arguments)
    return result


def _run_sequentially(
    arguments: Sequence[Argument], request: JobRequest, run: RunRequest, options: DriverOptions, limits: Limits
) -> _RunOutput:
    try:
        outcome = transform(request.source, request.filename, _SEQUENTIAL_PIPELINE, options)
        if outcome.failure:
            raise CompileError(outcome.failure, *(item for item in outcome.diagnostics if item.severity == "error"))
        return _run_entry(find_entry(outcome.modules, run.entry), arguments, request, run, limits)
    except CompileError as error:
        raise _add_note(error, "the failure occurred in the sequential run for `compare`") from None


def lower_entry(entry: func.FuncOp, arguments: Sequence[Argument]) -> tuple[str, list[CudaModule]]:
    """The host's source and the kernels that it launches. Changes the entry's module."""
    module = entry.parent_op()
    assert module is not None
    erase_unreachable_functions(module, entry)
    _name_clauses(entry, arguments)
    outlining = "gpu-kernel-outlining," if any(isinstance(op, gpu.LaunchOp) for op in module.walk()) else ""
    run_steps(module, build_pipeline(outlining + _HOST_LOWERING_PIPELINE), PassReport())
    kernels = [emit_gpu_module(op) for op in module.regions[0].ops if isinstance(op, gpu.ModuleOp)]
    kernels = [cuda_module for cuda_module in kernels if cuda_module.kernels]
    return emit_host_program(entry, arguments, kernels), kernels


def _run_entry(
    entry: func.FuncOp, arguments: Sequence[Argument], request: JobRequest, run: RunRequest, limits: Limits
) -> _RunOutput:
    layouts = [*(argument.convention for argument in arguments), *get_result_conventions(entry)]
    source, kernels = lower_entry(entry, arguments)
    inputs = [to_buffer(argument.array, argument.buffer_layout) for argument in arguments]
    compiler = create_compiler(request.options.compiler)
    try:
        execution = execute(source, kernels, inputs, device=run.device, limits=limits, seed=run.seed, compiler=compiler)
    except RunError as error:
        if error.stdout:
            raise _add_note(error, f"the program had printed:\n{error.stdout[-_STDOUT_TAIL:]}") from None
        raise
    outputs = zip(execution.outputs[::2], execution.outputs[1::2], layouts, strict=True)
    names = {kernel.symbol: kernel.name for cuda_module in kernels for kernel in cuda_module.kernels}
    launches = [{"kernel": names[item.kernel], "grid": item.grid, "block": item.block} for item in execution.launches]
    return _RunOutput(
        "gpu" if execution.device == "gpu" else "emulator",
        [from_output(shape, data, form.element) for shape, data, form in outputs],
        execution.stdout,
        [Launch.model_validate(launch) for launch in launches],
        *build_timeline(execution, names),
    )


def _name_clauses(entry: func.FuncOp, arguments: Sequence[Argument]) -> None:
    """An implicit clause on a memref has no name, and the timeline and the runtime's errors need one."""
    parameters: Sequence[SSAValue] = entry.body.blocks[0].args
    names = {parameter: item.name for parameter, item in zip(parameters, arguments, strict=True)}
    for op in entry.walk():
        if isinstance(op, DataEntryOp) and not get_var_name(op) and (name := names.get(op.var)):
            op.properties["name"] = StringAttr(name)


def _add_note(error: CompileError, message: str) -> CompileError:
    *others, last = error.diagnostics
    return CompileError(error.kind, *others, replace(last, notes=(*last.notes, Diagnostic("note", message))))
