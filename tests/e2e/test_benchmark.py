"""The benchmark command runs and reports correctly. No test here depends on timing."""

import re
import subprocess
import sys

import pytest

from support.tools import ROOT, find_llvm_tool


def run_benchmark(script, *arguments):
    command = [sys.executable, ROOT / "benchmarks" / script, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_large_module_has_200_different_functions_in_20000_lines():
    find_llvm_tool("flang")
    module = run_benchmark("fortran_generator.py")
    functions = re.findall(r"^  func\.func @_QP(\w+)(\(.*?)^  }", module, re.MULTILINE | re.DOTALL)
    assert len({body.replace(name, "") for name, body in functions}) == 200
    assert 20_000 <= module.count("\n") < 21_000


def test_selected_rows_are_printed_with_ratios():
    find_llvm_tool("mlir-opt")
    rows = [line.split(" | ") for line in run_benchmark("speed.py", "--rows=2,8", "--rounds=1").splitlines()[4:]]
    assert [(row[0], row[6]) for row in rows] == [("| 2", "≤ 0.25"), ("| 8", "≤ 3")]
    for row in rows:
        actual, reference = (float(row[column].removesuffix(" ms").replace(",", "")) for column in (2, 4))
        assert float(row[5]) == pytest.approx(actual / reference, rel=0.03, abs=0.01)
