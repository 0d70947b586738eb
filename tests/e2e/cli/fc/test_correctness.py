"""The programs in correctness/ check their own results and print PASS; see `support/self_checking.py`."""

from functools import cache

import pytest

from support.fc import DEVICE_PARAMETERS, build_executable, get_program_output
from support.self_checking import find_programs
from support.tools import ROOT

CASES = [
    pytest.param(program, *device.values, marks=device.marks, id=f"{program.name}-{device.values[0]}")
    for program in find_programs(ROOT / "tests" / "e2e" / "cli" / "fc" / "correctness")
    for device in DEVICE_PARAMETERS
    if device.values[0] in program.devices
]


@pytest.fixture(scope="module")
def build_once(tmp_path_factory):
    return cache(lambda program: build_executable(tmp_path_factory.mktemp(program.name), *program.compiler_arguments))


@pytest.mark.parametrize(("program", "device"), CASES)
def test_program_passes(build_once, program, device):
    assert "PASS" in get_program_output(build_once(program), device)
