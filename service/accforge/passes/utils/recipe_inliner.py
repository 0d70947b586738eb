"""Copy the regions of a recipe for one `private`, `firstprivate` or `reduction` clause."""

from dataclasses import dataclass
from typing import Self

from xdsl.dialects import acc
from xdsl.dialects.builtin import IndexType, IntegerType
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue

from accforge.analysis.entities import get_source_name
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_input_error, create_unsupported_error
from accforge.ir.dialects.acc.attributes import VAR_NAME
from accforge.ir.dialects.acc.op_groups import PrivatizingOp, RecipeOp
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import walk_ops
from accforge.passes.utils.firstprivate_recipes import _create_recipe
from accforge.passes.utils.index_math import Index, IndexBuilder
from accforge.passes.utils.region_utils import inline_region, replace_op

NAME_PLACEHOLDER = acc.VarNameAttr("<acc.varname.placeholder>")
_RECIPE_KINDS: dict[type[Operation], type[RecipeOp]] = {
    acc.PrivateOp: acc.PrivateRecipeOp,
    acc.FirstprivateOp: acc.FirstprivateRecipeOp,
    acc.ReductionOp: acc.ReductionRecipeOp,
}


@dataclass(frozen=True)
class RecipeInliner:
    """A clause with its recipe. Every copied op takes the location of the clause."""

    clause: PrivatizingOp
    recipe: RecipeOp
    copies_whole_variable: bool = False  # a generated recipe, which ignores the bounds

    @classmethod
    def from_operand(cls, operand: SSAValue, user: Operation, symbols: SymbolTableCollection) -> Self:
        clause = operand.owner
        if not isinstance(clause, PrivatizingOp):
            raise create_input_error(
                user, "expected acc.private, acc.firstprivate or acc.reduction as the operand of the clause"
            )
        model = get_variable_model(clause.var.type)
        if model is None:
            raise create_unsupported_error(clause, "not yet implemented: a recipe for a value that is not in memory")
        # For a constant section, flang 22 writes a recipe that is too short for the subscripts that the code uses.
        is_section = clause.acc_var.type != clause.var.type
        if clause.recipe is None or is_section:
            is_used = is_section and any(use.operation is not user for use in clause.acc_var.uses)
            if is_used or isinstance(clause, acc.ReductionOp):
                raise create_unsupported_error(
                    clause, f"not yet implemented: '{clause.name}' without a recipe for its variable"
                )
            return cls(
                clause, _create_recipe("whole", clause.var.type, model, clause.location), copies_whole_variable=True
            )
        recipe = symbols.lookup(user, clause.recipe)
        if not isinstance(recipe, RecipeOp) or not isinstance(recipe, _RECIPE_KINDS[type(clause)]):
            raise create_input_error(
                clause, f"'{clause.name}' requires {clause.recipe} to be an '{_RECIPE_KINDS[type(clause)].name}'"
            )
        return cls(clause, recipe)

    @property
    def reads_original(self) -> bool:
        """Whether the init or destroy region uses the original variable, as for an array of dynamic size."""
        originals = [*self.recipe.init_region.blocks[0].args[:1]]
        if (destroy := self.recipe.destroy_region.first_block) is not None and len(destroy.args) > 1:
            originals.append(destroy.args[0])
        return any(original.first_use is not None for original in originals)

    def emit_init(self, builder: Builder, original: SSAValue) -> SSAValue:
        yielded = self._inline_region(self.recipe.init_region, builder, original)
        if (model := get_variable_model(original.type)) is not None:
            yielded = [model.cast_to_original(builder, storage, original) for storage in yielded]
        if len(yielded) != 1 or yielded[0].type != original.type:
            raise create_input_error(
                self.recipe, f"the init region must yield exactly one value of type '{original.type}'"
            )
        return yielded[0]

    def emit_copy(self, builder: Builder, original: SSAValue, private: SSAValue) -> None:
        if isinstance(self.clause, acc.FirstprivateOp) and isinstance(self.recipe, acc.FirstprivateRecipeOp):
            self._inline_region(self.recipe.copy_region, builder, original, private)

    def emit_combiner(self, builder: Builder, original: SSAValue, private: SSAValue) -> None:
        if isinstance(self.recipe, acc.ReductionRecipeOp):
            self._inline_region(self.recipe.combiner_region, builder, original, private)

    def emit_destroy(self, builder: Builder, original: SSAValue, private: SSAValue) -> None:
        region = self.recipe.destroy_region
        if region.blocks:
            # An older form of the region takes the private copy alone.
            variables = (private,) if len(region.blocks[0].args) == 1 else (original, private)
            self._inline_region(region, builder, *variables)

    def set_variable_name(self, op: Operation | Block) -> None:
        """Record the variable's source name on the op that makes the private copy."""
        if isinstance(op, Operation) and (name := get_source_name(self.clause.acc_var)):
            op.attributes.setdefault(VAR_NAME, acc.VarNameAttr(name))

    def _inline_region(self, region: Region, builder: Builder, *variables: SSAValue) -> list[SSAValue]:
        builder = Builder(builder.block, builder.anchor, self.clause.location)
        parameters = region.blocks[0].args
        arguments = [*variables, *self._emit_bound_arguments(builder, parameters[len(variables) :])]
        if [value.type for value in arguments] != [parameter.type for parameter in parameters]:
            raise create_input_error(
                self.clause, f"variable and bounds do not match the arguments of recipe {self.clause.recipe}"
            )
        copy = region.clone()
        ops = walk_ops(copy)
        for op in ops:
            op.location = self.clause.location
            if op.attributes.get(VAR_NAME) == NAME_PLACEHOLDER:
                del op.attributes[VAR_NAME]
                self.set_variable_name(op)
        yielded = inline_region(copy, self.clause, arguments, builder)
        for op in ops:
            if op.name in _BOUND_GETTERS and isinstance(bounds := op.operands[0].owner, acc.DataBoundsOp):
                math = IndexBuilder(Builder.before(op))
                replace_op(op, [math.materialize(_BOUND_GETTERS[op.name](math, bounds))])
        return yielded

    def _emit_bound_arguments(self, builder: Builder, parameters: tuple[BlockArgument, ...]) -> list[SSAValue]:
        """A region takes nothing, the bounds themselves, or a lower bound, upper bound and step for each."""
        if not parameters:
            return []
        if not all(isinstance(parameter.type, IntegerType | IndexType) for parameter in parameters):
            return list(self.clause.bounds)
        sections = [value.owner for value in self.clause.bounds if isinstance(value.owner, acc.DataBoundsOp)]
        if len(parameters) != 3 * len(sections):
            raise create_unsupported_error(
                self.recipe, "not yet implemented: privatization of array section with extents"
            )
        math = IndexBuilder(builder)
        numbers = [
            get_bound(math, section)
            for section in sections
            for get_bound in (_get_lower_bound, _get_upper_bound, _get_element_step)
        ]
        return [
            builder.cast_integer(math.materialize(number), parameter.type)
            for number, parameter in zip(numbers, parameters, strict=True)
        ]


