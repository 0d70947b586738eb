"""Run the steps of a pipeline on a module, verifying after each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from time import perf_counter

from xdsl.ir import Operation

from accforge.ir.diagnostics import CompileError, Diagnostic
from accforge.ir.incremental_verifier import IncrementalVerifier
from accforge.passes.manager.base import PassReport
from accforge.passes.manager.change_tracking import ChangeTracker
from accforge.passes.manager.legality import check_legality
from accforge.passes.manager.pipeline import PipelineStep


@dataclass(frozen=True)
class StepResult:
    pass_name: str
    changed: bool
    seconds: float
    # If the module changed: the top-level ops that did not. Only `after_step` receives these.
    unchanged_ops: frozenset[Operation] = field(default=frozenset(), compare=False, repr=False)


def run_steps(
    module: Operation,
    steps: Iterable[PipelineStep],
    report: PassReport,
    after_step: Callable[[StepResult], None] | None = None,
    verifier: IncrementalVerifier | None = None,
) -> None:
    """Raises CompileError, whose diagnostics name the pass. `module` must be valid."""
    change_tracker, verifier = ChangeTracker(module), verifier or IncrementalVerifier(module)
    for step in steps:
        start_time = perf_counter()
        name, step_report = step.pass_.name, PassReport()
        try:
            step.pass_.run_all(step.find_target_ops(module), step_report)
            if any(item.severity == "error" for item in step_report.diagnostics):
                raise CompileError("input")
            unchanged_ops = None if step.pass_.is_read_only else change_tracker.detect_changes()
            if unchanged_ops is not None:
                verifier.verify(unchanged_ops)
            if step.ends_stage is not None:
                for root in step.find_roots(module):
                    check_legality(root, step.ends_stage)
        except CompileError as error:
            raise CompileError(error.kind, *_attach_pass_name(error.diagnostics, name)) from None
        finally:
            report.diagnostics += _attach_pass_name(step_report.diagnostics, name)
            report.remarks += _attach_pass_name(step_report.remarks, name, step.pass_.remark_category or name)
        if after_step is not None:
            after_step(
                StepResult(name, unchanged_ops is not None, perf_counter() - start_time, unchanged_ops or frozenset())
            )


def _attach_pass_name(
    diagnostics: Iterable[Diagnostic], pass_name: str, category: str | None = None
) -> list[Diagnostic]:
    return [replace(item, pass_name=pass_name, category=category) for item in diagnostics]
