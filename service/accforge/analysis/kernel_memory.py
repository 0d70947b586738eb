"""Infer alias attributes for the memory behind each kernel parameter, from the arguments of its launch."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.dialects.builtin import AnyFloat, ComplexType, IndexType, IntegerType
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from accforge.analysis.memory_access import MemoryAccess, MemoryAccessAnalysis
from accforge.analysis.storage import (
    UNKNOWN_STORAGE,
    Storage,
    find_storage,
    is_unidentified,
    is_whole_storage,
    may_overlap,
)
from accforge.ir.dialects import gpu
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import is_descriptor_reference
from accforge.ir.walk import walk_ops

# On a kernel's parameter, or on its one load of a descriptor. Nothing writes that memory while the kernel runs.
READ_ONLY = "acc.read_only"
# Likewise. The kernel accesses that memory through no other address, and threads do not communicate through it.
UNALIASED = "acc.unaliased"

# Storages are compared pairwise, so the cost is quadratic.
_MAX_STORAGES = 256
_NUMERIC_TYPES = IntegerType | IndexType | AnyFloat | ComplexType


class KernelAliasAnalysis:
    """A `Storage` here has a parameter or a global as its root, as the kernel sees it."""

    def __init__(
        self, kernel: gpu.FuncOp, arguments: Sequence[SSAValue], access_analysis: MemoryAccessAnalysis
    ) -> None:
        self._kernel = kernel
        self._arguments: dict[object, SSAValue] = dict(zip(kernel.parameters, arguments, strict=True))
        # Maps each storage that the kernel accesses to the corresponding host storage.
        self._host_storages: dict[Storage, Storage] = {}
        self._written: set[Storage] = set()
        self._pointer_written: set[Storage] = set()
        self._has_synchronization = False
        for op in walk_ops(kernel.body):
            effects = memory.get_memory_effects(op)
            if effects is memory.NO_EFFECTS:
                continue
            self._has_synchronization |= effects is None or "atomic" in op.name
            # Barriers, shuffles and printing order accesses, but make none.
            if effects is not None or op.dialect_name() != "gpu":
                for access in access_analysis.get_direct_accesses(op):
                    self._record_access(access)

    def get_alias_attribute(self, storage: Storage) -> str | None:
        """Return `READ_ONLY`, `UNALIASED` or None for `storage`."""
        if storage not in self._host_storages or len(self._host_storages) > _MAX_STORAGES:
            return None
        if storage not in self._written:
            return None if self._may_overlap_any(storage, self._written) else READ_ONLY
        return (
            None
            if self._has_synchronization or self._may_overlap_any(storage, self._host_storages.keys() - {storage})
            else UNALIASED
        )

    def is_descriptor_invariant(self, storage: Storage) -> bool:
        """Whether the kernel never modifies the descriptor in `storage`. A numeric store cannot modify one."""
        is_known = storage in self._host_storages and len(self._host_storages) <= _MAX_STORAGES
        return is_known and not self._may_overlap_any(storage, self._pointer_written)

    def _may_overlap_any(self, storage: Storage, others: set[Storage]) -> bool:
        return any(_can_overlap(self._host_storages[storage], self._host_storages[other]) for other in others)

    def _record_access(self, access: MemoryAccess) -> None:
        storage = access.storage
        if self._is_kernel_local(storage):
            return
        if storage not in self._host_storages or (isinstance(storage.root, str) and not storage.is_unaliased):
            self._host_storages[storage] = self._map_to_host_storage(storage)
        if access.is_write:
            self._written.add(storage)
            if not _is_numeric_write(access.op):
                self._pointer_written.add(storage)

    def _is_kernel_local(self, storage: Storage) -> bool:
        """Whether the kernel itself allocates `storage`."""
        root = storage.root
        if storage.indirections or root in self._arguments:
            return False
        if isinstance(root, BlockArgument):
            return root.block is self._kernel.body.first_block
        return isinstance(root, OpResult) and (
            not is_unidentified(storage) or isinstance(root.op, gpu.DynamicSharedMemoryOp)
        )

    def _map_to_host_storage(self, storage: Storage) -> Storage:
        if isinstance(storage.root, str):
            return storage
        if (argument := self._arguments.get(storage.root)) is None:
            return UNKNOWN_STORAGE
        argument_storage = find_storage(argument)
        if not storage.indirections:
            return argument_storage
        # A temporary of the compiler's may hold the address of any variable, also of one that is no target.
        if argument_storage.allocating_op is not None and not argument_storage.is_unaliased:
            return UNKNOWN_STORAGE
        # The no-alias guarantee of an allocatable covers its data, but not what a component points to.
        is_allocatable_data = (
            argument_storage.indirections + storage.indirections == 1
            and is_whole_storage(argument)
            and is_descriptor_reference(argument.type)
        )
        return replace(
            argument_storage,
            indirections=argument_storage.indirections + storage.indirections,
            is_unaliased=argument_storage.is_unaliased and is_allocatable_data,
        )


def _can_overlap(a: Storage, b: Storage) -> bool:
    """Like `may_overlap`, but also True where a pointer component may point into its parent variable."""
    if (
        a.root == b.root
        and a.indirections != b.indirections
        and not (a if a.indirections < b.indirections else b).is_unaliased
    ):
        return True
    return may_overlap(a, b)


def _is_numeric_write(op: Operation) -> bool:
    access = memory.get_element_access(op)
    return "atomic" in op.name or (access is not None and isinstance(access.value.type, _NUMERIC_TYPES))
