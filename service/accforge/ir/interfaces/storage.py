"""The storage layout of a variable, for the runtime calls that copy it between host and device."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.ir.builder import Builder


@dataclass(frozen=True)
class Dimension:
    """Both fields are `index` values, or None if the variable does not provide them."""

    extent: SSAValue | None
    byte_stride: SSAValue | None


@dataclass(frozen=True)
class StorageLayout:
    """`address` is that of the element whose subscripts are all zero.

    The fastest-varying dimension is first, as in `acc.bounds`.
    """

    address: SSAValue
    element_bytes: SSAValue
    dimensions: Sequence[Dimension] = ()
    # False where programs commonly index beyond the declared extents, as in Fortran.
    has_exact_extents: bool = False


@dataclass(frozen=True)
class PointerArgument:
    address: SSAValue


@dataclass(frozen=True)
class ByValueArgument:
    address: SSAValue
    size: int
    alignment: int


# A component of a kernel parameter. A plain SSA value is a scalar.
ArgumentComponent = SSAValue | PointerArgument | ByValueArgument


class StorageModel(ABC):
    """Addresses are `index` values. A pointer variable is a variable that stores a pointer or a descriptor."""

    @abstractmethod
    def emit_layout(self, builder: Builder, variable: SSAValue) -> StorageLayout:
        """For a pointer variable, this is the layout of the pointer or descriptor itself."""

    @abstractmethod
    def rebase_variable(self, builder: Builder, variable: SSAValue, address: SSAValue) -> SSAValue:
        """Return `variable` with its `StorageLayout.address` replaced by `address`."""

    @abstractmethod
    def is_pointer_variable(self, type_: Attribute) -> bool: ...

    @abstractmethod
    def is_implicitly_dereferenced(self, type_: Attribute) -> bool:
        """Whether a clause on this pointer variable refers to its target even without bounds, as for an ALLOCATABLE."""

    @abstractmethod
    def create_pointer_variable(self, builder: Builder, target: SSAValue, type_: Attribute) -> SSAValue:
        """Create a temporary pointer variable of `type_` that points to `target`."""

    def emit_presence_test(self, builder: Builder, variable: SSAValue) -> SSAValue | None:
        """Emit an `i1` presence test if `variable` may be absent, like an OPTIONAL argument. Otherwise return None."""
        return None

    def needs_target_snapshot(self, variable: SSAValue) -> bool:
        """Whether `variable` is always present and may be reassociated inside a `data` construct, like a POINTER."""
        return False


@singledispatch
def get_storage_model(type_: Attribute) -> StorageModel | None:
    return None


@singledispatch
def unpack_kernel_argument(type_: Attribute, builder: Builder, value: SSAValue) -> Sequence[ArgumentComponent] | None:
    """Return the launch arguments for a `value` that is not a builtin scalar, in the order of the kernel parameter's
    fields.
    """
    return None


@singledispatch
def emit_global_address(definition: Operation, builder: Builder, symbol: SymbolRefAttr) -> SSAValue | None:
    """Emit a reference to the variable that the global `definition` defines."""
    return None
