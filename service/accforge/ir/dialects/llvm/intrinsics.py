"""The intrinsics that flang emits."""

from xdsl.dialects.builtin import AnyFloat, IntegerAttr, i1
from xdsl.ir import Operation
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
)

from accforge.ir.dialects.llvm.types import PointerType
from accforge.ir.dialects.llvm.values import PureOp, define_op_family
from accforge.ir.interfaces import folding, memory


@irdl_op_definition
class RoundOp(PureOp):
    name = "llvm.intr.round"

    value = operand_def(AnyFloat)
    result = result_def(AnyFloat)
    fastmath = opt_prop_def(prop_name="fastmathFlags")

    irdl_options = (ParsePropInAttrDict(),)
    assembly_format = "`(` operands `)` attr-dict `:` functional-type(operands, results)"


@irdl_op_definition
class IsFloatClassOp(PureOp):
    """Each bit of `classes` selects one floating-point class, from signalling NaN to positive infinity."""

    name = "llvm.intr.is.fpclass"

    value = operand_def(AnyFloat)
    result = result_def(i1)
    classes = prop_def(IntegerAttr, prop_name="bit")


@irdl_op_definition
class StackSaveOp(IRDLOperation):
    name = "llvm.intr.stacksave"

    result = result_def(PointerType)

    assembly_format = "attr-dict `:` qualified(type($result))"


@irdl_op_definition
class StackRestoreOp(IRDLOperation):
    name = "llvm.intr.stackrestore"

    mark = operand_def(PointerType)

    assembly_format = "$mark attr-dict `:` qualified(type($mark))"


class _BulkWrite(IRDLOperation):
    target = operand_def(PointerType)
    source = operand_def()
    size = operand_def()
    is_volatile = prop_def(prop_name="isVolatile")


memory.get_memory_effects.register(StackSaveOp | StackRestoreOp, lambda _: memory.NO_EFFECTS)
folding.must_keep_if_unused.register(StackSaveOp, lambda _: True)

OPERATIONS: tuple[type[Operation], ...] = (
    *(RoundOp, IsFloatClassOp, StackSaveOp, StackRestoreOp),
    *define_op_family(_BulkWrite, "intr.memcpy intr.memmove intr.memset"),
)
