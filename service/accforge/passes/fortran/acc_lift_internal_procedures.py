"""Pass the host's variables as arguments to the internal procedures that compute constructs call.

    %link = fir.alloca tuple<!fir.ref<f32>>                acc.parallel {
    fir.store %x to %link ...                                fir.call @inner.lifted(%x)
    acc.parallel {                                 =>      }
      fir.call @inner(%link)                               func.func @inner.lifted(%x: !fir.ref<f32>) { ... }
    }

flang passes a tuple of host addresses, invalid on the device. As an argument, a variable gets its data
attribute like any other that the construct uses, and the procedure sees the construct's private copy of it. A scalar
that only the procedure assigns is `copy`, unless it is a temporary of a construct with several threads.
"""

from dataclasses import dataclass

from xdsl.dialects.acc import DeviceType
from xdsl.ir import Operation

from accforge.analysis.routines import DEVICE_TYPE_HELP
from accforge.passes.manager.base import Pass, PassReport, define_option
lazy from accforge.passes.fortran.internal_procedures import lift_internal_procedures


@dataclass(frozen=True)
class AccLiftInternalProcedures(Pass):
    """Turn the host-associated variables of internal procedures that kernels call into arguments."""

    name = "acc-lift-internal-procedures"

    device_type: DeviceType = define_option(DeviceType.NONE, DEVICE_TYPE_HELP)

    def run(self, op: Operation, report: PassReport) -> None:
        if any("fir.host_symbol" in member.attributes for member in op.regions[0].ops):
            lift_internal_procedures(op, self.device_type)
