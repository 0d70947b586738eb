"""examples/make and examples/cmake build cubins through a server, and rebuild just what is out of date."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.front_end_samples import SAMPLE_DIRECTORY, assert_is_repaired
from support.server import ACCFORGE
from support.tools import ROOT, find_llvm_tool

OTHER_PIPELINE = "canonicalize{max-iterations=5 top-down=true},acc-to-gpu"


@dataclass
class Project:
    examples: Path
    command: list
    env: dict

    def try_build(self, *arguments):
        return subprocess.run([*self.command, *arguments], env=self.env, capture_output=True, text=True)

    def build(self, *arguments):
        """The names of the cubins that it wrote."""
        before = self.times()
        result = self.try_build(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return {path.stem for path, time in self.times().items() if before.get(path) != time}

    def times(self):
        return {path: path.stat().st_mtime_ns for path in self.examples.rglob("*.cubin")}

    def cubin(self, name):
        return next(self.examples.rglob(f"sm_90/{name}.cubin")).read_bytes()


@pytest.fixture
def project(tmp_path):
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("build"))
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "ACCFORGE_"))}
    return Project(examples, [], inherited | {"ACCFORGE_FLANG": find_llvm_tool("flang")})


def check_first_builds(project, names):
    assert project.build() == names
    for name, symbol in (("smooth", b"smooth_kernel"), ("jacobi", b"QPjacobi_kernel")):
        assert project.cubin(name).startswith(b"\x7fELF") and symbol in project.cubin(name)
    assert project.build() == set()


def check_edit_and_error(project):
    source, first = project.examples / "smooth.mlir", project.cubin("smooth")
    good = source.read_text()
    source.write_text(good.replace("%sum, %three", "%sum, %four"))
    failed = project.try_build()
    assert failed.returncode != 0
    assert "smooth.mlir:18:32: error:" in failed.stdout + failed.stderr
    # It leaves nothing that the next build would take for a result.
    assert all(time < source.stat().st_mtime_ns for time in project.times().values())
    source.write_text(good.replace("3.0", "5.0"))
    assert project.build() == {"smooth"}
    assert project.cubin("smooth") != first


def check_fortran_is_repaired(project, server, *arguments):
    shutil.copy(SAMPLE_DIRECTORY / "masked_loop.inc", project.examples)
    shutil.copy(SAMPLE_DIRECTORY / "free_form.f90", project.examples / "jacobi.f90")
    assert "jacobi" in project.build(*arguments)
    assert_is_repaired(server.job({"id": server.list_job_ids()[0]})["output"])


def test_make(project, server):
    directory = project.examples / "make"
    project.command = ["make", "-C", directory, f"ACCFORGE_SERVER={server.url}", f"FLANG={find_llvm_tool('flang')}"]
    project.command.append(f"ACCFORGE={ACCFORGE}")
    everything = {"smooth", "matvec", "jacobi"}
    check_first_builds(project, everything)
    check_edit_and_error(project)

    (project.examples / "jacobi.f90").touch()
    assert project.build() == {"jacobi"}
    (directory / "build/sm_90/settings").write_text('acc-to-gpu\n{"version":"0.0.1"}')
    assert project.build() == everything
    assert project.build("KERNELS=smooth", f"PIPELINE={OTHER_PIPELINE}") == {"smooth"}
    assert project.build("KERNELS=smooth", "ARCH=sm_80") == {"smooth"}
    assert (directory / "build/sm_80/smooth.cubin").read_bytes() != project.cubin("smooth")
    check_fortran_is_repaired(project, server, "KERNELS=jacobi")


def test_cmake(project, server):
    if shutil.which("cmake") is None:
        pytest.skip("cmake is not installed")
    build = project.examples / "cmake/build"
    settings = [f"-DACCFORGE_SERVER={server.url}", f"-DACCFORGE_EXECUTABLE={ACCFORGE}"]
    subprocess.run(["cmake", "-S", build.parent, "-B", build, *settings], env=project.env, check=True)
    project.command = ["cmake", "--build", build]
    check_first_builds(project, {"smooth", "jacobi"})
    check_edit_and_error(project)
    check_fortran_is_repaired(project, server)

    (build / "kernels.cubins/server-version").write_text('{"version":"0.0.1"}')
    assert project.build("--target", "kernels-server-version") == set()
    # A dry run, since each start of `accforge` takes a while.
    assert set(re.findall(r"Compiling (\w+)", project.try_build("--", "-n").stdout)) == {"smooth", "jacobi"}
