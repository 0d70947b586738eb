"""Attributes and types that upstream's code generation uses and xDSL lacks."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from xdsl.dialects.builtin import IntAttr
from xdsl.ir import Attribute, Data, Operation, ParametrizedAttribute, SpacedOpaqueSyntaxAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

# Names of discardable attributes, which may appear on ops of any dialect.
PAR_DIMS = "acc.par_dims"
ACTIVE_PAR_DIMS = "acc.active_par_dims"
CHUNK_SIZE = "acc.chunk_size"
COLLAPSE_COUNT = "acc.collapse_count"
DECLARE = "acc.declare"
FROM_DEFAULT = "acc.from_default"
ROUTINE_INFO = "acc.routine_info"
SPECIALIZED_ROUTINE = "acc.specialized_routine"
UNSTRUCTURED_INDEPENDENT_LOOP = "acc.unstructured_independent_loop"
VAR_NAME = "acc.var_name"

_CONSTRUCTS = (
    *("parallel", "kernels", "serial", "loop", "data", "enter_data", "exit_data", "host_data", "atomic", "declare"),
    *("init", "shutdown", "set", "update", "routine", "wait", "runtime_api"),
)


class FloatReductionKind(StrEnum):
    """Reduction operators that upstream added after LLVM 22. xDSL's `ReductionOpKindAttr` carries them too."""

    MAXIMUMF = "maximumf"
    MINIMUMF = "minimumf"
    MAXNUMF = "maxnumf"
    MINNUMF = "minnumf"


class ParDim(StrEnum):
    """A GPU dimension. The members are ordered from innermost to outermost."""

    SEQUENTIAL = "sequential"
    THREAD_X = "thread_x"
    THREAD_Y = "thread_y"
    THREAD_Z = "thread_z"
    BLOCK_X = "block_x"
    BLOCK_Y = "block_y"
    BLOCK_Z = "block_z"

    @property
    def order(self) -> int:
        """The nesting order, which is larger for an outer dimension."""
        return _ORDER[self]

    @property
    def is_thread(self) -> bool:
        return self.startswith("thread")

    @property
    def is_block(self) -> bool:
        return self.startswith("block")

    @property
    def axis(self) -> str:
        """`x`, `y` or `z`, for a thread or block dimension."""
        assert self is not ParDim.SEQUENTIAL
        return self[-1]


_ORDER = {dim: index for index, dim in enumerate(ParDim)}


def _parse_dim(parser: AttrParser) -> ParDim:
    start = parser.pos
    keyword = parser.parse_optional_identifier()
    if keyword is None or keyword not in _ORDER:
        parser.raise_error("expected one of ::mlir::gpu::Processor enum names", start)
    return ParDim(keyword)


@irdl_attr_definition
class ParDimAttr(Data[ParDim]):
    """`#acc.par_dim<thread_x>`"""

    name = "acc.par_dim"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> ParDim:
        with parser.in_angle_brackets():
            return _parse_dim(parser)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


class _ParDimListAttr(Data[tuple[ParDim, ...]], SpacedOpaqueSyntaxAttribute):
    def __init__(self, dims: Iterable[ParDim]) -> None:
        super().__init__(tuple(dims))

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[ParDim, ...]:
        return tuple(parser.parse_comma_separated_list(parser.Delimiter.SQUARE, lambda: _parse_dim(parser)))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"[{', '.join(self.data)}]")


@irdl_attr_definition
class ParDimsAttr(_ParDimListAttr):
    """`#acc<par_dims[block_x, thread_x]>`"""

    name = "acc.par_dims"


@irdl_attr_definition
class ActiveParDimsAttr(_ParDimListAttr):
    """The dimensions along which every thread runs an op."""

    name = "acc.active_par_dims"


@irdl_attr_definition
class GpuBlockRedundantAttr(ParametrizedAttribute):
    """Marks a loop that every block runs in full."""

    name = "acc.gpu_block_redundant"


@irdl_attr_definition
class ChunkSizeAttr(ParametrizedAttribute):
    """`#acc.chunk_size<4>`, the size in `gang(static:4)`."""

    name = "acc.chunk_size"

    size: IntAttr

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            return (IntAttr(parser.parse_integer(allow_boolean=False)),)

    def print_parameters(self, printer: Printer) -> None:
        printer.print_string(f"<{self.size.data}>")


@irdl_attr_definition
class RecipeKindAttr(Data[str]):
    name = "acc.recipe_kind"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            return parser.parse_keyword_in(("private_recipe", "firstprivate_recipe", "reduction_recipe"))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


@irdl_attr_definition
class ConstructAttr(Data[str], SpacedOpaqueSyntaxAttribute):
    """`#acc<construct acc_construct_parallel>`: the directive that an op came from."""

    name = "acc.construct"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        return parser.parse_keyword_in([f"acc_construct_{construct}" for construct in _CONSTRUCTS])

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)


@irdl_attr_definition
class PrivateType(ParametrizedAttribute, TypeAttribute):
    """A handle to one copy of `base_type` for each gang, worker or lane."""

    name = "acc.private_type"

    base_type: Attribute


def get_par_dims(op: Operation) -> tuple[ParDim, ...] | None:
    """Return the parallel dimensions assigned to `op`, of any dialect, or None if it has no assignment."""
    attribute = op.properties.get("par_dims") or op.attributes.get(PAR_DIMS)
    return attribute.data if isinstance(attribute, ParDimsAttr) else None


def set_par_dims(op: Operation, dims: Iterable[ParDim]) -> None:
    if "par_dims" in op.properties:
        op.properties["par_dims"] = ParDimsAttr(tuple(dims))
    else:
        op.attributes[PAR_DIMS] = ParDimsAttr(tuple(dims))
