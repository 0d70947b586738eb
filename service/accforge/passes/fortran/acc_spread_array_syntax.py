"""Turn the array statements of `kernels` regions into parallel loops (OpenACC 3.3, section 2.5.3).

    acc.kernels {                          acc.kernels {
      hlfir.assign %zero to %a       =>      acc.loop control(%j, %i) = ... {
    }                                          fir.store %zero to (fir.array_coor %a %i, %j)
                                             } independent
                                           }

A region with array syntax goes through the rules of `acc-lower-hlfir` early, while loops can still get levels and
launches. `sum` and the like become loops that update a scalar, of which `acc-find-reductions` makes reductions.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.ir import Operation

from accforge.analysis.loop_tree import find_device_scopes
from accforge.ir.walk import walk_ops
from accforge.passes.manager.base import Pass, PassReport
lazy from accforge.passes.fortran.hlfir.array_statements import parallelize_array_statements


@dataclass(frozen=True)
class SpreadArraySyntax(Pass):
    """Make parallel loops of Fortran's array assignments, `where` and reduction intrinsics in `kernels`."""

    name = "acc-spread-array-syntax"

    def run(self, op: Operation, report: PassReport) -> None:
        for construct in find_device_scopes(op):
            names = (nested.name for nested in walk_ops(construct))
            if isinstance(construct, acc.KernelsOp) and any(name.startswith(("fir.", "hlfir.")) for name in names):
                parallelize_array_statements(construct, report)
