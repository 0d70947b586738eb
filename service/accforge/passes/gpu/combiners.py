"""Convert a reduction's combiner, which operates on memory, to functions on SSA values."""

from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue

from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import find_storage
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc import ReductionCombineRegionOp
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import VariableTypeCategory, get_variable_model
from accforge.passes.gpu.all_reduce import CombineFunction


@dataclass(frozen=True)
class CombinerUpdate:
    """A store in a combiner that combines an element of the private copy into an element of the original."""

    store: Operation
    partial: SSAValue
    combine: CombineFunction
    # The ops that compute the stored value, in order. They are dead once the store has been replaced.
    ops: tuple[Operation, ...] = ()


def extract_updates(op: ReductionCombineRegionOp, access_analysis: MemoryAccessAnalysis) -> list[CombinerUpdate]:
    """Return the element updates of `op`. May rewrite the combiner into that form."""
    writes = [
        access
        for access in access_analysis.get_nested_accesses(op)
        if access.is_write and not access.storage.is_allocated_in(op)
    ]
    updates = [_match_update(access.op, op) for access in writes]
    if updates and None not in updates:
        return [update for update in updates if update is not None]
    return [_create_update_with_temporaries(op)]


def _match_update(store: Operation, op: ReductionCombineRegionOp) -> CombinerUpdate | None:
    """Match `load original; load private; pure ops; store original` within one block."""
    stored = memory.get_element_access(store)
    if stored is None or store.parent is None or find_storage(stored.address).root != find_storage(op.dest).root:
        return None
    if not _is_unconditional(store, op):
        return None
    original_values: list[SSAValue] = []
    partials: list[SSAValue] = []
    needed, pure_ops = {stored.value}, list[Operation]()
    for candidate in reversed(store.parent.ops):
        if needed.isdisjoint(candidate.results):
            continue
        if (loaded := memory.get_element_access(candidate)) is not None:
            is_original = find_storage(loaded.address) == find_storage(stored.address)
            (original_values if is_original else partials).append(loaded.value)
        elif candidate.regions or memory.get_memory_effects(candidate) != memory.NO_EFFECTS:
            return None
        else:
            pure_ops.insert(0, candidate)
            needed.update(candidate.operands)
    if (
        len(partials) != 1
        or not original_values
        or any(value.type != stored.value.type for value in (*original_values, *partials))
    ):
        return None

    def emit_combine(builder: Builder, left: SSAValue, right: SSAValue) -> SSAValue:
        mapping = {**dict.fromkeys(original_values, left), partials[0]: right}
        for body_op in pure_ops:
            builder.insert(body_op.clone(mapping))
        return mapping[stored.value]

    loads = [old.op for old in original_values if isinstance(old, OpResult)]
    return CombinerUpdate(store, partials[0], emit_combine, (*loads, *pure_ops))


def _is_unconditional(store: Operation, op: Operation) -> bool:
    """Loops over the elements are the same in all threads. A branch may depend on the values."""
    while (parent := store.parent_op()) is not op:
        if parent is None or parent.name.partition(".")[2] not in ("for", "parallel", "do_loop"):
            return False
        store = parent
    return True


def _create_update_with_temporaries(op: ReductionCombineRegionOp) -> CombinerUpdate:
    """Any combiner of scalars is a function on values when it is run on two temporaries."""
    model = get_variable_model(op.dest.type)
    if model is None or model.get_type_category(op.dest) is not VariableTypeCategory.SCALAR:
        raise create_unsupported_error(op, "not yet implemented: a reduction whose combiner is not elementwise")
    *body_ops, terminator = op.region.block.ops
    template = [body_op.clone(mapping) for mapping in [dict[SSAValue, SSAValue]()] for body_op in body_ops]
    for body_op in reversed(body_ops):
        op.region.block.erase_op(body_op)

    def emit_combine(builder: Builder, left: SSAValue, right: SSAValue) -> SSAValue:
        mapping = {variable: model.allocate_like(builder, variable) for variable in (op.dest, op.src)}
        destination = mapping[op.dest]
        model.emit_store(builder, left, destination)
        model.emit_store(builder, right, mapping[op.src])
        for body_op in template:
            builder.insert(body_op.clone(mapping))
        return model.emit_load(builder, destination)

    builder = Builder.before(terminator)
    partial = model.emit_load(builder, op.src)
    model.emit_store(builder, partial, op.dest)
    assert terminator.prev_op is not None
    return CombinerUpdate(terminator.prev_op, partial, emit_combine, tuple(template))
