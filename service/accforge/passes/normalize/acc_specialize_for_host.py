"""Lower the directives in host code outside any compute construct to sequential code.

Such a loop or atomic comes from the host version of a routine (OpenACC 3.3, sections 2.9, 2.12 and 2.15.1).

    acc.loop vector control(%i) = (%a) to (%b) step (%c1) {      scf.for %n = %c0 to %count step %c1 {
      acc.atomic.write %x = %i                               =>    memref.store %i, %x[]
    }                                                            }

With `enable-host-fallback`, compute and data constructs are lowered too, and the whole function runs on one thread.
"""

from dataclasses import dataclass

from xdsl.ir import Operation

from accforge.analysis.gpu_dims import find_device_scope
from accforge.ir.dialects.acc.attributes import SPECIALIZED_ROUTINE
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import walk_ops
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.host_code import lower_all_to_host, lower_orphaned_constructs


@dataclass(frozen=True)
class SpecializeForHost(Pass):
    """Convert OpenACC operations for execution on the host."""

    name = "acc-specialize-for-host"
    anchor = "func.func"

    enable_host_fallback: bool = define_option(
        False, "Convert every OpenACC op, not only those outside compute constructs."
    )

    def run(self, op: Operation, report: PassReport) -> None:
        if SPECIALIZED_ROUTINE in op.attributes:
            return
        if self.enable_host_fallback:
            lower_all_to_host(op, SymbolTableCollection())
        else:
            directives = (nested for nested in walk_ops(op) if nested.name.startswith("acc."))
            lower_orphaned_constructs(
                [nested for nested in directives if find_device_scope(nested) is None], SymbolTableCollection()
            )
