"""Ops that query thread and block indices and launch dimensions."""

from typing import ClassVar, Self

from xdsl.dialects.builtin import IndexType, IntegerAttr
from xdsl.irdl import IRDLOperation, irdl_op_definition, opt_prop_def, prop_def, result_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from accforge.ir.builder import INDEX
from accforge.ir.dialects.gpu import syntax
from accforge.ir.dialects.gpu.attributes import Dimension, DimensionAttr


class IdOp(IRDLOperation):
    result = result_def(IndexType)
    upper_bound = opt_prop_def(IntegerAttr[IndexType])
    traits = traits_def(Pure())

    PRINTS_TYPE: ClassVar[bool] = False

    def __init__(self) -> None:
        super().__init__(result_types=[INDEX])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls().parse_suffix(parser)

    def parse_suffix(self, parser: Parser) -> Self:
        if parser.parse_optional_keyword("upper_bound"):
            self.upper_bound = IntegerAttr(parser.parse_integer(allow_boolean=False), INDEX)
        syntax.set_attributes(self, parser.parse_optional_attr_dict())
        if self.PRINTS_TYPE and syntax.parse_colon_type(parser) != INDEX:
            parser.raise_error("expected the type 'index'")
        return self

    def print(self, printer: Printer) -> None:
        if self.upper_bound is not None:
            printer.print_string(f" upper_bound {self.upper_bound.value.data}")
        syntax.print_attributes(self, printer, "upper_bound", "dimension")
        if self.PRINTS_TYPE:
            printer.print_string(" : index")


class DimensionOp(IdOp):
    dimension = prop_def(DimensionAttr)

    def __init__(self, dimension: Dimension | str) -> None:
        super().__init__()
        self.dimension = DimensionAttr(Dimension(dimension))

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls(parser.parse_str_enum(Dimension)).parse_suffix(parser)

    def print(self, printer: Printer) -> None:
        printer.print_string(f"  {self.dimension.data}")
        super().print(printer)


@irdl_op_definition
class ThreadIdOp(DimensionOp):
    name = "gpu.thread_id"


@irdl_op_definition
class BlockIdOp(DimensionOp):
    name = "gpu.block_id"


@irdl_op_definition
class BlockDimOp(DimensionOp):
    name = "gpu.block_dim"


@irdl_op_definition
class GridDimOp(DimensionOp):
    name = "gpu.grid_dim"


@irdl_op_definition
class GlobalIdOp(DimensionOp):
    name = "gpu.global_id"


@irdl_op_definition
class ClusterIdOp(DimensionOp):
    name = "gpu.cluster_id"


@irdl_op_definition
class ClusterDimOp(DimensionOp):
    name = "gpu.cluster_dim"


@irdl_op_definition
class ClusterDimBlocksOp(DimensionOp):
    name = "gpu.cluster_dim_blocks"


@irdl_op_definition
class ClusterBlockIdOp(DimensionOp):
    name = "gpu.cluster_block_id"


@irdl_op_definition
class LaneIdOp(IdOp):
    name = "gpu.lane_id"


@irdl_op_definition
class SubgroupIdOp(IdOp):
    name = "gpu.subgroup_id"
    PRINTS_TYPE: ClassVar[bool] = True


@irdl_op_definition
class NumSubgroupsOp(IdOp):
    name = "gpu.num_subgroups"
    PRINTS_TYPE: ClassVar[bool] = True


@irdl_op_definition
class SubgroupSizeOp(IdOp):
    name = "gpu.subgroup_size"
    PRINTS_TYPE: ClassVar[bool] = True
