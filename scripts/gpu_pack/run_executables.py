#!/usr/bin/env python3
"""Run the prebuilt Fortran tests, then time each pattern beside its CUDA peer. Needs Python 3.10 or newer."""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent
_TEST_TIMEOUT = 60
_MAX_PARALLEL_TESTS = 4
# A timing is the best of up to three runs. No run starts after this many seconds have been measured.
_TIMING_BUDGET = 1.5


@dataclass(frozen=True)
class Case:
    executable: str
    stdin: str
    # None for a self-checking program, which reports through its exit status.
    expected: str | None = None
    tolerance: float = 0
    # A pattern prints its name, its seconds and a checksum. Any argument selects its small size.
    is_pattern: bool = False

    @property
    def name(self) -> str:
        return f"{self.executable} {self.stdin}".strip()


class RunError(Exception):
    pass


def run_executable(argv: list[str], device: str, timeout: float, stdin: str = "") -> str:
    library_path = os.pathsep.join(filter(None, (str(ROOT / "lib"), os.environ.get("LD_LIBRARY_PATH"))))
    environment = os.environ | {"ACC_DEVICE_TYPE": device, "LD_LIBRARY_PATH": library_path}
    process = subprocess.run(
        argv, cwd=ROOT, env=environment, input=stdin, capture_output=True, errors="replace", timeout=timeout
    )
    if process.returncode != 0:
        raise RunError(f"exit status {process.returncode}: {process.stdout[-600:]}{process.stderr[-600:]}")
    return process.stdout


def check_case(case: Case, device: str) -> str | None:
    """Return a description of the failure, or None."""
    from program_output import find_output_difference  # This module exists only in the archive.

    argv = [f"bin/{case.executable}", *(["small"] if case.is_pattern else [])]
    try:
        actual = run_executable(argv, device, _TEST_TIMEOUT, case.stdin)
    except (RunError, subprocess.TimeoutExpired) as error:
        return str(error)
    if case.expected is None:
        return None
    outputs = [output.split()[-1] if case.is_pattern else output for output in (actual, case.expected)]
    difference: str | None = find_output_difference(*outputs, case.tolerance)
    return difference


def measure_command(argv: list[str], timeout: float) -> tuple[float, float]:
    """Return the lowest time in seconds and its checksum."""
    results: list[tuple[float, float]] = []
    while len(results) < 3 and sum(seconds for seconds, _ in results) < _TIMING_BUDGET:
        seconds, checksum = run_executable(argv, "nvidia", timeout).split()[-2:]
        results.append((float(seconds), float(checksum)))
    return min(results)


def time_pattern(case: Case, timeout: float) -> str | None:
    """Print one table row. Return a description of the failure, or None. Slowness is not a failure."""
    try:
        peer_seconds, expected = measure_command(["./peers", case.executable], timeout)
        seconds, checksum = measure_command([f"bin/{case.executable}"], timeout)
    except subprocess.TimeoutExpired as error:
        print(f"| {case.name} | {error} |", flush=True)
        return None
    except RunError as error:
        return str(error)
    print(f"| {case.name} | {seconds:.4f} | {peer_seconds:.4f} | {seconds / peer_seconds:.2f} |", flush=True)
    is_correct = math.isclose(checksum, expected, rel_tol=case.tolerance)
    return None if is_correct else f"checksum is {checksum}, the CUDA peer's is {expected}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="nvidia", choices=("nvidia", "emulator", "host"))
    parser.add_argument("--only", default="", help="a regular expression for the names of the cases")
    parser.add_argument("--no-timing", action="store_true", help="skip the patterns at full size")
    parser.add_argument("--timeout", type=float, default=12, help="seconds for one pattern at full size")
    options = parser.parse_args()
    cases = [Case(**fields) for fields in json.loads((ROOT / "cases.json").read_text())]
    cases = [case for case in cases if re.search(options.only, case.name)]
    patterns = [case for case in cases if case.is_pattern and options.device == "nvidia" and not options.no_timing]
    nvcc = ["nvcc", "-O3", "-std=c++17", "-arch=native", "peers.cu", "-o", "peers"]
    peer_build = subprocess.Popen(nvcc, cwd=ROOT) if patterns else None

    with ThreadPoolExecutor(_MAX_PARALLEL_TESTS) as pool:
        failures = list(pool.map(lambda case: check_case(case, options.device), cases))
    results = list(zip(cases, failures, strict=True))
    if peer_build is not None:
        if peer_build.wait() != 0:
            sys.exit("nvcc failed to compile peers.cu")
        print("| Pattern | accforge-fc, s | CUDA, s | Ratio |\n|---|---|---|---|")
        results += [(case, time_pattern(case, options.timeout)) for case in patterns]

    messages = [f"FAIL {case.name}: {failure}" for case, failure in results if failure is not None]
    print(*messages, f"{len(results) - len(messages)} passed, {len(messages)} failed", sep="\n")
    sys.exit(1 if messages or not results else 0)


if __name__ == "__main__":
    main()
