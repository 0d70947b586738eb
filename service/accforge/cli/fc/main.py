"""`accforge-fc`: runs the steps of flang's driver, and replaces those that involve OpenACC."""

import gc
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from accforge import __version__
from accforge.cli.fc.compile_step import compile_fortran
from accforge.cli.fc.errors import PROGRAM, BuildError
from accforge.cli.fc.link_step import link_program
from accforge.cli.fc.options import HELP, Options, parse_options
from accforge.cli.fc.plan import Plan, Step, make_plan
from accforge.common.messages import format_internal_error
from accforge.fortran.errors import FrontEndError, SourceRejectedError
from accforge.fortran.flang import find_flang, is_fortran
from accforge.fortran.openacc_module import get_module_flags
from accforge.ir.garbage_collection import raise_gc_threshold


def main() -> int:
    for signal_number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(
                signal_number, lambda number, _: sys.exit(128 + number)
            )  # Unwinding removes the temporary files.
    raise_gc_threshold()
    status = run_driver(sys.argv[1:])
    gc.freeze()  # Spares the collections at exit.
    return status


def run_driver(arguments: Sequence[str]) -> int:
    """Returns the exit status."""
    try:
        return _run_with_options(parse_options(arguments))
    except (BuildError, FrontEndError, OSError, MemoryError) as error:
        _report_error(error)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        print(f"{PROGRAM}: {format_internal_error(error)}", file=sys.stderr)
    return 1


def _run_with_options(options: Options) -> int:
    if options.help:
        sys.stdout.write(HELP)
        return 0
    if options.version:
        print(f"{PROGRAM} {__version__}", flush=True)
        return subprocess.call([find_flang(), "--version"])
    flang, arguments = find_flang(), options.flang_arguments
    if not arguments:
        raise BuildError("no input files")
    if arguments[0] == "-fc1" or "-###" in arguments:
        return subprocess.call([flang, *arguments])
    with tempfile.TemporaryDirectory(prefix=f"{PROGRAM}-") as temporary_directory:
        plan = make_plan(flang, arguments, Path(temporary_directory), options.verbose)
        if not plan.steps:  # A query, such as -dumpversion.
            return subprocess.call([flang, *arguments])
        _check_output_is_not_input(plan)
        return 0 if _run_plan(plan, options, Path(temporary_directory)) else 1


def _check_output_is_not_input(plan: Plan) -> None:
    sources = {Path(step.input).resolve() for step in plan.steps if step.reads_fortran and step.input != "-"}
    final_output = plan.steps[-1].output
    if final_output and Path(final_output).resolve() in sources:
        raise BuildError(f"the output {final_output} is also an input")


def _run_plan(plan: Plan, options: Options, temporary_directory: Path) -> bool:
    """As any compiler does, it goes on to the other sources after one has failed, but does not link."""
    failed_outputs: set[str | None] = set()
    for step in plan.steps:
        succeeded = False
        try:
            if failed_outputs.isdisjoint(step.argv):
                _run_step(step, plan, options, temporary_directory)
                succeeded = True
        except (BuildError, FrontEndError, OSError) as error:
            _report_error(error)
        finally:
            if not succeeded:
                failed_outputs.add(None if step.output == "-" else step.output)
                _remove_output(step)
    return not failed_outputs


def _run_step(step: Step, plan: Plan, options: Options, temporary_directory: Path) -> None:
    if step.is_link:
        link_program(step, plan, options, temporary_directory)
    elif not step.reads_fortran:
        step.run_checked()
    elif options.openacc and step.code_action:
        compile_fortran(_add_openacc_flags(step, plan, options), plan, options)
    else:
        _add_openacc_flags(step, plan, options).run_checked()


def _add_openacc_flags(step: Step, plan: Plan, options: Options) -> Step:
    return step.with_flags(*["-fopenacc"] * options.openacc, *get_module_flags(plan.flang))


def _remove_output(step: Step) -> None:
    """Remove a stale output, so that it is not mistaken for a new one.

    Keep a device file, or a source named by mistake.
    """
    output = Path(step.output or "-")
    if str(output) != "-" and output.is_file() and not is_fortran(output) and os.access(output.parent, os.W_OK):
        output.unlink(missing_ok=True)


def _report_error(error: Exception) -> None:
    if isinstance(error, OSError) and error.filename:
        error = BuildError(f"{error.filename}: {error.strerror}")
    elif isinstance(error, FrontEndError):
        sys.stderr.buffer.write(error.flang_stderr)
        sys.stderr.flush()
        error = BuildError("" if isinstance(error, SourceRejectedError) else str(error), error.location or PROGRAM)
    elif not isinstance(error, BuildError):
        error = BuildError(str(error) or "out of memory")
    if str(error):
        print(error, file=sys.stderr)
