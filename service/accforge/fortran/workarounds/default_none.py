"""Under `default(none)`, flang 22 requires a data clause for each named constant. OpenACC requires one for variables.

If flang reports nothing but constants, the file has passed the clause's check, and is lowered without the clause.
"""

import os
import re
from collections.abc import Callable, Sequence

from accforge.fortran.edits import SourceEditor
from accforge.fortran.statements import Statement

# A diagnostic with the source lines that it quotes.
_ERROR = re.compile(rb"^(.+):(\d+):\d+: error: (.*)\n(?:  .*\n)*", re.MULTILINE)
_MISSING_CLAUSE = re.compile(rb"The DEFAULT\(NONE\) clause requires that '([\w$]+)' must be listed.*")
_CLAUSE = re.compile(r",? *d *e *f *a *u *l *t *\( *n *o *n *e *\) *,?", re.IGNORECASE)
_PROBE_FILE = "accforge-probe"


def exempt_named_constants(
    statements: Sequence[Statement], flang_stderr: bytes, check_semantics: Callable[[Sequence[Statement]], bytes]
) -> tuple[list[Statement] | None, bytes]:
    """The statements without the clause, or None if an error remains; and `flang_stderr` without the false errors.

    `check_semantics` gives flang's diagnostics for a list of statements.
    """
    errors = list(_ERROR.finditer(flang_stderr))
    if not statements or not any(_MISSING_CLAUSE.fullmatch(error[3]) for error in errors):
        return None, flang_stderr
    without_clause = [
        statement.with_text(_CLAUSE.sub(" ", statement.text)) if statement.acc_directive else statement
        for statement in statements
    ]
    false_errors = _find_errors_about_constants(without_clause, errors, check_semantics)
    for error in reversed(false_errors):
        flang_stderr = flang_stderr[: error.start()] + flang_stderr[error.end() :]
    return without_clause if len(false_errors) == len(errors) else None, flang_stderr


def _find_errors_about_constants(
    statements: Sequence[Statement],
    errors: Sequence[re.Match[bytes]],
    check_semantics: Callable[[Sequence[Statement]], bytes],
) -> list[re.Match[bytes]]:
    """flang resolves each name itself: a probe before the construct uses the name in a constant expression."""
    editor = SourceEditor(statements)
    probed = {}
    for number, error in enumerate(errors, 1):
        if message := _MISSING_CLAUSE.fullmatch(error[3]):
            for start in _find_construct_starts(editor, os.path.abspath(os.fsdecode(error[1])), int(error[2])):  # noqa: PTH100
                declaration = f"logical, parameter :: accforge_probe(*) = transfer({message[1].decode()}, [.true.])"
                probe = Statement(_PROBE_FILE, number, f"block; {declaration}; end block")
                editor.insert_statement_before(start, probe)
                probed[number] = error
    diagnostics = _ERROR.findall(check_semantics(editor.apply()))
    failed = {int(line) for file, line, _ in diagnostics if file.endswith(_PROBE_FILE.encode())}
    return [error for number, error in probed.items() if number not in failed]


def _find_construct_starts(editor: SourceEditor, file: str, line: int) -> set[int]:
    """A file that is included twice has its line in two constructs."""
    in_file = [
        (statement.line, index)
        for index, statement in enumerate(editor.statements)
        if statement.line <= line and os.path.normpath(statement.file) == file
    ]
    first_line, _ = max(in_file, default=(0, 0))
    regions = (editor.constructs.find_outermost_region(index) for number, index in in_file if number == first_line)
    return {region.start for region in regions if region}
