"""Compile one Fortran file to an object.

A file without OpenACC goes only through flang, and never loads accforge's compiler.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from accforge.cli.fc.errors import BuildError
from accforge.cli.fc.gpu_arch import add_target_marker
from accforge.cli.fc.options import Options
from accforge.cli.fc.plan import Plan, Step
from accforge.fortran.lowering import lower_to_hlfir
lazy from accforge.cli.fc.host_ir import lower_to_host_ir

# Directives, and all that can bring some from elsewhere.
_OPENACC_HINT = re.compile(rb"\$|#|use|include|submodule", re.IGNORECASE)
# What may stand inside a keyword, in free and in fixed form.
_FREE_FORM_SEPARATORS = re.compile(rb"[\s&]")
_FIXED_FORM_SEPARATORS = re.compile(rb"\n(?: {5}\S|\t[1-9])|\s")
_OPENMP_OP = re.compile(rb"^ +(?:%\S+ = )?omp\.", re.MULTILINE)
_NO_OPTIMIZATION_FLAGS = ("-mllvm", "-opt-bisect-limit=0", "-mllvm", "-opt-bisect-verbose=false")


def compile_fortran(step: Step, plan: Plan, options: Options) -> None:
    stdin = sys.stdin.buffer.read() if step.input == "-" else None
    source = Path(step.input).read_bytes() if stdin is None else stdin
    if not _may_contain_openacc(step, source):
        step.run_checked(stdin)
        return
    lowered = lower_to_hlfir(step.to_invocation(source))
    if not lowered.uses_openacc:
        step.run_checked(stdin)  # This run repeats the warnings.
        return
    sys.stderr.buffer.write(lowered.warnings)
    sys.stderr.flush()
    plan.require_supported_flang()
    _reject_openmp(step, lowered.hlfir, lowered.sources)

    host = lower_to_host_ir(lowered.hlfir, Path(step.input), lowered.sources, options)
    _compile_host_ir(step, add_target_marker(host, options.target) if options.target else host)


def _may_contain_openacc(step: Step, source: bytes) -> bool:
    has_macros = "-D" in step.argv
    return has_macros or any(
        _OPENACC_HINT.search(separators.sub(b"", source))
        for separators in (_FREE_FORM_SEPARATORS, _FIXED_FORM_SEPARATORS)
    )


def _reject_openmp(step: Step, hlfir: bytes, sources: dict[str, bytes]) -> None:
    if not _OPENMP_OP.search(hlfir):
        return
    locations = (
        f"{name}:{number}"
        for name, source in sources.items()
        for number, line in enumerate(source.split(b"\n"), 1)
        if line.lstrip()[1:].lower().startswith(b"$omp")
    )
    message = "one file cannot use both OpenMP and OpenACC; separate them, or leave out -fopenmp"
    raise BuildError(message, next(locations, step.input))


def _compile_host_ir(step: Step, host: bytes) -> None:
    """The host IR goes through the user's own command, so it is optimized as any other file is."""
    from_mlir = step.with_input("mlir", "-")
    if not any(argument.startswith("-debug-info-kind=") for argument in step.argv):
        from_mlir.run_checked(host)
        return
    # flang names the debug information after the file that it reads, so the source's name is put in on the way.
    llvm_ir = (
        from_mlir.with_stdout_action("-emit-llvm")
        .with_flags(*_NO_OPTIMIZATION_FLAGS)
        .run_checked(host, subprocess.PIPE)
    )
    step.with_input("ir", "-").run_checked(_set_debug_filename(llvm_ir, Path(step.input).absolute()))


def _set_debug_filename(llvm_ir: bytes, source: Path) -> bytes:
    file_metadata = (
        f"!DIFile(filename: {_quote_llvm_string(source.name)}, directory: {_quote_llvm_string(str(source.parent))})"
    )
    return re.sub(rb'!DIFile\(filename: "-", directory: "[^"]*"\)', lambda _: file_metadata.encode(), llvm_ir)


def _quote_llvm_string(text: str) -> str:
    return '"' + "".join(f"\\{byte:02X}" for byte in os.fsencode(text)) + '"'
