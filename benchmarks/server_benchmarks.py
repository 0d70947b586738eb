"""The rows that time a warm server through the Python client, from the request to the whole reply."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import fortran_generator
from comparison import Comparison, create_command_action, measure_interleaved
from fortran_generator import find_llvm_tool
from server_process import ServerClient, start_server

from accforge.fortran.flang import is_fortran
from accforge.fortran.lowering import lower_file
from accforge.jobs.models import Job
from accforge.jobs.request import JobOptions, JobRequest

PASS = "acc-implicit-data"
_GFORTRAN = ["gfortran", "-O2", "-fopenacc", "-foffload=nvptx-none", "-foffload-options=-misa=sm_80"]


@dataclass
class BenchmarkContext:
    """What the rows share."""

    mlir: Path
    fortran: Path
    target: str
    # None leaves the number to each row.
    rounds: int | None
    directory: Path
    stack: ExitStack

    @cached_property
    def client(self) -> ServerClient:
        log = self.stack.enter_context((self.directory / "log").open("w"))
        return self.stack.enter_context(start_server(self.directory, log))

    def submit_job(self, request: JobRequest, *, cached: bool | None = False) -> Job:
        job = self.client.submit(request)
        if job.status != "succeeded" or cached not in (None, job.cached):
            sys.exit(f"{request.filename}: {job.status}, and {'' if job.cached else 'not '}cached\n{job.log}")
        return job

    def compile_cubins(self, source: str, filename: str) -> Job:
        options = JobOptions(compiler="nvrtc", cache=False)
        job = self.submit_job(JobRequest(source=source, filename=filename, targets=[self.target], options=options))
        if not [self.client.artifact(kernel, "cubin") for kernel in job.kernels]:
            sys.exit(f"{filename} gave no kernel")
        return job


def measure_round_trip(context: BenchmarkContext) -> Iterator[Comparison]:
    request = _build_single_pass_request(context.mlir, cache=False)
    measured, baseline = measure_interleaved(
        context.rounds or 51,
        lambda: context.submit_job(request),
        create_command_action(_build_mlir_opt_command(context.mlir)),
    )
    yield Comparison(
        f"Round trip of `{PASS}` on `{context.mlir.name}`, uncached", "`mlir-opt`", measured, baseline, 0.8
    )


def measure_cached_round_trip(context: BenchmarkContext) -> Iterator[Comparison]:
    context.submit_job(request := _build_single_pass_request(context.mlir, cache=True), cached=None)
    baseline_action = create_command_action(_build_mlir_opt_command(context.mlir))
    measured, baseline = measure_interleaved(
        context.rounds or 51, lambda: context.submit_job(request, cached=True), baseline_action
    )
    yield Comparison("The same request again, cached", "`mlir-opt`", measured, baseline, 0.25)


def measure_incremental_compile(context: BenchmarkContext) -> Iterator[Comparison]:
    """Each round rewrites one more subroutine, so no module and no changed function has been seen before."""
    rounds, count = context.rounds or 5, fortran_generator.FUNCTION_COUNT
    subroutines = [fortran_generator.generate_subroutine(number) for number in range(count)]
    modules = [fortran_generator.lower_source("".join(subroutines))]
    for edit in range(1, rounds + 2):
        subroutines[37 * edit % count] = fortran_generator.generate_subroutine(37 * edit % count, seed=edit)
        modules.append(fortran_generator.lower_source("".join(subroutines)))
    (module_path := context.directory / "varied.mlir").write_text(modules[0])
    requests = (JobRequest(source=module, filename=module_path.name, pipeline=PASS) for module in modules)
    context.submit_job(next(requests))
    baseline_action = create_command_action([find_llvm_tool("fir-opt"), f"--{PASS}", module_path])
    measured, baseline = measure_interleaved(rounds, lambda: context.submit_job(next(requests)), baseline_action)
    yield Comparison(
        f"`{PASS}` on {count} functions, after one changed", "`fir-opt` on the whole", measured, baseline, 1.0
    )


def measure_mlir_to_cubin(context: BenchmarkContext) -> Iterator[Comparison]:
    yield measure_file_to_cubin(context, context.mlir, 0.2)


def measure_file_to_cubin(context: BenchmarkContext, path: Path, max_ratio: float | None = None) -> Comparison:
    source = lower_file(path).hlfir.decode() if is_fortran(path) else path.read_text()
    (context.directory / "kernel.cu").write_bytes(
        context.client.artifact(context.compile_cubins(source, path.name).kernels[0], "cuda")
    )
    nvcc = create_command_action(["nvcc", "-cubin", f"-arch={context.target}", "kernel.cu"], context.directory)
    measured, baseline = measure_interleaved(
        context.rounds or 11, lambda: context.compile_cubins(source, path.name), nvcc
    )
    return Comparison(f"POST to cubin, `{path.name}`, uncached", "`nvcc -cubin`", measured, baseline, max_ratio)


def measure_fortran_to_cubin(context: BenchmarkContext) -> Iterator[Comparison]:
    """gfortran compiles for the device only when it links, so it gets an empty main program too."""
    path = context.fortran
    (context.directory / "whole.f90").write_text(f"{path.read_text()}\nprogram main\nend program\n")

    def run_flang() -> str:
        return lower_file(path).hlfir.decode()

    source = run_flang()
    measured, with_flang, baseline = measure_interleaved(
        context.rounds or 7,
        lambda: context.compile_cubins(source, path.name),
        lambda: context.compile_cubins(run_flang(), path.name),
        create_command_action([*_GFORTRAN, "-no-pie", "whole.f90"], context.directory),
    )
    yield Comparison(f"POST to cubin, `{path.name}`, uncached", "`gfortran`, offloaded", measured, baseline, 0.6)
    yield Comparison("The same, with flang's run before it", "`gfortran`, offloaded", with_flang, baseline, None)


def measure_remote_opt(context: BenchmarkContext) -> Iterator[Comparison]:
    opt = Path(sys.executable).with_name("accforge-opt")
    command = create_command_action([opt, f"--server={context.client.url}", f"--{PASS}", context.mlir])
    measured, baseline = measure_interleaved(
        context.rounds or 21, command, create_command_action(_build_mlir_opt_command(context.mlir))
    )
    yield Comparison("`accforge-opt --server`, start to exit, cached", "`mlir-opt`", measured, baseline, 3)


def _build_single_pass_request(path: Path, *, cache: bool) -> JobRequest:
    return JobRequest(source=path.read_text(), filename=path.name, pipeline=PASS, options=JobOptions(cache=cache))


def _build_mlir_opt_command(path: Path) -> list[str | Path]:
    return [find_llvm_tool("mlir-opt"), f"--{PASS}", path]
