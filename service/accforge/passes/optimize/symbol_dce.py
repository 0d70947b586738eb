"""Erase unreachable symbols.

    func.func private @unused() { ... }
    func.func private @helper() { ... }
    func.func @main() { call @helper() ... }

loses `@unused`. Public symbols stay, with all that they refer to. So does the target of a `bind` clause that names
it by a string (OpenACC 3.3, section 2.15.1).
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Data, Operation, ParametrizedAttribute, TypeAttribute

from accforge.ir.diagnostics import create_op_error
from accforge.ir.interfaces.symbols import get_implicit_globals
from accforge.ir.op_utils import get_array_property, iter_child_ops
from accforge.ir.symbols import SymbolTableCollection, get_symbol_name, is_symbol_table
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.region_utils import detach_op


@dataclass(frozen=True)
class SymbolDeadCodeElimination(Pass):
    """Erase private functions, globals and other symbols that nothing refers to."""

    name = "symbol-dce"
    anchor = None

    def run(self, op: Operation, report: PassReport) -> None:
        if not is_symbol_table(op):
            raise create_op_error(op, "was scheduled to run under SymbolDCE, but does not define a symbol table")
        discardable = dict.fromkeys(
            _iter_discardable_symbols(op, is_hidden=op.parent is None or _get_visibility(op) == "private")
        )
        for symbol in _find_unreachable_symbols(op, discardable):
            if symbol.parent is not None:
                detach_op(symbol).erase()


def _get_visibility(op: Operation) -> str:
    visibility = op.get_attr_or_prop("sym_visibility")
    return visibility.data if isinstance(visibility, StringAttr) else "public"


def _iter_discardable_symbols(table: Operation, *, is_hidden: bool) -> Iterator[Operation]:
    """Yield the symbols that only the IR under the pass's root can reference.

    A hidden table is invisible from outside.
    """
    for child in list(iter_child_ops(table)):
        is_symbol, visibility = get_symbol_name(child) is not None, _get_visibility(child)
        if is_symbol and not child.results and (visibility == "private" or (visibility == "nested" and is_hidden)):
            yield child
        if is_symbol_table(child):
            yield from _iter_discardable_symbols(child, is_hidden=is_hidden or not is_symbol or visibility == "private")


def _find_unreachable_symbols(root: Operation, discardable: dict[Operation, None]) -> list[Operation]:
    tables, unreachable = SymbolTableCollection(), dict(discardable)
    worklist = [child for child in iter_child_ops(root) if child not in discardable]
    while worklist:
        op = worklist.pop()
        worklist += (child for child in iter_child_ops(op) if child not in discardable)
        for reference in _iter_symbol_references(op):
            path = reference.nested_references.data
            for length in range(len(path) + 1):
                symbol = tables.lookup(op.parent_op() or op, SymbolRefAttr(reference.root_reference, path[:length]))
                if symbol is not None and symbol in unreachable:
                    del unreachable[symbol]
                    worklist.append(symbol)
    return list(unreachable)


def _iter_symbol_references(op: Operation) -> Iterator[SymbolRefAttr]:
    yield from get_implicit_globals(op)
    if isinstance(op, acc.RoutineOp):
        yield from (
            SymbolRefAttr(name) for name in get_array_property(op, "bindStrName") if isinstance(name, StringAttr)
        )
    worklist: list[object] = [*op.properties.values(), *op.attributes.values()]
    while worklist:
        match item := worklist.pop():
            case SymbolRefAttr():
                yield item
            case TypeAttribute():
                pass
            case ParametrizedAttribute():
                worklist += item.parameters
            case Data():
                worklist.append(item.data)
            case tuple():
                worklist += item
            case Mapping():
                worklist += item.values()
