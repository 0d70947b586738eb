"""Resolve the callee of a call in device code, and its level of parallelism (OpenACC 3.3, section 2.15.1)."""

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType, ParLevel
from xdsl.ir import Operation

from accforge.analysis.routines import get_bind_target, lookup_function_routines
from accforge.ir.dialects.acc import ParDim
from accforge.ir.dialects.acc.attributes import SPECIALIZED_ROUTINE
from accforge.ir.dialects.acc.routines import get_routine_level
from accforge.ir.interfaces.symbols import as_call, is_function
from accforge.ir.symbols import SymbolTableCollection, get_symbol_name
from accforge.ir.walk import walk_ops

LEVEL_DIMS = {
    ParLevel.SEQ: ParDim.SEQUENTIAL,
    ParLevel.VECTOR: ParDim.THREAD_X,
    ParLevel.WORKER: ParDim.THREAD_Y,
    ParLevel.GANG_DIM1: ParDim.BLOCK_X,
    ParLevel.GANG_DIM2: ParDim.BLOCK_Y,
    ParLevel.GANG_DIM3: ParDim.BLOCK_Z,
}


class CalleeResolver:
    def __init__(self, device_type: DeviceType) -> None:
        self._device_type = device_type
        self._symbols = SymbolTableCollection()

    def resolve_callee(self, call: Operation) -> Operation | None:
        """Return the function that `call` executes on the device, after any `bind` clause, or None if it is unknown."""
        direct_callee = self._lookup_direct_callee(call)
        routine = None if direct_callee is None else self._find_routine(direct_callee)
        bind_name = None if routine is None else get_bind_target(routine, self._device_type)
        if bind_name is None or routine is None:
            return direct_callee
        target = self._symbols.lookup(routine, bind_name)
        return target if target is not None and is_function(target) else None

    def find_device_version(self, call: Operation) -> Operation | None:
        """Return the copy of `resolve_callee(call)` from `acc-routine-lowering`, which keeps its OpenACC ops."""
        function = self.resolve_callee(call)
        routine = None if function is None else self._find_routine(function)
        return function if routine is None else self._symbols.lookup(routine, routine.func_name)

    def get_parallel_level(self, op: Operation) -> ParDim:
        """Return the outermost dimension that the call `op` may distribute work over. Sequential for any other op."""
        direct_callee = self._lookup_direct_callee(op)
        if direct_callee is None:
            return ParDim.SEQUENTIAL
        if isinstance(specialized := direct_callee.attributes.get(SPECIALIZED_ROUTINE), acc.SpecializedRoutineAttr):
            return LEVEL_DIMS[specialized.level.data]
        routine = self._find_routine(direct_callee)
        return ParDim.SEQUENTIAL if routine is None else LEVEL_DIMS[get_routine_level(routine, self._device_type)]

    def can_reach(self, start: Operation, name: str) -> bool:
        """Whether the calls in `start` can lead to the function `name`."""
        worklist, visited = [start], set[Operation]()
        while worklist:
            for function in filter(None, map(self.resolve_callee, walk_ops(worklist.pop()))):
                if get_symbol_name(function) == name:
                    return True
                if function not in visited:
                    visited.add(function)
                    worklist.append(function)
        return False

    def _lookup_direct_callee(self, op: Operation) -> Operation | None:
        call = as_call(op)
        symbol_op = None if call is None or call.callee is None else self._symbols.lookup(op, call.callee)
        return symbol_op if symbol_op is not None and is_function(symbol_op) else None

    def _find_routine(self, function: Operation) -> acc.RoutineOp | None:
        return next(iter(lookup_function_routines(function, self._symbols)), None)
