"""Declare the functions that `bind` clauses name by a string (OpenACC 3.3, section 2.15.1).

acc.routine @r func(@f) bind("g")         acc.routine @r func(@f) bind("g")
acc.parallel { func.call @f() }     =>    acc.parallel { func.call @f() }
                                          func.func private @g()
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from accforge.analysis.routines import find_device_routine_calls, get_bind_target
from accforge.ir.diagnostics import create_input_error
from accforge.ir.dialects.acc.routines import get_bind_names
from accforge.ir.symbols import SymbolTableCollection, is_symbol_table
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.functions import create_renamed_declaration


@dataclass(frozen=True)
class AccMaterializeRoutineBindTargets(Pass):
    """Declare the missing targets of string `bind` clauses that device code reaches."""

    name = "acc-materialize-routine-bind-targets"
    anchor = None

    device_type: DeviceType = define_option(
        DeviceType.NONE, "The device whose targets to declare. `none` declares all."
    )

    def run(self, op: Operation, report: PassReport) -> None:
        tables = SymbolTableCollection()
        table = tables.get_nearest_table(op)
        if table is None or not is_symbol_table(op):
            raise create_input_error(op, "root operation must have the SymbolTable trait")
        for call in find_device_routine_calls(op, tables):
            for name in (name for routine in call.routines for name in self._get_target_names(routine)):
                if name not in table:
                    table.insert(create_renamed_declaration(call.callee, name))

    def _get_target_names(self, routine: acc.RoutineOp) -> list[str]:
        is_any_device = self.device_type is DeviceType.NONE
        targets = (
            list(get_bind_names(routine).values()) if is_any_device else [get_bind_target(routine, self.device_type)]
        )
        return [target.data for target in targets if isinstance(target, StringAttr)]
