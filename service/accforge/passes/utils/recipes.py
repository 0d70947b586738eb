"""Replace the `private`, `firstprivate` and `reduction` clauses of a construct or loop by their recipes' code."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects import acc, scf
from xdsl.dialects.acc import DeviceType
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from accforge.analysis.entities import get_root_entity
from accforge.analysis.gpu_dims import GANG_DIMS, get_launch_sizes, get_loop_dims, has_one_thread
from accforge.analysis.visible_clauses import iter_ancestors
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc import ParDim, ReductionCombineRegionOp, ReductionInitOp, set_par_dims
from accforge.ir.dialects.acc.data import (
    create_data_entry,
    get_data_operands,
    get_default_var_type,
    get_var_name,
    is_implicit,
    is_structured,
)
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, DataEntryOp, MappingOp, PrivatizingOp
from accforge.ir.dialects.acc.segments import get_segment, set_segment
from accforge.ir.interfaces.memory import get_address_derivation
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import walk_ops
from accforge.passes.utils.recipe_inliner import RecipeInliner
from accforge.passes.utils.region_utils import ensure_single_block, remap_operands, replace_op

RecipeUser = ComputeConstruct | acc.LoopOp

PRIVATIZING_SEGMENTS = ("firstprivate_operands", "private_operands", "reduction_operands")


@dataclass(frozen=True)
class _Scope:
    """The insertion points at which the lifetime of a private copy begins and ends."""

    start: Builder
    end: Builder


def get_privatizing_operands(user: Operation) -> list[SSAValue]:
    return [operand for name in PRIVATIZING_SEGMENTS for operand in get_segment(user, name)]


def materialize_for_device(user: RecipeUser, symbols: SymbolTableCollection, device_type: DeviceType) -> None:
    """Leave each reduction as `acc.reduction_init` and `acc.reduction_combine_region`, for later passes to lower."""
    _materialize_recipes(user, symbols, device_type)


def materialize_for_one_thread(user: RecipeUser, symbols: SymbolTableCollection) -> None:
    """Inline all of each recipe, for code that the current thread runs alone."""
    _materialize_recipes(user, symbols, None)


def _materialize_recipes(user: RecipeUser, symbols: SymbolTableCollection, device_type: DeviceType | None) -> None:
    inliners = [
        RecipeInliner.from_operand(operand, user, symbols) for operand in dict.fromkeys(get_privatizing_operands(user))
    ]
    if not inliners:
        return
    for name in PRIVATIZING_SEGMENTS:
        set_segment(user, name, ())
    body = ensure_single_block(user.region, user)
    assert body.last_op is not None
    body_ops = walk_ops(user.region)
    inner_scope = _Scope(Builder.at_start(body, user.location), Builder.before(body.last_op))
    outer_scope = _Scope(Builder.before(user), Builder.after(user))
    copies: dict[SSAValue, SSAValue] = {}
    for inliner in inliners:
        scope = outer_scope if _is_live_across_iterations(inliner, user, device_type) else inner_scope
        original = inliner.clause.var if device_type is None else _get_device_original(inliner, user)
        if device_type is not None and isinstance(inliner.recipe, acc.ReductionRecipeOp):
            private = _emit_reduction_ops(inliner, original, scope, _get_reduction_dims(user, device_type))
        else:
            private = _inline_recipe(inliner, original, scope)
        model = get_variable_model(private.type) if isinstance(inliner.clause, acc.PrivateOp) else None
        inliner.emit_destroy(
            scope.end, original, model.emit_destroy_operand(scope.start, private) if model else private
        )
        # Front ends may go on naming the original inside the region, where it means the private copy.
        for alias in _iter_aliases(inliner.clause.var, original):
            copies.setdefault(alias, private)
        copies[inliner.clause.acc_var] = private
    remap_operands(body_ops, copies)
    for inliner in inliners:
        erase_clause_if_unused(inliner.clause)


def erase_clause_if_unused(clause: PrivatizingOp) -> None:
    """Remove a clause op, unless a construct or loop still lists it."""
    if not any(isinstance(use.operation, RecipeUser) for use in clause.acc_var.uses):
        replace_op(clause, [clause.var])


def _is_live_across_iterations(inliner: RecipeInliner, user: RecipeUser, device_type: DeviceType | None) -> bool:
    """True for a loop's reduction, and for its `private` storage if one thread runs every iteration."""
    reused = device_type is None and isinstance(inliner.clause, acc.PrivateOp)
    return isinstance(user, acc.LoopOp) and (reused or isinstance(inliner.clause, acc.ReductionOp))


