"""Write the GPU test archives. On the GPU machine: tar -xf NAME.tar.xz && NAME/run"""

import argparse
import sys
import tarfile
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gpu_pack.executables import stage_executables
from gpu_pack.python_tests import stage_python_tests
from support.tools import ROOT

MAX_ARCHIVE_BYTES = 60 << 20
# The dictionary of this preset spans the runtime code that consecutive executables share.
_XZ_PRESET = 2


def write_archive(name: str, stage_files: Callable[[Path], None], output_directory: Path) -> None:
    archive_path = output_directory / f"{name}.tar.xz"
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as staging_directory:
        root = Path(staging_directory, name)
        root.mkdir()
        stage_files(root)
        with tarfile.open(archive_path, "w:xz", preset=_XZ_PRESET) as archive:
            archive.add(root, name)
    size = archive_path.stat().st_size
    print(f"{archive_path}: {size / 2**20:.1f} MiB")
    if size >= MAX_ARCHIVE_BYTES:
        sys.exit(f"{archive_path.name} must be smaller than {MAX_ARCHIVE_BYTES >> 20} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("executables", "python"), help="write only this archive")
    parser.add_argument("--output-directory", type=Path, default=ROOT / "dist")
    parser.add_argument(
        "--patterns",
        type=Path,
        default=ROOT.parent / "shared" / "gpu-patterns",
        help="a directory of timed Fortran programs and their peers.cu; omitted if it does not exist",
    )
    parser.add_argument("--seed-count", type=int, default=2, help="the number of generated Fortran programs")
    options = parser.parse_args()
    stages: dict[str, Callable[[Path], None]] = {
        "executables": partial(
            stage_executables, patterns_directory=options.patterns.resolve(), seed_count=options.seed_count
        ),
        "python": stage_python_tests,
    }
    for kind, stage_files in stages.items():
        if options.only in (None, kind):
            write_archive(f"accforge-gpu-{kind}", stage_files, options.output_directory)


if __name__ == "__main__":
    main()
