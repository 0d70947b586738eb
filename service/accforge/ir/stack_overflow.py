"""Locate a stack overflow in the input IR."""

from traceback import walk_tb

from xdsl.ir import Operation, OpResult

from accforge.ir.diagnostics import Diagnostic, create_diagnostic

_TOO_DEEP_MESSAGE = "the input is nested too deeply"


def create_overflow_diagnostic(error: RecursionError) -> Diagnostic:
    if (op := _find_innermost_op(error)) is None:
        return Diagnostic("error", _TOO_DEEP_MESSAGE)
    message = f"{_TOO_DEEP_MESSAGE}, or a chain of calls or values through this '{op.name}' is too long"
    return create_diagnostic(op, "error", message)


def _find_innermost_op(error: RecursionError) -> Operation | None:
    """Return the op in the innermost traceback frame that has one in its locals."""
    for frame, _ in reversed(list(walk_tb(error.__traceback__))):
        for value in frame.f_locals.values():
            if isinstance(value, Operation | OpResult):
                return value.op if isinstance(value, OpResult) else value
    return None
