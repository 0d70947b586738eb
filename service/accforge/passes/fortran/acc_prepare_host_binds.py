"""Give the host device its own target for each routine whose `bind` depends on the device type (OpenACC 3.3, 2.15.1).

    acc.routine @r func(@f) bind(@g [nvidia])    =>    acc.routine @r func(@f) bind(@g [nvidia])
                                                         {accforge.host_target = @f.host}
                                                       acc.routine @f.host.routine func(@f.host)
                                                       func.func @f.host() { the body of @f }

An executable runs the same kernels on a GPU and on the host. `acc-dispatch-host-binds` makes them choose the target.
"""

from dataclasses import dataclass

from xdsl.ir import Operation

from accforge.passes.fortran.host_binds import prepare_host_targets
from accforge.passes.manager.base import Pass, PassReport


@dataclass(frozen=True)
class AccPrepareHostBinds(Pass):
    """Make a routine of the procedure that the host device calls, where `bind` gives the GPU another."""

    name = "acc-prepare-host-binds"

    def run(self, op: Operation, report: PassReport) -> None:
        prepare_host_targets(op)
