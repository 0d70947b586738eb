"""Turn the `if` clause of a standalone data directive into control flow (OpenACC 3.3, sections 2.6.6 and 2.14.4).

    acc.enter_data if(%condition) dataOperands(%a : memref<f32>)

becomes

    scf.if %condition { acc.enter_data dataOperands(%a : memref<f32>) }

The same applies to `acc.exit_data` and `acc.update`. The ops of the directive's clauses stay where they are. A
condition
that is always true is dropped. Under one that is always false, the directive and its clauses are erased.
"""

from dataclasses import dataclass

from xdsl.ir import Operation

from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.segments import set_segment
from accforge.ir.walk import find_ops
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.optimize.patterns.openacc import StandaloneDirective, simplify_constant_if_clause
from accforge.passes.optimize.patterns.rewriter import PatternRewriter
from accforge.passes.utils.predication import build_guard
from accforge.passes.utils.region_utils import move_ops


@dataclass(frozen=True)
class ConvertOpenAccToScf(Pass):
    """Put each enter data, exit data and update directive that has an if clause under an scf.if."""

    name = "convert-openacc-to-scf"

    def run(self, op: Operation, report: PassReport) -> None:
        for directive in find_ops(op, StandaloneDirective):
            simplify_constant_if_clause(directive, PatternRewriter(op))
            if directive.parent is not None and directive.if_cond is not None:
                move_ops([directive], build_guard(Builder.before(directive), [directive.if_cond]))
                set_segment(directive, "if_cond", ())
