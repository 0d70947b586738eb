"""The variables of a construct that need a runtime alias check on the host."""

from itertools import islice

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.analysis.dependence import Conflict
from accforge.analysis.entities import iter_base_entities
from accforge.analysis.memory_access import MemoryAccess, MemoryAccessAnalysis
from accforge.analysis.storage import is_whole_storage, may_overlap
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, MappingOp

# On a construct with a loop that is independent only if its variables do not overlap.
CHECK_OVERLAP = "acc.check_overlap"
# The host tests pair by pair, so without a limit its code would grow with the square of the number of arrays.
MAX_ALIAS_PAIRS = 2048


def find_host_variable(access: MemoryAccess, construct: Operation) -> SSAValue | None:
    """Return the host value that covers all the storage of `access`, else None."""
    if access.address is None or access.storage.indirections:
        return None
    outer_values = (value for value in iter_base_entities(access.address) if not construct.is_ancestor(value.owner))
    return next(
        (value for value in outer_values if is_whole_storage(value) and not isinstance(value.owner, MappingOp)), None
    )


def is_testable_on_host(conflict: Conflict, scope: Operation) -> bool:
    """Whether the host can check for `conflict` at run time, and fall back to running the construct on one thread."""
    # A `parallel` construct with `num_gangs` must get that many gangs.
    can_serialize = not scope.num_gangs if isinstance(scope, acc.ParallelOp) else isinstance(scope, ComputeConstruct)
    accesses = (conflict.write, conflict.other)
    return (
        conflict.requires_aliasing and can_serialize and all(find_host_variable(access, scope) for access in accesses)
    )


def find_may_alias_pairs(
    construct: Operation, access_analysis: MemoryAccessAnalysis
) -> list[tuple[SSAValue, SSAValue]]:
    """Return each pair of host variables that may alias and of which `construct` writes one.

    The list is truncated to `MAX_ALIAS_PAIRS + 1` pairs.
    """
    host_accesses = [
        (access, variable)
        for access in access_analysis.get_nested_accesses(construct)
        if (variable := find_host_variable(access, construct))
    ]
    variables = list({access.storage: variable for access, variable in host_accesses}.items())
    written = {access.storage for access, _ in host_accesses if access.is_write}
    pairs = (
        (first, second)
        for index, (a, first) in enumerate(variables)
        for b, second in variables[index + 1 :]
        if (a in written or b in written) and may_overlap(a, b)
    )
    return list(islice(pairs, MAX_ALIAS_PAIRS + 1))
