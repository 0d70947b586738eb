"""The base class of passes, their options and their diagnostic report."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from accforge.ir.diagnostics import Diagnostic, Severity, create_diagnostic
from accforge.ir.interfaces.symbols import is_function


def define_option(default: Any, description: str) -> Any:
    """A pass option. The field `device_type` is spelled `device-type` in a pipeline."""
    return field(default=default, metadata={"description": description})


@dataclass
class PassReport:
    """Collects the diagnostics and remarks of a pass. Fatal errors are raised as CompileError instead."""

    diagnostics: list[Diagnostic] = field(default_factory=list)
    remarks: list[Diagnostic] = field(default_factory=list)

    def emit_diagnostic(self, op: Operation, severity: Severity, message: str, *notes: Diagnostic) -> None:
        """A diagnostic that is always shown. An error fails the pass once it returns."""
        self.diagnostics.append(create_diagnostic(op, severity, message, *notes))

    def emit_remark(self, op: Operation, message: str) -> None:
        """An optimization remark: every job keeps it, and `accforge-opt` shows it on request."""
        function: Operation | None = op
        while function is not None and not is_function(function):
            function = function.parent_op()
        name = function and function.properties["sym_name"]
        diagnostic = create_diagnostic(op, "remark", message)
        self.remarks.append(replace(diagnostic, function=name.data if isinstance(name, StringAttr) else None))


@dataclass(frozen=True)
class Pass(ABC):
    """A frozen dataclass whose fields are its options and whose docstring opens with its summary."""

    name: ClassVar[str]
    # The op that the pass runs on: an op name, "function" for any function-like op, or None for any op.
    anchor: ClassVar[str | None] = "builtin.module"

    # What `--remarks-filter` matches and prints, where that is not the pass's name.
    remark_category: ClassVar[str | None] = None
    # If True, the runner skips change detection.
    is_read_only: ClassVar[bool] = False

    @abstractmethod
    def run(self, op: Operation, report: PassReport) -> None: ...

    def run_all(self, ops: Iterable[Operation], report: PassReport) -> None:
        """Override this to share work among the ops of one step."""
        for op in ops:
            self.run(op, report)
