"""A program around each Fortran sample prints, on every device, what gfortran's build prints."""

import pytest

from support.fc import DEVICE_PARAMETERS, build_from_source, get_gfortran_output, get_program_output
from support.fortran import run_command
from support.program_output import find_output_difference
from support.sample_program import EXAMPLES, PROJECT_CALLS, join_project_samples, join_samples
from support.tools import ROOT, get_shared_path

SHARED = {
    "f_axpy_sum": "call axpy_sum(2d0, x, y, change)",
    "f_jacobi": "call jacobi(20, 12, 4, x, z, change); z = 0",
    "f_matmul": "call multiply(20, 10, 12, x, y, z)",
    "f_particles": "call particles(n, x)",
    "f_select": "call keep_even(n, k, kept, total); k(1:2) = [sum(kept), maxval(kept)]",
}


def build_comparison(directory, source, first_sample):
    """Returns a function from a sample and a device to the first difference from gfortran's output, or None."""
    executable = build_from_source(directory, source, "-fopenacc")
    get_gfortran_output(directory, "program.f90", "-ffree-line-length-none", stdin=first_sample)
    return lambda name, device: find_output_difference(
        get_program_output(executable, device, name), run_command(["./program"], directory / "gfortran", name), 1e-5
    )


@pytest.fixture(scope="module")
def compare_project_sample(tmp_path_factory):
    return build_comparison(tmp_path_factory.mktemp("project"), join_project_samples(), "jacobi")


@pytest.fixture(scope="module")
def compare_shared_sample(tmp_path_factory):
    sources = [get_shared_path("programs", f"{name}.f90").read_text() for name in SHARED]
    source = join_samples(sources, SHARED, uses="use axpy_sum_mod, only: axpy_sum")
    return build_comparison(tmp_path_factory.mktemp("shared"), source, "f_axpy_sum")


@pytest.mark.parametrize("device", DEVICE_PARAMETERS)
@pytest.mark.parametrize("name", PROJECT_CALLS)
def test_project_sample_matches_gfortran(compare_project_sample, name, device):
    assert compare_project_sample(name, device) is None


@pytest.mark.parametrize("device", DEVICE_PARAMETERS)
@pytest.mark.parametrize("name", SHARED)
def test_shared_sample_matches_gfortran(compare_shared_sample, name, device):
    assert compare_shared_sample(name, device) is None


def test_every_example_is_a_sample():
    assert {path.stem for path in (ROOT / "examples").glob("*.f90")} == set(EXAMPLES)


@pytest.mark.parametrize("actual", ["1.1 7", "1.0 8", "1.0", "NaN 7", "1.0 7.0"])
def test_comparison_reports_a_difference(actual):
    assert find_output_difference(actual, "1.0D0 7", 1e-5) is not None
