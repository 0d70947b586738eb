"""FIR's implementation of `ir.interfaces.conversions`."""

from xdsl.dialects import complex as complex_
from xdsl.dialects.builtin import ComplexType, i1, i32
from xdsl.ir import SSAValue

from accforge.ir.builder import Builder
from accforge.ir.dialects.fir.memory_ops import Load
from accforge.ir.dialects.fir.types import AddressType
from accforge.ir.dialects.fir.value_ops import Convert, NoReassoc
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.ir.interfaces.conversions import convert_for_assignment, is_cast, load_condition

is_cast.register(Convert | NoReassoc, lambda _: True)


@convert_for_assignment.register
def _convert_for_assignment(address_type: AddressType, builder: Builder, value: SSAValue) -> SSAValue:
    type_ = address_type.element
    if isinstance(value.type, ComplexType) and not isinstance(type_, ComplexType):
        value = builder.emit_value(complex_.ReOp.create(operands=[value], result_types=[value.type.element_type]))
    elif isinstance(type_, ComplexType) and not isinstance(value.type, ComplexType):
        parts = [emit_convert(builder, part, type_.element_type) for part in (value, builder.emit_constant(0, i32))]
        value = builder.emit_value(complex_.CreateOp.create(operands=parts, result_types=[type_]))
    return emit_convert(builder, value, type_)


@load_condition.register
def _load_condition(op: Convert, builder: Builder) -> SSAValue | None:
    if not isinstance(op.value.type, AddressType):
        return None
    return builder.emit_value(Convert.make(builder.emit_value(Load.from_address(op.value)), to=i1))
