"""Lower what is left of `acc` and `gpu` in host code to calls of the runtime (OpenACC 3.3, sections 2.6 to 2.16).

    %d = acc.copyin varPtr(%a)                       call @accforge_data_enter(TO_DEVICE, %address, ...)
    acc.kernel_environment dataOperands(%d) {        %p = call @accforge_device_address(%address, ...)
      gpu.launch_func @m::@k ... args(%d)      =>    call @accforge_argument_pointer(%p)
    }                                                call @accforge_launch("m", "k", ...)
    acc.copyout accPtr(%d) to varPtr(%a)             call @accforge_data_exit(TO_HOST, %address, ...)

Kernels must be outlined first. GPU modules stay as they are.
"""

from dataclasses import dataclass

from xdsl.ir import Operation

from accforge.passes.host.runtime.driver import lower_to_runtime_calls
from accforge.passes.manager.base import Pass, PassReport, define_option


@dataclass(frozen=True)
class AccToRuntimeCalls(Pass):
    """Lower data clauses, directives and launches in host code to calls of the OpenACC runtime."""

    name = "acc-to-runtime-calls"

    linked: bool = define_option(False, "The module is one file of a program, whose other files may use its variables.")

    def run(self, op: Operation, report: PassReport) -> None:
        lower_to_runtime_calls(op, self.linked)
