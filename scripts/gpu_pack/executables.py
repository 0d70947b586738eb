"""Stage the Fortran tests as prebuilt executables, with a manifest of their inputs and expected outputs."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from gpu_pack.run_executables import Case
from gpu_pack.shared_libraries import copy_shared_libraries
from support.fc import build_executable
from support.fortran import run_command
from support.fortran_generator.program import generate_program
from support.sample_program import PROJECT_CALLS, join_project_samples
from support.self_checking import find_programs
from support.tools import ROOT, find_llvm_tool

_TESTS = ROOT / "tests" / "e2e" / "cli" / "fc"


@dataclass(frozen=True)
class Program:
    name: str
    compiler_arguments: Sequence[str | Path]
    # The standard input of each run.
    inputs: Sequence[str] = ("\n",)
    # The relative tolerance for a comparison with a build without OpenACC. None for a self-checking program.
    tolerance: float | None = None
    is_pattern: bool = False


def stage_executables(root: Path, patterns_directory: Path, seed_count: int) -> None:
    (root / "bin").mkdir()
    with tempfile.TemporaryDirectory() as source_directory, ProcessPoolExecutor() as pool:
        programs = [
            *_iter_test_programs(Path(source_directory), seed_count),
            *_iter_pattern_programs(patterns_directory),
        ]
        cases = [case for cases in pool.map(partial(_build_program, root / "bin"), programs) for case in cases]
    copy_shared_libraries((root / "bin").iterdir(), root / "lib")
    (root / "cases.json").write_text(json.dumps([asdict(case) for case in cases]))
    if (peers := patterns_directory / "peers.cu").exists():
        shutil.copyfile(peers, root / peers.name)
    shutil.copy(ROOT / "tests" / "support" / "program_output.py", root)
    shutil.copy(Path(__file__).with_name("run_executables.py"), root / "run")


def _iter_test_programs(source_directory: Path, seed_count: int) -> Iterator[Program]:
    samples = source_directory / "samples.f90"
    samples.write_text(join_project_samples())
    yield Program("samples", [samples], list(PROJECT_CALLS), tolerance=1e-5)
    yield Program("library", sorted((_TESTS / "library").glob("*.f*")))
    project = ROOT / "examples" / "fortran-project"
    sources = [project / f"{name}.f90" for name in ("plate", "stencil", "solver", "report", "heat")]
    yield Program("heat", ["-O2", *sources], tolerance=1e-5)
    for program in (*find_programs(_TESTS / "spec"), *find_programs(_TESTS / "correctness")):
        if "nvidia" in program.devices:
            yield Program(program.name, program.compiler_arguments)
    for seed in range(seed_count):
        generated = source_directory / f"seed{seed}.f90"
        generated.write_text(generate_program(seed))
        yield Program(generated.stem, [generated])


def _iter_pattern_programs(directory: Path) -> Iterator[Program]:
    for source in sorted(directory.glob("*.f90")):
        yield Program(source.stem, ["-O2", source], tolerance=1e-6, is_pattern=True)


def _build_program(output_directory: Path, program: Program) -> list[Case]:
    with tempfile.TemporaryDirectory() as build_directory:
        executable = build_executable(build_directory, *program.compiler_arguments)
        subprocess.run(["strip", "-o", output_directory / program.name, executable], check=True)
        if program.tolerance is None:
            return [Case(program.name, stdin) for stdin in program.inputs]
        run_command([find_llvm_tool("flang"), *program.compiler_arguments, "-o", "reference"], build_directory)
        command = ["./reference", "small"] if program.is_pattern else ["./reference"]
        outputs = {stdin: run_command(command, build_directory, stdin) for stdin in program.inputs}
    return [Case(program.name, *item, program.tolerance, program.is_pattern) for item in outputs.items()]
