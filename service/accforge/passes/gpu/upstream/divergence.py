"""The thread dimensions along which values and control flow may diverge. A barrier must not be in divergent code."""

from collections import defaultdict

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from accforge.analysis.loop_mapping import needs_stride
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.thread_groups import get_distributed_dims
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import ParDim
from accforge.ir.walk import walk_ops
from accforge.passes.gpu.upstream.privatization import (
    ALL_THREAD_DIMS,
    AccumulateOp,
    Dims,
    PrivatizationAnalysis,
    iter_ancestors_in_region,
)


class DivergenceAnalysis:
    def __init__(self, privatization: PrivatizationAnalysis, access_analysis: MemoryAccessAnalysis) -> None:
        self._privatization = privatization
        self._access_analysis = access_analysis
        # The divergent dimensions of each SSA value, and of the memory contents of each variable.
        self._value_dims: defaultdict[SSAValue, Dims] = defaultdict(frozenset)
        self._memory_dims: defaultdict[SSAValue, Dims] = defaultdict(frozenset)
        self._has_changed = True
        while self._has_changed:
            self._has_changed = False
            for op in walk_ops(privatization.region.region):
                self._visit_op(op)

    def get_control_divergence(self, op: Operation) -> Dims:
        """Return the dimensions along which threads may execute `op` a different number of times."""
        return frozenset().union(*map(self._get_body_divergence, iter_ancestors_in_region(op)))

    def _get_body_divergence(self, op: Operation) -> Dims:
        if isinstance(op, scf.ParallelOp) and (dims := get_distributed_dims(op)):
            strided = (dim for axis, dim in enumerate(dims) if needs_stride(op, axis, self._privatization.region))
            return self._get_value_divergence(*op.lowerBound, *op.upperBound, *op.step) | ALL_THREAD_DIMS.intersection(
                strided
            )
        if isinstance(op, scf.ForOp):
            return self._get_value_divergence(op.lb, op.ub, op.step)
        if isinstance(op, scf.ParallelOp):
            return self._get_value_divergence(*op.lowerBound, *op.upperBound, *op.step)
        has_branches = isinstance(op, scf.WhileOp) or any(len(region.blocks) > 1 for region in op.regions)
        return self._get_value_divergence(*op.operands, *(_get_terminator_operands(op) if has_branches else ()))

    def _visit_op(self, op: Operation) -> None:
        dims = self._get_value_divergence(*op.operands)
        if isinstance(op, gpu.ThreadIdOp):
            dims = frozenset({ParDim(f"thread_{op.dimension.data}")})
        elif isinstance(op, gpu.GlobalIdOp | gpu.LaneIdOp) or "atomic" in op.name:
            dims = ALL_THREAD_DIMS
        for access in self._access_analysis.get_direct_accesses(op):
            if access.address is not None and (private_dims := self._privatization.get_private_dims(access.address)):
                variable = self._privatization.get_variable(access.address)
                if access.is_write:
                    reduced_dims = frozenset(op.par_dims.data if isinstance(op, AccumulateOp) else ())
                    self._join_dims(
                        self._memory_dims,
                        variable,
                        (dims | self.get_control_divergence(op)) & (private_dims - reduced_dims),
                    )
                else:
                    dims |= self._memory_dims[variable]
        if isinstance(op, scf.ParallelOp):
            dims |= ALL_THREAD_DIMS.intersection(get_distributed_dims(op))
        carried_dims = dims | self._get_value_divergence(*_get_terminator_operands(op))
        for block in (block for region in op.regions for block in region.blocks):
            for argument in block.args:
                is_induction_variable = isinstance(op, scf.ParallelOp) or (
                    isinstance(op, scf.ForOp) and argument.index == 0
                )
                self._join_dims(self._value_dims, argument, dims if is_induction_variable else carried_dims)
        for result in op.results:
            self._join_dims(self._value_dims, result, carried_dims)

    def _get_value_divergence(self, *values: SSAValue) -> Dims:
        return frozenset().union(*(self._value_dims[value] for value in values))

    def _join_dims(self, table: dict[SSAValue, Dims], value: SSAValue, dims: Dims) -> None:
        self._has_changed |= not dims <= table[value]
        table[value] |= dims


def _get_terminator_operands(op: Operation) -> list[SSAValue]:
    terminators = (block.last_op for region in op.regions for block in region.blocks)
    return [value for terminator in terminators if terminator is not None for value in terminator.operands]
