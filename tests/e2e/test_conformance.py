"""LLVM's tests and the invalid inputs in the shared directory, run by its checkers against the installed command."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.tools import ROOT, find_llvm_tool, get_shared_path

OPT = Path(sys.executable).with_name("accforge-opt")
CONFORMANCE_DIRECTORY = ROOT.parent / "shared" / "conformance"
NAMES = sorted(path.name for path in CONFORMANCE_DIRECTORY.glob("*") if path.suffix in (".mlir", ".fir"))


def run_checker(checker, *arguments):
    command = [sys.executable, get_shared_path(checker), OPT, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("name", NAMES)
def test_an_upstream_test_passes(name):
    find_llvm_tool("FileCheck")
    run_checker("check-conformance", CONFORMANCE_DIRECTORY / name, "--verbose")


def test_invalid_files_get_an_error_at_their_line():
    run_checker("check-invalid")
