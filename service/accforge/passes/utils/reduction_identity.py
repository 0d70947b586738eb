"""Build the identity of a reduction operator as a constant."""

from math import isinf

from xdsl.dialects import arith
from xdsl.dialects import complex as complex_
from xdsl.dialects.builtin import AnyFloat, ComplexType, FloatAttr, IntegerType
from xdsl.ir import Attribute, SSAValue

from accforge.ir.builder import Builder

LARGEST_FINITE = {
    "f16": 65504.0,
    "bf16": 3.3895313892515355e38,
    "f32": 3.4028234663852886e38,
    "f64": 1.7976931348623157e308,
}


def build_identity(builder: Builder, identity: float, type_: Attribute) -> SSAValue:
    """`identity` is that of a `ReductionOperator`. A complex zero has the same sign in both parts."""
    if isinstance(type_, ComplexType):
        real, imaginary = (build_identity(builder, part, type_.element_type) for part in (identity, identity * 0.0))
        return builder.emit_value(complex_.CreateOp(real, imaginary, type_))
    if isinstance(type_, AnyFloat):
        return builder.emit_value(arith.ConstantOp(FloatAttr(float(identity), type_)))
    return builder.emit_constant(get_integer_identity(identity, type_), type_)


def get_integer_identity(identity: float, type_: Attribute) -> int:
    """The signed value of `identity` in an integer or index type, where an infinity is that end of the range."""
    limit = 1 << (type_.width.data if isinstance(type_, IntegerType) else 64) - 1
    number = (limit - 1 if identity > 0 else -limit) if isinf(identity) else int(identity)
    return (number + limit) % (2 * limit) - limit
