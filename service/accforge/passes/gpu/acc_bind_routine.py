"""Redirect the calls in device code to the function that a `bind` clause names (OpenACC 3.3, section 2.15.1).

acc.routine @r func(@f) bind("g")         acc.routine @r func(@f) bind("g")
func.call @f()                            func.call @f()
acc.parallel {                      =>    acc.parallel {
  func.call @f()                            func.call @g()
}                                         }
                                          func.func private @g()
"""

from dataclasses import dataclass

from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Operation

from accforge.analysis.routines import DEVICE_TYPE_HELP, find_device_routine_calls, get_bind_target, get_leaf_name
from accforge.ir.diagnostics import CompileError, create_diagnostic, create_input_error, create_unsupported_error
from accforge.ir.symbols import SymbolTable, SymbolTableCollection, get_symbol_name
from accforge.passes.manager.base import PassReport, define_option
from accforge.passes.manager.symbol_pass import SymbolPass
from accforge.passes.utils.functions import create_renamed_declaration

_MATERIALIZE_PASS = "acc-materialize-routine-bind-targets"


@dataclass(frozen=True)
class AccBindRoutine(SymbolPass):
    """Apply `bind` clauses to the calls in offload regions and in `gpu.func`s."""

    name = "acc-bind-routine"
    anchor = "function"

    device_type: DeviceType = define_option(DeviceType.NONE, DEVICE_TYPE_HELP)
    require_materialized: bool = define_option(
        False, "Fail on a missing target of a string `bind`, instead of declaring it."
    )

    def run_with_symbols(self, op: Operation, tables: SymbolTableCollection, report: PassReport) -> None:
        for call in find_device_routine_calls(op, tables):
            if len(call.routines) > 1:
                raise create_unsupported_error(call.op, "not yet implemented: multiple `acc routine`s")
            target = get_bind_target(call.routines[0], self.device_type)
            table = tables.get_nearest_table(call.op)
            if target is None or table is None:
                continue
            name = get_leaf_name(target)
            if table.lookup(target) is None:
                if self.require_materialized and isinstance(target, StringAttr):
                    raise self._create_not_materialized_error(call.op, name, table)
                if name not in table:
                    table.insert(create_renamed_declaration(call.callee, name))
                target = StringAttr(name)
            call.op.properties["callee"] = SymbolRefAttr(target) if isinstance(target, StringAttr) else target
            report.emit_remark(call.op, f"the device calls '{name}' in place of '{get_symbol_name(call.callee)}'")

    def _create_not_materialized_error(self, call: Operation, name: str, table: SymbolTable) -> CompileError:
        device = self.device_type.value
        message = f"string-bound ACC routine target '{name}' selected for device type '{device}' was not materialized"
        if isinstance(table.op, ModuleOp):
            return create_input_error(call, f"{message}, run {_MATERIALIZE_PASS} with the same device-type first")
        symbol_table_name = f"'{table.op.name}' @{get_symbol_name(table.op)}"
        hint = f"run {_MATERIALIZE_PASS}{{device-type={device}}} on this {symbol_table_name} before {self.name}"
        return create_input_error(
            call, f"{message} in the enclosing {symbol_table_name}", create_diagnostic(table.op, "note", hint)
        )
