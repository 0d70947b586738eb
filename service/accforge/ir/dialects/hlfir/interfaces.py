"""Implementations of `ir.interfaces` for HLFIR ops."""

from xdsl.ir import SSAValue

from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.constraints import NUMBER
from accforge.ir.dialects.fir.interfaces import format_designator, get_widening_source, register_pure_ops
from accforge.ir.dialects.fir.operation import FirOp
from accforge.ir.dialects.fir.records import has_allocatable_component
from accforge.ir.dialects.hlfir import ops
from accforge.ir.dialects.hlfir.intrinsic_ops import Intrinsic
from accforge.ir.interfaces import folding, memory
from accforge.ir.interfaces.memory import AddressDerivation, Allocation, ElementAccess, MemoryEffects

# An expression is a value: the reads belong to the ops that compute it.
register_pure_ops(ops.Designate, ops.ParentComponent, ops.Elemental, ops.EvaluateInMemory, ops.YieldElement, ops.Apply)
register_pure_ops(ops.Destroy, ops.NoReassoc, ops.Null, ops.ShapeOf, ops.GetExtent)


def _filter_variables(*values: SSAValue) -> tuple[SSAValue, ...]:
    return tuple(value for value in values if t.is_memory_type(value.type))


memory.get_memory_effects.register(Intrinsic, lambda op: MemoryEffects(reads=_filter_variables(*op.operands)))
memory.get_memory_effects.register(
    ops.Associate, lambda op: MemoryEffects(reads=_filter_variables(op.source), allocates=True)
)
memory.get_memory_effects.register(ops.EndAssociate, lambda op: MemoryEffects(frees=(op.variable,)))
memory.get_memory_effects.register(ops.AsExpr, lambda op: MemoryEffects(reads=(op.variable,)))
memory.get_allocation.register(ops.Associate, lambda _: Allocation(on_heap=False))
memory.get_partial_entity_base.register(ops.Designate, lambda op: op.memref)
memory.get_integer_cast_source.register(ops.NoReassoc, get_widening_source)


@folding.has_identity.register
def _has_expression_result(op: FirOp) -> bool:
    return any(isinstance(type_, ops.ExprType) for type_ in op.result_types)


@memory.get_memory_effects.register
def _get_assign_effects(op: ops.Assign) -> MemoryEffects | None:
    if has_allocatable_component(t.get_scalar_type(op.lhs.type)):
        return None
    return MemoryEffects(reads=_filter_variables(op.rhs), writes=(op.lhs,))


@memory.get_element_access.register
def _get_assign_access(op: ops.Assign) -> ElementAccess | None:
    address = op.lhs.type
    is_store = isinstance(address, t.AddressType) and address.element == op.rhs.type and isinstance(op.rhs.type, NUMBER)
    return ElementAccess(op.lhs, (), op.rhs, is_store=True) if is_store else None


@memory.get_address_derivation.register
def _get_designate_derivation(op: ops.Designate) -> AddressDerivation:
    component, subscripts = op.get_string_property("component"), op.subscripts
    indices = tuple(index for index in reversed(subscripts) if isinstance(index, SSAValue))
    if component is not None and t.get_extents(op.memref.type):
        return AddressDerivation(op.memref)
    if len(indices) != len(subscripts):
        # With `field` set, subscripts of the section would be mistaken for those of the whole component.
        return AddressDerivation(op.memref)
    return AddressDerivation(op.memref, indices=indices or None, field=component)


@memory.get_address_derivation.register(ops.ParentComponent | ops.NoReassoc)
def _get_view_derivation(op: FirOp) -> AddressDerivation | None:
    source = op.operands[0]
    return (
        AddressDerivation(source, is_complete_view=isinstance(op, ops.NoReassoc))
        if t.is_memory_type(source.type)
        else None
    )


@memory.get_variable_name.register
def _get_designator_name(op: ops.Designate) -> str | None:
    component = op.get_string_property("component")
    indices = op.indices if len(op.indices) == len(op.subscripts) else ()
    return format_designator(op.memref, [*([component] if component else []), *indices])
