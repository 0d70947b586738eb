"""The `math` ops that xDSL lacks, and MLIR's syntax and verifiers for all of them."""

from xdsl.dialects import math
from xdsl.ir import Dialect
from xdsl.irdl import irdl_op_definition, operand_def, result_def

from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.constraints import FLOAT_LIKE, INTEGER_LIKE
from accforge.ir.asm.format.irdl_format import TypeInferenceRule
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.elementwise import (
    FASTMATH,
    FastMathOperation,
    create_i1_same_shape_rule,
    define_same_type_ops,
    find_op_classes,
    verify_same_shape,
)
from accforge.ir.overrides import RESULT_NAMES


class _Unary(FastMathOperation):
    operand = operand_def()
    result = result_def()


@irdl_op_definition
class ErfcOp(_Unary):
    name = "math.erfc"


@irdl_op_definition
class IsFiniteOp(_Unary):
    name = "math.isfinite"


@irdl_op_definition
class IsInfOp(_Unary):
    name = "math.isinf"


@irdl_op_definition
class IsNaNOp(_Unary):
    name = "math.isnan"


@irdl_op_definition
class IsNormalOp(_Unary):
    name = "math.isnormal"


@irdl_op_definition
class SincosOp(FastMathOperation):
    name = "math.sincos"
    operand = operand_def()
    sin = result_def()
    cos = result_def()


@irdl_op_definition
class ClampFOp(FastMathOperation):
    name = "math.clampf"
    value = operand_def()
    min = operand_def()
    max = operand_def()
    result = result_def()


DIALECT = Dialect("math", [ErfcOp, IsFiniteOp, IsInfOp, IsNaNOp, IsNormalOp, SincosOp, ClampFOp])

RESULT_NAMES[SincosOp.name] = lambda _: ("sin", "cos")

_ALL = (math.Math, DIALECT)
define_same_type_ops(find_op_classes(_ALL, "absi ctlz cttz ctpop ipowi"), INTEGER_LIKE)
define_same_type_ops(
    find_op_classes(_ALL, "absf ceil floor round roundeven trunc copysign fma powf sqrt rsqrt cbrt"),
    FLOAT_LIKE,
    FASTMATH,
)
define_same_type_ops(
    find_op_classes(_ALL, "sin cos tan sincos asin acos atan atan2 sinh cosh tanh asinh acosh atanh"),
    FLOAT_LIKE,
    FASTMATH,
)
define_same_type_ops(find_op_classes(_ALL, "exp exp2 expm1 log log2 log10 log1p erf erfc"), FLOAT_LIKE, FASTMATH)
define_op(
    find_op_classes(_ALL, "isfinite isinf isnan isnormal"),
    "$operand attr-dict `:` type($operand)",
    {"operand": FLOAT_LIKE},
    {"result": create_i1_same_shape_rule("operand")},
    in_dictionary={"fastmath": constraints.FASTMATH},
)
define_op(
    ClampFOp,
    "$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($result)",
    {"value": FLOAT_LIKE},
    dict.fromkeys(("value", "min", "max"), TypeInferenceRule("result")),
    fastmath=FASTMATH,
)
define_op(
    math.FPowIOp,
    "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)",
    {"lhs": FLOAT_LIKE, "rhs": INTEGER_LIKE},
    {"result": TypeInferenceRule("lhs", message="failed to verify that all of {lhs, result} have same type")},
    verify_same_shape,
    fastmath=FASTMATH,
)
