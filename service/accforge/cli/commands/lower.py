"""`accforge lower`: Fortran to the MLIR that the server and `accforge-opt` read."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from accforge.cli.commands.job_options import (
    CppOption,
    DefineOption,
    FlangOption,
    IncludeOption,
    build_flang_flags,
    lower_fortran,
)
from accforge.cli.common import exit_on_error
from accforge.fortran.locations import strip_locations


def lower_to_mlir(
    file: Annotated[Path, Argument(help="A Fortran source file.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Write here, not to standard output.")] = None,
    module_directory: Annotated[
        Path | None, Option("--module-dir", "-J", metavar="DIR", help="Write module files here, and search it.")
    ] = None,
    locations: Annotated[bool, Option(help="Print the Fortran locations, which diagnostics need.")] = True,
    flang: FlangOption = None,
    include: IncludeOption = None,
    define: DefineOption = None,
    cpp: CppOption = False,
) -> None:
    """Lower one Fortran file to MLIR with flang, and repair flang's bugs."""
    with exit_on_error():
        hlfir = lower_fortran(file, flang, build_flang_flags(include, define, cpp), module_directory).hlfir
        hlfir = hlfir if locations else strip_locations(hlfir)
        if output is None or output == Path("-"):
            sys.stdout.buffer.write(hlfir)
        else:
            output.write_bytes(hlfir)
