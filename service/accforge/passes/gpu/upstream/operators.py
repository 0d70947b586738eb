"""The reduction operators of section 2.5.15 of OpenACC 3.3, on values."""

import math
from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.dialects import complex as complex_ops
from xdsl.dialects.builtin import AnyFloat, ComplexType, IntegerType
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import get_par_dims, set_par_dims
from accforge.passes.utils.predication import emit_compare
from accforge.passes.utils.reduction_identity import build_identity

# By operator: the op, the kind of a `gpu` reduction, and the identity. An infinity stands for the type's extreme.
_OperatorInfo = tuple[type[Operation], str, float]
_INTEGER_OPERATORS: dict[str, _OperatorInfo] = {
    "add": (arith.AddiOp, "add", 0),
    "mul": (arith.MuliOp, "mul", 1),
    "max": (arith.MaxSIOp, "maxsi", -math.inf),
    "min": (arith.MinSIOp, "minsi", math.inf),
    "iand": (arith.AndIOp, "and", -1),
    "ior": (arith.OrIOp, "or", 0),
    "xor": (arith.XOrIOp, "xor", 0),
    "land": (arith.AndIOp, "and", 1),
    "lor": (arith.OrIOp, "or", 0),
    "neqv": (arith.XOrIOp, "xor", 0),
}
_FLOAT_OPERATORS: dict[str, _OperatorInfo] = {
    "add": (arith.AddfOp, "add", 0),
    "mul": (arith.MulfOp, "mul", 1),
    "max": (arith.MaxnumfOp, "maxnumf", -math.inf),
    "min": (arith.MinnumfOp, "minnumf", math.inf),
    "maxnumf": (arith.MaxnumfOp, "maxnumf", -math.inf),
    "minnumf": (arith.MinnumfOp, "minnumf", math.inf),
    "maximumf": (arith.MaximumfOp, "maximumf", -math.inf),
    "minimumf": (arith.MinimumfOp, "minimumf", math.inf),
}
_COMPLEX_OPERATORS: dict[str, _OperatorInfo] = {
    "add": (complex_ops.AddOp, "add", 0),
    "mul": (complex_ops.MulOp, "mul", 1),
}
_LOGICAL_OPERATORS = ("land", "lor", "neqv")


@dataclass(frozen=True)
class ReductionEmitter:
    """The operator `kind` of the op `owner`, where errors are reported."""

    owner: Operation
    kind: str

    def emit_identity(self, builder: Builder, type_: Attribute) -> SSAValue:
        return build_identity(builder, self._lookup_info(type_)[2], type_)

    def emit_combine(self, builder: Builder, left: SSAValue, right: SSAValue) -> SSAValue:
        operands = [self._normalize_operand(builder, left), self._normalize_operand(builder, right)]
        kind = self._lookup_info(left.type)[0]
        flags = {"fastmath": arith.FastMathFlagsAttr("none")} if isinstance(left.type, AnyFloat | ComplexType) else {}
        return builder.emit_value(kind.create(operands=operands, result_types=[left.type], properties=flags))

    def emit_group_reduce(self, builder: Builder, value: SSAValue, *, whole_block: bool) -> SSAValue:
        """Reduce `value` across the block or the warp. All participating threads receive the result."""
        kind = self._lookup_info(value.type)[1]
        if isinstance(value.type, ComplexType):
            if kind != "add":
                raise create_unsupported_error(
                    self.owner, f"not yet implemented: reduction: mulf of {value.type} across threads"
                )
            real, imaginary = (
                self.emit_group_reduce(builder, builder.emit_value(part(value)), whole_block=whole_block)
                for part in (complex_ops.ReOp, complex_ops.ImOp)
            )
            return builder.emit_value(complex_ops.CreateOp(real, imaginary, value.type))
        reduce_op = gpu.AllReduceOp if whole_block else gpu.SubgroupReduceOp
        reduce = reduce_op(gpu.ReduceKind(kind), self._normalize_operand(builder, value))
        set_par_dims(reduce, get_par_dims(self.owner) or ())
        return builder.emit_value(reduce)

    def _normalize_operand(self, builder: Builder, value: SSAValue) -> SSAValue:
        """To a logical operator, every integer but zero is true."""
        if self.kind in _LOGICAL_OPERATORS and isinstance(value.type, IntegerType) and value.type.width.data > 1:
            return builder.emit_value(arith.ExtUIOp(emit_compare(builder, value, "ne", 0), value.type))
        return value

    def _lookup_info(self, type_: Attribute) -> _OperatorInfo:
        for kinds, table in (
            (IntegerType, _INTEGER_OPERATORS),
            (AnyFloat, _FLOAT_OPERATORS),
            (ComplexType, _COMPLEX_OPERATORS),
        ):
            if isinstance(type_, kinds) and self.kind in table:
                return table[self.kind]
        raise create_unsupported_error(self.owner, f"not yet implemented: reduction: {self.kind} of {type_}")
