"""Op interfaces that `canonicalize` and `cse` need besides `get_memory_effects`. Each dialect implements them."""

from functools import singledispatch

from xdsl.ir import Operation, SSAValue


@singledispatch
def fold_op(op: Operation) -> SSAValue | int | None:
    """Return an existing value or an integer constant that the single result of `op` always equals, else None."""
    return None


@singledispatch
def find_equivalent_operand(op: Operation) -> SSAValue | None:
    """Return a value that can replace the single operand of `op`, such as the source of a chain of conversions."""
    return None


@singledispatch
def must_keep_if_unused(op: Operation) -> bool:
    """Whether `op` must not be erased when its results are unused, like a variable declaration."""
    return False


@singledispatch
def is_volatile(op: Operation) -> bool:
    """Whether the op's accesses to memory may be neither dropped nor merged."""
    return False


@singledispatch
def has_identity(op: Operation) -> bool:
    """Whether two identical ops still produce distinct objects, like array values that are each destroyed once."""
    return False
