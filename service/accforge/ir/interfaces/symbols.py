"""Dialect-independent interfaces for calls, functions and globals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch

from xdsl.dialects import func
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Operation, SSAValue


@dataclass(frozen=True)
class Call:
    """`callee` is None for an indirect call. A direct call keeps it in the property `callee`."""

    callee: SymbolRefAttr | None
    arguments: tuple[SSAValue, ...]


@dataclass(frozen=True)
class Global:
    is_constant: bool
    has_initializer: bool
    on_device: bool = False


@singledispatch
def as_call(op: Operation) -> Call | None:
    return None


@singledispatch
def as_global(op: Operation) -> Global | None:
    return None


@singledispatch
def get_addressed_symbol(op: Operation) -> SymbolRefAttr | None:
    """The global or function whose address the op takes."""
    return None


@singledispatch
def get_implicit_globals(op: Operation) -> tuple[SymbolRefAttr, ...]:
    """The globals that the op needs without naming them, like the type descriptor behind a `fir.embox`."""
    return ()


@singledispatch
def is_device_builtin(definition: Operation) -> bool:
    """Whether device code may use this symbol with no `routine` or `declare`, like Fortran's type information."""
    return False


def is_function(op: Operation) -> bool:
    return "function_type" in op.properties and "sym_name" in op.properties and len(op.regions) == 1


@singledispatch
def create_call(sibling_op: Operation, callee: str, arguments: Sequence[SSAValue]) -> Operation:
    """Create a call without results, in the dialect that is appropriate next to `sibling_op`."""
    return func.CallOp(callee, arguments, [])
