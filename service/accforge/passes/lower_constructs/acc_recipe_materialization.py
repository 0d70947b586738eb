"""Inline the recipes of `private`, `firstprivate` and `reduction` (OpenACC 3.3, sections 2.5.13 to 2.5.15).

    %t = acc.firstprivate varPtr(%a) recipe(@copy)        %first = acc.firstprivate_map varPtr(%a)
    %s = acc.reduction varPtr(%b) recipe(@add)            acc.parallel {
    acc.parallel firstprivate(%t) reduction(%s) {           %t = memref.alloca()
      ...                                           =>      memref.copy %first, %t
    }                                                       %s = acc.reduction_init %b <add> { ... }
                                                            ...
                                                            acc.reduction_combine_region %s into %b { ... }
                                                          }

A loop's private copies are created inside its body, and its reduction ops surround it. Both ops of a reduction
carry the `acc.par_dims` of the loop or construct that named it.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import ComplexType, ContainerType
from xdsl.ir import Operation

from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc.op_groups import PrivatizingOp, RecipeOp
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import filter_ops, walk_ops
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.recipes import RecipeUser, erase_clause_if_unused, materialize_for_device
from accforge.passes.utils.region_utils import erase_op


@dataclass(frozen=True)
class RecipeMaterialization(Pass):
    """Replace private, firstprivate and reduction clauses by the code of their recipes."""

    name = "acc-recipe-materialization"

    device_type: DeviceType = define_option(
        DeviceType.NONE, "The device type whose clauses give a reduction its dimensions."
    )
    complex_products: bool = define_option(False, "Accept a reduction that multiplies complex numbers.")

    def run(self, op: Operation, report: PassReport) -> None:
        symbol_tables = SymbolTableCollection()
        ops = walk_ops(op)
        for clause in () if self.complex_products else filter_ops(ops, acc.ReductionOp):
            if _is_complex_product(clause, symbol_tables):
                raise create_unsupported_error(clause, "not yet implemented: reduction: complex multiply reduction")
        for user in reversed(filter_ops(ops, RecipeUser)):
            materialize_for_device(user, symbol_tables, self.device_type)
        for remaining_op in filter_ops(ops, PrivatizingOp | RecipeOp):
            if isinstance(remaining_op, PrivatizingOp) and remaining_op.parent is not None:
                erase_clause_if_unused(remaining_op)
            elif isinstance(remaining_op, RecipeOp):
                erase_op(remaining_op)


def _is_complex_product(clause: acc.ReductionOp, symbol_tables: SymbolTableCollection) -> bool:
    recipe = clause.recipe and symbol_tables.lookup(clause, clause.recipe)
    if not isinstance(recipe, acc.ReductionRecipeOp) or recipe.reduction_operator.data is not acc.ReductionOpKind.MUL:
        return False
    combiner_types = [result.type for op in walk_ops(recipe.combiner_region) for result in op.results]
    element_type = clause.var.type.get_element_type() if isinstance(clause.var.type, ContainerType) else None
    return any(isinstance(type_, ComplexType) for type_ in (element_type, *combiner_types))
