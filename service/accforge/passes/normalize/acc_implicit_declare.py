"""Make the globals that device code uses available on the device (OpenACC 3.3, section 2.13).

The address of a variable moves out of the compute region, where it can be mapped like any other:

    acc.parallel {                              %g = memref.get_global @g
      %g = memref.get_global @g           =>    acc.parallel {
    }                                           }

A constant, and a global that a routine or a recipe uses, gets `acc.declare` and so a copy of its own on the device.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from xdsl.dialects import acc
from xdsl.ir import Operation

from accforge.analysis.device_code import (
    find_unused_global_addresses,
    find_used_recipes,
    is_device_symbol,
    is_known_constant,
    is_routine,
    lookup_addressed_symbol,
)
from accforge.analysis.implicit_attributes import is_read_only
from accforge.analysis.visible_clauses import iter_ancestors
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc import ComputeRegionOp
from accforge.ir.dialects.acc.attributes import DECLARE
from accforge.ir.dialects.acc.op_groups import OffloadRegion
from accforge.ir.interfaces.symbols import as_global, get_implicit_globals, is_function
from accforge.ir.symbols import SymbolTableCollection, get_symbol_name
from accforge.ir.walk import walk_ops, walk_postorder
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.region_utils import move_ops


@dataclass(frozen=True)
class AccImplicitDeclare(Pass):
    """Hoist the addresses of globals out of compute regions, and declare the globals that stay in device code."""

    name = "acc-implicit-declare"

    mark_implicit: bool = define_option(
        False, "Mark each new `acc.declare` as implicit, so that launches copy the global."
    )

    def run(self, op: Operation, report: PassReport) -> None:
        tables = SymbolTableCollection()
        region_ops = [nested for nested in walk_postorder(op) if nested.regions]
        for region_op in region_ops:
            if isinstance(region_op, OffloadRegion):
                _hoist_addresses(region_op, tables)
        declared = _declare_required_globals(
            [*filter(_has_device_code, region_ops), *find_used_recipes(op, tables)], tables
        )
        for variable in declared:
            report.emit_remark(variable, f"implicit declare copyin of '{get_symbol_name(variable)}'")
            if self.mark_implicit:
                variable.attributes[DECLARE] = acc.DeclareAttr(acc.DataClause.ACC_COPYIN, implicit=True)
        variables = {
            symbol for symbol in declared if (global_info := as_global(symbol)) and not global_info.is_constant
        }
        for function in region_ops if variables and not self.mark_implicit else ():
            if is_function(function) and not is_routine(function):
                _warn_about_host_writes(function, variables, tables, report)


def _declare_required_globals(device_code: list[Operation], tables: SymbolTableCollection) -> list[Operation]:
    """Declare the globals that the code needs, and those that their initializers need."""
    declared: list[Operation] = []
    for code in chain(device_code, declared):
        for required_global in _iter_required_globals(code, tables):
            if DECLARE not in required_global.attributes:
                required_global.attributes[DECLARE] = acc.DeclareAttr(acc.DataClause.ACC_COPYIN)
                declared.append(required_global)
    return declared


def _warn_about_host_writes(
    function: Operation, variables: set[Operation], tables: SymbolTableCollection, report: PassReport
) -> None:
    for op in walk_ops(function):
        variable = lookup_addressed_symbol(op, tables)
        if variable and variable in variables and not all(is_read_only(result, result.uses) for result in op.results):
            message = (
                f"'{get_symbol_name(variable)}' may be written here, but a routine uses it, so the host and the device "
                "have separate copies; give it a `declare` directive and keep them equal with `update`"
            )
            report.emit_diagnostic(op, "warning", message)


def _has_device_code(op: Operation) -> bool:
    if is_function(op):
        return is_routine(op)
    return isinstance(op, OffloadRegion) or (DECLARE in op.attributes and as_global(op) is not None)


def _find_host_global(op: Operation, tables: SymbolTableCollection) -> Operation | None:
    """Return the global whose address `op` takes, unless it is already a device symbol."""
    definition = lookup_addressed_symbol(op, tables)
    return None if definition is None or is_function(definition) or is_device_symbol(definition) else definition


def _hoist_addresses(construct: Operation, tables: SymbolTableCollection) -> None:
    for op in walk_ops(construct.regions[0]):
        definition = _find_host_global(op, tables)
        if definition is None or is_known_constant(definition):
            continue
        compute_regions = [outer for outer in iter_ancestors(op) if isinstance(outer, ComputeRegionOp)]
        move_ops([op], Builder.before(construct))
        for result in op.results:
            for region in compute_regions:
                region.wire_hoisted_value_through_ins(result)


def _iter_required_globals(code: Operation, tables: SymbolTableCollection) -> Iterator[Operation]:
    # A variable whose address a routine never uses must stay undeclared, or its data clauses elsewhere would stop
    # copying.
    unused = set(find_unused_global_addresses(code.regions[0])) if is_function(code) else set()
    for op in walk_ops(code):
        definition = _find_host_global(op, tables)
        if definition is not None and (op not in unused or is_known_constant(definition)):
            yield definition
        for reference in get_implicit_globals(op):
            implied = tables.lookup(op, reference)
            if implied is not None and not is_function(implied):
                yield implied
