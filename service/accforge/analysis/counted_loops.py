"""Match a counted loop in a control flow graph that keeps its trip counter in memory, as flang emits it."""

from dataclasses import dataclass

from xdsl.dialects import arith, cf
from xdsl.ir import Block, Operation, SSAValue

from accforge.ir.builder import get_constant_int
from accforge.ir.interfaces import memory

_SIGNED_GREATER = arith.CMPI_COMPARISON_OPERATIONS.index("sgt")


@dataclass(frozen=True)
class CountedLoop:
    """A loop with a preheader, a header and one latch.

    The preheader sets `counter = trip_count` and `variable = lower`. The header exits unless `counter > 0`. The latch
    does `counter -= 1` and `variable += step`, and branches to the header.
    """

    preheader: Block
    header: Block
    exit_branch: cf.ConditionalBranchOp
    latch: Block
    variable: SSAValue
    lower: SSAValue
    trip_count: SSAValue
    step: SSAValue
    # The stores that set and advance the counter, the variable and the step.
    stores: tuple[Operation, ...]

    @property
    def has_early_exit(self) -> bool:
        return len(get_predecessors(self.exit_branch.else_block)) > 1


def get_predecessors(block: Block) -> list[Block | None]:
    return [use.operation.parent for use in block.uses]


def match_counted_loop(preheader: Block) -> CountedLoop | None:
    """Return the counted loop that `preheader` branches to, else None."""
    if not isinstance(entry_branch := preheader.last_op, cf.BranchOp) or entry_branch.operands:
        return None
    header = entry_branch.successor
    exit_branch, latches = header.last_op, [block for block in get_predecessors(header) if block is not preheader]
    if not isinstance(exit_branch, cf.ConditionalBranchOp) or len(latches) != 1 or (latch := latches[0]) is None:
        return None
    counter = _match_counter(exit_branch)
    if counter is None or not isinstance(latch.last_op, cf.BranchOp) or any(map(_has_side_effects, header.ops)):
        return None
    *_, counter_store, variable_store = [None, None, *filter(_has_side_effects, latch.ops)]
    counter_update, variable_update = _match_increment(counter_store), _match_increment(variable_store)
    if (
        not (counter_store and variable_store and counter_update and variable_update)
        or counter_update[0] is not counter
    ):
        return None
    variable, step = variable_update[0], variable_update[1].rhs
    counter_init, variable_init = _find_unique_store(counter, preheader), _find_unique_store(variable, preheader)
    is_unit_decrement = get_constant_int(counter_update[1].rhs) == (
        1 if isinstance(counter_update[1], arith.SubiOp) else -1
    )
    if not (counter_init and variable_init and is_unit_decrement and isinstance(variable_update[1], arith.AddiOp)):
        return None
    stores = [counter_init, variable_init, counter_store, variable_store]
    if (step_address := _get_scalar_load_address(step)) is not None and (
        step_init := _find_unique_store(step_address, preheader)
    ) is not None:
        if _find_writers(step_address) != [step_init]:
            return None
        step = _get_stored_value(step_init)
        stores.append(step_init)
    if (
        len(_find_writers(counter)) != 2
        or len(list(counter.uses)) != 4
        or _get_stored_value(counter_init).type != step.type
    ):
        return None
    return CountedLoop(
        preheader,
        header,
        exit_branch,
        latch,
        variable,
        _get_stored_value(variable_init),
        _get_stored_value(counter_init),
        step,
        tuple(stores),
    )


def _match_counter(exit_branch: cf.ConditionalBranchOp) -> SSAValue | None:
    comparison = exit_branch.cond.owner
    if not isinstance(comparison, arith.CmpiOp) or comparison.predicate.value.data != _SIGNED_GREATER:
        return None
    counter = _get_scalar_load_address(comparison.lhs) if get_constant_int(comparison.rhs) == 0 else None
    return (
        counter if counter and isinstance(counter.owner, Operation) and memory.get_allocation(counter.owner) else None
    )


def _match_increment(store: Operation | None) -> tuple[SSAValue, arith.AddiOp | arith.SubiOp] | None:
    """The address and the arithmetic of `address = address ± amount`."""
    store_access = store and memory.get_element_access(store)
    if (
        not store_access
        or store_access.indices
        or not isinstance(update_op := store_access.value.owner, arith.AddiOp | arith.SubiOp)
    ):
        return None
    return (
        (store_access.address, update_op) if _get_scalar_load_address(update_op.lhs) is store_access.address else None
    )


def _has_side_effects(op: Operation) -> bool:
    effects = memory.get_memory_effects(op)
    return effects is None or bool(effects.writes or effects.frees or op.regions)


def _get_scalar_load_address(value: SSAValue) -> SSAValue | None:
    load_access = memory.get_element_access(value.owner) if isinstance(value.owner, Operation) else None
    return load_access.address if load_access and not load_access.indices else None


def _get_stored_value(store: Operation) -> SSAValue:
    store_access = memory.get_element_access(store)
    assert store_access is not None
    return store_access.value


def _find_writers(address: SSAValue) -> list[Operation]:
    return [use.operation for use in address.uses if _has_side_effects(use.operation)]


def _find_unique_store(address: SSAValue, block: Block) -> Operation | None:
    writers = [op for op in _find_writers(address) if op.parent is block]
    return writers[0] if len(writers) == 1 and memory.get_element_access(writers[0]) else None
