"""What a caller needs to know about generated kernels. `dataclasses.asdict` turns each class into JSON."""

from dataclasses import dataclass
from typing import Literal

from accforge.ir.locations import Position

ValueKind = Literal["integer", "float", "complex", "pointer", "memref", "struct"]


@dataclass(frozen=True)
class Field:
    """One scalar inside a parameter. `offset` counts from the start of the parameter."""

    name: str
    kind: ValueKind
    offset: int
    size: int


@dataclass(frozen=True)
class Layout:
    """The memory layout of a value."""

    kind: ValueKind
    size: int
    alignment: int
    fields: tuple[Field, ...] = ()


@dataclass(frozen=True)
class Parameter:
    """`type` is the MLIR type. `offset` counts from the start of the kernel's parameter buffer."""

    type: str
    kind: ValueKind
    offset: int
    size: int
    alignment: int
    fields: tuple[Field, ...] = ()


@dataclass(frozen=True)
class LaunchConstraints:
    """A size that is set is the only one that the kernel may be launched with."""

    block_size: tuple[int, ...] | None = None
    grid_size: tuple[int, ...] | None = None
    max_threads_per_block: int = 1024


@dataclass(frozen=True)
class Kernel:
    """`dynamic_shared_bytes` is None when the launch decides the size at run time."""

    name: str
    module: str
    symbol: str
    source_lang: str | None
    parameters: tuple[Parameter, ...]
    parameter_bytes: int
    launch: LaunchConstraints
    dynamic_shared_bytes: int | None
    position: Position | None


@dataclass(frozen=True)
class DeviceGlobal:
    name: str
    module: str
    symbol: str
    size: int
    is_constant: bool
    has_initializer: bool


@dataclass(frozen=True)
class CudaModule:
    """One translation unit of CUDA C++."""

    name: str
    source: str
    kernels: tuple[Kernel, ...]
    globals: tuple[DeviceGlobal, ...]
