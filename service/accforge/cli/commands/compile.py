"""`accforge compile`: one job, in this process or on a server."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from accforge.cli.commands.job_options import (
    CompilerOption,
    CppOption,
    DefineOption,
    FileArgument,
    FinishedJob,
    FlangOption,
    IncludeOption,
    LabelOption,
    PipelineOption,
    QuietOption,
    ServerOption,
    VerboseOption,
    build_flang_flags,
    print_findings,
    read_input,
    run_to_completion,
)
from accforge.cli.common import EXIT_FAILURE, EXIT_USAGE, exit_on_error, exit_with_error, parse_labels
from accforge.common.targets import DEFAULT_TARGET
from accforge.jobs.models import ARTIFACT_SUFFIXES
from accforge.jobs.request import DEFAULT_PIPELINE, JobOptions, JobRequest, SyntaxChoice

Emit = Literal["mlir", "cuda", "ptx", "cubin", "manifest"]


def compile_file(
    file: FileArgument,
    output: Annotated[Path | None, Option("--output", "-o", help="Write here, not to standard output.")] = None,
    emit: Annotated[Emit | None, Option(help="What to write. Default: by the output's suffix, else mlir.")] = None,
    pipeline: PipelineOption = DEFAULT_PIPELINE,
    target: Annotated[
        str | None, Option("--target", "-t", help=f"Compile the kernels for this architecture ({DEFAULT_TARGET}).")
    ] = None,
    compiler: CompilerOption = "auto",
    syntax: Annotated[SyntaxChoice, Option(help="The spelling of acc in the output.")] = "auto",
    generic: Annotated[bool, Option("--generic", help="Print ops in generic form.")] = False,
    debuginfo: Annotated[bool, Option("--debuginfo", help="Print locations.")] = False,
    allow_unregistered: Annotated[bool, Option("--allow-unregistered-dialect", help="Keep unknown ops.")] = False,
    verbose: VerboseOption = False,
    quiet: QuietOption = False,
    server: ServerOption = None,
    label: LabelOption = None,
    cache: Annotated[bool, Option(help="Let the server answer from its cache.")] = True,
    flang: FlangOption = None,
    include: IncludeOption = None,
    define: DefineOption = None,
    cpp: CppOption = False,
) -> None:
    """Compile one file to MLIR, CUDA C++, PTX or a cubin."""
    emit = emit or _infer_emit_kind(output)
    if emit == "cubin" and output is None and sys.stdout.isatty():
        exit_with_error("a cubin is binary; name a file with -o", EXIT_USAGE)
    with exit_on_error():
        filename, source, files = read_input(file, flang, build_flang_flags(include, define, cpp))
        options = JobOptions(
            print_debuginfo=debuginfo,
            print_generic=generic,
            allow_unregistered_dialect=allow_unregistered,
            syntax=syntax,
            compiler=compiler,
            cache=cache,
        )
        targets = [target or DEFAULT_TARGET] if target or emit != "mlir" else []
        request = JobRequest(
            source=source,
            filename=filename,
            files=files,
            pipeline=pipeline,
            targets=targets,
            options=options,
            labels=parse_labels(label),
        )
        with run_to_completion(request, server) as finished_job:
            print_findings(finished_job.findings, file, verbose, quiet)
            content = _get_output_content(finished_job, emit)
        if output is None or output == Path("-"):
            sys.stdout.buffer.write(content)
        else:
            output.write_bytes(content)


def _infer_emit_kind(output: Path | None) -> Emit:
    return next((kind for kind, suffix in ARTIFACT_SUFFIXES.items() if output and output.suffix == suffix), "mlir")


def _get_output_content(finished_job: FinishedJob, emit: Emit) -> bytes:
    kernels = finished_job.findings.kernels
    if finished_job.output is None:
        raise typer.Exit(EXIT_FAILURE)
    if emit == "mlir":
        return finished_job.output.encode()
    if not kernels:
        exit_with_error("the pipeline's output holds no kernel")
    if emit == "manifest":
        return b"[\n" + b",\n".join(finished_job.read_artifact(kernel, emit).strip() for kernel in kernels) + b"\n]\n"
    return finished_job.read_artifact(kernels[0], emit)
