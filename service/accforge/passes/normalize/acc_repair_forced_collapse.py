"""Undo flang 22's double count of the inner loops of `collapse(force:n)` (OpenACC 3.3, section 2.9.1).

Where there is code between the loops, flang gives the outer `acc.loop` a range for each loop, and also leaves the inner
loops in its body. Each inner iteration would run once for every value of that range. Its trip count is set to 1.

Before:

    acc.loop control(%j, %i) = (%c1, %c1) to (%m, %n) {
      fir.store %i to %variable
      acc.loop control(%again) = (%c1) to (%n) { fir.store %again to %variable }
    }

After:

    acc.loop control(%j, %i) = (%c1, %c1) to (%m, %c1) { ... }
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.ir import Operation

from accforge.analysis.loop_variables import iter_loop_variables
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.loops import get_inclusive_upper_bounds
from accforge.ir.dialects.acc.segments import get_segment, set_segment
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.manager.base import Pass, PassReport


@dataclass(frozen=True)
class RepairForcedCollapse(Pass):
    """Run the inner loops of flang's `collapse(force:n)` once."""

    name = "acc-repair-forced-collapse"

    def run(self, op: Operation, report: PassReport) -> None:
        for loop in [candidate for candidate in find_ops(op, acc.LoopOp) if len(candidate.lowerbound) > 1]:
            inner_loops = (
                candidate
                for candidate in walk_ops(loop.region)
                if isinstance(candidate, acc.LoopOp) and candidate.lowerbound
            )
            inner_variables = {
                variable
                for candidate in inner_loops
                for variable in iter_loop_variables(candidate.region.blocks[0].args[0])
            }
            for axis, index in enumerate(loop.region.blocks[0].args):
                if (
                    axis
                    and get_inclusive_upper_bounds(loop)[axis]
                    and not inner_variables.isdisjoint(iter_loop_variables(index))
                ):
                    _set_single_iteration(loop, axis)
                    report.emit_remark(
                        loop, f"loop {axis + 1} of the nest is not collapsed: code stands between the loops"
                    )


def _set_single_iteration(loop: acc.LoopOp, axis: int) -> None:
    one = Builder.before(loop).emit_constant(1, loop.lowerbound[axis].type)
    for name in ("lowerbound", "upperbound", "step"):
        values = list(get_segment(loop, name))
        values[axis] = one
        set_segment(loop, name, values)
