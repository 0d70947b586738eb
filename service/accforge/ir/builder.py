"""An op builder that gives every inserted op a location."""

from dataclasses import dataclass
from typing import Self

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType, LocationAttr, UnknownLoc
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from accforge.ir import signatures
from accforge.ir.job_caches import cache_per_job
from accforge.ir.op_factory import create_op
from accforge.ir.walk import walk_ops

INDEX = signatures.INDEX


@dataclass
class Builder:
    """Inserts ops in order before `anchor`, or at the end of `block` if `anchor` is None."""

    block: Block
    anchor: Operation | None
    location: LocationAttr

    @classmethod
    def before(cls, op: Operation) -> Self:
        assert op.parent is not None
        return cls(op.parent, op, op.location)

    @classmethod
    def after(cls, op: Operation) -> Self:
        assert op.parent is not None
        return cls(op.parent, op.next_op, op.location)

    @classmethod
    def at_start(cls, block: Block, location: LocationAttr) -> Self:
        return cls(block, block.first_op, location)

    @classmethod
    def at_end(cls, block: Block, location: LocationAttr) -> Self:
        return cls(block, None, location)

    def insert[OpT: Operation](self, op: OpT) -> OpT:
        """Insert `op`. It and its nested ops get the builder's location if theirs is unknown."""
        for nested in walk_ops(op) if op.regions else (op,):
            if isinstance(nested.location, UnknownLoc):
                nested.location = self.location
        if self.anchor is None:
            self.block.add_op(op)
        else:
            self.block.insert_op_before(op, self.anchor)
        return op

    def emit_value(self, op: Operation) -> SSAValue:
        """Insert `op` and return its first result."""
        return self.insert(op).results[0]

    def emit_constant(self, number: int, type_: Attribute = INDEX) -> SSAValue:
        assert isinstance(type_, IntegerType | IndexType)
        return self.emit_value(
            create_op(arith.ConstantOp, (), (type_,), {"value": _get_integer_attr(number, type_)}, {})
        )

    def cast_integer(self, value: SSAValue, type_: Attribute = INDEX) -> SSAValue:
        """Sign-extend or truncate an integer or index to `type_`."""
        if value.type == type_:
            return value
        if not (isinstance(value.type, IntegerType) and isinstance(type_, IntegerType)):
            return self.emit_value(arith.IndexCastOp(value, type_))
        is_widening = value.type.width.data < type_.width.data
        return self.emit_value(arith.ExtSIOp(value, type_) if is_widening else arith.TruncIOp(value, type_))


@cache_per_job
def _get_integer_attr(number: int, type_: IntegerType | IndexType) -> Attribute:
    """Return a uniqued attribute, so that equal constants hit the caches that are keyed by identity."""
    return IntegerAttr(number, type_)


def get_constant_int(value: SSAValue) -> int | None:
    """Return the value of an integer `arith.constant`, else None."""
    if isinstance(value, OpResult) and isinstance(value.op, arith.ConstantOp):
        attribute = value.op.properties["value"]
        if isinstance(attribute, IntegerAttr):
            return attribute.value.data
    return None
