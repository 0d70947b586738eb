"""Remove the host's directives from code that already runs on the device (OpenACC 3.3, sections 2.15.1 and 3.2.17).

    acc.parallel {                                acc.parallel {
      %d = acc.copyin varPtr(%a)                    use(%a)
      acc.data dataOperands(%d) { use(%d) }   =>    %on = arith.constant 0 : i32
      %on = func.call @acc_on_device(%host)       }
    }

Device code is the body of a compute construct, of a compute region, or of a routine's device version.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.ir import Operation

from accforge.analysis.gpu_dims import find_device_scope
from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import walk_ops
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.device_queries import NOT_HOST, NVIDIA, fold_device_queries, is_device_query
from accforge.passes.utils.directives import strip_directives
from accforge.passes.utils.recipes import materialize_for_one_thread


@dataclass(frozen=True)
class SpecializeForDevice(Pass):
    """Strip the data, runtime and compute directives inside device code."""

    name = "acc-specialize-for-device"
    anchor = "func.func"

    the_device_types: tuple[int, ...] = define_option(
        (NOT_HOST, NVIDIA), "The arguments for which `acc_on_device` is true."
    )

    def run(self, op: Operation, report: PassReport) -> None:
        candidates = (nested for nested in walk_ops(op) if nested.name.startswith("acc.") or is_device_query(nested))
        device_ops = [nested for nested in candidates if find_device_scope(nested) is not None]
        symbol_tables = SymbolTableCollection()
        for nested in reversed(device_ops):
            if isinstance(nested, ComputeConstruct):
                materialize_for_one_thread(nested, symbol_tables)
        strip_directives([nested for nested in device_ops if not isinstance(nested, acc.CacheOp)])
        fold_device_queries([nested for nested in device_ops if is_device_query(nested)], self.the_device_types)
