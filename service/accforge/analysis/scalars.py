"""The scalar variables that a loop accesses and that are defined outside it."""

from collections.abc import Iterable

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.analysis.entities import iter_base_entities
from accforge.analysis.memory_access import MemoryAccess, MemoryAccessAnalysis
from accforge.analysis.storage import UNKNOWN_STORAGE, Storage, is_whole_storage, may_overlap
from accforge.ir.interfaces.types import VariableModel, VariableTypeCategory, get_variable_model


def group_by_storage(accesses: Iterable[MemoryAccess]) -> dict[Storage, list[MemoryAccess]]:
    groups: dict[Storage, list[MemoryAccess]] = {}
    for access in accesses:
        groups.setdefault(access.storage, []).append(access)
    return groups


def find_accessed_scalar(group: list[MemoryAccess], loop: acc.LoopOp) -> tuple[SSAValue, VariableModel] | None:
    """Return the address, defined outside `loop`, and the model of the one scalar that all of `group` accesses."""
    storage, first_address = group[0].storage, group[0].address
    if (
        first_address is None
        or storage.indirections
        or storage.is_allocated_in(loop)
        or isinstance(storage.allocating_op, acc.ReductionOp)
    ):
        return None
    if not all(access.address is not None and is_whole_storage(access.address) for access in group):
        return None
    outer_address = next(
        (value for value in iter_base_entities(first_address) if not loop.is_ancestor(value.owner)), None
    )
    model = None if outer_address is None else get_variable_model(outer_address.type)
    if (
        outer_address is None
        or model is None
        or model.get_type_category(outer_address) is not VariableTypeCategory.SCALAR
    ):
        return None
    return outer_address, model


def is_local(storage: Storage, scope: Operation, access_analysis: MemoryAccessAnalysis) -> bool:
    """Whether `storage` is allocated in `scope` and its address does not escape."""
    return (
        storage.is_allocated_in(scope)
        and isinstance(storage.root, SSAValue)
        and not access_analysis.may_escape(storage.root)
    )


def is_aliased(
    storage: Storage, groups: dict[Storage, list[MemoryAccess]], access_analysis: MemoryAccessAnalysis
) -> bool:
    """Whether another storage in `groups` may alias `storage`."""
    if storage.allocating_op is not None and not access_analysis.may_escape(storage.allocating_op.results[0]):
        return False
    return UNKNOWN_STORAGE in groups or any(other != storage and may_overlap(storage, other) for other in groups)
