"""Whether the value in a scalar variable can still be read."""

from collections.abc import Iterable
from enum import Enum, auto

from xdsl.dialects import acc
from xdsl.ir import Block, Operation, Region

from accforge.analysis.memory_access import MemoryAccess, MemoryAccessAnalysis
from accforge.analysis.storage import Storage, is_whole_storage
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.symbols import as_call


class _FirstAccess(Enum):
    READ = auto()  # on some path
    OVERWRITTEN = auto()  # on every path, before any read
    KEPT = auto()


class ScalarLiveness:
    """Liveness of a scalar whose address does not escape."""

    def __init__(self, scalar: Storage, access_analysis: MemoryAccessAnalysis) -> None:
        self._scalar = scalar
        self._access_analysis = access_analysis

    def is_read_on_entry(self, region: Region) -> bool:
        """Whether the region can read the value that the scalar held before it began."""
        return self._analyze_region(region) is _FirstAccess.READ

    def is_overwritten_by(self, region: Region) -> bool:
        """Whether every run of the region stores to the scalar before it reads it."""
        return self._analyze_region(region) is _FirstAccess.OVERWRITTEN

    def is_read_after(self, op: Operation, scope: Operation) -> bool:
        """Whether the value that `op` leaves can be read before the current run of `scope`'s body ends."""
        while (block := op.parent) is not None and (parent := op.parent_op()) is not None:
            first_access = self._analyze_paths(block, op.next_op)
            if first_access is not _FirstAccess.KEPT or parent is scope:
                return first_access is _FirstAccess.READ
            if not _is_executed_once(parent) and any(map(self.is_read_on_entry, parent.regions)):
                return True
            op = parent
        return True

    def _analyze_region(self, region: Region) -> _FirstAccess:
        entry = region.first_block
        return _FirstAccess.KEPT if entry is None else self._analyze_paths(entry, entry.first_op)

    def _analyze_paths(self, block: Block, first_op: Operation | None) -> _FirstAccess:
        """Return the first access over all paths from `first_op` to the end of the region."""
        result = _FirstAccess.OVERWRITTEN
        worklist, visited = [(block, first_op)], set[Block]()
        while worklist:
            block, first_op = worklist.pop()
            first_access = self._analyze_block_suffix(first_op)
            if first_access is _FirstAccess.READ:
                return first_access
            if first_access is _FirstAccess.KEPT:
                successors: Iterable[Block] = block.last_op.successors if block.last_op else ()
                result = result if successors else first_access
                worklist += ((successor, successor.first_op) for successor in successors if successor not in visited)
                visited.update(successors)
        return result

    def _analyze_block_suffix(self, op: Operation | None) -> _FirstAccess:
        while op is not None:
            if (first_access := self._analyze_op(op)) is not _FirstAccess.KEPT:
                return first_access
            op = op.next_op
        return _FirstAccess.KEPT

    def _analyze_op(self, op: Operation) -> _FirstAccess:
        accesses = [
            access for access in self._access_analysis.get_direct_accesses(op) if access.storage == self._scalar
        ]
        if accesses and (first_access := self._analyze_call(op, accesses)) is not None:
            return first_access
        if any(not access.is_write for access in accesses):
            return _FirstAccess.READ
        if (
            accesses
            and (store_access := memory.get_element_access(op)) is not None
            and is_whole_storage(store_access.address)
        ):
            return _FirstAccess.OVERWRITTEN
        if accesses and isinstance(op, acc.AtomicReadOp) and is_whole_storage(op.v):
            return _FirstAccess.OVERWRITTEN
        first_accesses = {self._analyze_region(region) for region in op.regions}
        if _FirstAccess.READ in first_accesses:
            return _FirstAccess.READ
        return (
            _FirstAccess.OVERWRITTEN
            if _is_executed_once(op) and first_accesses == {_FirstAccess.OVERWRITTEN}
            else _FirstAccess.KEPT
        )

    def _analyze_call(self, op: Operation, accesses: list[MemoryAccess]) -> _FirstAccess | None:
        """Return the callee's first access to the scalar, if it is exactly one argument.

        None for recursive or unknown callees.
        """
        call, address = as_call(op), accesses[0].address
        if (
            call is None
            or address is None
            or any(access.is_conservative or access.address is not address for access in accesses)
        ):
            return None
        callee = self._access_analysis.callees.resolve_callee(op)
        if callee is None or call.arguments.count(address) != 1 or not is_whole_storage(address):
            return None
        parameter = callee.regions[0].blocks[0].args[call.arguments.index(address)]
        return ScalarLiveness(Storage(parameter), self._access_analysis)._analyze_region(callee.regions[0])


def _is_executed_once(op: Operation) -> bool:
    """An `acc.loop` without bounds does its looping inside its body."""
    return is_branch(op) or isinstance(op, acc.AtomicCaptureOp) or (isinstance(op, acc.LoopOp) and not op.step)


def is_branch(op: Operation) -> bool:
    """Whether exactly one of the op's regions runs, once."""
    return op.name.partition(".")[2] in ("if", "index_switch", "execute_region")
