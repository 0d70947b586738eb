"""Fortran's host code, dummy arguments and data clauses."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.opt import run_opt
from support.run import run_expecting_failure, run_program
from support.tools import find_llvm_tool, lower_fortran

SOURCE = Path(__file__).with_name("host_code.f90").read_text()


def lower_entry_source(entry):
    module, *procedures = SOURCE.split("\n\n")
    [procedure] = [text for text in procedures if f" {entry.removeprefix('_QP')}(" in text.partition("\n")[0]]
    return lower_fortran(f"{module if 'use m' in procedure else ''}\n{procedure}\n")


def run_entry(entry, *args):
    return [value.tolist() for value in run_program(lower_entry_source(entry), f"_QP{entry}", args).args]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("every_other", [2, 2, 1]),
        ("allocatables", [6, 7, 8]),
        ("allocations", [11, 12, 13]),
        ("components", [11, 22, 33]),
        ("declared", [21, 22, 23]),
        ("declared_locally", [2, 4, 6]),
        ("not_declared", [111, 112, 113]),
        ("optionals", [13, 24, 35]),
        ("device_addresses", [-1, -2, -3]),
    ],
)
def test_data_clauses(entry, expected):
    assert run_entry(entry, [1, 2, 3]) == [expected]


def test_sections_in_two_dimensions():
    b = np.arange(9).reshape(3, 3)
    assert run_entry("sections", 5, np.zeros((4, 3)), b)[1] == [[0, 0, 0], [0, 4, 5], [0, 7, 8], [0, 0, 0]]


def test_an_assumed_size_array():
    assert run_entry("assumed_size", 2, [[1, 2, 3], [0, 0, 0]])[1] == [[1, 2, 3], [1, 2, 0]]


def test_allocatable_logical_and_complex_arguments():
    assert run_entry("regrow", [3, 4], True, [1, 2]) == [[7, 7, 7], False, [-3, 4]]


@pytest.mark.parametrize(
    ("entry", "args", "kind", "message"),
    [
        ("_QPelement", [3, [1, 2, 3], 0], "input", "argument 1 ('a') is declared with 4 elements in dimension 1"),
        ("_QPsections", [3, [[0] * 3] * 3, [[0]]], "input", "('a') is declared with 2 elements in dimension 1"),
        ("_QPelement", [2**31, [1], 0], "input", "argument 0 ('n') must be from -2147483648 to 2147483647"),
        ("_QPelement", [1, [1, 2, 3], 2], "runtime", "the subscript 2 is outside the bounds 0:1"),
        ("_QPunsized", [[1, 2, 3], 4], "runtime", "memory"),
        ("_QPreads", [1], "unsupported", "input and output"),
        ("element", [], "input", "the nearest is '_QPelement'"),
    ],
)
def test_invalid_runs_are_rejected(entry, args, kind, message):
    actual_kind, error = run_expecting_failure(lower_entry_source(entry), entry, args)
    assert actual_kind == kind
    assert message in error.message
    assert error.line or entry == "element"


def test_flang_compiles_the_lowered_host_code(tmp_path):
    lowered = run_opt(lower_fortran(SOURCE), "--acc-to-gpu", "--acc-to-runtime-calls")
    start = lowered.index("  gpu.module")
    (tmp_path / "host.mlir").write_text(lowered[:start] + lowered[lowered.index("\n  }\n", start) + 5 :])
    command = [find_llvm_tool("flang"), "-fc1", "-emit-llvm", "host.mlir", "-o", "-"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[:2000]
    assert "call void @accforge_launch(" in result.stdout
