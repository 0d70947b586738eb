"""MLIR lets a value depend on itself at module level and in unreachable blocks. Following such a value never ends."""

from graphlib import CycleError, TopologicalSorter

from xdsl.ir import Operation, OpResult

from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.walk import walk_ops


def reject_value_cycles(module: Operation) -> None:
    ops = walk_ops(module)
    if _is_topologically_sorted(ops):
        return
    sources = {op: [value.op for value in op.operands if isinstance(value, OpResult)] for op in ops}
    try:
        TopologicalSorter(sources).prepare()
    except CycleError as error:
        raise create_unsupported_error(
            error.args[1][0], "passes cannot run on a value that depends on itself"
        ) from None


def _is_topologically_sorted(ops: list[Operation]) -> bool:
    """Whether every definition precedes its uses. That is the common case, and it rules out cycles."""
    used: set[int] = set()
    for op in ops:
        used.update(map(id, op._operands))
        if not used.isdisjoint(map(id, op.results)):
            return False
    return True
