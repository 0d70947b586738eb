"""Turn OpenACC code into plain code for one host thread, with the same results."""

from collections.abc import Sequence

from xdsl.dialects import acc
from xdsl.ir import Operation

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc import ComputeRegionOp, ParWidthOp, ReductionCombineRegionOp, ReductionInitOp
from accforge.ir.dialects.acc.attributes import CHUNK_SIZE, PAR_DIMS
from accforge.ir.dialects.acc.op_groups import AtomicOp, PrivatizingOp
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import walk_ops
from accforge.passes.utils.device_queries import HOST, fold_device_queries, is_device_query
from accforge.passes.utils.directives import strip_directives
from accforge.passes.utils.recipes import RecipeUser, erase_clause_if_unused, materialize_for_one_thread
from accforge.passes.utils.region_utils import (
    erase_op,
    erase_unused_definitions,
    inline_construct,
    inline_region,
    replace_op,
)
from accforge.passes.utils.scf_loops import convert_to_execute_region, convert_to_nested_for, is_counted
from accforge.passes.utils.sequential_atomics import lower_to_non_atomic


def lower_orphaned_constructs(ops: Sequence[Operation], symbols: SymbolTableCollection) -> None:
    """Replace the loops, atomics, private clauses and caches among `ops`, which are in program order."""
    for op in reversed(ops):
        if isinstance(op, acc.LoopOp):
            materialize_for_one_thread(op, symbols)
            (convert_to_nested_for if is_counted(op) else convert_to_execute_region)(op)
        elif isinstance(op, AtomicOp):
            lower_to_non_atomic(op)
        elif isinstance(op, acc.CacheOp):
            replace_op(op, [op.var])
        elif isinstance(op, PrivatizingOp) and op.parent is not None:
            erase_clause_if_unused(op)


def lower_all_to_host(root: Operation, symbols: SymbolTableCollection) -> None:
    """Leave no OpenACC op in `root`, which may itself be a construct."""
    fold_device_queries([op for op in walk_ops(root) if is_device_query(op)], (HOST,))
    ops = walk_ops(root)
    for op in reversed(ops):
        if isinstance(op, RecipeUser):
            materialize_for_one_thread(op, symbols)
    lower_orphaned_constructs(ops, symbols)
    strip_directives([op for op in ops if op.parent is not None])
    for op in reversed(ops):
        if op.parent is not None:
            _lower_codegen_op(op)


def _lower_codegen_op(op: Operation) -> None:
    """Undo what `acc-recipe-materialization` and `acc-compute-lowering` prepare for a device."""
    for name in (PAR_DIMS, CHUNK_SIZE):
        op.attributes.pop(name, None)
    builder = Builder.before(op)
    if isinstance(op, ComputeRegionOp):
        arguments = [*(builder.emit_constant(1) for _ in op.launch_args), *op.input_args]
        replace_op(op, inline_region(op.region, op, arguments, builder))
        erase_unused_definitions(arguments)
    elif isinstance(op, ReductionInitOp | ReductionCombineRegionOp):
        inline_construct(op)
    elif isinstance(op, ParWidthOp | acc.DataBoundsOp) and op.results[0].first_use is None:
        erase_op(op)
    elif op.name.startswith("acc.") and not isinstance(op, acc.YieldOp | acc.TerminatorOp):
        raise create_unsupported_error(op, f"not yet implemented: a host version of '{op.name}'")
