"""The underlying storage of an address, and alias queries between storages."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from xdsl.dialects import acc
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from accforge.analysis.entities import strip_complete_views
from accforge.ir.dialects.acc import ComputeRegionOp, GpuSharedMemoryOp
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, PrivatizingOp
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.symbols import get_addressed_symbol, is_function
from accforge.ir.interfaces.types import get_type_bytes, get_variable_model


@dataclass(frozen=True)
class Storage:
    # The root value of the memory, a global's symbol, or None for unknown memory.
    root: SSAValue | str | None
    # The number of pointer loads from the root. The data of an allocatable is one load from its variable.
    indirections: int = 0
    is_unaliased: bool = field(default=False, compare=False)

    @property
    def allocating_op(self) -> Operation | None:
        """The allocation, or the `private`, `firstprivate` or `reduction` clause, that creates this memory."""
        if self.indirections or not isinstance(self.root, OpResult):
            return None
        op = self.root.op
        return op if isinstance(op, PrivatizingOp) or memory.get_allocation(op) else None

    def is_allocated_in(self, op: Operation) -> bool:
        """Whether each execution of the body of `op` has a private copy.

        For a reduction, that holds until the body ends.
        """
        if not isinstance(self.root, OpResult):
            return False
        root_op = self.root.op
        if isinstance(root_op, PrivatizingOp):
            constructs = (
                use.operation for use in self.root.uses if isinstance(use.operation, acc.LoopOp | ComputeConstruct)
            )
            return any(map(op.is_ancestor, (root_op, *constructs)))
        return self.allocating_op is not None and op.is_ancestor(root_op)


UNKNOWN_STORAGE = Storage(None)


def is_memory(value: SSAValue) -> bool:
    return get_variable_model(value.type) is not None


def is_number(value: SSAValue) -> bool:
    return not is_memory(value) and get_type_bytes(value.type) is not None


def find_storage(address: SSAValue, *, on_host: bool = False) -> Storage:
    """Return the storage that `address` points into.

    With `on_host`, trace compute region inputs to their host variables.
    """
    indirections, unaliased = 0, False
    # A no-alias guarantee covers what the variable itself points to, but not what its components point to.
    noalias_applies = True
    while isinstance(address := _get_host_value(address) if on_host else address, OpResult):
        op = address.op
        unaliased |= noalias_applies and memory.is_noalias_declaration(op)
        if (derived := memory.get_address_derivation(op)) is not None and is_memory(derived.base):
            noalias_applies &= derived.is_complete_view or not indirections
            address = derived.base
        elif (load_access := memory.get_element_access(op)) is not None:
            indirections += 1
            noalias_applies &= indirections == 1 and not load_access.indices
            address = load_access.address
        elif (symbol := get_addressed_symbol(op)) is not None:
            return Storage(str(symbol), indirections, unaliased)
        else:
            break
    return Storage(address, indirections, unaliased)


def _get_host_value(value: SSAValue) -> SSAValue:
    region = value.block.parent_op() if isinstance(value, BlockArgument) else None
    if isinstance(value, BlockArgument) and isinstance(region, ComputeRegionOp) and value.block is region.body:
        return region.get_operand(value)
    return value


def may_overlap(a: Storage, b: Storage) -> bool:
    if a == b:
        return True
    if a.root is None or b.root is None:
        return True
    if a.root == b.root:
        return bool(a.indirections and b.indirections)
    if is_unidentified(a) or is_unidentified(b):
        return True
    if a.is_unaliased or b.is_unaliased:
        return False
    if a.indirections or b.indirections:
        return True
    return not (a.allocating_op or b.allocating_op or (isinstance(a.root, str) and isinstance(b.root, str)))


def is_unidentified(storage: Storage) -> bool:
    """An address chosen at run time, as by a select or a branch, which may be that of any variable."""
    root = storage.root
    if isinstance(root, BlockArgument):
        owner = root.block.parent_op()
        is_entry = root.block.parent is not None and root.block.parent.first_block is root.block
        return not (is_entry and owner is not None and (is_function(owner) or owner.name == "acc.compute_region"))
    return isinstance(root, OpResult) and not (
        isinstance(root.op, PrivatizingOp | GpuSharedMemoryOp) or memory.get_allocation(root.op)
    )


def iter_views(root: SSAValue) -> Iterator[SSAValue]:
    """`root` and every address derived from it."""
    visited, worklist = {root}, [root]
    while worklist:
        value = worklist.pop()
        yield value
        for use in value.uses:
            derived = memory.get_address_derivation(use.operation)
            if derived is not None and derived.base is value:
                new_views = [result for result in use.operation.results if is_memory(result) and result not in visited]
                visited.update(new_views)
                worklist += new_views


def is_whole_storage(address: SSAValue) -> bool:
    """Whether the address covers all of its storage."""
    entity = strip_complete_views(address)
    return (
        not isinstance(entity, OpResult)
        or (memory.get_address_derivation(entity.op) or memory.get_element_access(entity.op)) is None
    )


def may_alias_indirectly(read: Storage, written: Storage) -> bool:
    """Like `may_overlap`, but distinct variables alias only through a loaded pointer, as in an independent loop."""
    return read == written or (bool(read.indirections or written.indirections) and may_overlap(read, written))
