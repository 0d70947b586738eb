"""flang turns its own loops and branches into blocks before it lowers `scf`, whose regions may have only one."""

from xdsl.dialects import scf
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, Operation, Region

from accforge.ir.builder import Builder
from accforge.ir.walk import walk_ops
from accforge.passes.utils.region_utils import move_ops


def wrap_scf_regions(module: Operation) -> None:
    """Put the Fortran code of each `scf` region into an `scf.execute_region`, which flang is told to keep."""
    for op in walk_ops(module):
        if op.name.startswith("scf.") and not isinstance(op, scf.ExecuteRegionOp):
            for block in (block for region in op.regions for block in region.blocks):
                if any(inner.name.startswith(("fir.", "hlfir.")) for inner in block.ops):
                    _wrap_block(block)


def _wrap_block(block: Block) -> None:
    *ops, terminator = block.ops
    body_builder = Builder.at_end(Block(), terminator.location)
    move_ops(ops, body_builder)
    body_builder.insert(scf.YieldOp(*terminator.operands))
    wrapper = Builder.before(terminator).insert(
        scf.ExecuteRegionOp(list(terminator.operand_types), Region(body_builder.block))
    )
    wrapper.properties["no_inline"] = UnitAttr()
    terminator.set_operands(wrapper.results)