def _get_lower_bound(_: IndexBuilder, bounds: acc.DataBoundsOp) -> Index:
    return 0 if bounds.lowerbound is None else bounds.lowerbound


def _get_upper_bound(math: IndexBuilder, bounds: acc.DataBoundsOp) -> Index:
    if bounds.upperbound is not None:
        return bounds.upperbound
    return math.subtract(math.add(_get_lower_bound(math, bounds), _get_extent(math, bounds)), 1)


def _get_extent(math: IndexBuilder, bounds: acc.DataBoundsOp) -> Index:
    if bounds.extent is not None:
        return bounds.extent
    assert bounds.upperbound is not None
    return math.add(math.subtract(bounds.upperbound, _get_lower_bound(math, bounds)), 1)


def _get_stride(_: IndexBuilder, bounds: acc.DataBoundsOp) -> Index:
    return 1 if bounds.stride is None else bounds.stride


def _get_element_step(math: IndexBuilder, bounds: acc.DataBoundsOp) -> Index:
    """A stride in bytes describes the array's memory layout, so the section's step is still one element."""
    in_bytes = bounds.stride_in_bytes is not None and bounds.stride_in_bytes.value.data != 0
    return 1 if in_bytes else _get_stride(math, bounds)


_BOUND_GETTERS = {
    "acc.get_lowerbound": _get_lower_bound,
    "acc.get_upperbound": _get_upper_bound,
    "acc.get_extent": _get_extent,
    "acc.get_stride": _get_stride,
}
