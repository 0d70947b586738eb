"""Type interfaces for the variables of `acc` ops: MLIR's pointer-like and mappable interfaces.

A dialect implements them by registering a model for its type classes with `get_variable_model`.
"""

from abc import ABC, abstractmethod
from enum import Enum, auto
from functools import singledispatch

from xdsl.ir import Attribute, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.memref_type import create_memref_type


class VariableTypeCategory(Enum):
    SCALAR = auto()
    ARRAY = auto()
    COMPOSITE = auto()
    NONSCALAR = auto()  # characters, allocatables and pointers
    UNKNOWN = auto()


class VariableModel(ABC):
    """The interface of a type whose values refer to memory.

    Methods that build ops raise an `unsupported` error on failure.
    """

    @abstractmethod
    def is_pointer_like(self, type_: Attribute) -> bool:
        """True for an address (`varPtr`), False for a descriptor that is only mappable (`var`)."""

    def is_mappable(self, type_: Attribute) -> bool:
        """Whether the type describes the variable fully, so that a `private` clause on it needs no recipe."""
        return not self.is_pointer_like(type_)

    @abstractmethod
    def get_var_type(self, type_: Attribute) -> Attribute:
        """The `varType` of a data clause on a value of this type."""

    @abstractmethod
    def get_type_category(self, variable: SSAValue) -> VariableTypeCategory: ...

    @abstractmethod
    def get_static_bytes(self, type_: Attribute) -> int | None:
        """Return the size in bytes of the referenced memory, if `type_` alone determines it."""

    @abstractmethod
    def emit_byte_range(self, builder: Builder, variable: SSAValue) -> tuple[SSAValue, SSAValue]:
        """The lowest address of the data and its span in bytes, both as `index`."""

    @abstractmethod
    def allocate_like(self, builder: Builder, original: SSAValue, name: str = "") -> SSAValue:
        """Allocate storage with the type and shape of `original`, for a recipe's init region."""

    @abstractmethod
    def needs_free(self, type_: Attribute) -> bool:
        """Whether `allocate_like` allocates on the heap."""

    @abstractmethod
    def emit_free(self, builder: Builder, variable: SSAValue) -> None: ...

    @abstractmethod
    def emit_copy(self, builder: Builder, source: SSAValue, target: SSAValue) -> None: ...

    @abstractmethod
    def emit_load(self, builder: Builder, address: SSAValue) -> SSAValue:
        """Read a scalar."""

    @abstractmethod
    def emit_store(self, builder: Builder, value: SSAValue, address: SSAValue) -> None:
        """Write a scalar."""

    @abstractmethod
    def emit_buffer_view(self, builder: Builder, buffer: SSAValue, offset: SSAValue, type_: Attribute) -> SSAValue:
        """Emit a view of the statically sized `type_` at byte `offset` of `buffer`, a `memref<...xi8>`."""

    def is_device_memory(self, type_: Attribute) -> bool:
        """Whether `type_` refers to device memory."""
        return False

    def is_device_variable(self, variable: SSAValue) -> bool:
        """Whether the type or the declaration of `variable` puts it in device memory."""
        return self.is_device_memory(variable.type)

    def is_scalar_reference(self, type_: Attribute) -> bool:
        """Whether `type_` is a plain reference to a scalar, which a kernel could take by value."""
        return False

    def may_be_absent(self, variable: SSAValue) -> bool:
        return False

    def get_recipe_model(self, variable: SSAValue) -> VariableModel:
        """The model that builds recipes for this variable. It differs for one that may be absent, as in Fortran."""
        return self

    def emit_destroy_operand(self, builder: Builder, private: SSAValue) -> SSAValue:
        """Return the value to destroy later, for the newly initialized private copy `private`."""
        return private

    def cast_to_original(self, builder: Builder, storage: SSAValue, original: SSAValue) -> SSAValue:
        """Return the recipe result `storage` with the type and lower bounds of `original`. flang's recipes may lose
        both.
        """
        return storage

    def get_recipe_suffix(self, type_: Attribute) -> str | None:
        """What follows `firstprivatization_` in the name of a recipe. None derives it from the type's text."""
        return None

    def emit_implicit_bounds(self, builder: Builder, variable: SSAValue) -> list[SSAValue]:
        """The `acc.bounds` of a whole array whose extents the value does not carry, like a Fortran `a(n)`."""
        return []


@singledispatch
def get_variable_model(type_: Attribute) -> VariableModel | None:
    """Return the model for `type_`, or None if its values do not refer to memory."""
    return None


@singledispatch
def get_type_bytes(type_: Attribute) -> int | None:
    """Return the storage size in bytes of a value of `type_`, or None if it cannot be stored in memory."""
    return None


@singledispatch
def get_address_type(type_: Attribute) -> Attribute:
    """The pointer-like type of a variable that holds one value of this type."""
    return create_memref_type(type_, [])


@singledispatch
def is_descriptor_reference(type_: Attribute) -> bool:
    """Whether `type_` is the address of a non-polymorphic descriptor, like a Fortran allocatable variable."""
    return False
