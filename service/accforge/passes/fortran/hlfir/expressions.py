"""Array expressions.

An expression's elements are computed where they are used. It is stored in a temporary only if computing it has
side effects, or if something that it reads may change before its last use.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.analysis.storage import Storage, find_storage, iter_views
from accforge.ir.builder import Builder, get_constant_int
from accforge.ir.dialects.fir import memory_ops as fir
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.records import has_allocatable_component
from accforge.ir.dialects.fir.value_ops import Convert
from accforge.ir.dialects.fir.variables import emit_base_address, emit_convert, split_bounds
from accforge.ir.dialects.hlfir import ops as hlfir
from accforge.passes.fortran.hlfir.lowering import (
    ArrayValue,
    LoweringState,
    can_allocate_on_stack,
    copy_elements,
    emit_store,
    erase_op,
    free_if_on_heap,
    is_on_heap,
    register_rule,
    replace_op,
)
from accforge.passes.fortran.hlfir.overlap import may_share_memory
from accforge.passes.fortran.hlfir.variables import convert_scalar_variable
from accforge.passes.fortran.hlfir.views import ArrayView, create_whole_view, emit_shape, refine_extents
from accforge.passes.utils.index_math import Index, IndexBuilder
from accforge.passes.utils.region_utils import move_ops


@dataclass(frozen=True)
class LazyArray:
    extents: Sequence[Index]
    reads: Sequence[Storage]
    compute: Callable[[Builder, Sequence[Index]], SSAValue]
    # Whether the elements must be computed one after the other.
    is_ordered: bool = False

    def emit_element(self, builder: Builder, positions: Sequence[Index]) -> SSAValue:
        return self.compute(builder, positions)


def load_scalar_value(builder: Builder, entity: SSAValue) -> SSAValue:
    """The value of a scalar variable or expression."""
    return (
        builder.emit_value(fir.Load.from_address(emit_base_address(builder, entity)))
        if t.is_memory_type(entity.type)
        else entity
    )


def define_array_result(state: LoweringState, op: Operation, value: ArrayValue, *, must_store: bool = False) -> None:
    """Bind the result of `op` to `value`. The op is erased later, with the last of its users."""
    result = op.results[0]
    if must_store or _may_change(state, op, value.reads):
        value = state.materialize_array(Builder.before(op), value, t.get_scalar_type(result.type))
        state.owned_memory[result] = value.base
    state.arrays[result] = value


def _may_change(state: LoweringState, op: Operation, reads: Sequence[Storage]) -> bool:
    block = op.parent
    assert block is not None
    users = [use.operation for use in op.results[0].uses if not isinstance(use.operation, hlfir.Destroy)]
    pending = {block.find_ancestor_op_in_block(user) for user in users}
    if None in pending:
        return True
    later = op.next_op
    while pending and later is not None:
        pending.discard(later)
        # The last user handles its own writes, unless it is a loop around the use.
        is_last_use = not pending and later in users
        if not is_last_use and any(may_share_memory(a, b) for a in _iter_written_storages(state, later) for b in reads):
            return True
        later = later.next_op
    return False


def _iter_written_storages(state: LoweringState, op: Operation) -> Iterator[Storage]:
    if isinstance(op, hlfir.Destroy) and op.operands[0] in state.owned_memory:
        yield find_storage(state.owned_memory[op.operands[0]])
    for access in state.access_analysis.get_all_accesses(op):
        if access.is_write and not access.storage.is_allocated_in(op):
            yield access.storage


def require_copyable(state: LoweringState, op: Operation, type_: Attribute) -> None:
    state.require_fixed_size_elements(op, type_)
    if has_allocatable_component(t.get_scalar_type(type_)):
        raise state.create_unsupported_error(op, "an expression of a derived type with an allocatable component")


def get_shape_extents(state: LoweringState, op: Operation, shape: SSAValue) -> Sequence[Index]:
    if extents := split_bounds(shape)[1]:
        return refine_extents(extents, op.results[0].type)
    raise state.create_unsupported_error(op, "an array whose shape is not declared where it is used")


@register_rule(hlfir.Elemental)
def _lower_elemental(state: LoweringState, op: hlfir.Elemental, _: Builder) -> None:
    require_copyable(state, op, op.result.type)
    state.lower_nested_ops(op)
    state.erase_dead_ops(op)
    *body, terminator = op.body.ops

    def compute_element(builder: Builder, positions: Sequence[Index]) -> SSAValue:
        values: dict[SSAValue, SSAValue] = dict(
            zip(op.body.args, map(IndexBuilder(builder).materialize, positions), strict=True)
        )
        for inner in body:
            builder.insert(inner.clone(values))
        element = load_scalar_value(builder, values.get(terminator.operands[0], terminator.operands[0]))
        return emit_convert(builder, element, t.get_scalar_type(op.result.type))

    accesses = [
        access for access in state.access_analysis.get_nested_accesses(op) if not access.storage.is_allocated_in(op)
    ]
    has_side_effects = "unordered" not in op.properties or any(access.is_write for access in accesses)
    reads = list(dict.fromkeys(access.storage for access in accesses))
    define_array_result(
        state,
        op,
        LazyArray(get_shape_extents(state, op, op.shape), reads, compute_element, has_side_effects),
        must_store=has_side_effects,
    )


@register_rule(hlfir.Apply)
def _lower_apply(state: LoweringState, op: hlfir.Apply, builder: Builder) -> None:
    replace_op(op, state.get_array(op, op.expr, builder).emit_element(builder, op.indices))


@register_rule(fir.AllocMem)
def _promote_small_temporary(_: LoweringState, op: fir.AllocMem, builder: Builder) -> None:
    """flang puts even `[1, x]` and small private arrays on the heap, which is slow on a GPU."""
    type_ = op.properties["in_type"]
    if op.get_string_property("bindc_name") not in (".tmp", ".tmp.arrayctor") or not can_allocate_on_stack(type_):
        return
    users = [use.operation for view in iter_views(op.result) for use in view.uses]
    frees = [user for user in users if isinstance(user, fir.FreeMem)]
    is_moved = any(isinstance(user, hlfir.AsExpr) for user in users)
    if is_moved or (len(frees) == 1 and frees[0].parent is op.parent):
        for free in frees:
            erase_op(free)
        replace_op(op, emit_convert(builder, builder.emit_value(fir.Alloca.from_type(type_)), op.result.type))


@register_rule(hlfir.AsExpr)
def _lower_as_expr(state: LoweringState, op: hlfir.AsExpr, builder: Builder) -> None:
    require_copyable(state, op, op.result.type)
    storage = find_storage(op.variable)
    takes_ownership = op.must_free is not None and get_constant_int(op.must_free) != 0
    if takes_ownership and get_constant_int(op.operands[1]) is None:
        raise state.create_unsupported_error(op, "an expression that may or may not own its memory")
    owned_memory: SSAValue | None = None
    if takes_ownership and storage.allocating_op is not None:
        owned_memory = storage.allocating_op.results[0]
    elif takes_ownership:
        owned_memory = emit_convert(
            builder, emit_base_address(builder, op.variable), t.HeapType.from_element(t.get_data_type(op.variable.type))
        )
    if not t.get_extents(op.result.type):
        value = load_scalar_value(builder, op.variable)
        if owned_memory is not None:
            free_if_on_heap(builder, owned_memory)
        replace_op(op, value)
    elif op.must_free is None:
        define_array_result(state, op, state.get_view(op, op.variable, builder))
    else:
        state.arrays[op.result] = state.get_view(op, op.variable, builder)
        if owned_memory is not None:
            state.owned_memory[op.result] = owned_memory


@register_rule(hlfir.EvaluateInMemory)
def _lower_evaluate_in_memory(state: LoweringState, op: hlfir.EvaluateInMemory, builder: Builder) -> None:
    require_copyable(state, op, op.result.type)
    element, address = t.get_scalar_type(op.result.type), op.body.args[0]
    view = state.allocate_temporary(builder, get_shape_extents(state, op, op.shape), element) if op.shape else None
    storage = view.base if view else builder.emit_value(fir.Alloca.from_type(element))
    address.replace_all_uses_with(emit_convert(builder, storage, address.type))
    state.lower_nested_ops(op)
    move_ops(list(op.body.ops)[:-1], builder)
    if view is None:
        replace_op(op, load_scalar_value(builder, storage))
    else:
        state.arrays[op.result], state.owned_memory[op.result] = view, storage


@register_rule(fir.SaveResult)
def _lower_save_result(state: LoweringState, op: fir.SaveResult, builder: Builder) -> None:
    if _has_dynamic_shape(op.value.type):
        returned = builder.emit_value(Convert.make(op.value, to=t.HeapType.from_element(op.value.type)))
        source, target = (
            _require_shaped_view(state, op, builder, address, op.shape) for address in (returned, op.memref)
        )
        copy_elements(builder, source, target)
        free_if_on_heap(builder, returned)
    else:
        emit_store(builder, op.value, op.memref)
    erase_op(op)


@register_rule(fir.Load)
def _lower_array_result_load(state: LoweringState, op: fir.Load, builder: Builder) -> None:
    """A function returns an array of no constant shape as the address of a copy, which the caller frees."""
    if _has_dynamic_shape(op.result.type):
        variable = _require_shaped_view(state, op, builder, op.memref, getattr(op.memref.owner, "shape", None))
        copy = state.materialize_array(builder, variable, variable.element_type, heap=True)
        replace_op(op, builder.emit_value(Convert.make(copy.base, to=op.result.type)))


def _has_dynamic_shape(type_: Attribute) -> bool:
    return isinstance(type_, t.ArrayType) and None in type_.extents


def _require_shaped_view(
    state: LoweringState, op: Operation, builder: Builder, address: SSAValue, shape: SSAValue | None
) -> ArrayView:
    if (view := create_whole_view(builder, address, shape)) is None:
        raise state.create_unsupported_error(op, "an array whose shape is not declared where it is used")
    return view


@register_rule(hlfir.Associate)
def _lower_associate(state: LoweringState, op: hlfir.Associate, builder: Builder) -> None:
    hlfir_base, fir_base, _ = op.results
    require_copyable(state, op, fir_base.type)
    element = t.get_scalar_type(fir_base.type)
    view: ArrayView | None = None
    if t.get_extents(fir_base.type):
        view = state.materialize_array(builder, state.get_array(op, op.source, builder), element)
        storage, variable = view.base, view.as_value(builder, hlfir_base.type)
        state.arrays[variable] = view
        address = view.as_value(builder, fir_base.type)
    else:
        storage = builder.emit_value(fir.Alloca.from_type(element))
        emit_store(builder, load_scalar_value(builder, op.source), storage)
        variable, address = (
            convert_scalar_variable(builder, storage, result.type) for result in (hlfir_base, fir_base)
        )
    state.owned_memory[variable] = state.owned_memory[address] = storage
    replace_op(op, variable, address, builder.emit_constant(-is_on_heap(storage), i1))


@register_rule(hlfir.Destroy, hlfir.EndAssociate)
def _lower_lifetime_end(state: LoweringState, op: Operation, builder: Builder) -> None:
    if "finalize" in op.properties:
        raise state.create_unsupported_error(op, "finalization")
    if (storage := state.owned_memory.get(op.operands[0])) is not None:
        free_if_on_heap(builder, storage)
    erase_op(op)


@register_rule(hlfir.ShapeOf)
def _lower_shape_of(state: LoweringState, op: hlfir.ShapeOf, builder: Builder) -> None:
    replace_op(op, emit_shape(builder, state.get_array(op, op.operands[0], builder).extents))


@register_rule(hlfir.GetExtent)
def _lower_get_extent(state: LoweringState, op: hlfir.GetExtent, builder: Builder) -> None:
    replace_op(op, IndexBuilder(builder).materialize(get_shape_extents(state, op, op.shape)[op.dimension]))
