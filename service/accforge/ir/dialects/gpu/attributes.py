"""The attributes and types of the `gpu` dialect."""

from enum import auto

from xdsl.dialects.builtin import IntegerAttr, MemRefType, NoneAttr
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, ParametrizedAttribute, SpacedOpaqueSyntaxAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.str_enum import StrEnum


class Dimension(StrEnum):
    X = auto()
    Y = auto()
    Z = auto()


class AddressSpace(StrEnum):
    GLOBAL = auto()
    WORKGROUP = auto()
    PRIVATE = auto()
    CONSTANT = auto()


class BarrierScope(StrEnum):
    SUBGROUP = auto()
    WORKGROUP = auto()
    CLUSTER = auto()


class ShuffleMode(StrEnum):
    XOR = auto()
    UP = auto()
    DOWN = auto()
    IDX = auto()


class ReduceKind(StrEnum):
    ADD = auto()
    MUL = auto()
    MINUI = auto()
    MINSI = auto()
    MINNUMF = auto()
    MAXUI = auto()
    MAXSI = auto()
    MAXNUMF = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    MINIMUMF = auto()
    MAXIMUMF = auto()


class KernelSourceLang(StrEnum):
    OPENACC = auto()
    OPENMP = auto()
    CUDA_FORTRAN = auto()


@irdl_attr_definition
class DimensionAttr(EnumAttribute[Dimension], SpacedOpaqueSyntaxAttribute):
    name = "gpu.dim"


@irdl_attr_definition
class ShuffleModeAttr(EnumAttribute[ShuffleMode], SpacedOpaqueSyntaxAttribute):
    name = "gpu.shuffle_mode"


@irdl_attr_definition
class ReduceKindAttr(EnumAttribute[ReduceKind], SpacedOpaqueSyntaxAttribute):
    name = "gpu.all_reduce_op"


@irdl_attr_definition
class KernelSourceLangAttr(EnumAttribute[KernelSourceLang], SpacedOpaqueSyntaxAttribute):
    name = "gpu.kernel_source_lang"


@irdl_attr_definition
class AddressSpaceAttr(EnumAttribute[AddressSpace]):
    name = "gpu.address_space"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> AddressSpace:
        with parser.in_angle_brackets():
            return parser.parse_str_enum(AddressSpace)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class BarrierScopeAttr(EnumAttribute[BarrierScope]):
    name = "gpu.barrier_scope"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> BarrierScope:
        with parser.in_angle_brackets():
            return parser.parse_str_enum(BarrierScope)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class SelectObjectAttr(ParametrizedAttribute):
    name = "gpu.select_object"
    target: Attribute

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> list[Attribute]:
        if parser.parse_optional_punctuation("<") is None:
            return [NoneAttr()]
        target = parser.parse_attribute()
        parser.parse_punctuation(">")
        return [target]

    def print_parameters(self, printer: Printer) -> None:
        if not isinstance(self.target, NoneAttr):
            with printer.in_angle_brackets():
                printer.print_attribute(self.target)


@irdl_attr_definition
class AsyncTokenType(ParametrizedAttribute, TypeAttribute):
    name = "gpu.async.token"


TOKEN = AsyncTokenType()
WORKGROUP_SPACE = AddressSpaceAttr(AddressSpace.WORKGROUP)
PRIVATE_SPACE = AddressSpaceAttr(AddressSpace.PRIVATE)
GLOBAL_SPACE = AddressSpaceAttr(AddressSpace.GLOBAL)

_NVVM_SPACES = {1: AddressSpace.GLOBAL, 3: AddressSpace.WORKGROUP, 4: AddressSpace.CONSTANT, 5: AddressSpace.PRIVATE}


def get_address_space(type_: MemRefType) -> AddressSpace | None:
    """Return the address space of a memref type, given as an attribute or as NVVM's number."""
    space = type_.memory_space
    if isinstance(space, IntegerAttr):
        return _NVVM_SPACES.get(space.value.data)
    return space.data if isinstance(space, AddressSpaceAttr) else None
