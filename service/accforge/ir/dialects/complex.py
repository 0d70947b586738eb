"""`complex.powi`, and MLIR's syntax and verifiers for the `complex` dialect."""

from typing import Any

from xdsl.dialects import complex as base
from xdsl.dialects.builtin import AnyFloat, ArrayAttr, ComplexType, FloatAttr, IntegerAttr, IntegerType
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.traits import Pure

from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.irdl_format import TypeInferenceRule
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.directives import create_required_property
from accforge.ir.asm.standard.elementwise import FASTMATH, OPTIONAL_FASTMATH, define_same_type_ops, find_op_classes
from accforge.ir.diagnostics import create_op_error


@irdl_op_definition
class PowiOp(IRDLOperation):
    name = "complex.powi"
    lhs = operand_def()
    rhs = operand_def()
    result = result_def()
    traits = traits_def(Pure())


DIALECT = Dialect("complex", [PowiOp])

_COMPLEX = constraints.Constraint(
    "complex type with floating-point elements",
    lambda type_: isinstance(type_, ComplexType) and isinstance(type_.element_type, AnyFloat),
)
_PART = TypeInferenceRule(
    "complex", lambda type_: type_.element_type, "failed to verify that complex element type matches the other type"
)


def _verify_constant(op: Any) -> None:
    components = op.properties["value"].data
    if len(components) != 2:
        raise create_op_error(op, "requires 'value' to be a complex constant, represented as array of two values")
    if not all(isinstance(component, FloatAttr | IntegerAttr) for component in components):
        raise create_op_error(op, "requires attribute's elements to be float or integer attributes")
    if any(component.type != op.complex.type.element_type for component in components):
        actual, expected = f"('{components[0].type}', '{components[1].type}')", op.complex.type.element_type
        raise create_op_error(
            op,
            f"requires attribute's element types {actual} to match the return type's element type ('{expected}')",
        )


def _verify_bitcast(op: Any) -> None:
    types = (op.operand.type, op.result.type)
    if types[0] == types[1]:
        return
    if not all(isinstance(type_, IntegerType | AnyFloat | ComplexType) for type_ in types):
        raise create_op_error(op, "operand and result must be int/float/complex")
    if isinstance(types[0], ComplexType) == isinstance(types[1], ComplexType):
        raise create_op_error(op, "requires that either input or output has a complex type")
    if (
        len({2 * type_.element_type.bitwidth if isinstance(type_, ComplexType) else type_.bitwidth for type_ in types})
        > 1
    ):
        raise create_op_error(op, "casting bitwidths do not match")


define_same_type_ops(find_op_classes([base.Complex], "add sub mul div pow atan2 neg conj sign"), _COMPLEX, FASTMATH)
define_same_type_ops(
    find_op_classes([base.Complex], "sqrt rsqrt exp expm1 log log1p sin cos tan tanh"), _COMPLEX, FASTMATH
)
define_op(
    find_op_classes([base.Complex], "abs angle re im"),
    "$complex (`fastmath` `` $fastmath^)? attr-dict `:` type($complex)",
    {"complex": _COMPLEX},
    {"result": _PART},
    fastmath=FASTMATH,
)
define_op(
    find_op_classes([base.Complex], "eq neq"),
    "$lhs `,` $rhs attr-dict `:` type($lhs)",
    {"lhs": _COMPLEX, "result": constraints.BOOLEAN},
    {"rhs": TypeInferenceRule("lhs")},
)
define_op(
    base.CreateOp,
    "$real `,` $imaginary attr-dict `:` type($complex)",
    {"complex": _COMPLEX},
    {"real": _PART, "imaginary": _PART},
)
define_op(base.BitcastOp, "$operand attr-dict `:` type($operand) `to` type($result)", {}, {}, _verify_bitcast)
define_op(
    base.ConstantOp,
    "$value attr-dict `:` type($complex)",
    {"complex": constraints.create_class_constraint("complex-type", ComplexType)},
    {},
    _verify_constant,
    value=create_required_property("value", constraints.create_class_constraint("array attribute", ArrayAttr)),
    result_name="cst",
)
define_op(
    PowiOp,
    "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result) `,` type($rhs)",
    {"lhs": _COMPLEX, "rhs": constraints.SIGNLESS},
    {"lhs": TypeInferenceRule("result")},
    fastmath=OPTIONAL_FASTMATH,
)
