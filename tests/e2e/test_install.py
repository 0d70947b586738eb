"""The package works away from the checkout, with only the dependencies that it declares."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from support.fc import get_program_output
from support.jobs import OPENACC_REQUEST
from support.tools import ROOT

PIP, UV = (sys.executable, "-m", "pip"), (sys.executable, "-m", "uv")
LOCKED = f"--constraint={ROOT}/requirements.lock"
ON_DEVICE = """\
use openacc
logical :: there
!$acc serial copyout(there)
there = acc_on_device(acc_device_not_host)
!$acc end serial
print *, there
end
"""


def run_command(*command, **options):
    subprocess.run(command, check=True, **options)


def build_wheel(directory):
    run_command(*UV, "build", "--quiet", "--wheel", f"--python={sys.executable}", f"--out-dir={directory}", ROOT)
    return next(directory.glob("*.whl"))


def get_git_url():
    if shutil.which("git") is None or not (ROOT / ".git").exists():
        pytest.skip("git or the checkout's history is missing")
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    directory = tmp_path_factory.mktemp("installed")
    run_command(sys.executable, "-m", "venv", "--without-pip", directory)
    return directory


@pytest.fixture
def installed_server(venv, tmp_path, start_server):
    def install_package(installer, package, env=None):
        run_command(*UV, "pip", "uninstall", "--quiet", f"--python={venv}", "accforge")
        run_command(*installer, "--quiet", LOCKED, package, cwd=tmp_path, env=env)
        return start_server(command=venv / "bin" / "accforge", cwd=tmp_path)

    return install_package


def assert_compiles_a_kernel(server):
    [kernel] = server.submit(**OPENACC_REQUEST)["kernels"]
    assert server.fetch(kernel["artifacts"]["cubin"]).startswith(b"\x7fELF")


@pytest.mark.skipif(shutil.which("npm") is None, reason="Node.js is not installed")
def test_the_wheel_compiles_a_kernel_builds_fortran_and_serves_the_playground(installed_server, venv, tmp_path):
    """This test installs the dependencies, so it uses uv, which unpacks them many times faster than pip."""
    server = installed_server((*UV, "pip", "install", f"--python={venv}"), build_wheel(tmp_path))
    assert_compiles_a_kernel(server)
    [script] = re.findall(r'<script [^>]*src="\.([^"]+)"', server.fetch("/").decode())
    assert b"/v1/jobs" in server.fetch(script)
    (tmp_path / "a.f90").write_text(ON_DEVICE)
    run_command(venv / "bin" / "accforge-fc", "a.f90", cwd=tmp_path, env=os.environ | {"ACCFORGE_SERVER": server.url})
    assert get_program_output(tmp_path / "a.out", "emulator").split() == ["T"]


def test_a_git_url_installs_without_node(installed_server, venv, tmp_path):
    url = get_git_url()
    only_git = tmp_path / "bin"
    only_git.mkdir()
    (only_git / "git").symlink_to(shutil.which("git"))
    server = installed_server(
        (*PIP, f"--python={venv}", "install", "--no-compile"), url, env=os.environ | {"PATH": str(only_git)}
    )
    assert_compiles_a_kernel(server)
    assert b"make playground" in server.fetch("/")
