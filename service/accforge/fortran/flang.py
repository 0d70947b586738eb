"""Finding flang, and running its front end on one source file."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from accforge.fortran.errors import FrontEndError

FLANG_MAJOR = "22"
STDIN_PATH = Path("-")
_FREE_FORM_SUFFIXES = {".f90", ".f95", ".f03", ".f08", ".f18"}
_SUFFIXES = _FREE_FORM_SUFFIXES | {".f", ".for", ".ftn", ".fpp", ".f77"}
# Prescanned text has its macros expanded, its continuation lines joined and its backslashes escaped.
_PRESCANNED_INPUT_FLAGS = ("-nocpp", "-ffixed-line-length=none", "-fbackslash")

type FlangResult = subprocess.CompletedProcess[bytes]


def is_fortran(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def find_flang(name: str | None = None) -> str:
    """The path of the program `name`, else of `$ACCFORGE_FLANG`, else of flang-22 or flang."""
    name = name or os.environ.get("ACCFORGE_FLANG")
    for candidate in [name] if name else [f"flang-{FLANG_MAJOR}", "flang"]:
        if path := shutil.which(candidate):
            return path
    missing = name or f"flang {FLANG_MAJOR} (Debian: flang-{FLANG_MAJOR})"
    raise FrontEndError(f"{missing} is not installed; ACCFORGE_FLANG names another flang")


@dataclass(frozen=True)
class Invocation:
    """A `flang -fc1` command without its action and output. `source` is the content of `path`."""

    flang: str
    flags: tuple[str, ...]
    path: Path
    source: bytes
    verbose: bool = False
    # If set, flang reads this text in place of `source`.
    prescanned_source: bytes | None = None

    @property
    def is_free_form(self) -> bool:
        """False also where the source form is unknown."""
        return self.path.suffix.lower() in _FREE_FORM_SUFFIXES and "-ffixed-form" not in self.flags

    def with_flags(self, *flags: str) -> Invocation:
        return replace(self, flags=(*self.flags, *flags))

    def run(self, *action: str) -> FlangResult:
        """Runs flang with the flags `action`, and captures both of its output streams."""
        if self.prescanned_source is None:
            return self._run_on_file(self.path, self.source, action)
        action = (*_PRESCANNED_INPUT_FLAGS, *action)
        if self.path == STDIN_PATH:
            return self._run_on_file(self.path, self.prescanned_source, action)
        with TemporaryDirectory(prefix="accforge-") as directory:
            copy = Path(directory, self.path.name)  # The suffix selects the source form.
            copy.write_bytes(self.prescanned_source)
            result = self._run_on_file(copy, self.prescanned_source, action)
        result.stderr = result.stderr.replace(bytes(copy), bytes(self.path))
        result.stdout = result.stdout.replace(_quote_for_mlir(copy), _quote_for_mlir(self.path.absolute()))
        return result

    def _run_on_file(self, path: Path, content: bytes, action: tuple[str, ...]) -> FlangResult:
        argv = [self.flang, "-fc1", *self.flags, *action, "-o", "-", str(path)]
        if self.verbose:
            print("", shlex.join(argv), file=sys.stderr, flush=True)
        return subprocess.run(argv, input=content if path == STDIN_PATH else b"", capture_output=True, check=False)


def _quote_for_mlir(path: Path) -> bytes:
    text = "".join(
        chr(byte) if 0x20 <= byte < 0x7F and byte != ord('"') else f"\\{byte:02X}"
        for byte in bytes(path).replace(b"\\", b"\\\\")
    )
    return f'"{text}"'.encode()