def _iter_aliases(*originals: SSAValue) -> Iterator[SSAValue]:
    for original in originals:
        derived = get_address_derivation(original.op) if isinstance(original, OpResult) else None
        if isinstance(original, OpResult) and derived is not None and derived.is_complete_view:
            yield from (result for result in original.op.results if result.type == original.type)
        else:
            yield original


def _inline_recipe(inliner: RecipeInliner, original: SSAValue, scope: _Scope) -> SSAValue:
    private = inliner.emit_init(scope.start, original)
    if private is not original:
        inliner.set_variable_name(private.owner)
    inliner.emit_copy(scope.start, original, private)
    inliner.emit_combiner(scope.end, original, private)
    return private


def _get_device_original(inliner: RecipeInliner, user: RecipeUser) -> SSAValue:
    """The value through which device code reaches the original of a clause."""
    clause, construct = inliner.clause, _find_mapping_construct(inliner.clause, user)
    if construct is None:
        return clause.var
    if isinstance(clause, acc.ReductionOp):
        entries = (operand.owner for operand in get_data_operands(user))
        return next((op.acc_var for op in entries if isinstance(op, MappingOp) and op.var is clause.var), clause.var)
    if isinstance(clause, acc.PrivateOp) and not inliner.reads_original:
        return clause.var
    # The bounds on an allocatable or a pointer describe its target, not the descriptor that is mapped.
    var_type = get_default_var_type(clause.var.type)
    is_descriptor = var_type != clause.var.type and get_variable_model(var_type) is not None
    initial = create_data_entry(
        acc.FirstprivateMapOp,
        clause.var,
        name=get_var_name(clause),
        implicit=is_implicit(clause),
        structured=is_structured(clause),
        bounds=() if is_descriptor or inliner.copies_whole_variable or construct.is_ancestor(clause) else clause.bounds,
    )
    # The initial value is the one at the launch, wherever the clause op stands.
    initial.location = clause.location
    return Builder.before(construct).emit_value(initial)


def _find_mapping_construct(clause: PrivatizingOp, user: RecipeUser) -> Operation | None:
    """Return the construct that must map the original, or None if a loop's original is already on the device.

    An original that only provides a size has no data clause.
    """
    if not isinstance(user, acc.LoopOp):
        return user
    construct = next((op for op in iter_ancestors(user) if isinstance(op, ComputeConstruct)), None)
    if construct is None or isinstance(clause, acc.ReductionOp) or construct.is_ancestor(clause.var.owner):
        return None
    has_own_clause = isinstance(clause, acc.FirstprivateOp) and construct.is_ancestor(clause)
    return None if has_own_clause or isinstance(get_root_entity(clause.var).owner, DataEntryOp) else construct


def _get_reduction_dims(user: RecipeUser, device_type: DeviceType) -> list[ParDim]:
    if isinstance(user, acc.LoopOp):
        return get_loop_dims(user, device_type)
    if has_one_thread(user, device_type):
        return [ParDim.SEQUENTIAL]
    explicit_sizes = get_launch_sizes(user, device_type)
    return [dim for dim in reversed(GANG_DIMS) if dim in explicit_sizes or dim is GANG_DIMS[0]]


def _emit_reduction_ops(inliner: RecipeInliner, original: SSAValue, scope: _Scope, dims: list[ParDim]) -> SSAValue:
    assert isinstance(inliner.recipe, acc.ReductionRecipeOp)
    location = inliner.clause.location
    init = ReductionInitOp(original, inliner.recipe.reduction_operator.data, bounds=inliner.clause.bounds)
    builder = Builder.at_end(init.region.block, location)
    builder.insert(acc.YieldOp(inliner.emit_init(builder, original)))
    inliner.set_variable_name(init)
    private = init.results[0]

    combine = ReductionCombineRegionOp(src=private, dest=original, region=Region(Block()))
    builder = Builder.at_end(combine.region.block, location)
    inliner.emit_combiner(builder, original, private)
    builder.insert(acc.YieldOp())

    for op, insertion_point in ((init, scope.start), (combine, scope.end)):
        op.location = location
        insertion_point.insert(op)
        if dims:
            set_par_dims(op, dims)
        for nested in walk_ops(op):
            if isinstance(nested, scf.ForOp | scf.ParallelOp | scf.WhileOp):
                set_par_dims(nested, [ParDim.SEQUENTIAL])
    return private
