"""HLFIR's transformational and character intrinsics. Each reads its operands and has no other effect."""

from xdsl.ir import SSAValue

from accforge.ir.dialects.fir.constraints import SIGNATURE
from accforge.ir.dialects.fir.operation import FirOp, define
from accforge.ir.dialects.fir.properties import EXTREMUM_PREDICATE, INTEGER_PREDICATE


class Intrinsic(FirOp):
    inherent = "fastmath"


class Reduction(Intrinsic):
    assembly_format = f"$array (`dim` $dim^)? (`mask` $mask^)? {SIGNATURE}"
    array: SSAValue
    dim: SSAValue | None
    mask: SSAValue | None


class LogicalReduction(Reduction):
    assembly_format = f"$array (`dim` $dim^)? {SIGNATURE}"
    mask = None


class Sum(Reduction):
    name = "hlfir.sum"


class Product(Reduction):
    name = "hlfir.product"


class MaxVal(Reduction):
    name = "hlfir.maxval"


class MinVal(Reduction):
    name = "hlfir.minval"


class Location(Reduction):
    assembly_format = f"$array (`dim` $dim^)? (`mask` $mask^)? (`back` $back^)? {SIGNATURE}"
    back: SSAValue | None


class MaxLoc(Location):
    name = "hlfir.maxloc"


class MinLoc(Location):
    name = "hlfir.minloc"


class All(LogicalReduction):
    name = "hlfir.all"


class Any(LogicalReduction):
    name = "hlfir.any"


class Count(LogicalReduction):
    name = "hlfir.count"


class DotProduct(Intrinsic):
    name = "hlfir.dot_product"
    assembly_format = f"$lhs $rhs {SIGNATURE}"


class MatMul(Intrinsic):
    name = "hlfir.matmul"
    assembly_format = DotProduct.assembly_format


class Transpose(Intrinsic):
    name = "hlfir.transpose"
    assembly_format = f"$array {SIGNATURE}"


class CircularShift(Intrinsic):
    name = "hlfir.cshift"
    assembly_format = f"$array $shift (`dim` $dim^)? {SIGNATURE}"
    array: SSAValue
    shift: SSAValue
    dim: SSAValue | None


class EndOffShift(Intrinsic):
    name = "hlfir.eoshift"
    assembly_format = f"$array $shift (`boundary` $boundary^)? (`dim` $dim^)? {SIGNATURE}"
    array: SSAValue
    shift: SSAValue
    boundary: SSAValue | None
    dim: SSAValue | None


class Reshape(Intrinsic):
    name = "hlfir.reshape"
    assembly_format = f"$array $shape (`pad` $pad^)? (`order` $order^)? {SIGNATURE}"
    array: SSAValue
    shape: SSAValue
    pad: SSAValue | None
    order: SSAValue | None


_OPERAND_FORMATS = {
    "matmul_transpose": "$lhs $rhs",
    "concat": "$strings `len` $length",
    "char_trim": "$string",
    "index": "$substring `in` $string (`back` $back^)?",
    "set_length": "$string `len` $length",
    "get_length": "$string",
}

OTHER_OPS = [
    *(
        define(f"hlfir.{name}", f"{operands} {SIGNATURE}", base=Intrinsic)
        for name, operands in _OPERAND_FORMATS.items()
    ),
    define(
        "hlfir.cmpchar",
        f"$predicate $lhs $rhs {SIGNATURE}",
        base=Intrinsic,
        property_syntax={"predicate": INTEGER_PREDICATE},
    ),
    define(
        "hlfir.char_extremum",
        f"$predicate `,` $strings {SIGNATURE}",
        base=Intrinsic,
        property_syntax={"predicate": EXTREMUM_PREDICATE},
    ),
]
