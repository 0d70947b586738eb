"""Lower Fortran's variables, expressions and control flow to the ops that the emitter prints.

The code is that of compute constructs and of `routine` procedures (OpenACC 3.3, sections 2.5 and 2.15).

Before:

    %a:2 = hlfir.declare %data(%shape) {uniq_name = "a"}
    %column = hlfir.designate %a#0 (%c1:%n:%c1, %j) shape %length
    hlfir.assign %zero to %column

After:

    %a = fir.declare %data(%shape) {uniq_name = "a"}
    scf.for %i = %c1 to %end step %c1 {
      %element = fir.array_coor %a(%shape) %i, %j
      fir.store %zero to %element
    }
"""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.acc import DeviceType
from xdsl.ir import Operation

from accforge.analysis.routines import get_bind_target, lookup_function_routines
from accforge.ir.dialects.acc.attributes import DECLARE, ROUTINE_INFO, SPECIALIZED_ROUTINE
from accforge.ir.interfaces.symbols import as_call, as_global, get_addressed_symbol
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import walk_ops
from accforge.passes.manager.base import Pass, PassReport, define_option
lazy from accforge.passes.fortran.hlfir.driver import lower_hlfir

_KERNEL_OP_NAMES = ("acc.compute_region", "gpu.launch", "gpu.func")


@dataclass(frozen=True)
class LowerHlfir(Pass):
    """Lower HLFIR and FIR's control flow in device code to low-level FIR and the standard dialects."""

    name = "acc-lower-hlfir"
    host: bool = define_option(False, "Also lower host code.")
    keep_host_routines: bool = define_option(
        False, "Leave the host's version of each routine as it is, for flang to compile."
    )

    def run(self, op: Operation, report: PassReport) -> None:
        if not any(nested.name.startswith(("fir.", "hlfir.")) for nested in walk_ops(op)):
            return

        symbol_tables = SymbolTableCollection()
        code = _collect_device_code(op, symbol_tables)
        if self.keep_host_routines:
            code = [root for root in code if ROUTINE_INFO not in root.attributes]
        lower_hlfir(code, symbol_tables, report, on_device=True)
        if self.host:
            lower_hlfir([op], symbol_tables, report, on_device=False)


def _collect_device_code(module: Operation, symbol_tables: SymbolTableCollection) -> list[Operation]:
    """Return the kernels and routines, and the functions and globals that are reachable from them."""
    reachable = dict.fromkeys(_iter_device_roots(module, symbol_tables))
    worklist = list(reachable)
    while worklist:
        for op in walk_ops(worklist.pop()):
            call = as_call(op)
            symbol = get_addressed_symbol(op) if call is None else call.callee
            target = None if symbol is None else symbol_tables.lookup(op, symbol)
            if target is not None and target not in reachable and not _has_bind_target(target, symbol_tables):
                reachable[target] = None
                worklist.append(target)
    return list(reachable)


def _iter_device_roots(op: Operation, symbol_tables: SymbolTableCollection) -> Iterator[Operation]:
    is_routine = SPECIALIZED_ROUTINE in op.attributes or (
        ROUTINE_INFO in op.attributes and not _has_bind_target(op, symbol_tables)
    )
    if op.name in _KERNEL_OP_NAMES or is_routine or (DECLARE in op.attributes and as_global(op) is not None):
        yield op
        return
    for region in op.regions:
        for block in region.blocks:
            for nested in block.ops:
                if nested.regions:
                    yield from _iter_device_roots(nested, symbol_tables)


def _has_bind_target(function: Operation, symbol_tables: SymbolTableCollection) -> bool:
    """Whether a `bind` clause redirects the device's calls of `function` to another procedure."""
    return any(
        get_bind_target(routine, DeviceType.NVIDIA) for routine in lookup_function_routines(function, symbol_tables)
    )
