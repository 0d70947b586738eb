"""The text of a module as the steps of a pipeline change it."""

from collections.abc import Set

from xdsl.ir import Operation

from accforge.ir.incremental_printer import CachedOpText
from accforge.ir.printer import PrintOptions, PrintResult


class ModuleTextCache:
    """Prints lazily, and only the top-level ops that have changed since the previous print."""

    def __init__(self, module: Operation, options: PrintOptions, max_length: int) -> None:
        self._module = module
        self._options = options
        self._max_length = max_length
        self._print_result: PrintResult | None = None
        self._cached_texts: dict[Operation, CachedOpText] = {}

    def get_print_result(self) -> PrintResult:
        if self._print_result is None:
            # `mlir-opt` ends a module with a blank line, except in local scope.
            last_line = "" if self._options.local_scope else "\n"
            self._print_result = PrintResult(
                self._module, self._options, last_line, self._max_length, self._cached_texts
            )
        return self._print_result

    def invalidate(self, unchanged_ops: Set[Operation]) -> None:
        """Discard the cached text, except for the `unchanged_ops` at the top level."""
        if self._print_result is None:
            self._cached_texts = {
                op: cached_text for op, cached_text in self._cached_texts.items() if op in unchanged_ops
            }
        else:
            self._cached_texts, self._print_result = self._print_result.get_reusable_texts(unchanged_ops), None
