"""Move, inline and erase the bodies of acc constructs."""

from collections.abc import Iterable, Mapping, Sequence

from xdsl.dialects import acc, arith, scf
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from accforge.ir.builder import Builder

_ACC_TERMINATORS = (acc.YieldOp, acc.TerminatorOp)


def erase_op(op: Operation) -> None:
    """Erase an op, and the bounds and constants that only it used."""
    operands = list(op.operands)
    assert op.parent is not None
    op.parent.erase_op(op)
    erase_unused_definitions(operands)


def detach_op(op: Operation) -> Operation:
    assert op.parent is not None
    return op.parent.detach_op(op)


def erase_unused_definitions(values: Iterable[SSAValue]) -> None:
    """Erase the bounds and constants among `values` that nothing uses."""
    for value in values:
        is_removable = isinstance(value, OpResult) and isinstance(value.op, acc.DataBoundsOp | arith.ConstantOp)
        if is_removable and value.first_use is None and isinstance(value.owner, Operation) and value.owner.parent:
            erase_op(value.owner)


def replace_op(op: Operation, values: Sequence[SSAValue]) -> None:
    for result, value in zip(op.results, values, strict=True):
        result.replace_all_uses_with(value)
    erase_op(op)


def remap_operands(ops: Iterable[Operation], mapping: Mapping[SSAValue, SSAValue]) -> None:
    """Make `ops` use each value of `mapping` in place of its key."""
    for op in ops:
        if any(operand in mapping for operand in op.operands):
            op.set_operands([mapping.get(operand, operand) for operand in op.operands])


def move_ops(ops: Iterable[Operation], builder: Builder) -> None:
    for op in list(ops):
        assert op.parent is not None
        op.parent.detach_op(op)
        if builder.anchor is None:
            builder.block.add_op(op)
        else:
            builder.block.insert_op_before(op, builder.anchor)


def ensure_single_block(region: Region, owner: Operation) -> Block:
    """The one block of an acc region, which ends in `acc.yield` or `acc.terminator`.

    Several blocks are first wrapped in `scf.execute_region`.
    """
    if not region.blocks:
        region.add_block(Block())
    if len(region.blocks) > 1:
        entry = region.blocks[0]
        block = Block(arg_types=entry.arg_types)
        builder = Builder.at_end(block, owner.location)
        builder.insert(_create_terminator(region, *wrap_in_execute_region(region, block.args, builder).results))
        region.add_block(block)
    block = region.block
    if not isinstance(block.last_op, _ACC_TERMINATORS):
        Builder.at_end(block, owner.location).insert(_create_terminator(region))
    return block


def _create_terminator(region: Region, *results: SSAValue) -> Operation:
    takes_no_yield = isinstance(region.parent, acc.KernelsOp | acc.DataOp | acc.HostDataOp | acc.DeclareOp)
    return acc.TerminatorOp() if takes_no_yield else acc.YieldOp(*results)


def wrap_in_execute_region(region: Region, arguments: Sequence[SSAValue], builder: Builder) -> scf.ExecuteRegionOp:
    """Move the blocks of an acc region into a new `scf.execute_region`."""
    entry = region.blocks[0]
    for argument, value in zip(entry.args, arguments, strict=True):
        argument.replace_all_uses_with(value)
    for argument in reversed(entry.args):
        entry.erase_arg(argument)
    yielded: Sequence[SSAValue] = ()
    for block in region.blocks:
        if isinstance(exit_op := block.last_op, _ACC_TERMINATORS):
            yielded = tuple(exit_op.operands)
            Builder.before(exit_op).insert(scf.YieldOp(*yielded))
            erase_op(exit_op)
    body = Region()
    region.move_blocks(body)
    return builder.insert(scf.ExecuteRegionOp([value.type for value in yielded], body))


def inline_region(region: Region, owner: Operation, arguments: Sequence[SSAValue], builder: Builder) -> list[SSAValue]:
    """Move the ops of an acc region to the insertion point of `builder`, and return the yielded values."""
    block = ensure_single_block(region, owner)
    for argument, value in zip(block.args, arguments, strict=True):
        argument.replace_all_uses_with(value)
    *ops, exit_op = block.ops
    move_ops(ops, builder)
    yielded = list(exit_op.operands)
    block.erase_op(exit_op)
    return yielded


def inline_construct(construct: Operation) -> None:
    """Replace a construct by its body."""
    replace_op(construct, inline_region(construct.regions[0], construct, (), Builder.before(construct)))
