"""Stage this Python, accforge, its installed dependencies and the built PyCUDA, with the tests that use them."""

import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path

from kernels.sources import KERNELS, load_hlfir
from packaging.requirements import Requirement

from gpu_pack.shared_libraries import copy_shared_libraries
from support.tools import ROOT

_REQUIREMENTS = ("accforge", "pycuda", "pytest", "pytest-xdist")
# The toolkit has NVRTC, and accforge is copied from the checkout.
_EXCLUDED_DISTRIBUTIONS = ("accforge", "nvidia-cuda-nvrtc")
_EXCLUDED_DIRECTORIES = {"__pycache__", "tests", "driver-stub", ".."}
_EXCLUDED_STDLIB = ("site-packages", "test", "config-*", "ensurepip", "idlelib", "*tkinter*", "turtle*", "_test*")


def stage_python_tests(root: Path) -> None:
    site_packages = _copy_interpreter(root / "python") / "site-packages"
    try:
        distributions = _resolve_distributions(_REQUIREMENTS)
    except PackageNotFoundError as error:
        sys.exit(f"{error.name} is not installed; run make install and scripts/install-pycuda")
    for installed in distributions:
        _copy_distribution(installed, site_packages)
    _copy_tree(ROOT / "service" / "accforge", site_packages / "accforge")
    _copy_tree(ROOT / "migrations", site_packages / "accforge" / "store" / "migrations")
    for name in ("tests", "examples", "benchmarks/kernels"):
        _copy_tree(ROOT / name, root / name)
    for kernel in KERNELS:
        (root / "benchmarks" / "kernels" / "programs" / f"{kernel}.f90.mlir").write_text(load_hlfir(kernel))
    (root / "gpu-test-files.txt").write_text("".join(f"{path}\n" for path in _find_gpu_test_files()))
    shutil.copy(ROOT / "pyproject.toml", root)
    shutil.copy(Path(__file__).with_name("run-python-tests"), root / "run")


def _copy_tree(source: Path, destination: Path, *excluded: str) -> None:
    shutil.copytree(source, destination, ignore=shutil.ignore_patterns("__pycache__", *excluded))


def _copy_interpreter(prefix: Path) -> Path:
    """Return the directory of the standard library, which the interpreter finds relative to itself."""
    stdlib = Path(sysconfig.get_path("stdlib"))
    copied_stdlib = prefix / "lib" / stdlib.name
    _copy_tree(stdlib, copied_stdlib, *_EXCLUDED_STDLIB)
    executable = Path(sys.executable).resolve()
    (prefix / "bin").mkdir()
    subprocess.run(["strip", "--strip-debug", "-o", prefix / "bin" / "python3", executable], check=True)
    extensions = [stdlib / path.relative_to(copied_stdlib) for path in copied_stdlib.glob("lib-dynload/*.so")]
    copy_shared_libraries([executable, *extensions], prefix / "lib")
    return copied_stdlib


def _resolve_distributions(names: Iterable[str]) -> list[Distribution]:
    """The installed distributions that `names` require, transitively and without extras."""
    resolved: dict[str, Distribution] = {}
    pending = list(names)
    while pending:
        installed = distribution(pending.pop())
        if resolved.setdefault(installed.name, installed) is installed:
            requirements = map(Requirement, installed.requires or ())
            pending += [item.name for item in requirements if item.marker is None or item.marker.evaluate()]
    return [installed for name, installed in resolved.items() if name not in _EXCLUDED_DISTRIBUTIONS]


def _copy_distribution(installed: Distribution, site_packages: Path) -> None:
    for file in installed.files or ():
        if _EXCLUDED_DIRECTORIES.isdisjoint(file.parts):
            (site_packages / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file.locate(), site_packages / file)


def _find_gpu_test_files() -> list[Path]:
    """Other test files import packages that the archive lacks, so pytest must not collect them."""
    paths = sorted((ROOT / "tests").rglob("test_*.py"))
    return [path.relative_to(ROOT) for path in paths if "from support.devices import" in path.read_text()]
