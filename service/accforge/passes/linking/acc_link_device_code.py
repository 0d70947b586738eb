"""Link the device code of a program's files, as `acc-embed-device-code` has stored it.

    module { gpu.module @acc_gpu_module { func.func private @f() ... } }          gpu.module @acc_gpu_module {
    module { gpu.module @acc_gpu_module { gpu.func @f() { ... } } }         =>      gpu.func @f() { ... } ...
                                                                                  }

It is an error if a kernel reaches a routine that no file has compiled for the device, one with other arguments or
another level than its caller expects, or a variable without `declare` through a routine of another file.
"""

from dataclasses import dataclass

from xdsl.ir import Operation

from accforge.passes.linking.linking import link_units
from accforge.passes.manager.base import Pass, PassReport


@dataclass(frozen=True)
class AccLinkDeviceCode(Pass):
    """Merge the GPU modules of several files, and resolve routines and variables among them."""

    name = "acc-link-device-code"

    def run(self, op: Operation, report: PassReport) -> None:
        link_units(op)
