"""Identify the tools that determine a job's output."""

import shutil
import subprocess
from importlib import metadata

from accforge.common.version import compute_code_hash
from accforge.device.compilers.selection import create_compiler


def describe_toolchain() -> str:
    versions = [f"{name} {_get_package_version(name)}" for name in ("xdsl", "nvidia-cuda-nvrtc", "pycuda")]
    return "\n".join([compute_code_hash(), *versions, _get_nvcc_version(), f"auto is {create_compiler('auto').name}"])


def _get_package_version(distribution: str) -> str | None:
    return next((package.version for package in metadata.distributions(name=distribution)), None)


def _get_nvcc_version() -> str:
    nvcc = shutil.which("nvcc")
    return subprocess.run([nvcc, "--version"], capture_output=True, text=True, check=False).stdout if nvcc else ""
