"""FORALL, and assignments to an array with a vector subscript.

Each assignment gets a loop nest of its own. If one iteration could read what another writes, the nest only lists
the addresses and values, and a second loop stores them.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from xdsl.dialects import scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, Region, SSAValue

from accforge.analysis.storage import Storage, find_storage
from accforge.ir.builder import INDEX, Builder
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.control_ops import End
from accforge.ir.dialects.fir.memory_ops import Alloca, Load
from accforge.ir.dialects.fir.variables import emit_base_address, emit_convert, split_bounds
from accforge.ir.dialects.hlfir.ordered_ops import (
    ElementalAddress,
    Forall,
    ForallIndex,
    ForallMask,
    RegionAssign,
)
from accforge.passes.fortran.hlfir.control import emit_induction_value
from accforge.passes.fortran.hlfir.expressions import load_scalar_value
from accforge.passes.fortran.hlfir.loops import Values, build_element_loops, build_if_else
from accforge.passes.fortran.hlfir.lowering import (
    LoweringState,
    emit_store,
    erase_op,
    free_if_on_heap,
    register_rule,
    replace_op,
)
from accforge.passes.fortran.hlfir.overlap import is_safe_in_place, may_share_memory
from accforge.passes.fortran.hlfir.where import inline_cleanup_region, inline_yield_region, require_intrinsic_assignment
from accforge.passes.utils.index_math import IndexBuilder

# Takes the value and the address of one element.
_ElementVisitor = Callable[[Builder, SSAValue, SSAValue], object]


@register_rule(Forall, RegionAssign)
def _lower_assignments(state: LoweringState, op: Operation, builder: Builder) -> None:
    statements = list(_iter_assignments(state, op))
    for statement_index in range(len(statements)):
        stored = _lower_statement(state, op, statement_index, builder)
        if statement_index + 1 < len(statements) and _may_affect_header(state, op, stored):
            raise state.create_unsupported_error(op, "a FORALL whose statements change its own mask or bounds")
    erase_op(op)


def _iter_assignments(state: LoweringState, op: Operation) -> Iterator[RegionAssign]:
    if isinstance(op, RegionAssign):
        yield op
    elif isinstance(op, Forall | ForallMask):
        for inner in op.regions[-1].ops:
            yield from _iter_assignments(state, inner)
    elif not isinstance(op, ForallIndex | End):
        raise state.create_unsupported_error(op, "WHERE inside FORALL")


def _may_affect_header(state: LoweringState, op: Operation, written: Storage) -> bool:
    headers = (
        region for nested in op.walk() if isinstance(nested, Forall | ForallMask) for region in nested.regions[:-1]
    )
    header_accesses = (
        access
        for region in headers
        for nested in region.ops
        for access in state.access_analysis.get_all_accesses(nested)
    )
    return any(may_share_memory(written, access.storage) for access in header_accesses if access.address is not None)


def _lower_statement(state: LoweringState, op: Operation, statement_index: int, builder: Builder) -> Storage:
    """Emit the statement at `statement_index` for all indices. Return the storage that it writes."""
    stores: list[Operation] = []
    nest = _build_loop_nest(
        state, op, statement_index, builder, lambda *arguments: stores.append(emit_store(*arguments))
    )
    address = stores[0].operands[1]
    written = find_storage(address)
    if is_safe_in_place(nest, stores[0], state.access_analysis):
        return written
    state.report.emit_remark(op, "array assignment goes through a temporary: its two sides may overlap")
    counter = builder.emit_value(Alloca.from_type(INDEX))

    def increment_counter(inner: Builder, *_: SSAValue) -> SSAValue:
        buffer_index = IndexBuilder(inner).materialize(
            IndexBuilder(inner).add(inner.emit_value(Load.from_address(counter)), 1)
        )
        emit_store(inner, buffer_index, counter)
        return buffer_index

    def record_element(inner: Builder, value: SSAValue, target: SSAValue) -> None:
        buffer_index = [increment_counter(inner)]
        emit_store(inner, value, values.emit_address(inner, buffer_index))
        emit_store(inner, target, targets.emit_address(inner, buffer_index))

    def store_element(inner: Builder, buffer_index: Values) -> None:
        emit_store(
            inner,
            values.emit_element(inner, buffer_index),
            emit_convert(inner, targets.emit_element(inner, buffer_index), address.type),
        )

    erase_op(nest)
    emit_store(builder, builder.emit_constant(0), counter)
    _build_loop_nest(state, op, statement_index, builder, increment_counter)
    length = [builder.emit_value(Load.from_address(counter))]
    values, targets = (
        state.allocate_temporary(builder, length, type_) for type_ in (t.get_scalar_type(address.type), INDEX)
    )
    emit_store(builder, builder.emit_constant(0), counter)
    _build_loop_nest(state, op, statement_index, builder, record_element)
    build_element_loops(builder, length, store_element)
    free_if_on_heap(builder, values.base)
    free_if_on_heap(builder, targets.base)
    return written


def _build_loop_nest(
    state: LoweringState, op: Operation, statement_index: int, builder: Builder, visit: _ElementVisitor
) -> Operation:
    """Return one op whose loops call `visit` for each element that the statement assigns."""
    copy = builder.insert(op.clone())
    nest = builder.insert(scf.ExecuteRegionOp([], Region(Block())))
    inner = Builder.at_end(nest.regions[0].block, builder.location)
    _build_nest_level(state, copy, list(_iter_assignments(state, copy))[statement_index], inner, visit)
    inner.insert(scf.YieldOp())
    erase_op(copy)
    return nest


def _build_nest_level(
    state: LoweringState, op: Operation, statement: RegionAssign, builder: Builder, visit: _ElementVisitor
) -> None:
    if op is statement:
        _visit_elements(state, statement, builder, visit)
        return
    terminators = [inline_yield_region(state, region, builder) for region in op.regions[:-1] if region.blocks]
    header, body = (
        [load_scalar_value(builder, terminator.operands[0]) for terminator in terminators],
        op.regions[-1].block,
    )
    for terminator in terminators:
        inline_cleanup_region(state, terminator, builder)

    def build_body(inner: Builder) -> Values:
        _build_nest_level(
            state, next(nested for nested in body.ops if nested.is_ancestor(statement)), statement, inner, visit
        )
        return ()

    def build_iteration(inner: Builder, iteration: Values) -> None:
        index = emit_convert(
            inner, emit_induction_value(IndexBuilder(inner), header[0], step, iteration[0]), body.args[0].type
        )
        body.args[0].replace_all_uses_with(index)
        for index_op in [nested for nested in body.ops if isinstance(nested, ForallIndex)]:
            _bind_forall_index(index_op, index, inner)
        build_body(inner)

    if isinstance(op, ForallMask):
        build_if_else(builder, emit_convert(builder, header[0], i1), (), build_body, lambda _: ())
    else:
        step = header[2] if len(header) > 2 else 1
        build_element_loops(
            builder,
            [IndexBuilder(builder).emit_trip_count(header[0], header[1], step, inclusive=True)],
            build_iteration,
        )


def _bind_forall_index(index_op: ForallIndex, index: SSAValue, builder: Builder) -> None:
    """Subscripts use the index itself, so that they can be compared."""
    for load in [use.operation for use in index_op.result.uses if isinstance(use.operation, Load)]:
        replace_op(load, index)
    if index_op.result.first_use is not None:
        variable = builder.emit_value(Alloca.from_type(index.type))
        emit_store(builder, index, variable)
        index_op.result.replace_all_uses_with(variable)


def _visit_elements(state: LoweringState, op: RegionAssign, builder: Builder, visit: _ElementVisitor) -> None:
    terminators = [
        inline_yield_region(state, region, builder, terminator_class=ElementalAddress) for region in op.regions[:2]
    ]
    rhs, left = terminators[0].operands[0], terminators[1]
    source = state.get_array(op, rhs, builder) if t.get_extents(rhs.type) else load_scalar_value(builder, rhs)
    extents: Sequence[SSAValue | int]
    if isinstance(left, ElementalAddress):
        extents, get_address = split_bounds(left.operands[0])[1], partial(_emit_subscripted_address, state, left)
    elif t.is_descriptor_reference(left.operands[0].type):
        raise state.create_unsupported_error(op, "an assignment to a whole pointer or allocatable inside FORALL")
    elif t.get_extents(left.operands[0].type):
        view = state.get_view(op, left.operands[0], builder)
        extents, get_address = view.extents, partial(view.emit_address)
    else:
        extents, get_address = (), partial(lambda inner, _: emit_base_address(inner, left.operands[0]))

    def visit_element(inner: Builder, positions: Values) -> None:
        address = get_address(inner, positions)
        require_intrinsic_assignment(state, op, address)
        visit(inner, source if isinstance(source, SSAValue) else source.emit_element(inner, positions), address)

    build_element_loops(builder, extents, visit_element)
    for terminator in terminators:
        inline_cleanup_region(state, terminator, builder)


def _emit_subscripted_address(
    state: LoweringState, op: ElementalAddress, builder: Builder, positions: Values
) -> SSAValue:
    body = op.regions[0].block
    for argument, position in zip(body.args, positions, strict=True):
        argument.replace_all_uses_with(position)
    return emit_base_address(builder, inline_yield_region(state, op.regions[0], builder).operands[0])
