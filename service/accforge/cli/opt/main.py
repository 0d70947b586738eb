"""`accforge-opt`, which stands in for `mlir-opt` and `fir-opt`."""

import gc
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import BinaryIO, TextIO

from accforge import __version__
from accforge.cli.opt.flags import Invocation, UsageError, format_usage, parse_flags
from accforge.cli.opt.remarks import as_diagnostic, filter_remarks, format_remark_yaml, is_remark
from accforge.cli.opt.reports import OptResult, format_timing_report
from accforge.common.messages import Diagnostic, format_internal_error
from accforge.ir.render import render
from accforge.jobs.source import BYTECODE_MAGIC, NotTextError, decode_source
from accforge.passes.manager.pipeline_parser import PIPELINE_FILE
from accforge.passes.manager.splitting import diagnose_near_miss_markers, join_outputs
lazy from accforge.cli.opt.expectations import find_mismatches
lazy from accforge.cli.opt.remote import fetch_passes
lazy from accforge.jobs.models import PassInfo
lazy from accforge.passes.manager.registry import PassDescription, describe_passes

_INTERRUPTED = 130


def main() -> None:
    # httpx does without its own command line if that cannot be imported, and then loads much sooner.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        sys.exit(run_opt(sys.argv[1:], sys.stdin.buffer, sys.stdout.buffer, sys.stderr))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except MemoryError:
        sys.exit("accforge-opt: out of memory")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        sys.exit(f"accforge-opt: {format_internal_error(error)}")
    finally:
        gc.freeze()  # Spares the collections at exit.


def run_opt(arguments: Sequence[str], stdin: BinaryIO, stdout: BinaryIO, stderr: TextIO) -> int:
    """Returns the exit status."""
    try:
        invocation = parse_flags(arguments)
        if invocation.show is not None:
            _write_output("-", stdout, _format_info(invocation))
            return 0
        return _run_invocation(invocation, _read_input(invocation, stdin), stdout, stderr)
    except UsageError as error:
        stderr.write(f"accforge-opt: {error}\n")
    except NotTextError as error:
        stderr.write(f"{error}\n")
    except BrokenPipeError:
        pass
    return 1


def _run_invocation(invocation: Invocation, source: str, stdout: BinaryIO, stderr: TextIO) -> int:
    # Each of these takes long to import, and a run needs only one.
    if invocation.server is None:
        from accforge.cli.opt.local import run_opt_pipeline
    else:
        from accforge.cli.opt.remote import run_opt_pipeline

    started = perf_counter()
    result = run_opt_pipeline(source, invocation, stderr)
    seconds = perf_counter() - started
    if any(item.position and item.position.file == PIPELINE_FILE for item in result.diagnostics):
        _print_diagnostics(result.diagnostics, {PIPELINE_FILE: invocation.pipeline}, stderr)
        return 1
    failed = _report_diagnostics(result, invocation, source, stdout, stderr)
    if invocation.timing:
        stderr.write(format_timing_report(result.times, seconds, slowest_first=invocation.timing_display == "list"))
    stderr.flush()
    if invocation.output == "-" or not failed:
        _write_output(invocation.output, stdout, join_outputs(result.outputs, invocation.output_marker))
    return int(failed)


def _report_diagnostics(
    result: OptResult, invocation: Invocation, source: str, stdout: BinaryIO, stderr: TextIO
) -> bool:
    """Show the diagnostics, or how they differ from those expected. Returns whether the run failed."""
    filename, options = invocation.filename, invocation.options
    diagnostics = filter_remarks(result.diagnostics, invocation)
    if invocation.remark_format == "yaml":
        _write_output(
            invocation.remarks_file,
            stdout,
            "".join(format_remark_yaml(item) for item in diagnostics if is_remark(item)),
        )
        diagnostics = [item for item in diagnostics if not is_remark(item)]
    diagnostics = [as_diagnostic(item) if is_remark(item) else item for item in diagnostics]
    if invocation.hide_notes:
        diagnostics = [replace(item, notes=()) for item in diagnostics]
    if invocation.verify_diagnostics:
        diagnostics = find_mismatches(source, filename, diagnostics, only_expected=invocation.only_expected)
    warnings = diagnose_near_miss_markers(source, filename, options.split_marker) if options.split_input_file else []
    _print_diagnostics(warnings + diagnostics, {filename: source}, stderr)
    return bool(diagnostics) if invocation.verify_diagnostics else result.failed


def _print_diagnostics(diagnostics: Sequence[Diagnostic], sources: dict[str, str], stderr: TextIO) -> None:
    """A location may point into another file, such as the Fortran source. Its line is shown too, if it can be read."""
    positions = (item.position for diagnostic in diagnostics for item in (diagnostic, *diagnostic.notes))
    for name in {position.file for position in positions if position} - sources.keys():
        with suppress(OSError, ValueError):
            if Path(name).is_file():
                sources[name] = Path(name).read_text("utf-8", "replace")
    stderr.writelines(render(item, sources) for item in diagnostics)


def _read_input(invocation: Invocation, stdin: BinaryIO) -> str:
    try:
        content = stdin.read() if invocation.input == "-" else Path(invocation.input).read_bytes()
    except OSError as error:
        raise UsageError(f"cannot open input file '{invocation.input}': {error.strerror}") from None
    # MLIR allows any bytes in strings and comments, but a request to a server is JSON.
    if invocation.server is None and not content.startswith(BYTECODE_MAGIC):
        return content.decode(errors="surrogateescape")
    return decode_source(content, invocation.filename)


def _write_output(path: str, stdout: BinaryIO, text: str) -> None:
    content = text.encode(errors="surrogateescape")
    try:
        if path == "-":
            stdout.write(content)
            stdout.flush()
        else:
            Path(path).write_bytes(content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot open output file '{path}': {error.strerror}") from None


def _format_info(invocation: Invocation) -> str:
    if invocation.show == "version":
        return f"accforge-opt {__version__}\n"
    if invocation.show == "help":
        return format_usage()
    lines = []
    for description in _list_passes(invocation):
        lines.append(f"--{description.name}: {description.summary}\n")
        lines += (f"    {o.name}=<{o.type}> (default: {o.default}): {o.description}\n" for o in description.options)
    return "".join(lines)


def _list_passes(invocation: Invocation) -> Sequence[PassDescription | PassInfo]:
    if invocation.server is not None:
        return fetch_passes(invocation)

    return describe_passes()
