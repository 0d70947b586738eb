"""The memory that ops read and write, seen through calls and privatizing clauses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from xdsl.dialects import acc
from xdsl.ir import BlockArgument, Operation, SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.storage import UNKNOWN_STORAGE, Storage, find_storage, is_memory, iter_views
from accforge.ir.dialects.acc import ReductionCombineRegionOp
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, DataEntryOp
from accforge.ir.dialects.acc.segments import get_segment
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.symbols import Call, as_call
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.job_caches import cache_per_op_class
from accforge.ir.op_utils import get_nested_ops


@dataclass(frozen=True)
class MemoryAccess:
    op: Operation
    storage: Storage
    is_write: bool
    # None where the op has no operand for the memory, as for a global that a callee uses.
    address: SSAValue | None = None
    # The op's effects are unknown, so it is assumed to access all memory that it can reach.
    is_conservative: bool = False


# For each access of a function: an argument index or a global's symbol, the indirections, and whether it writes.
_FunctionSummary = tuple[tuple[int | str, int, bool], ...]
_CopyingClause = acc.ReductionOp | acc.FirstprivateOp


class MemoryAccessAnalysis:
    """Function summaries are cached, so the memory effects of functions must not change while this is in use."""

    def __init__(self, callees: CalleeResolver) -> None:
        self.callees = callees
        self._summaries: dict[Operation, _FunctionSummary | None] = {}
        # Ops without memory effects, whatever their operands. Cached because each enclosing loop queries them.
        self._effect_free_ops: set[Operation] = set()

    def get_direct_accesses(
        self, op: Operation, get_storage: Callable[[SSAValue], Storage] = find_storage
    ) -> list[MemoryAccess]:
        """Return the accesses of `op` itself, excluding the ops in its regions."""
        if type(op) is acc.LoopOp:
            return _get_clause_accesses(op)
        if _is_data_entry(type(op)):
            return []
        if (effects := memory.get_memory_effects(op)) is None:
            call = as_call(op)
            return _get_conservative_accesses(op) if call is None else self._get_call_accesses(op, call)
        if effects is memory.NO_EFFECTS or effects == memory.NO_EFFECTS:
            self._effect_free_ops.add(op)
            return []
        reads = [MemoryAccess(op, get_storage(address), False, address) for address in effects.reads]
        return reads + [
            MemoryAccess(op, get_storage(address), True, address) for address in (*effects.writes, *effects.frees)
        ]

    def get_all_accesses(self, op: Operation) -> list[MemoryAccess]:
        return self.get_direct_accesses(op) + self.get_nested_accesses(op)

    def get_nested_accesses(self, op: Operation) -> list[MemoryAccess]:
        """Return the accesses in the regions of `op`, in program order."""
        if not op.regions:
            return []
        get_storage = cache(find_storage)  # Only for this call: a pass may change the IR before the next.
        return [
            access
            for nested in get_nested_ops(op)
            if nested not in self._effect_free_ops
            for access in self.get_direct_accesses(nested, get_storage)
        ]

    def may_escape(self, root: SSAValue) -> bool:
        """Whether the memory can be reached through an address that does not derive from `root`."""
        return any(self._may_capture(view, use.operation) for view in iter_views(root) for use in view.uses)

    def _may_capture(self, view: SSAValue, user: Operation) -> bool:
        if isinstance(user, DataEntryOp | acc.LoopOp | ComputeConstruct | ReductionCombineRegionOp):
            return False
        if (derived := memory.get_address_derivation(user)) is not None and derived.base is view:
            return not any(map(is_memory, user.results))
        if (element_access := memory.get_element_access(user)) is not None:
            return element_access.is_store and element_access.value is view
        accesses = self.get_direct_accesses(user)
        if any(access.storage == UNKNOWN_STORAGE for access in accesses):
            return True
        if as_call(user) is not None or any(access.address is view for access in accesses):
            return False
        is_shape_query = user.results and not user.regions and not any(map(is_memory, user.results))
        return not is_shape_query or user.name == "memref.extract_aligned_pointer_as_index"

    def _get_call_accesses(self, op: Operation, call: Call) -> list[MemoryAccess]:
        function = self.callees.resolve_callee(op)
        summary = None if function is None else self._get_summary(function)
        if summary is None:
            return _get_conservative_accesses(op)
        accesses = []
        for source, indirections, is_write in summary:
            if isinstance(source, str):
                accesses.append(MemoryAccess(op, Storage(source, indirections), is_write))
            elif indirections:
                argument_storage = find_storage(call.arguments[source])
                accesses.append(
                    MemoryAccess(
                        op, Storage(argument_storage.root, argument_storage.indirections + indirections), is_write
                    )
                )
            else:
                accesses.append(_create_access(op, call.arguments[source], is_write=is_write))
        return accesses

    def _get_summary(self, function: Operation) -> _FunctionSummary | None:
        if function not in self._summaries:
            self._summaries[function] = None  # a recursive call may do anything
            self._summaries[function] = self._compute_summary(function)
        return self._summaries[function]

    def _compute_summary(self, function: Operation) -> _FunctionSummary | None:
        entry = function.regions[0].first_block
        if entry is None:
            # The only functions that device code can call without a body are those of the math library.
            inputs = getattr(function.properties["function_type"], "inputs", ())
            return None if any(map(get_variable_model, inputs)) else ()
        if any(is_memory(argument) and self.may_escape(argument) for argument in entry.args):
            return None
        entries: dict[tuple[int | str, int, bool], None] = {}
        has_memory_arguments = any(map(is_memory, entry.args))
        for access in self.get_nested_accesses(function):
            # Without memory arguments, a recursive call accesses nothing that the rest of the function does not.
            if (
                not has_memory_arguments
                and as_call(access.op) is not None
                and self.callees.resolve_callee(access.op) is function
            ):
                continue
            root = access.storage.root
            if isinstance(root, BlockArgument) and root.block is entry:
                entries[root.index, access.storage.indirections, access.is_write] = None
            elif isinstance(root, str):
                entries[root, access.storage.indirections, access.is_write] = None
            elif access.storage.allocating_op is None:
                return None
        return tuple(entries)


@cache_per_op_class
def _is_data_entry(op_class: type[Operation]) -> bool:
    """`isinstance` would make a call into Python for each member of the union, for every op of every loop."""
    return issubclass(op_class, DataEntryOp)


def _create_access(op: Operation, address: SSAValue, *, is_write: bool) -> MemoryAccess:
    return MemoryAccess(op, find_storage(address), is_write, address)


def _iter_read_write_accesses(op: Operation, address: SSAValue) -> Iterator[MemoryAccess]:
    read = _create_access(op, address, is_write=False)
    yield from (read, replace(read, is_write=True))


def _get_conservative_accesses(op: Operation) -> list[MemoryAccess]:
    operand_accesses = [
        access for operand in op.operands if is_memory(operand) for access in _iter_read_write_accesses(op, operand)
    ]
    accesses = [
        *operand_accesses,
        MemoryAccess(op, UNKNOWN_STORAGE, is_write=False),
        MemoryAccess(op, UNKNOWN_STORAGE, is_write=True),
    ]
    return [replace(access, is_conservative=True) for access in accesses]


def _get_clause_accesses(loop: acc.LoopOp) -> list[MemoryAccess]:
    """A loop reads its `firstprivate` variables and updates its `reduction` variables."""
    accesses: list[MemoryAccess] = []
    if not any(isinstance(operand.owner, _CopyingClause) for operand in loop.operands):
        return accesses
    for private in (*get_segment(loop, "firstprivate_operands"), *get_segment(loop, "reduction_operands")):
        if isinstance(private.owner, acc.ReductionOp):
            accesses += _iter_read_write_accesses(loop, private.owner.var)
        elif isinstance(private.owner, acc.FirstprivateOp):
            accesses.append(_create_access(loop, private.owner.var, is_write=False))
    return accesses
