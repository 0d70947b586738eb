"""Lower the predicates, reductions and private storage of a compute region, which `acc-to-gpu` has lowered earlier."""

from xdsl.dialects import scf

from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.thread_groups import get_distributed_dims
from accforge.ir.builder import Builder
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import (
    ComputeRegionOp,
    ParDim,
    PredicateRegionOp,
    PrivateLocalOp,
    ReductionCombineRegionOp,
    ReductionInitOp,
    set_par_dims,
)
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.gpu.loop_mapping import Owner, get_dimension_id
from accforge.passes.gpu.reductions import lower_combine
from accforge.passes.gpu.upstream.accumulators import AccumulateLowering
from accforge.passes.gpu.upstream.barriers import BarrierInserter
from accforge.passes.gpu.upstream.combines import CombineOp, lower_combine_op
from accforge.passes.gpu.upstream.gang_results import combine_gang_results
from accforge.passes.gpu.upstream.predicates import PredicateLowering
from accforge.passes.gpu.upstream.private_storage import PrivateStorageAllocator
from accforge.passes.gpu.upstream.privatization import (
    ALL_THREAD_DIMS,
    AccumulateOp,
    PrivatizationAnalysis,
    find_root_values,
    iter_ancestors_in_region,
)
from accforge.passes.gpu.upstream.threads import ThreadInfo
from accforge.passes.manager.base import PassReport
from accforge.passes.utils.region_utils import inline_construct, replace_op

UnplacedOp = PredicateRegionOp | PrivateLocalOp | AccumulateOp | CombineOp


def inline_reduction_inits(region: ComputeRegionOp, memory_accesses: MemoryAccessAnalysis) -> None:
    """Inline each init region. A thread initializes its whole private copy, so a loop over that copy is sequential."""
    for init in [op for op in region.walk() if isinstance(op, ReductionInitOp)]:
        privatization = PrivatizationAnalysis(region)
        for loop in (op for op in init.walk() if isinstance(op, scf.ParallelOp) and get_distributed_dims(op)):
            written_addresses = [
                access.address for access in memory_accesses.get_nested_accesses(loop) if access.is_write
            ]
            if all(
                address is not None and privatization.get_private_dims(address) == ALL_THREAD_DIMS
                for address in written_addresses
            ):
                set_par_dims(loop, [ParDim.SEQUENTIAL])
        inline_construct(init)


def lower_unplaced_ops(
    region: ComputeRegionOp,
    owner: Owner,
    memory_accesses: MemoryAccessAnalysis,
    report: PassReport,
    *,
    max_stack_bytes: int,
    max_shared_bytes: int,
) -> None:
    _lower_recipe_combiners(region, memory_accesses)
    threads = ThreadInfo(region, memory_accesses)
    if isinstance(owner, gpu.LaunchOp):
        combine_gang_results(threads, owner)
    predicates, accumulators = PredicateLowering(threads), AccumulateLowering(threads)
    BarrierInserter(predicates).insert_barriers()
    for accumulate in find_ops(region, AccumulateOp):
        accumulators.lower(accumulate)
    for combine in find_ops(region, CombineOp):
        lower_combine_op(combine, threads, accumulators.totals)
    predicates.lower()
    storage = PrivateStorageAllocator(threads, owner, max_stack_bytes, max_shared_bytes)
    storage.allocate_all()
    for kind, names in storage.names.items():
        report.emit_remark(region, f"{kind} used for {','.join(names)}")
    for op in walk_ops(region) if isinstance(owner, gpu.LaunchOp) else ():
        if isinstance(op, gpu.ThreadIdOp | gpu.BlockIdOp):
            level = "thread" if isinstance(op, gpu.ThreadIdOp) else "block"
            replace_op(op, [get_dimension_id(owner, Builder.before(op), ParDim(f"{level}_{op.dimension.data}"))])


def _lower_recipe_combiners(region: ComputeRegionOp, memory_accesses: MemoryAccessAnalysis) -> None:
    """Lower the combiners inlined from a recipe. They have no accumulate op, so they also reduce across threads."""
    privatization = PrivatizationAnalysis(region)
    for op in find_ops(region, ReductionCombineRegionOp):
        defining_ops = (root.owner for variable in (op.src, op.dest) for root in find_root_values(variable))
        is_staged = any(
            isinstance(other, PredicateRegionOp | PrivateLocalOp)
            for other in (*iter_ancestors_in_region(op), *defining_ops)
        )
        if not is_staged and not privatization.get_reduction_dims(op.src):
            lower_combine(op, memory_accesses)
