"""Passes keep a number between two launches in a `memref` of rank 0, a type that flang cannot compile."""

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, NoneAttr, UnrealizedConversionCastOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import Rewriter

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.fir.memory_ops import Alloca, Load, Store
from accforge.ir.dialects.fir.types import RefType
from accforge.ir.dialects.fir.value_ops import Convert
from accforge.ir.walk import walk_ops
from accforge.passes.utils.region_utils import replace_op


def convert_scalar_memrefs(module: Operation) -> None:
    """Replace each rank-0 memref type by `!fir.ref`, and the ops on it by FIR ops."""
    for op in walk_ops(module):
        is_cast = isinstance(op, UnrealizedConversionCastOp) and any(map(_get_reference_type, op.result_types))
        if is_cast or op.name.startswith("memref."):
            replace_op(op, _convert_to_fir(Builder.before(op), op))
            continue
        for result in op.results:
            if (type_ := _get_reference_type(result.type)) is not None:
                Rewriter.replace_value_with_new_type(result, type_)


def _get_reference_type(type_: Attribute) -> RefType | None:
    if isinstance(type_, MemRefType) and not type_.get_shape():
        return RefType(type_.element_type, NoneAttr())
    return None


def _convert_to_fir(builder: Builder, op: Operation) -> list[SSAValue]:
    """The op's operands are references already."""
    types = [_get_reference_type(type_) or type_ for type_ in op.result_types]
    if not any(isinstance(type_, MemRefType) for type_ in (*types, *op.operand_types)):
        match op:
            case memref.AllocaOp():
                return [builder.emit_value(Alloca.from_type(op.memref.type.element_type))]
            case memref.LoadOp():
                return [builder.emit_value(Load.from_address(op.operands[0]))]
            case memref.StoreOp():
                builder.insert(Store.make(*op.operands))
                return []
            case memref.ExtractStridedMetaDataOp():
                return [op.operands[0], builder.emit_constant(0)]
            case memref.ReinterpretCastOp() | memref.ExtractAlignedPointerAsIndexOp() | UnrealizedConversionCastOp():
                return [builder.emit_value(Convert.create(operands=op.operands[:1], result_types=types))]
    raise create_unsupported_error(op, f"flang cannot compile '{op.name}' in host code")
