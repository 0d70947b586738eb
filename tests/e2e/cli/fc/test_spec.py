"""The programs in spec/ follow the OpenACC specification clause by clause. Each checks its own results.

A program names each check that fails on its standard output, and ends with a status other than 0.
"""

from pathlib import Path

import pytest

from support.fc import DEVICE_PARAMETERS, build_executable, get_program_output, run_fc

PROGRAMS = sorted(Path(__file__).with_name("spec").glob("*.F90"))


@pytest.fixture(scope="module", params=PROGRAMS, ids=lambda path: path.stem)
def program(request, tmp_path_factory):
    return build_executable(tmp_path_factory.mktemp(request.param.stem), "-fopenacc", request.param)


@pytest.mark.parametrize("device", DEVICE_PARAMETERS)
def test_every_check_passes(program, device):
    get_program_output(program, device)


def test_default_none_requires_clause_for_variable(tmp_path, capfd):
    loop = "!$acc parallel loop default(none) copy(a)\ndo i = 1, n\na(i) = scale\nend do"
    (tmp_path / "fill.f90").write_text(f"integer, parameter :: n = 9\nreal :: a(n), scale\n{loop}\nend\n")
    assert run_fc(tmp_path, "-fopenacc", "-c", "fill.f90") != 0
    assert "requires that 'scale' must be listed" in capfd.readouterr().err
