"""Generated programs give the results of the same source without OpenACC; see `support/fortran_generator`.

`ACCFORGE_TEST_SEEDS=100:150` selects that range of seeds in place of the fixed ones.
"""

import os

import pytest

from support.fc import DEVICE_PARAMETERS, build_executable, get_program_output
from support.fortran_generator.program import generate_sources

SEEDS = range(*map(int, os.environ.get("ACCFORGE_TEST_SEEDS", "0:2").split(":")))


@pytest.fixture(scope="module", params=SEEDS, ids="seed{}".format)
def program(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp(f"seed{request.param}")
    for name, text in zip(("cases.f90", "main.f90"), generate_sources(request.param), strict=True):
        (directory / name).write_text(text)
    build_executable(directory, "-O2", "-c", "cases.f90", name="cases.o")
    build_executable(directory, "-fno-openacc", "-c", "main.f90", name="main.o")
    return build_executable(directory, "cases.o", "main.o")


@pytest.mark.parametrize("device", DEVICE_PARAMETERS)
def test_results_equal_reference(program, device):
    assert get_program_output(program, device) == "PASS\n"


def test_results_equal_reference_in_random_thread_order(program):
    assert get_program_output(program, "emulator", ACCFORGE_SEED="1") == "PASS\n"
