"""Print a module as MLIR text."""

from collections.abc import Set

from xdsl.ir import Operation

from accforge.common.size_limits import LOCAL_SIZE_LIMITS, format_size
from accforge.ir.asm.options import PrintOptions, Syntax
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.diagnostics import CompileError, create_diagnostic
from accforge.ir.garbage_collection import pause_gc
from accforge.ir.incremental_printer import CachedOpText, IncrementalPrinter, can_print_incrementally
from accforge.ir.locations import LineLocations
from accforge.ir.recursion_limit import deep_recursion

__all__ = ["IRPrinter", "PrintOptions", "PrintResult", "Syntax", "print_module"]


class PrintResult:
    """The text of a verified op, ending in a newline, and the location of each line."""

    def __init__(
        self,
        op: Operation,
        options: PrintOptions,
        last_line: str = "",
        max_length: int = LOCAL_SIZE_LIMITS.max_output,
        cached_texts: dict[Operation, CachedOpText] | None = None,
    ) -> None:
        """`cached_texts` comes from `get_reusable_texts` of an earlier result with the same options."""
        with deep_recursion(), pause_gc():
            is_reusable = cached_texts is not None and can_print_incrementally(op, options)
            self._printer = (
                IncrementalPrinter(op, options, cached_texts or {}) if is_reusable else IRPrinter(op, options)
            )
            self._printer.print_op(op)
            if self._printer.get_length() > max_length:
                message = f"the printed IR exceeds the output size limit of {format_size(max_length)}"
                raise CompileError("limit", create_diagnostic(op, "error", message))
            self.text = self._printer.get_text("\n") + last_line

    def get_line_locations(self) -> LineLocations:
        return self._printer.get_line_locations()

    def get_reusable_texts(self, unchanged: Set[Operation]) -> dict[Operation, CachedOpText]:
        """Return the text of the `unchanged` top-level ops that a later print can reuse."""
        return self._printer.get_reusable_texts(unchanged) if isinstance(self._printer, IncrementalPrinter) else {}


def print_module(op: Operation, options: PrintOptions | None = None) -> str:
    """The text of a verified op, ending in a newline."""
    return PrintResult(op, options or PrintOptions()).text
