"""The flags that are accforge's own. All others are flang's to interpret."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from accforge.cli.fc.errors import BuildError
from accforge.common.targets import TARGETS, format_unknown_target_error

HELP = """\
usage: accforge-fc [flags] FILE...

Compiles and links Fortran as flang 22 does, and builds its OpenACC regions for the GPU.

  -fopenacc, -acc        Obey OpenACC directives and define _OPENACC (the default)
  -fno-openacc, -noacc   Treat the directives as comments
  --gpu-arch=ARCH        The GPU to compile for (default: sm_90, and PTX for every GPU from sm_75)
  -Minfo=accel           Say what was decided about each loop and variable
  --version              Print the versions of accforge and flang
  --help-flang           List flang's flags, all of which work here

Environment: ACCFORGE_FLANG, ACCFORGE_GPU_ARCH, ACCFORGE_SERVER, ACCFORGE_API_KEY
"""

_OPENACC_FLAGS = {"-fopenacc": True, "-acc": True, "-acc=gpu": True, "-fno-openacc": False, "-noacc": False}
_REMARK_FLAGS = {"-Minfo": True, "-Minfo=accel": True, "-Minfo=all": True, "-Mnoinfo": False}
# The argument after one of these is never a flag of ours.
_VALUE_FLAGS = {"-o", "-I", "-J", "-D", "-U", "-L", "-l", "-module-dir", "-Xflang", "-Xlinker", "-mllvm", "-mmlir"}


@dataclass
class Options:
    flang_arguments: list[str] = field(default_factory=list)
    openacc: bool = True
    remarks: bool = False
    target: str | None = None
    server: str | None = None
    version: bool = False
    help: bool = False

    @property
    def verbose(self) -> bool:
        return "-v" in self.flang_arguments or "--verbose" in self.flang_arguments


def parse_options(arguments: Sequence[str]) -> Options:
    options = Options(server=os.environ.get("ACCFORGE_SERVER") or None)
    argv = _expand_response_files(arguments)
    for argument in argv:
        name, has_value, value = argument.partition("=")
        if argument in _OPENACC_FLAGS:
            options.openacc = _OPENACC_FLAGS[argument]
        elif argument in _REMARK_FLAGS:
            options.remarks = _REMARK_FLAGS[argument]
        elif name == "-Minfo":
            raise BuildError(f"{argument}: only -Minfo=accel is known")
        elif name == "--gpu-arch":
            options.target = _validate_target(value if has_value else _read_flag_value(argument, argv), name)
        elif argument == "--version":
            options.version = True
        elif argument in ("--help", "-help"):
            options.help = True
        elif argument in _VALUE_FLAGS:
            options.flang_arguments += [argument, _read_flag_value(argument, argv)]
        else:
            options.flang_arguments.append("--help" if argument == "--help-flang" else argument)
    if options.target is None and (target := os.environ.get("ACCFORGE_GPU_ARCH")):
        options.target = _validate_target(target, "ACCFORGE_GPU_ARCH")
    return options


def _read_flag_value(flag: str, argv: Iterator[str]) -> str:
    if (value := next(argv, None)) is None:
        raise BuildError(f"argument to '{flag}' is missing")
    return value


def _validate_target(target: str, origin: str) -> str:
    if target not in TARGETS:
        raise BuildError(f"{origin}: {format_unknown_target_error(target)}")
    return target


def _expand_response_files(argv: Sequence[str], open_files: tuple[Path, ...] = ()) -> Iterator[str]:
    for argument in argv:
        if not (argument.startswith("@") and (path := Path(argument[1:])).is_file()):
            yield argument
        elif path.resolve() in open_files:
            raise BuildError(f"the response file {path} includes itself")
        else:
            yield from _expand_response_files(_read_response_file(path), (*open_files, path.resolve()))


def _read_response_file(path: Path) -> list[str]:
    try:
        return shlex.split(os.fsdecode(path.read_bytes()))
    except ValueError as error:
        raise BuildError(f"cannot read the response file {path}: {str(error).lower()}") from None
