"""Diagnostics and errors at the position of an op."""

from xdsl.ir import Operation

from accforge.common.messages import CompileError, Diagnostic, FailureKind, Severity
from accforge.ir.locations import get_source_position

__all__ = [
    "CompileError",
    "Diagnostic",
    "FailureKind",
    "Severity",
    "create_diagnostic",
    "create_input_error",
    "create_op_error",
    "create_unsupported_error",
]


def create_diagnostic(op: Operation, severity: Severity, message: str, *notes: Diagnostic) -> Diagnostic:
    """Create a diagnostic at `op`, or at the nearest enclosing op that has a source position."""
    located_op: Operation | None = op
    while located_op is not None and get_source_position(located_op.location) is None:
        located_op = located_op.parent_op()
    return Diagnostic(
        severity, message, None if located_op is None else get_source_position(located_op.location), notes
    )


def create_input_error(op: Operation, message: str, *notes: Diagnostic) -> CompileError:
    return CompileError("input", create_diagnostic(op, "error", message, *notes))


def create_op_error(op: Operation, message: str, *notes: Diagnostic) -> CompileError:
    """Create an input error in the format of MLIR's `emitOpError`: `'acc.loop' op ...`."""
    return create_input_error(op, f"'{op.name}' op {message}", *notes)


def create_unsupported_error(op: Operation, message: str, *notes: Diagnostic) -> CompileError:
    return CompileError("unsupported", create_diagnostic(op, "error", message, *notes))
