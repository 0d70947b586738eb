"""Fortran source to HLFIR with source locations: flang's front end, with its bugs repaired.

prescan -> repair the statements -> lower -> check for dropped statements -> repair the IR

flang lowers the user's own file unless a statement needs a repair.
"""

import os
import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from accforge.fortran.dropped_statements import check_dropped_statements
from accforge.fortran.edits import SourceEditor
from accforge.fortran.errors import FrontEndError, SourceRejectedError
from accforge.fortran.flang import STDIN_PATH, FlangResult, Invocation, find_flang
from accforge.fortran.locations import find_located_lines
from accforge.fortran.openacc_module import get_module_flags
from accforge.fortran.statements import Statement, format_source, prescan
from accforge.fortran.workarounds.clause_subscripts import separate_changing_subscripts
from accforge.fortran.workarounds.concurrent_loops import expand_concurrent_loops
from accforge.fortran.workarounds.declare_sections import widen_declared_sections
from accforge.fortran.workarounds.default_none import exempt_named_constants
from accforge.fortran.workarounds.line_ends import check_line_ends
from accforge.fortran.workarounds.loop_nests import repair_loop_nests
from accforge.fortran.workarounds.named_routines import restore_named_routines
from accforge.fortran.workarounds.shadowed_names import rename_shadowing_names, restore_names

_PRINT_LOCATIONS = ("-mmlir", "--mlir-print-debuginfo")
# A sentinel, or something that can bring one from another file.
_MAY_CONTAIN_DIRECTIVES = re.compile(rb"[$#]|i\s*n\s*c\s*l\s*u\s*d\s*e", re.IGNORECASE)
# An op or attribute of `acc`, or one of the two library calls that need a pointer's own address.
_OPENACC_IN_IR = re.compile(rb"[ {<#]acc\.[a-z]|@accforge_acc_(?:attach|detach)")


@dataclass(frozen=True)
class LoweredFile:
    hlfir: bytes
    # The content of the file and of its includes, by the names that locations give them.
    sources: dict[str, bytes]
    # The text for standard error.
    warnings: bytes

    @property
    def uses_openacc(self) -> bool:
        return bool(_OPENACC_IN_IR.search(self.hlfir))


def lower_file(
    path: Path, flags: Sequence[str] = (), flang: str | None = None, module_directory: Path | None = None
) -> LoweredFile:
    """Lowers `path` with OpenACC. Module files are written to `module_directory`, and discarded if that is None."""
    program, source = find_flang(flang), path.read_bytes()
    with TemporaryDirectory(prefix="accforge-") as temporary_directory:
        module_flags = ("-module-dir", str(module_directory or temporary_directory), *get_module_flags(program))
        return lower_to_hlfir(Invocation(program, ("-fopenacc", *flags, *module_flags), path.absolute(), source))


def lower_to_hlfir(invocation: Invocation) -> LoweredFile:
    has_macros = any(flag.startswith("-D") for flag in invocation.flags)
    statements = prescan(invocation) if has_macros or _MAY_CONTAIN_DIRECTIVES.search(invocation.source) else []
    sources = _read_sources([statement.file for statement in statements], invocation)
    check_line_ends(sources)
    if not any(statement.acc_directive for statement in statements):
        statements = []
    warnings = []
    dump_symbols = partial(_dump_symbols, invocation)
    for repair in (
        expand_concurrent_loops,
        repair_loop_nests,
        partial(rename_shadowing_names, dump_symbols=dump_symbols),
        partial(separate_changing_subscripts, dump_symbols=dump_symbols),
        widen_declared_sections,
    ):
        repair(editor := SourceEditor(statements))
        warnings += editor.warnings
        if editor.has_edits:
            statements = editor.apply()
            invocation = _with_statements(invocation, statements)

    result = _emit_hlfir(invocation)
    if result.returncode != 0:
        exempted, result.stderr = exempt_named_constants(
            statements, result.stderr, lambda probes: _with_statements(invocation, probes).run("-fsyntax-only").stderr
        )
        if exempted is not None:
            statements, invocation = exempted, _with_statements(invocation, exempted)
            result = _emit_hlfir(invocation)
    result.stdout, result.stderr = restore_names(result.stdout), restore_names(result.stderr)
    _check_exit_status(result, invocation)

    check_dropped_statements(
        statements, result.stdout, lambda variant: _emit_hlfir(_with_statements(invocation, variant)).stdout or None
    )
    hlfir = restore_named_routines(result.stdout, statements)
    located_files = [file for file in find_located_lines(hlfir) if not file.endswith(".mod")]
    stderr = os.fsencode("".join(f"{warning}\n" for warning in warnings)) + result.stderr
    return LoweredFile(hlfir, _read_sources(located_files, invocation), stderr)


def _with_statements(invocation: Invocation, statements: Sequence[Statement]) -> Invocation:
    return replace(invocation, prescanned_source=format_source(statements, invocation))


def _dump_symbols(invocation: Invocation, statements: Sequence[Statement]) -> bytes:
    result = _with_statements(invocation, statements).run("-fdebug-dump-symbols", "-w")
    result.stderr = restore_names(result.stderr)
    _check_exit_status(result, invocation)
    return result.stdout


def _emit_hlfir(invocation: Invocation) -> FlangResult:
    result = invocation.run("-emit-hlfir", *_PRINT_LOCATIONS)
    if result.returncode != 0 and b"unstructured do loop in acc kernels" in result.stderr:
        # The pass acc-recover-loops does what this flag turns off.
        return invocation.run("-emit-hlfir", *_PRINT_LOCATIONS, "-mllvm", "-openacc-do-loop-to-acc-loop=false")
    return result


def _check_exit_status(result: FlangResult, invocation: Invocation) -> None:
    if result.returncode < 0:
        message = f"{Path(invocation.flang).name} crashed on {invocation.path}: {signal.strsignal(-result.returncode)}"
        raise FrontEndError(message, flang_stderr=result.stderr)
    if result.returncode != 0:
        raise SourceRejectedError(f"flang could not compile {invocation.path}", flang_stderr=result.stderr)


def _read_sources(files: Sequence[str], invocation: Invocation) -> dict[str, bytes]:
    main_file = "standard input" if invocation.path == STDIN_PATH else str(invocation.path.absolute())
    included = {file: Path(file).read_bytes() for file in dict.fromkeys(files) if Path(file).is_file()}
    return {main_file: invocation.source} | included
