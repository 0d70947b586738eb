"""Thread-local scalars with a single store that dominates all loads. They need no memory."""

from xdsl.ir import Block, Operation, SSAValue

from accforge.ir.interfaces import memory


class SingleStoreAnalysis:
    def __init__(self) -> None:
        # The stored value, by the result of each load of such a scalar.
        self.loaded_values: dict[SSAValue, SSAValue] = {}
        # The allocations, declarations and stores that become dead.
        self.dead_ops: set[Operation] = set()
        self._op_indices: dict[Block, dict[Operation, int]] = {}

    def analyze_alloca(self, allocation: Operation) -> None:
        """Record `allocation` if it is such a scalar."""
        aliases: list[Operation] = [allocation]
        loads: list[Operation] = []
        stores: list[tuple[Operation, SSAValue]] = []
        for alias in aliases:
            for use in alias.results[0].uses:
                user, access = use.operation, memory.get_element_access(use.operation)
                if memory.is_address_declaration(user) and use.index == 0:
                    aliases.append(user)
                elif access is None or access.value is alias.results[0]:
                    return
                elif access.is_store:
                    stores.append((user, access.value))
                else:
                    loads.append(user)
        if len(stores) == 1 and all(self._is_before(stores[0][0], load) for load in loads):
            store, value = stores[0]
            self.loaded_values.update((load.results[0], value) for load in loads)
            self.dead_ops.update(aliases, [store])

    def _is_before(self, store: Operation, load: Operation) -> bool:
        block = store.parent
        if block is None or (ancestor := block.find_ancestor_op_in_block(load)) is None:
            return False
        if block not in self._op_indices:
            self._op_indices[block] = {op: index for index, op in enumerate(block.ops)}
        return self._op_indices[block][store] < self._op_indices[block][ancestor]
