"""Compute on the host, ahead of a construct, a value that its device code will compute."""

from xdsl.dialects import acc
from xdsl.ir import Operation, OpResult, SSAValue

from accforge.analysis.entities import iter_base_entities
from accforge.analysis.memoization import RecursiveMemo
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import find_storage, is_whole_storage
from accforge.ir.builder import Builder, get_constant_int
from accforge.ir.dialects.acc.op_groups import DataEntryOp
from accforge.ir.interfaces import memory

_DeviceOnlyEntryOp = acc.DevicePtrOp | acc.UseDeviceOp | acc.CreateOp


class HostValueEvaluator:
    """The device's copy of a variable may differ from the host's, so the results are estimates that may only guide
    performance decisions.
    """

    def __init__(self, construct: Operation, access_analysis: MemoryAccessAnalysis) -> None:
        self._construct = construct
        self._builder = Builder.before(construct)
        self._written = {access.storage for access in access_analysis.get_nested_accesses(construct) if access.is_write}
        self.can_compute = RecursiveMemo(self._can_compute_value)
        self.compute = RecursiveMemo(self._compute_value)
        self._clones: dict[SSAValue, SSAValue] = {}

    def _compute_value(self, value: SSAValue) -> SSAValue:
        if isinstance(value.owner, DataEntryOp):
            return self.compute(value.owner.var)
        if not self._construct.is_ancestor(value.owner):
            return value
        if value not in self._clones:
            assert isinstance(value, OpResult)
            copy = self._builder.insert(
                value.op.clone({operand: self.compute(operand) for operand in value.op.operands})
            )
            self._clones.update(zip(value.op.results, copy.results, strict=True))
        return self._clones[value]

    def _can_compute_value(self, value: SSAValue) -> bool:
        op = value.owner
        if isinstance(op, DataEntryOp):
            return not isinstance(op, acc.PrivateOp | acc.ReductionOp) and self.can_compute(op.var)
        if not self._construct.is_ancestor(op):
            return True
        if not isinstance(op, Operation) or op.regions or not all(map(self.can_compute, op.operands)):
            return False
        if (loaded := memory.get_element_access(op)) is not None:
            return self._is_safe_to_load(op, loaded)
        may_trap = any(word in op.name for word in ("div", "rem")) and (get_constant_int(op.operands[-1]) or 0) <= 0
        return memory.get_memory_effects(op) == memory.NO_EFFECTS and not may_trap

    def _is_safe_to_load(self, op: Operation, loaded: memory.ElementAccess) -> bool:
        """Whether `op` unconditionally loads a whole variable that is in host memory."""
        storage = find_storage(loaded.address)
        if loaded.indices or storage.indirections or storage in self._written or not is_whole_storage(loaded.address):
            return False
        origins = [value.owner for value in iter_base_entities(loaded.address)]
        if isinstance(origins[-1], acc.FirstprivateOp):
            origins += (value.owner for value in iter_base_entities(origins[-1].var))
        if any(
            isinstance(origin, _DeviceOnlyEntryOp) or getattr(origin, "name", "") == "gpu.alloc" for origin in origins
        ):
            return False
        parent = op.parent_op()
        while isinstance(parent, acc.LoopOp) and len(parent.region.blocks) == 1:
            parent = parent.parent_op()
        return parent is self._construct and len(self._construct.regions[0].blocks) == 1
