"""Print a module incrementally, reusing the previous text of unchanged top-level ops."""

from collections.abc import Set
from dataclasses import dataclass

from xdsl.ir import Attribute, Operation

from accforge.ir.asm.options import PrintOptions
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.op_utils import iter_child_ops


@dataclass(frozen=True)
class CachedOpText:
    """The text of one top-level op. `locations[i]` applies to the lines that start at `fragments[offsets[i]]`."""

    fragments: list[str]
    offsets: list[int]
    locations: list[Attribute | None]


def can_print_incrementally(module: Operation, options: PrintOptions) -> bool:
    """False if values or location aliases are numbered across the whole module."""
    return not options.generic and not options.debuginfo and not any(op.results for op in iter_child_ops(module))


class IncrementalPrinter(IRPrinter):
    """A printer for a module that `can_print_incrementally` accepts."""

    def __init__(self, module: Operation, options: PrintOptions, cached_texts: dict[Operation, CachedOpText]) -> None:
        super().__init__(module, options, skipped=cached_texts)
        self._module = module
        self._cached_texts = cached_texts
        # The slices of `_fragments` and `_location_starts` for each top-level op that was not cached.
        self._spans: dict[Operation, tuple[slice, slice]] = {}

    def _print_op_body(self, op: Operation) -> None:
        start, first_location_index = len(self._fragments), len(self._location_starts)
        if not op.regions or op.parent_op() is not self._module:
            super()._print_op_body(op)
        elif (cached_text := self._cached_texts.get(op)) is not None:
            self._fragments += cached_text.fragments
            self._location_starts += zip(map(start.__add__, cached_text.offsets), cached_text.locations, strict=True)
        else:
            super()._print_op_body(op)
            self._spans[op] = (
                slice(start, len(self._fragments)),
                slice(first_location_index, len(self._location_starts)),
            )

    def get_reusable_texts(self, ops: Set[Operation]) -> dict[Operation, CachedOpText]:
        """Return the text of each op in `ops` that uses no alias. Aliases are renumbered on every print."""
        texts = {op: cached_text for op, cached_text in self._cached_texts.items() if op in ops}
        for op, (fragment_slice, location_slice) in self._spans.items():
            if op in ops and "\0" not in "".join(fragments := self._fragments[fragment_slice]):
                location_starts = self._location_starts[location_slice]
                texts[op] = CachedOpText(
                    fragments,
                    [index - fragment_slice.start for index, _ in location_starts],
                    [location for _, location in location_starts],
                )
        return texts
