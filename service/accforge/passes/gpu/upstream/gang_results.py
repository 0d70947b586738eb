"""Lower a store of a gang reduction's result to global memory. Each block holds only a partial result."""

from collections.abc import Iterator

from xdsl.ir import BlockArgument, Operation, SSAValue

from accforge.analysis.storage import iter_views
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import PredicateRegionOp, ReductionAccumulateOp
from accforge.ir.interfaces import memory
from accforge.passes.gpu.upstream.combines import (
    CombineOp,
    combine_atomically,
    has_multiple_blocks,
    require_scalar_model,
)
from accforge.passes.gpu.upstream.operators import ReductionEmitter
from accforge.passes.gpu.upstream.privatization import iter_ancestors_in_region
from accforge.passes.gpu.upstream.threads import ThreadInfo
from accforge.passes.utils.region_utils import erase_op


def combine_gang_results(thread_info: ThreadInfo, launch: gpu.LaunchOp) -> None:
    """An earlier launch stores the operator's identity, and each block adds its part atomically."""
    region, privatization = thread_info.region, thread_info.privatization
    for op in list(region.walk()) if has_multiple_blocks(region) else ():
        if not isinstance(op, ReductionAccumulateOp) or not privatization.is_private(op.memref):
            continue
        for partial in _find_loaded_values(op.memref) if any(dim.is_block for dim in op.par_dims.data) else ():
            for store, stored in list(_iter_dependent_stores(partial, visited=set())):
                if not privatization.is_private(stored.address):
                    _replace_store_with_atomic(
                        store, stored, partial, ReductionEmitter(op, op.kind), thread_info, launch
                    )


def _find_loaded_values(address: SSAValue) -> list[SSAValue]:
    """Return the values loaded from the accumulator at `address`, except in combiners."""
    users = (use.operation for view in iter_views(address) for use in view.uses)
    reads = (
        memory.get_element_access(user)
        for user in users
        if not any(isinstance(op, CombineOp) for op in iter_ancestors_in_region(user))
    )
    return [read.value for read in reads if read is not None and not read.is_store]


def _iter_dependent_stores(
    value: SSAValue, visited: set[Operation]
) -> Iterator[tuple[Operation, memory.ElementAccess]]:
    """The stores of the value and of what is computed from it."""
    for user in (use.operation for use in value.uses):
        if user not in visited:
            visited.add(user)
            if (stored := memory.get_element_access(user)) is not None and stored.is_store:
                yield user, stored
            for result in user.results:
                yield from _iter_dependent_stores(result, visited)


def _replace_store_with_atomic(
    store: Operation,
    stored: memory.ElementAccess,
    partial: SSAValue,
    operator: ReductionEmitter,
    thread_info: ThreadInfo,
    launch: gpu.LaunchOp,
) -> None:
    target, enclosing_ops = stored.address, list(iter_ancestors_in_region(store))
    runs_once = len(enclosing_ops) == 1 and isinstance(enclosing_ops[0], PredicateRegionOp)
    is_input = isinstance(target, BlockArgument) and target.block is thread_info.region.body and target.has_one_use()
    if stored.value is not partial or stored.indices or not runs_once or not is_input:
        raise create_unsupported_error(
            store, "not yet implemented: this use of a reduction's result before all gangs have ended"
        )
    assert isinstance(target, BlockArgument)
    builder = Builder.before(launch)
    ones = [builder.emit_constant(1)] * 3
    dependencies = list(launch.async_dependencies)
    init_launch = builder.insert(gpu.LaunchOp(ones, ones, async_dependencies=dependencies, is_async=bool(dependencies)))
    for index, operand in enumerate(launch.operands):
        if operand in dependencies:
            launch.operands[index] = init_launch.results[0]
    body_builder = Builder.at_end(init_launch.body.block, store.location)
    require_scalar_model(operator, target).emit_store(
        body_builder, operator.emit_identity(body_builder, partial.type), thread_info.region.get_operand(target)
    )
    body_builder.insert(gpu.TerminatorOp())
    combine_atomically(Builder.before(store), operator, partial, target)
    erase_op(store)
