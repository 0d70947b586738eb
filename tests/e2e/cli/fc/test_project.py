"""examples/fortran-project, unchanged, under Make and CMake."""

import os
import shutil
import subprocess

import pytest

from support.fc import ACCFORGE_FC, DEVICES, find_gfortran, get_program_output, run_executable
from support.tools import ROOT, find_llvm_tool


def copy_project(directory):
    find_llvm_tool("flang")
    products = shutil.ignore_patterns("*.o", "*.mod", "heat", "build")
    return shutil.copytree(ROOT / "examples" / "fortran-project", directory / "a project", ignore=products)


def run_tool(directory, *command, **variables):
    if shutil.which(command[0]) is None:
        pytest.skip(f"{command[0]} is not installed")
    env = {name: value for name, value in os.environ.items() if not name.startswith(("ACCFORGE_", "MAKE"))}
    result = subprocess.run(command, cwd=directory, env=env | variables, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    project = copy_project(tmp_path_factory.mktemp("gfortran"))
    run_tool(project, "make", f"FC={find_gfortran()}")
    return run_tool(project, str(project / "heat")).stdout


def assert_runs_on_every_device(program, expected):
    assert "step  40: largest change" in expected
    for device in DEVICES:
        assert get_program_output(program, device) == expected
    log = run_executable(program, "emulator", ACCFORGE_NOTIFY="1").stderr.splitlines()
    launches = [line for line in log if line.startswith("accforge: launch")]
    assert len(launches) >= 80
    assert "solver.f90:15" in launches[0]


def test_make_builds_project_in_process(tmp_path, expected):
    project = copy_project(tmp_path)
    assert run_tool(project, "make", "-j4", f"FC={ACCFORGE_FC}").stderr == ""
    assert_runs_on_every_device(project / "heat", expected)


def test_cmake_builds_project_through_server(tmp_path, expected, server):
    project = copy_project(tmp_path)
    flags = ("-DCMAKE_BUILD_TYPE=RelWithDebInfo", "-DOpenACC_Fortran_FLAGS=-fopenacc")
    configured = run_tool(project, "cmake", "-B", "build", *flags, FC=str(ACCFORGE_FC)).stdout
    assert "The Fortran compiler identification is LLVMFlang 22" in configured
    assert "Found OpenACC_Fortran" in configured
    run_tool(project, "cmake", "--build", "build", "-j4", ACCFORGE_SERVER=server.url)
    assert_runs_on_every_device(project / "build" / "heat", expected)

    def list_jobs_for_file(name):
        return server.http.get("/v1/jobs", params={"filename": f"{project / name}.mlir"}).json()["items"]

    assert [job["status"] for job in list_jobs_for_file("solver.f90")] == ["succeeded"]
    assert list_jobs_for_file("report.f90") == []
