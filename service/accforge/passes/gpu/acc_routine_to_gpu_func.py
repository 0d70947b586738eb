"""Move the device functions of routines into the `gpu.module` (OpenACC 3.3, section 2.15.1).

    func.func @f() { ... }                                  func.func @f() { ... }
    acc.routine @r func(@f_0) seq                     =>    acc.routine @r func(@f) seq
    func.func @f_0()                                        gpu.module @acc_gpu_module {
      attributes {acc.specialized_routine = ...}              gpu.func @f() ...
                                                            }

A device function takes the name of its host function, so that a call needs no change when it moves into a kernel.
"""

from dataclasses import dataclass

from xdsl.dialects import acc, func
from xdsl.dialects.acc import DeviceType, ParLevel
from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Operation

from accforge.analysis.device_code import has_body, is_device_symbol, iter_symbol_uses
from accforge.analysis.routines import DEVICE_TYPE_HELP, find_routine_ops, get_bind_target, get_leaf_name
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc.attributes import ROUTINE_INFO, SPECIALIZED_ROUTINE
from accforge.ir.dialects.acc.routines import get_routine_level
from accforge.ir.interfaces.symbols import as_call
from accforge.ir.symbols import SymbolTable
from accforge.ir.walk import walk_ops
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.functions import copy_body, create_declaration
from accforge.passes.utils.gpu_module import get_or_create_gpu_module, import_symbols


@dataclass(frozen=True)
class AccRoutineToGpuFunc(Pass):
    """Move the functions of `acc.routine`s into the GPU module, as `gpu.func`s."""

    name = "acc-routine-to-gpu-func"

    device_type: DeviceType = define_option(DeviceType.NONE, DEVICE_TYPE_HELP)

    def run(self, op: Operation, report: PassReport) -> None:
        if not (routines := find_routine_ops(op)):
            return
        host_table = SymbolTable(op)
        device_table = get_or_create_gpu_module(host_table)
        moved: dict[func.FuncOp, acc.RoutineOp] = {}
        for routine in routines:
            function = host_table.lookup(get_leaf_name(routine.func_name))
            if isinstance(function, func.FuncOp) and get_bind_target(routine, self.device_type) is None:
                report.emit_remark(function, self._format_remark(routine))
                moved.setdefault(function, routine)
        routine_names = {get_leaf_name(routine.func_name) for routine in routines}
        for function in moved:
            _check_calls(function, host_table, device_table, routine_names)
        copies = [copy for function in moved if (copy := _copy_to_device(function, device_table)) is not None]
        _remove_host_functions(moved, host_table)
        import_symbols(copies, host_table, device_table)

    def _format_remark(self, routine: acc.RoutineOp) -> str:
        is_seq = get_routine_level(routine, self.device_type) is ParLevel.SEQ
        return f"Generating{' implicit' if routine.implicit else ''} acc routine{' seq' if is_seq else ''}"


def _check_calls(function: func.FuncOp, host_table: SymbolTable, device_table: SymbolTable, routines: set[str]) -> None:
    for op in walk_ops(function):
        if (call := as_call(op)) and call.callee and (name := get_leaf_name(call.callee)) not in routines:
            callee = host_table.lookup(name)
            if callee is not None and name not in device_table and not is_device_symbol(callee):
                raise create_unsupported_error(op, "not yet implemented: Unsupported call in acc routine")


def _get_original_name(function: func.FuncOp) -> str:
    specialized = function.attributes.get(SPECIALIZED_ROUTINE)
    return (specialized.func_name if isinstance(specialized, acc.SpecializedRoutineAttr) else function.sym_name).data


def _copy_to_device(function: func.FuncOp, device_table: SymbolTable) -> Operation | None:
    is_specialized = SPECIALIZED_ROUTINE in function.attributes
    name = _get_original_name(function)
    existing = device_table.lookup(name)
    if isinstance(existing, func.FuncOp) and not has_body(existing) and has_body(function):
        device_table.remove(existing)
    elif existing is not None and not is_specialized:
        return None
    copy: Operation = create_declaration(function)
    if has_body(function):
        copy = gpu.FuncOp(name, function.function_type, copy_body(function, gpu.ReturnOp))
        copy.location = function.location
    if is_specialized:
        copy.attributes[SPECIALIZED_ROUTINE] = function.attributes[SPECIALIZED_ROUTINE]
    device_table.insert(copy)
    return copy


def _remove_host_functions(moved: dict[func.FuncOp, acc.RoutineOp], host_table: SymbolTable) -> None:
    """Remove specialized and `nohost` functions. One that is still called stays, a specialized one as a declaration."""
    removed: dict[func.FuncOp, acc.RoutineOp] = {}
    for function, routine in moved.items():
        name = _get_original_name(function)
        routine.func_name = SymbolRefAttr(name)
        if SPECIALIZED_ROUTINE in function.attributes:
            removed[function] = routine
        if routine.nohost and isinstance(original := host_table.lookup(name), func.FuncOp):
            removed[original] = routine
    if not removed:
        return
    host_ops = (op for op in host_table.op.regions[0].ops if not isinstance(op, gpu.ModuleOp))
    remaining_ops = (op for op in host_ops if SPECIALIZED_ROUTINE not in op.attributes)
    referenced_names = {
        get_leaf_name(reference) for op in remaining_ops for _, reference in iter_symbol_uses(*op.regions)
    }
    for function, routine in removed.items():
        if function.sym_name.data not in referenced_names:
            host_table.remove(function)
        elif function.attributes.pop(SPECIALIZED_ROUTINE, None) is not None:
            _drop_body(function, routine)


def _drop_body(function: func.FuncOp, routine: acc.RoutineOp) -> None:
    for block in list(function.body.blocks):
        block.drop_all_references()
        function.body.detach_block(block)
    function.sym_visibility = StringAttr("private")
    function.attributes[ROUTINE_INFO] = acc.RoutineInfoAttr([SymbolRefAttr(routine.sym_name)])
