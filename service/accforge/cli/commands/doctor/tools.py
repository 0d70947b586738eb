"""Checks of this machine's programs and libraries. Each is tried, in a process of its own, since it may crash."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from accforge import __version__
from accforge.cli.commands.doctor.finding import (
    Finding,
    create_broken_finding,
    create_missing_finding,
    create_ok_finding,
)
from accforge.device.execution.gpus import find_gpus
from accforge.fortran.errors import FrontEndError
from accforge.fortran.flang import find_flang
lazy from accforge.api.routes.playground import PAGE_DIRECTORY

_TIMEOUT_SECONDS = 30
_REINSTALL = "install accforge again, with its dependencies: `make install`, or `pip install .` in a checkout"
_GET_TOOLKIT = "install the CUDA 13.0 toolkit and put its bin directory on PATH"
_GET_FLANG = "install flang 22 (Debian: `apt install flang-22`)"
_GET_COMPILER = "install g++ (Debian: `apt install g++`), or name a C++17 compiler in CXX"
_GET_PYCUDA = "with nvcc on PATH, run `scripts/install-pycuda` in a checkout"
_CXX17_PROGRAM = "#include <optional>\nint main() { return std::optional<int>{0}.value(); }\n"
_NVRTC_VERSION_SCRIPT = "from cuda.bindings import nvrtc; print(*nvrtc.nvrtcVersion()[1:], sep='.')"
_PYCUDA_VERSION_SCRIPT = "import pycuda.driver; print(pycuda.VERSION_TEXT)"


class ToolError(Exception):
    pass


def check_system() -> Finding:
    detail = f"accforge {__version__}, Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    return (
        create_ok_finding(detail)
        if sys.platform == "linux"
        else create_broken_finding(detail, "use Linux, or the container image")
    )


def check_xdsl() -> Finding:
    if find_spec("xdsl") is None:
        return create_missing_finding("not installed", _REINSTALL)
    version = metadata.version("xdsl")
    pins = [line for line in metadata.requires("accforge") or [] if line.startswith("xdsl==")]
    if pins and f"xdsl=={version}" not in pins:
        return create_broken_finding(f"{version}, but accforge is made for {pins[0]}", f"`pip install {pins[0]}`")
    return create_ok_finding(version)


def check_nvrtc() -> Finding:
    try:
        return create_ok_finding(_run_python(_NVRTC_VERSION_SCRIPT))
    except ToolError as error:
        return create_broken_finding(f"cannot be loaded: {error}", _REINSTALL)


def check_playground() -> Finding:

    if (PAGE_DIRECTORY / "index.html").is_file():
        return create_ok_finding(str(PAGE_DIRECTORY))
    return create_missing_finding(
        "not built", "install Node.js 26 or newer, then run `make playground` or install accforge again"
    )


def check_cxx() -> Finding:
    compiler = os.environ.get("CXX", "").strip() or "c++"
    try:
        command = shlex.split(compiler)
        if shutil.which(command[0]) is None:
            return create_missing_finding(f"{command[0]} is not on PATH", _GET_COMPILER)
        _run_command(*command, "-std=c++17", "-fsyntax-only", "-x", "c++", "-", stdin=_CXX17_PROGRAM)
        return create_ok_finding(_get_first_line(_run_command(*command, "--version")))
    except (ToolError, ValueError) as error:
        return create_broken_finding(f"{compiler} does not compile C++17: {error}", _GET_COMPILER)


def check_binutils() -> Finding:
    if absent := [tool for tool in ("nm", "addr2line") if shutil.which(tool) is None]:
        return create_missing_finding(
            f"not on PATH: {', '.join(absent)}", "install binutils (Debian: `apt install binutils`)"
        )
    return _check_version("nm", r".+", "install binutils again")


def check_seccomp() -> Finding:
    """The kernel lists a process's filters only if it can have any."""
    status = Path("/proc/self/status")
    if Path("/proc/sys/kernel/seccomp").exists() or (status.exists() and "\nSeccomp" in status.read_text()):
        return create_ok_finding("the kernel can filter system calls")
    fix = "use a kernel with CONFIG_SECCOMP_FILTER, or, if you trust every client, pass --no-confine-runs"
    return create_missing_finding("the kernel shows no system-call filter", fix)


def check_flang() -> Finding:
    try:
        program = find_flang()
    except FrontEndError as error:
        return create_missing_finding(str(error), _GET_FLANG)
    return _check_version(program, r"version 22\.\S+", _GET_FLANG)


def check_nvcc() -> Finding:
    program = shutil.which("nvcc")
    return (
        _check_version(program, r"release 13\.0\b.*", _GET_TOOLKIT)
        if program
        else create_missing_finding("not on PATH", _GET_TOOLKIT)
    )


def check_pycuda() -> Finding:
    if find_spec("pycuda") is None:
        return create_missing_finding("not installed", _GET_PYCUDA)
    try:
        return create_ok_finding(_run_python(_PYCUDA_VERSION_SCRIPT))
    except ToolError as error:
        return create_broken_finding(f"cannot be imported: {error}", f"install the NVIDIA driver, or, {_GET_PYCUDA}")


def check_gpu() -> Finding:
    if gpus := find_gpus():
        return create_ok_finding(", ".join(f"{gpu.name} ({gpu.target}, {gpu.memory_bytes >> 20} MiB)" for gpu in gpus))
    fix = "install an NVIDIA driver for CUDA 13.0 and then PyCUDA; check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
    return create_missing_finding("PyCUDA finds no device, so runs use the emulator", fix)


def check_postgresql_driver() -> Finding:
    packages = ("psycopg", "procrastinate")
    if absent := [name for name in packages if find_spec(name) is None]:
        return create_missing_finding(
            f"not installed: {', '.join(absent)}", "`pip install '.[postgres]'` in a checkout"
        )
    return create_ok_finding(", ".join(f"{name} {metadata.version(name)}" for name in packages))


def _check_version(program: str, expected_pattern: str, fix: str) -> Finding:
    try:
        text = _run_command(program, "--version")
    except ToolError as error:
        return create_broken_finding(f"{program} does not run: {error}", fix)
    if match := re.search(expected_pattern, text):
        return create_ok_finding(f"{program}, {match[0]}")
    other = re.search(r"(?:version|release) [\d.]+", text)
    return create_broken_finding(f"{program} is {other[0] if other else 'of an unknown version'}", fix)


def _run_python(code: str) -> str:
    return _run_command(sys.executable, "-B", "-P", "-c", code).strip()


def _run_command(*command: str, stdin: str = "") -> str:
    try:
        process = subprocess.run(
            command, input=stdin, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise ToolError(f"timed out after {_TIMEOUT_SECONDS} s") from None
    except OSError as error:
        raise ToolError(error.strerror) from error
    if process.returncode != 0:
        raise ToolError(process.stderr.strip().rpartition("\n")[2] or f"exit status {process.returncode}")
    return process.stdout


def _get_first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
