"""Diagnostics and `CompileError`. A client can import this module without xDSL."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "remark", "note"]
FailureKind = Literal["input", "unsupported", "limit", "runtime", "internal"]


@dataclass(frozen=True)
class Position:
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Diagnostic:
    severity: Severity
    message: str
    position: Position | None = None
    notes: tuple[Diagnostic, ...] = ()
    pass_name: str | None = None
    # These two are set for an optimization remark, which `accforge-opt` shows only on request.
    category: str | None = None
    function: str | None = None


class CompileError(Exception):
    """Invalid or unsupported input. Any other exception is a bug in accforge."""

    def __init__(self, kind: FailureKind, *diagnostics: Diagnostic) -> None:
        super().__init__(kind, *diagnostics)
        self.kind: FailureKind = kind
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(f"{item.position or '<unknown>'}: {item.message}" for item in self.diagnostics)


def format_internal_error(error: Exception) -> str:
    """Name only the class of `error`, because its message may contain a server path."""
    return f"internal error in accforge ({type(error).__name__}); please report it with this input"
