"""Compute inside an offload region what cannot, or need not, be passed to its kernel.

    %c = arith.constant 1 : i32               acc.parallel {
    acc.parallel {                      =>      %c = arith.constant 1 : i32
      func.call @f(%c)                          func.call @f(%c)
    }                                         }

Constants, bounds, shapes and the addresses of declared globals (OpenACC 3.3, section 2.13) move into the region.
One that is also used outside is copied.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.ir import Block, Operation, OpResult, SSAValue

from accforge.analysis.device_code import (
    find_offload_regions,
    find_rematerializable_root,
    is_device_symbol,
    is_known_constant,
    lookup_addressed_symbol,
)
from accforge.analysis.entities import get_view_source
from accforge.analysis.live_in import collect_live_in_uses
from accforge.ir.builder import Builder
from accforge.ir.interfaces.memory import is_rematerializable
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.symbols import SymbolTableCollection
from accforge.passes.manager.base import PassReport
from accforge.passes.manager.symbol_pass import SymbolPass
from accforge.passes.utils.region_utils import erase_op, remap_operands


@dataclass(frozen=True)
class OffloadLiveinValueCanonicalization(SymbolPass):
    """Move or copy constants, shapes and device addresses into the offload regions that use them."""

    name = "offload-livein-value-canonicalization"
    anchor = "function"

    def run_with_symbols(self, op: Operation, tables: SymbolTableCollection, report: PassReport) -> None:
        for construct in reversed(find_offload_regions(op)):
            if (entry := construct.regions[0].first_block) is not None:
                _rematerialize_live_ins(construct, entry, tables)


def _rematerialize_live_ins(construct: Operation, entry: Block, tables: SymbolTableCollection) -> None:
    live_in = collect_live_in_uses(construct.regions[0])
    originals = _collect_ops_to_rematerialize(live_in, tables)
    copies: dict[SSAValue, SSAValue] = {}
    builder = Builder.at_start(entry, construct.location)
    for original in originals:
        builder.insert(original.clone(copies))
    remap_operands((use.operation for value, uses in live_in.items() if value in copies for use in uses), copies)
    for original in reversed(originals):
        if original.parent is not None and all(result.first_use is None for result in original.results):
            erase_op(original)


def _collect_ops_to_rematerialize(values: Iterable[SSAValue], tables: SymbolTableCollection) -> list[Operation]:
    """Return the ops to rematerialize, in topological order."""
    ordered: dict[Operation, None] = {}
    worklist = [(value, False) for value in reversed(list(values))]
    while worklist:
        value, are_operands_visited = worklist.pop()
        if not isinstance(value, OpResult) or value.op in ordered:
            continue
        if are_operands_visited:
            ordered[value.op] = None
        elif _should_rematerialize(value, tables):
            worklist += [(value, True), *((operand, False) for operand in reversed(value.op.operands))]
    return list(ordered)


def _should_rematerialize(value: OpResult, tables: SymbolTableCollection) -> bool:
    root = find_rematerializable_root(value)
    if _is_synthetic(value.op) or (root is not None and _is_synthetic(root)):
        return True
    # An address that is passed as an integer would remain a host address.
    if get_view_source(value) is not None and get_variable_model(value.type) is None:
        return True
    definition = lookup_addressed_symbol(root, tables)
    return is_device_symbol(definition) or is_known_constant(definition)


def _is_synthetic(op: Operation) -> bool:
    return op.name.endswith(".constant") or isinstance(op, acc.DataBoundsOp) or is_rematerializable(op)
