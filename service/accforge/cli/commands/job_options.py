"""What `accforge compile` and `accforge run` share: options, reading the input, and doing the job."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from accforge.cli.common import EXIT_FAILURE, exit_with_error, show_spinner
from accforge.cli.minfo import format_remarks_by_procedure
from accforge.fortran.errors import FrontEndError
from accforge.fortran.flang import is_fortran
from accforge.fortran.lowering import LoweredFile, lower_file
from accforge.jobs.models import ArtifactKind, Findings, Kernel
from accforge.jobs.request import CompilerChoice, JobRequest
from accforge.jobs.source import NotTextError, decode_source
lazy from accforge.cli.client import Client
lazy from accforge.config.settings import Settings
lazy from accforge.executor.job import execute_job

_MAX_ATTACHED_FILES = 64

PipelineOption = Annotated[str, Option("--pipeline", "-p", help="The passes to run.")]
VerboseOption = Annotated[bool, Option("--verbose", "-v", help="Show remarks and each kernel's resources.")]
QuietOption = Annotated[bool, Option("--quiet", "-q", help="Show no remarks, not even for Fortran.")]
ServerOption = Annotated[str | None, Option(envvar="ACCFORGE_SERVER", help="Use this server.")]
LabelOption = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Tag the job on the server.")]
FlangOption = Annotated[str | None, Option(envvar="ACCFORGE_FLANG", help="The flang for Fortran input.")]
IncludeOption = Annotated[list[str] | None, Option("-I", metavar="DIR", help="Passed to flang.")]
DefineOption = Annotated[list[str] | None, Option("-D", metavar="NAME[=VALUE]", help="Passed to flang.")]
CppOption = Annotated[bool, Option("-cpp", "--cpp", help="Passed to flang.")]
FileArgument = Annotated[Path, Argument(help="MLIR or Fortran; - reads MLIR from standard input.")]
CompilerOption = Annotated[CompilerChoice, Option(help="The CUDA compiler.")]


@dataclass(frozen=True)
class FinishedJob:
    findings: Findings
    # None unless the job succeeded.
    output: str | None
    read_artifact: Callable[[Kernel, ArtifactKind], bytes]


def build_flang_flags(include: list[str] | None, define: list[str] | None, cpp: bool) -> list[str]:
    return [*(f"-I{x}" for x in include or []), *(f"-D{x}" for x in define or []), *(["-cpp"] if cpp else [])]


def run_to_completion(request: JobRequest, server: str | None) -> AbstractContextManager[FinishedJob]:
    return _run_on_server(request, server) if server else _run_in_process(request)


def _describe_activity(request: JobRequest) -> str:
    return "Running" if request.run else "Compiling"


def read_input(file: Path, flang: str | None, flags: list[str]) -> tuple[str, str, dict[str, str]]:
    """The `filename`, `source` and `files` of a job request."""
    files = {}
    if file == Path("-"):
        filename, data = "<stdin>", sys.stdin.buffer.read()
    elif is_fortran(file):
        lowered = lower_fortran(file, flang, flags)
        filename, data, files = f"{file}.mlir", lowered.hlfir, decode_attached_files(lowered.sources)
    else:
        filename, data = str(file), file.read_bytes()
    try:
        return filename, decode_source(data, filename), files
    except NotTextError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(EXIT_FAILURE) from None


def lower_fortran(file: Path, flang: str | None, flags: list[str], module_directory: Path | None = None) -> LoweredFile:
    """Prints the front end's diagnostics, and exits after an error."""
    try:
        lowered = lower_file(file, flags, flang, module_directory)
    except FrontEndError as error:
        sys.stderr.write(error.flang_stderr.decode(errors="replace"))
        if error.location is None:
            exit_with_error(error)
        print(f"{error.location}: error: {error}", file=sys.stderr)
        raise typer.Exit(EXIT_FAILURE) from None
    sys.stderr.write(lowered.warnings.decode(errors="replace"))
    return lowered


def decode_attached_files(sources: dict[str, bytes]) -> dict[str, str]:
    """The Fortran files that diagnostics quote. Neither a name nor a file need be UTF-8, but a job is."""
    return {
        name.encode(errors="replace").decode(): content.decode(errors="replace")
        for name, content in islice(sources.items(), _MAX_ATTACHED_FILES)
    }


@contextmanager
def _run_in_process(request: JobRequest) -> Iterator[FinishedJob]:
    with show_spinner(f"{_describe_activity(request)} {request.filename}"):
        if not sys.flags.dev_mode:  # The job reports a fault of ours itself, so its traceback need not be shown.
            logging.getLogger("accforge").addHandler(logging.NullHandler())
        settings = Settings()
        result = execute_job(request, settings.max_nesting, limits=settings.run_limits)
    output = None if result.failure or result.output is None else result.read_blob(result.output).decode()
    yield FinishedJob(result, output, lambda kernel, kind: result.read_blob(kernel.artifacts[kind]))


@contextmanager
def _run_on_server(request: JobRequest, server: str) -> Iterator[FinishedJob]:

    with Client(server) as client:
        with show_spinner(f"{_describe_activity(request)} {request.filename} on {server}"):
            job = client.submit(request)
        if job.status == "cancelled":
            exit_with_error(f"job {job.id} was cancelled")
        yield FinishedJob(job, None if job.failure else job.output, client.artifact)


def print_findings(findings: Findings, file: Path, verbose: bool, quiet: bool) -> None:
    remarks = [item for item in findings.diagnostics if item.severity == "remark" and not quiet]
    lines: list[object] = (
        [*format_remarks_by_procedure(remarks, file)] if is_fortran(file) else [*remarks] if verbose else []
    )
    for line in (*lines, *(findings.kernels if verbose else ())):
        print(line, file=sys.stderr)
    sys.stderr.write(findings.log)
