"""Make each `scf.parallel` in device code use one induction variable (OpenACC 3.3, section 2.9.1).

scf.parallel (%i, %j) = (%c0, %c0) to (%c10, %c20) {      scf.parallel (%n) = (%c0) to (%c200) {
  ...                                                 =>    %j = arith.remsi %n, %c20
}                                                           %i = arith.divsi %n, %c20
                                                            ...
                                                          } {acc.collapse_count = 2 : i64}
"""

from dataclasses import dataclass

from xdsl.dialects import affine, scf
from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap

from accforge.ir.builder import INDEX, Builder
from accforge.ir.dialects.acc import ComputeRegionOp
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.index_math import Index, IndexBuilder, get_static_value
from accforge.passes.utils.region_utils import move_ops, replace_op
from accforge.passes.utils.scf_loops import set_collapse_depth

_S0, _S1, _S2 = (AffineExpr.symbol(position) for position in range(3))


@dataclass(frozen=True)
class LoopCollapse(Pass):
    """Collapse the multi-dimensional scf.parallel loops inside compute regions."""

    name = "acc-loop-collapse"
    anchor = "func.func"

    powers_of_two: bool = define_option(
        False, "Collapse only the loops whose inner trip counts are powers of two, which needs no division instruction."
    )

    def run(self, op: Operation, report: PassReport) -> None:
        regions = (region for region in op.walk() if isinstance(region, ComputeRegionOp))
        for loop in dict.fromkeys(nested for region in regions for nested in region.walk()):
            if isinstance(loop, scf.ParallelOp) and len(loop.step) > 1 and self._should_collapse(loop):
                _collapse_loop(loop)

    def _should_collapse(self, loop: scf.ParallelOp) -> bool:
        ranges = list(zip(loop.lowerBound, loop.upperBound, loop.step, strict=True))
        return not self.powers_of_two or all(
            get_static_value(lower) == 0
            and get_static_value(step) == 1
            and max(get_static_value(upper) or 0, 0).bit_count() == 1
            for lower, upper, step in ranges[1:]
        )


def _collapse_loop(loop: scf.ParallelOp) -> None:
    math = IndexBuilder(Builder.before(loop))
    ranges = list(zip(loop.lowerBound, loop.upperBound, loop.step, strict=True))
    total_trip_count, trip_counts = math.emit_total_trip_count([_build_trip_count(math, *bounds) for bounds in ranges])
    body = Block(arg_types=[INDEX])
    collapsed = scf.ParallelOp(
        [math.materialize(0)], [math.materialize(total_trip_count)], [math.materialize(1)], Region(body), loop.initVals
    )
    math.builder.insert(collapsed)
    collapsed.attributes.update(loop.attributes)
    set_collapse_depth(collapsed, len(ranges))

    math = IndexBuilder(Builder.at_end(body, loop.location))
    iteration_indices = math.delinearize_index(body.args[0], trip_counts)
    for variable, iteration_index, (lower, _, step) in zip(
        loop.body.block.args, iteration_indices, ranges, strict=True
    ):
        variable.replace_all_uses_with(math.materialize(_build_induction_value(math, iteration_index, lower, step)))
    move_ops(loop.body.block.ops, math.builder)
    replace_op(loop, collapsed.results)


def _build_trip_count(math: IndexBuilder, lower: SSAValue, upper: SSAValue, step: SSAValue) -> Index:
    if get_static_value(step) is not None:
        return math.emit_trip_count(lower, upper, step, inclusive=False)
    return math.divide(_build_affine_apply(math, _S1 - _S0 + _S2 - 1, lower, upper, step), step)


def _build_induction_value(math: IndexBuilder, iteration_index: Index, lower: SSAValue, step: SSAValue) -> Index:
    if get_static_value(step) is not None:
        return math.add(math.multiply(iteration_index, step), lower)
    return _build_affine_apply(math, _S0 + _S1, math.multiply(iteration_index, step), lower)


def _build_affine_apply(math: IndexBuilder, expression: AffineExpr, *symbols: Index) -> SSAValue:
    """As in MLIR, a run-time step is normalized with `affine.apply`. xDSL's maps hold only the linear part."""
    mapping = AffineMapAttr(AffineMap(0, len(symbols), (expression,)))
    return math.builder.emit_value(affine.ApplyOp([math.materialize(symbol) for symbol in symbols], mapping))
