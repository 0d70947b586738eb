"""Make the recipes of boxes work on references to boxes (OpenACC 3.3, sections 2.5.13 to 2.5.15).

    acc.private.recipe @r : !fir.box<T>           acc.private.recipe @r : !fir.ref<!fir.box<T>>
    %p = acc.private var(%box) recipe(@r)   =>    fir.store %box to %holder
    use %p                                        %p = acc.private varPtr(%holder) recipe(@r)
                                                  use (fir.load %p)

`acc-to-gpu` does not need this, because it passes a box by value.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue
from xdsl.rewriter import Rewriter

from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.attributes import VAR_NAME
from accforge.ir.dialects.acc.op_groups import PrivatizingOp, RecipeOp
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.memory_ops import Load
from accforge.ir.dialects.fir.storage import spill_to_stack
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import walk_ops
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.recipe_inliner import NAME_PLACEHOLDER
from accforge.passes.utils.recipes import RecipeUser
from accforge.passes.utils.region_utils import remap_operands


@dataclass(frozen=True)
class RecipeBufferization(Pass):
    """Rewrite the recipes and clauses of `fir.box` values to take `fir.ref<fir.box>`."""

    name = "fir-acc-recipe-bufferization"

    def run(self, op: Operation, report: PassReport) -> None:
        ops, tables = walk_ops(op), SymbolTableCollection()
        bufferized_recipes = {recipe for recipe in ops if isinstance(recipe, RecipeOp) and _bufferize_recipe(recipe)}
        for clause in ops:
            if (
                isinstance(clause, PrivatizingOp)
                and clause.recipe
                and tables.lookup(clause, clause.recipe) in bufferized_recipes
            ):
                _bufferize_clause(clause)


def _bufferize_recipe(recipe: RecipeOp) -> bool:
    box_type = recipe.properties["type"]
    if not isinstance(box_type, t.DescriptorType):
        return False
    recipe.properties["type"] = t.RefType.from_element(box_type)
    for region in recipe.regions:
        if region.blocks:
            _convert_arguments_to_references(region, box_type, Builder.at_start(region.blocks[0], recipe.location))
            _convert_yields_to_references(region, box_type)
    return True


def _convert_arguments_to_references(region: Region, box_type: Attribute, builder: Builder) -> None:
    for argument in [argument for argument in region.blocks[0].args if argument.type == box_type]:
        users = [use.operation for use in argument.uses]
        reference = Rewriter.replace_value_with_new_type(argument, t.RefType.from_element(box_type))
        if users:
            remap_operands(users, {reference: builder.emit_value(Load.from_address(reference))})


def _convert_yields_to_references(region: Region, box_type: Attribute) -> None:
    for block in region.blocks:
        if isinstance(terminator := block.last_op, acc.YieldOp):
            terminator.set_operands(
                [
                    _store_in_named_temporary(terminator, value) if value.type == box_type else value
                    for value in terminator.operands
                ]
            )


def _store_in_named_temporary(terminator: Operation, box: SSAValue) -> SSAValue:
    box_reference = spill_to_stack(Builder.before(terminator), box)
    box_reference.op.attributes[VAR_NAME] = NAME_PLACEHOLDER
    return box_reference


def _bufferize_clause(clause: PrivatizingOp) -> None:
    box = clause.var
    if not isinstance(box.type, t.DescriptorType):
        return
    builder = Builder.after(box.op) if isinstance(box, OpResult) else Builder.before(clause)
    builder.location = clause.location
    clause.operands[0] = box_reference = spill_to_stack(builder, box)
    private = Rewriter.replace_value_with_new_type(clause.acc_var, box_reference.type)
    for user in dict.fromkeys(use.operation for use in private.uses):
        if not isinstance(user, RecipeUser):
            remap_operands([user], {private: Builder.before(user).emit_value(Load.from_address(private))})
