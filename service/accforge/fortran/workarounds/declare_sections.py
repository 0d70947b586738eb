"""In a module's `declare` directive, flang 22 ignores everything but a whole variable.

An array section is widened to its array, since a device global has the size of its host variable.
"""

import re
from collections.abc import Iterator, Sequence

from accforge.fortran.edits import SourceEditor
from accforge.fortran.errors import FrontEndError
from accforge.fortran.statements import Statement, find_clause_arguments, split_list, strip_arguments

_MODULE_START = re.compile(r"module[a-z][\w$]*|submodule\([^)]*\)[\w$]+")
_MODULE_PROCEDURE = re.compile(r"module +[\w$]+ +\w", re.IGNORECASE)
_MODULE_END = re.compile(r"end(?:(?:sub)?module[\w$]*)?")
_INTERFACE = re.compile(r"(end|abstract|)interface[\w$]*(?:\([^)]*\))?")
_TYPE_BOUND_PART = re.compile(r"procedure|generic|final|private|endtype")


def widen_declared_sections(editor: SourceEditor) -> None:
    for index in _find_module_declares(editor.statements):
        code = widened = editor.statements[index].acc_directive or ""
        for _, span in reversed(find_clause_arguments(code, "create", "copyin", "device_resident", "link")):
            variables = ",".join(_widen_variable(editor, index, item) for item in split_list(code[span]))
            widened = widened[: span.start] + variables + widened[span.stop :]
        if widened != code:
            editor.replace(index, f"!$acc {widened}")


def _widen_variable(editor: SourceEditor, index: int, variable: str) -> str:
    if "%" in strip_arguments(variable):
        message = f"a module's 'declare' cannot name the component '{variable}'; name the whole variable"
        raise FrontEndError(message, editor.statements[index].location)
    name, is_section, _ = variable.partition("(")
    if is_section:
        editor.warn(index, f"a module's 'declare' applies to all of '{name}', not only to '{variable}'")
    return name


def _find_module_declares(statements: Sequence[Statement]) -> Iterator[int]:
    """The indices of the `declare` directives in the specification part of a module, interface bodies aside."""
    if not any((statement.acc_directive or "").startswith("declare") for statement in statements):
        return
    is_in_module, interface_depth = False, 0
    for index, statement in enumerate(statements):
        code = statement.code
        if interface := _INTERFACE.fullmatch(code):
            interface_depth += -1 if interface[1] == "end" else 1
        elif interface_depth:
            continue
        elif _MODULE_START.fullmatch(code) and not _MODULE_PROCEDURE.match(statement.text):
            is_in_module = True
        elif _MODULE_END.fullmatch(code):
            is_in_module = False
        elif code == "contains":
            is_in_module &= any(
                _TYPE_BOUND_PART.match(statement.code) for statement in statements[index + 1 : index + 2]
            )
        elif is_in_module and code.startswith("!$accdeclare"):
            yield index
