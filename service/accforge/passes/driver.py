"""Text to text: split, read, verify, run a pipeline and print. Jobs and `accforge-opt` both go through here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import Protocol

from xdsl.dialects.builtin import ModuleOp

from accforge.analysis.value_cycles import reject_value_cycles
from accforge.ir.asm.fir_syntax import detect_fir_syntax
from accforge.ir.diagnostics import CompileError, Diagnostic, FailureKind
from accforge.ir.dialects.acc.syntax_variant import detect_syntax
from accforge.ir.garbage_collection import throttle_gc
from accforge.ir.incremental_verifier import IncrementalVerifier
from accforge.ir.locations import LineLocations, Position
from accforge.ir.printer import PrintOptions, PrintResult
from accforge.ir.reader import read_module
from accforge.ir.recursion_limit import deep_recursion
from accforge.passes.driver_options import DriverOptions
from accforge.passes.manager.base import PassReport
from accforge.passes.manager.module_text_cache import ModuleTextCache
from accforge.passes.manager.pipeline import PipelineStep, build_pipeline
from accforge.passes.manager.resource_budget import LimitExceededError, ResourceBudget
from accforge.passes.manager.runner import StepResult, run_steps
from accforge.passes.manager.splitting import InputChunk, join_outputs, split_input


@dataclass
class ChunkResult:
    """The result for one chunk of a split input, or for the whole input. `module` and `printed` are None on failure."""

    text: str
    first_line: int
    index: int = 0
    module: ModuleOp | None = None
    printed: PrintResult | None = None
    failure: FailureKind | None = None
    report: PassReport = field(default_factory=PassReport)
    steps: list[StepResult] = field(default_factory=list)
    read_seconds: float = 0.0
    print_seconds: float = 0.0
    # The step that was running when the chunk failed.
    unfinished_step: PipelineStep | None = None

    @property
    def output(self) -> str | None:
        return None if self.printed is None else self.printed.text


@dataclass(frozen=True)
class TransformResult:
    chunks: list[ChunkResult]

    @property
    def failure(self) -> FailureKind | None:
        """The failure of the first failed chunk. `limit` takes priority, because the result may then be incomplete."""
        kinds = [chunk.failure for chunk in self.chunks if chunk.failure]
        return "limit" if "limit" in kinds else next(iter(kinds), None)

    @property
    def output(self) -> str:
        """The output of the successful chunks, joined as `mlir-opt` joins them."""
        return join_outputs(chunk.output or "" for chunk in self.chunks)

    @property
    def modules(self) -> list[ModuleOp]:
        return [chunk.module for chunk in self.chunks if chunk.module is not None]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """For each chunk, remarks come first, so that a fatal error is last."""
        return [item for chunk in self.chunks for item in (*chunk.report.remarks, *chunk.report.diagnostics)]

    @property
    def steps(self) -> list[StepResult]:
        """The steps of each chunk, in order."""
        return [step for chunk in self.chunks for step in chunk.steps]


# Gets a finished step and a function that prints the IR after it. That function is valid only during the call.
StepListener = Callable[[StepResult, Callable[[], str]], None]
# The same for a pass, by name, that is about to run.
StartListener = Callable[[str, Callable[[], str]], None]


class PipelineObserver(Protocol):
    """Receives the IR and line locations of each chunk at each stage that it reaches."""

    def on_parsed(self, chunk: ChunkResult, lines: LineLocations) -> None: ...

    def on_verified(self, chunk: ChunkResult, printed: PrintResult) -> None: ...

    def on_step_finished(
        self, chunk: ChunkResult, finished: StepResult, print_ir: Callable[[], PrintResult]
    ) -> None: ...


def transform(
    source: str,
    filename: str,
    pipeline: str,
    options: DriverOptions | None = None,
    on_step: StepListener | None = None,
    on_start: StartListener | None = None,
    observer: PipelineObserver | None = None,
) -> TransformResult:
    """Run `pipeline` on `source`. Invalid input sets `failure` in the result instead of raising."""
    options = options or DriverOptions()
    budget = ResourceBudget(options.sizes)
    input_chunks = split_input(source, options.split_marker) if options.split_input_file else [InputChunk(source, 1)]
    try:
        steps = build_pipeline(pipeline, options.max_nesting, options.sizes.max_steps)
        budget.check_step_limits(input_chunks, len(steps), filename)
    except CompileError as error:
        return TransformResult([ChunkResult(source, 1, failure=error.kind, report=PassReport(list(error.diagnostics)))])
    options = resolve_syntax_options(source, options)
    chunks = [
        ChunkResult(input_chunk.text, input_chunk.first_line, index) for index, input_chunk in enumerate(input_chunks)
    ]
    for chunk in chunks:
        try:
            try:
                with deep_recursion(options.max_nesting), throttle_gc():
                    _transform_chunk(chunk, filename, steps, options, on_step, on_start, observer, budget)
            except LimitExceededError:
                raise
            except CompileError as error:
                _record_failure(chunk, error)
            budget.count_diagnostics(chunk.report)
            budget.count_output(chunk.output or "", Position(filename, chunk.first_line, 1))
        except LimitExceededError as error:
            _record_failure(chunk, error)
            return TransformResult(chunks[: chunk.index + 1])
    return TransformResult(chunks)


def _record_failure(chunk: ChunkResult, error: CompileError) -> None:
    chunk.failure, chunk.module, chunk.printed = error.kind, None, None
    chunk.report.diagnostics += error.diagnostics


def resolve_syntax_options(source: str, options: DriverOptions) -> DriverOptions:
    """Return `options` with the `auto` syntax replaced by the variant that `source` uses."""
    if options.syntax != "auto":
        return options
    return replace(options, syntax=detect_syntax(source), fir_syntax=detect_fir_syntax(source))


def create_print_options(options: DriverOptions) -> PrintOptions:
    return PrintOptions(
        generic=options.print_generic,
        debuginfo=options.print_debuginfo,
        pretty_debuginfo=options.pretty_debuginfo,
        local_scope=options.local_scope,
        syntax="attr-dict" if options.syntax == "auto" else options.syntax,
        fir_syntax=options.fir_syntax,
    )


def reproduce_ir_before_failure(chunk: ChunkResult, filename: str, pipeline: str, options: DriverOptions) -> str:
    """Return the input IR of the step that failed in `chunk`.

    That step modified the module, so rerun the earlier ones.
    """
    with deep_recursion(options.max_nesting):
        module = _read_chunk(chunk, filename, options, None)
        steps = build_pipeline(pipeline, options.max_nesting, options.sizes.max_steps)
        run_steps(module, steps[: len(chunk.steps)], PassReport())
        return ModuleTextCache(module, create_print_options(options), options.sizes.max_output).get_print_result().text


def _read_chunk(
    chunk: ChunkResult, filename: str, options: DriverOptions, observer: PipelineObserver | None
) -> ModuleOp:
    return read_module(
        chunk.text,
        filename,
        allow_unregistered=options.allow_unregistered_dialect,
        first_line=chunk.first_line,
        max_nesting=options.max_nesting,
        max_expansion=options.sizes.max_expansion,
        on_lines=None if observer is None else partial(observer.on_parsed, chunk),
    )


def _transform_chunk(
    chunk: ChunkResult,
    filename: str,
    steps: tuple[PipelineStep, ...],
    options: DriverOptions,
    on_step: StepListener | None,
    on_start: StartListener | None,
    observer: PipelineObserver | None,
    budget: ResourceBudget,
) -> None:
    start_time = perf_counter()
    module = _read_chunk(chunk, filename, options, observer)
    verifier = IncrementalVerifier(module)
    verifier.verify()
    if steps:
        reject_value_cycles(module)
    chunk.read_seconds = perf_counter() - start_time

    text_cache = ModuleTextCache(module, create_print_options(options), options.sizes.max_output)
    get_print_result = text_cache.get_print_result

    def iter_steps() -> Iterator[PipelineStep]:
        for step in steps:
            if on_start is not None:
                on_start(step.pass_.name, lambda: get_print_result().text)
            chunk.unfinished_step = step
            yield step

    def handle_step_result(result: StepResult) -> None:
        if result.changed:
            text_cache.invalidate(result.unchanged_ops)
        chunk.unfinished_step = None
        chunk.steps.append(replace(result, unchanged_ops=frozenset()))
        if observer is not None:
            observer.on_step_finished(chunk, result, get_print_result)
        if on_step is not None:
            on_step(result, lambda: get_print_result().text)
        budget.count_diagnostics(chunk.report)

    if observer is not None:
        observer.on_verified(chunk, get_print_result())
    if steps:
        run_steps(module, iter_steps(), chunk.report, handle_step_result, verifier)
    start_time = perf_counter()
    chunk.module, chunk.printed = module, get_print_result()
    chunk.print_seconds = perf_counter() - start_time
