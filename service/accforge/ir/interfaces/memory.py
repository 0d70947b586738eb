"""Memory interfaces of ops. Each dialect registers implementations for its own ops."""

from dataclasses import dataclass
from functools import singledispatch

from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder


@dataclass(frozen=True)
class MemoryEffects:
    """The memory effects of an op itself, excluding the ops in its regions."""

    reads: tuple[SSAValue, ...] = ()
    writes: tuple[SSAValue, ...] = ()
    frees: tuple[SSAValue, ...] = ()
    allocates: bool = False


NO_EFFECTS = MemoryEffects()


@dataclass(frozen=True)
class ElementAccess:
    """A load or store of one element. `value` is what is loaded or stored."""

    address: SSAValue
    indices: tuple[SSAValue, ...]
    value: SSAValue
    is_store: bool


@dataclass(frozen=True)
class AddressDerivation:
    """States that an op's memory results point into `base`.

    With `is_complete_view`, they are the same memory with the same subscripts. With `indices`, they are one element of
    the array `base`, fastest-varying index last; indices may be shifted by a lower bound. With `field`, they are that
    component. With none of these, they are an unknown part of `base`.
    """

    base: SSAValue
    is_complete_view: bool = False
    indices: tuple[SSAValue, ...] | None = None
    field: str | None = None


@dataclass(frozen=True)
class Allocation:
    on_heap: bool


@singledispatch
def get_memory_effects(op: Operation) -> MemoryEffects | None:
    """Return the memory effects of `op`, or None if they are unknown, as for a call."""
    return None


@singledispatch
def get_element_access(op: Operation) -> ElementAccess | None:
    return None


@singledispatch
def get_address_derivation(op: Operation) -> AddressDerivation | None:
    return None


@singledispatch
def get_allocation(op: Operation) -> Allocation | None:
    """Return an `Allocation` if the first result of `op` is newly allocated memory."""
    return None


@singledispatch
def allocate_on_heap(op: Operation, builder: Builder) -> tuple[SSAValue, SSAValue] | None:
    """Emit the heap equivalent of the stack allocation `op`.

    Return the address to free, and that address in the result type of `op`.
    """
    return None


@singledispatch
def is_noalias_declaration(op: Operation) -> bool:
    """Whether the language guarantees that no other variable aliases the result of `op`, as for Fortran dummy
    arguments.
    """
    return False


@singledispatch
def get_integer_cast_source(op: Operation) -> SSAValue | None:
    """Return the operand of `op` if it is a value-preserving integer cast."""
    return None


@singledispatch
def is_view(op: Operation) -> bool:
    """MLIR's view-like interface. The source is `get_address_derivation(op).base`."""
    return False


@singledispatch
def get_partial_entity_base(op: Operation) -> SSAValue | None:
    """MLIR's partial entity access interface: the entity that the op's result is a part of, one step up.

    None for a complete view and for an op without the interface.
    """
    return None


@singledispatch
def get_variable_name(op: Operation) -> str | None:
    """The source name of the variable that the op's result declares or allocates."""
    return None


@singledispatch
def is_rematerializable(op: Operation) -> bool:
    """Whether the result cannot be a kernel argument, like a `fir.shape`, so that `op` is cloned into the kernel."""
    return False


@singledispatch
def get_presence_test_variable(op: Operation) -> SSAValue | None:
    """Return the variable, such as an optional argument, whose presence the `i1` result of `op` reports."""
    return None


@singledispatch
def is_address_declaration(op: Operation) -> bool:
    """Whether the only result of `op` is its first operand, annotated as a source variable."""
    return False
