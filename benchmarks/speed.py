"""Measure accforge beside its peers in one run, and print a Markdown table. docs/users/speed.md describes each row."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import library_benchmarks
import server_benchmarks
from comparison import TABLE_HEADER, Comparison, describe_hardware
from server_benchmarks import BenchmarkContext

_ROOT = Path(__file__).resolve().parents[1]
_PROGRAMS = _ROOT.parent / "shared" / "programs"
_KERNEL_ROW = 9

ROWS: dict[int, Callable[[BenchmarkContext], Iterable[Comparison]]] = {
    1: server_benchmarks.measure_round_trip,
    2: server_benchmarks.measure_cached_round_trip,
    3: server_benchmarks.measure_incremental_compile,
    4: library_benchmarks.measure_read_and_print,
    5: library_benchmarks.measure_scaling,
    6: server_benchmarks.measure_mlir_to_cubin,
    7: server_benchmarks.measure_fortran_to_cubin,
    8: server_benchmarks.measure_remote_opt,
}


def _find_input(preferred: str, example: str) -> Path:
    """The table names the file that it got."""
    return _PROGRAMS / preferred if (_PROGRAMS / preferred).exists() else _ROOT / "examples" / example


def _parse_row_numbers(text: str) -> list[int]:
    numbers = [int(number) for number in text.split(",")]
    if not set(numbers) <= {*ROWS, _KERNEL_ROW}:
        raise argparse.ArgumentTypeError(f"the rows are 1 to {_KERNEL_ROW}")
    return numbers


def _parse_positive_int(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="time only POST to cubin, on these MLIR or Fortran files")
    parser.add_argument("--rows", type=_parse_row_numbers, metavar="1,2,...", help="default: all")
    parser.add_argument("--rounds", type=_parse_positive_int, help="default: each row's own")
    parser.add_argument("--target", default="sm_90")
    parser.add_argument(
        "--mlir", type=Path, default=_find_input("saxpy.mlir", "smooth.mlir"), help="for rows 1, 2, 6 and 8"
    )
    parser.add_argument("--fortran", type=Path, default=_find_input("f_jacobi.f90", "jacobi.f90"), help="for row 7")
    return parser.parse_args()


def _print_row(number: int, measure: Callable[[], Iterable[Comparison]]) -> bool:
    """False if a peer is missing or fails. The other rows are still worth having then."""
    try:
        for comparison in measure():
            print(comparison.format_row(number), flush=True)
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        print(f"| {number} | Not measured: {error} |" + " |" * 6, flush=True)
        return False
    return True


def _print_kernel_row() -> bool:
    print(f"\nRow {_KERNEL_ROW}, the kernels:\n", flush=True)
    return subprocess.run([sys.executable, "-m", "kernels"], cwd=_ROOT / "benchmarks", check=False).returncode == 0


def main() -> None:
    arguments = _parse_arguments()
    numbers = arguments.rows or ([] if arguments.files else [*ROWS, _KERNEL_ROW])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    print(f"{describe_hardware()}.\n\n{TABLE_HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        context = BenchmarkContext(
            arguments.mlir, arguments.fortran, arguments.target, arguments.rounds, Path(directory), stack
        )
        measured = [_print_row(number, partial(ROWS[number], context)) for number in numbers if number in ROWS]
        if arguments.files:
            measured.append(
                _print_row(6, lambda: map(partial(server_benchmarks.measure_file_to_cubin, context), arguments.files))
            )
    if _KERNEL_ROW in numbers:
        measured.append(_print_kernel_row())
    sys.exit(not all(measured))


if __name__ == "__main__":
    main()
