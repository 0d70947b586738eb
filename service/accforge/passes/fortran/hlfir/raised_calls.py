"""With `-emit-fir`, assignments and intrinsics are runtime calls. Each is lowered as the HLFIR op that it was."""

from functools import partial

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import SSAValue

from accforge.ir.builder import Builder
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import Embox
from accforge.ir.dialects.fir.memory_ops import Alloca, Declare, FreeMem, Load, Store
from accforge.ir.dialects.fir.records import has_allocatable_component
from accforge.ir.dialects.fir.symbol_ops import Call
from accforge.ir.dialects.fir.value_ops import Absent, Convert, ZeroBits
from accforge.ir.dialects.fir.variables import emit_base_address
from accforge.ir.dialects.hlfir import intrinsic_ops
from accforge.ir.dialects.hlfir import ops as hlfir
from accforge.passes.fortran.hlfir.allocations import create_heap_box
from accforge.passes.fortran.hlfir.lowering import (
    LoweringState,
    copy_elements,
    emit_store,
    erase_op,
    free_if_on_heap,
    replace_op,
)
from accforge.passes.fortran.hlfir.runtime_calls import get_array_argument, register_runtime_call, strip_type_erasure

_TYPE = r"(?:Integer|Real|Complex|Logical)\d*"
# For each op, its calls: the name, and which of the arguments give its operands. `r` marks the result's address,
# a digit an operand by its position, and a dot an argument that adds nothing.
_CALLS: dict[type[intrinsic_ops.Intrinsic], dict[str, str]] = {
    **{
        op_class: {f"{name}{_TYPE}": "0...2", f"Cpp{name}{_TYPE}": "r0...2", f"{name}Dim": "r01..2"}
        for op_class in (intrinsic_ops.Sum, intrinsic_ops.Product, intrinsic_ops.MaxVal, intrinsic_ops.MinVal)
        for name in [op_class.__name__.capitalize()]
    },
    intrinsic_ops.MaxLoc: {f"Maxloc{_TYPE}": "r0...23", "MaxlocDim": "r0.1..23"},
    intrinsic_ops.MinLoc: {f"Minloc{_TYPE}": "r0...23", "MinlocDim": "r0.1..23"},
    intrinsic_ops.All: {"All": "0...", "AllDim": "r01.."},
    intrinsic_ops.Any: {"Any": "0...", "AnyDim": "r01.."},
    intrinsic_ops.Count: {"Count": "0...", "CountDim": "r01..."},
    intrinsic_ops.DotProduct: {f"DotProduct{_TYPE}": "01..", f"CppDotProduct{_TYPE}": "r01.."},
    intrinsic_ops.MatMul: {f"Matmul{_TYPE}{_TYPE}": "r01.."},
    intrinsic_ops.Transpose: {"Transpose": "r0.."},
    intrinsic_ops.CircularShift: {"Cshift": "r012..", "CshiftVector": "r01.."},
    intrinsic_ops.EndOffShift: {"Eoshift": "r0123..", "EoshiftVector": "r012.."},
    intrinsic_ops.Reshape: {"Reshape": "r0123.."},
}


def _lower_intrinsic_call(
    op_class: type[intrinsic_ops.Intrinsic], roles: str, state: LoweringState, op: Call, builder: Builder
) -> None:
    arguments_by_role = {role: strip_type_erasure(argument) for role, argument in zip(roles, op.arguments, strict=True)}
    result_address = arguments_by_role.get("r")
    operands = [arguments_by_role.get(str(index)) for index in range(len(op_class.operand_groups))]
    operands = [None if value is None or isinstance(value.owner, Absent) else value for value in operands]
    type_ = op.result.type if result_address is None else t.get_data_type(result_address.type)
    raised = builder.insert(op_class.make(*operands, to=type_))
    # A placeholder use, which receives the replacement of a scalar result.
    user = builder.insert(Convert.make(raised.result, to=type_))
    state.lower_op(raised)
    result = user.value
    erase_op(user)
    if result_address is None:
        replace_op(op, result)
        return
    if t.is_descriptor_reference(result_address.type):
        value = state.arrays.get(result, result)
        emit_store(
            builder,
            create_heap_box(state, builder, value, builder.emit_value(Load.from_address(result_address))),
            result_address,
        )
    else:
        emit_store(builder, result, result_address)
    if result in state.owned_memory:
        free_if_on_heap(builder, state.owned_memory[result])
    erase_op(op)


for _kind, _calls in _CALLS.items():
    for _name, _roles in _calls.items():
        register_runtime_call(_name, len(_roles))(partial(_lower_intrinsic_call, _kind, _roles))


def _unwrap_spilled_box(argument: SSAValue) -> SSAValue:
    """Return the box itself, if flang stored it only to pass its address."""
    box_address = strip_type_erasure(argument)
    stores = [use.operation for use in box_address.uses if isinstance(use.operation, Store)]
    if isinstance(box_address.owner, Alloca) and len(stores) == 1 and len(list(box_address.uses)) == 2:
        box = stores[0].value
        erase_op(stores[0])
        return box
    return box_address


@register_runtime_call("Assign(Temporary)?", 4)
def _lower_assign_call(state: LoweringState, op: Call, builder: Builder) -> None:
    lhs = _unwrap_spilled_box(op.arguments[0])
    flags = {"temporary_lhs": "Temporary" in str(op.callee), "realloc": t.is_descriptor_reference(lhs.type)}
    properties = {name: UnitAttr() for name, is_set in flags.items() if is_set}
    state.lower_op(
        builder.insert(hlfir.Assign.make(strip_type_erasure(op.arguments[1]), lhs, to=(), regions=(), **properties))
    )
    erase_op(op)


@register_runtime_call("CopyInAssign", 4)
def _lower_copy_in_call(state: LoweringState, op: Call, builder: Builder) -> None:
    box_address, source = (
        strip_type_erasure(op.arguments[0]),
        get_array_argument(state, op, op.arguments[1], builder, ()),
    )
    emit_store(
        builder,
        create_heap_box(state, builder, source, builder.emit_value(Load.from_address(box_address))),
        box_address,
    )
    erase_op(op)


@register_runtime_call("CopyOutAssign", 4)
def _lower_copy_out_call(state: LoweringState, op: Call, builder: Builder) -> None:
    copy = builder.emit_value(Load.from_address(strip_type_erasure(op.arguments[1])))
    if not isinstance(strip_type_erasure(op.arguments[0]).owner, ZeroBits):
        variable = _unwrap_spilled_box(op.arguments[0])
        box = builder.emit_value(Load.from_address(variable)) if t.is_descriptor_reference(variable.type) else variable
        copy_elements(builder, state.get_view(op, copy, builder), state.get_view(op, box, builder))
    builder.insert(FreeMem.make(emit_base_address(builder, copy)))
    erase_op(op)


@register_runtime_call("Initialize", 3)
def _lower_initialize_call(_: LoweringState, op: Call, __: Builder) -> None:
    """Erase the default initialization of a structure constructor's temporary, since the constructor sets every
    component.
    """
    box = strip_type_erasure(op.arguments[0]).owner
    declaration = box.memref.owner if isinstance(box, Embox) else None
    is_constructor = isinstance(declaration, Declare) and declaration.get_string_property("uniq_name") == "ctor.temp"
    if is_constructor and not has_allocatable_component(t.get_scalar_type(strip_type_erasure(op.arguments[0]).type)):
        erase_op(op)
