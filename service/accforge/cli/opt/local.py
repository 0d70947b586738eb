"""The work of `accforge-opt`, in this process."""

from collections.abc import Callable, Iterator
from typing import TextIO

from accforge.cli.opt.flags import Invocation
from accforge.cli.opt.reports import OptResult, format_ir_dump, format_pass_title
from accforge.passes.driver import ChunkResult, transform
from accforge.passes.manager.runner import StepResult


def run_opt_pipeline(source: str, invocation: Invocation, dump_stream: TextIO) -> OptResult:
    def dump_before(pass_name: str, text: Callable[[], str]) -> None:
        if invocation.should_dump_before(pass_name):
            dump_stream.write(format_ir_dump("Before", pass_name, text()))

    def dump_after(step: StepResult, text: Callable[[], str]) -> None:
        if invocation.should_dump_after(step.pass_name, step.changed):
            dump_stream.write(format_ir_dump("After", step.pass_name, text()))

    outcome = transform(source, invocation.filename, invocation.pipeline, invocation.options, dump_after, dump_before)
    return OptResult(
        outputs=[chunk.output or "" for chunk in outcome.chunks],
        diagnostics=outcome.diagnostics,
        failed=outcome.failure is not None,
        times=[row for chunk in outcome.chunks for row in _iter_timings(chunk)],
    )


def _iter_timings(chunk: ChunkResult) -> Iterator[tuple[str, float]]:
    yield "Parser", chunk.read_seconds
    yield from ((format_pass_title(step.pass_name), step.seconds) for step in chunk.steps)
    yield "Output", chunk.print_seconds
