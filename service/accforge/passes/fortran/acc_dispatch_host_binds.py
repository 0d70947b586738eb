"""Choose the target of a `bind` clause at run time, where the host device and a GPU differ (OpenACC 3.3, 2.15.1).

    fir.call @f()    =>    scf.if acc_on_device(acc_device_host) { fir.call @f.host() } else { fir.call @f() }

It runs after `acc-prepare-host-binds`, and before `acc-bind-routine` redirects the second call. The condition is a
constant in each build of a kernel.
"""

from dataclasses import dataclass

from xdsl.ir import Operation

from accforge.passes.fortran.host_binds import dispatch_calls
from accforge.passes.manager.base import Pass, PassReport


@dataclass(frozen=True)
class AccDispatchHostBinds(Pass):
    """Make device code call a routine's host target when it runs on the host device."""

    name = "acc-dispatch-host-binds"

    def run(self, op: Operation, report: PassReport) -> None:
        dispatch_calls(op)
