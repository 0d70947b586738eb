"""Make a routine of each function that device code calls (OpenACC 3.3, section 2.15.1).

func.func @f() { ... }              acc.routine @acc_routine_0 func(@f) implicit
acc.parallel {                =>    func.func @f() attributes {acc.routine_info = ...<[@acc_routine_0]>} { ... }
  func.call @f()                    acc.parallel {
}                                     func.call @f()
                                    }
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Operation

from accforge.analysis.device_code import find_used_recipes, has_body, is_device_symbol
from accforge.analysis.routines import DEVICE_TYPE_HELP, find_routine_ops, get_bind_target, get_leaf_name
from accforge.ir.dialects.acc.attributes import ROUTINE_INFO
from accforge.ir.dialects.acc.op_groups import OffloadRegion
from accforge.ir.interfaces.symbols import as_call, get_addressed_symbol, is_function
from accforge.ir.symbols import SymbolTable, SymbolTableCollection, get_symbol_name
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.manager.base import Pass, PassReport, define_option

_REGION_CALL_ERROR = "Calls in an acc compute region must be marked with acc routine"
_ROUTINE_CALL_ERROR = "Calls in acc routine must also be marked with acc routine"


@dataclass(frozen=True)
class AccImplicitRoutine(Pass):
    """Generate an implicit `acc.routine` for each function that compute regions and routines call."""

    name = "acc-implicit-routine"

    device_type: DeviceType = define_option(DeviceType.NONE, DEVICE_TYPE_HELP)

    def run(self, op: Operation, report: PassReport) -> None:
        marker = _RoutineMarker(SymbolTable(op), report)
        regions = find_ops(op, OffloadRegion)
        for code in (*regions, *find_used_recipes(op, SymbolTableCollection())):
            marker.mark_callees(code, _REGION_CALL_ERROR)
        for routine in find_routine_ops(op):
            worklist = deque([routine])
            while worklist:
                worklist += marker.mark_dependencies(worklist.popleft(), self.device_type)


class _RoutineMarker:
    def __init__(self, table: SymbolTable, report: PassReport) -> None:
        self._table = table
        self._report = report
        self._explicit_routines: dict[str, list[acc.RoutineOp]] = {}
        routines = find_routine_ops(table.op)
        for routine in routines:
            self._explicit_routines.setdefault(get_leaf_name(routine.func_name), []).append(routine)
        names = (f"acc_routine_{number}" for number in count(len(routines)))
        self._unused_names: Iterator[str] = (name for name in names if name not in table)
        self._visited: set[Operation] = set()

    def mark_dependencies(self, routine: acc.RoutineOp, device_type: DeviceType) -> list[acc.RoutineOp]:
        """Mark the functions that `routine` requires on the device, and return their routines."""
        target = get_bind_target(routine, device_type)
        function = self._table.lookup(get_leaf_name(target or routine.func_name))
        if function is None or not is_function(function) or not has_body(function):
            return []
        if target is not None:
            return self._mark_as_routine(function)
        if function in self._visited:
            return []
        self._visited.add(function)
        return self.mark_callees(function, _ROUTINE_CALL_ERROR)

    def mark_callees(self, code: Operation, error_message: str) -> list[acc.RoutineOp]:
        new_routines: list[acc.RoutineOp] = []
        for op in walk_ops(code):
            call = as_call(op)
            reference = call.callee if call else get_addressed_symbol(op)
            function = None if reference is None else self._table.lookup(get_leaf_name(reference))
            if function is None or not is_function(function) or is_device_symbol(function):
                continue
            if has_body(function) or get_symbol_name(function) in self._explicit_routines:
                new_routines += self._mark_as_routine(function)
            elif call:
                self._report.emit_diagnostic(op, "error", f'{error_message}: "{get_symbol_name(function)}"')
        return new_routines

    def _mark_as_routine(self, function: Operation) -> list[acc.RoutineOp]:
        if is_device_symbol(function):
            return []
        name = get_symbol_name(function) or ""
        routines = self._explicit_routines.get(name) or [self._create_routine(function, name)]
        function.attributes[ROUTINE_INFO] = acc.RoutineInfoAttr(
            [SymbolRefAttr(routine.sym_name) for routine in routines]
        )
        return routines

    def _create_routine(self, function: Operation, name: str) -> acc.RoutineOp:
        routine = acc.RoutineOp(sym_name=next(self._unused_names), func_name=name, implicit=True)
        routine.location = function.location
        self._table.insert(routine, before=function)
        return routine
