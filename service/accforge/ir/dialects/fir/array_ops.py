"""FIR's ops on shapes, descriptors and array elements."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.ir import SSAValue

from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.constraints import (
    ADDRESS,
    DESCRIPTOR,
    INTEGER,
    MEMORY,
    SHAPE,
    SIGNATURE,
    SLICE,
    TYPEPARAMS,
    VARIABLE,
    Values,
    find_rank_mismatch,
)
from accforge.ir.dialects.fir.operation import FirOp


class Bounds(FirOp):
    """The extents of an array, its lower bounds, or both."""

    assembly_format = f"$values {SIGNATURE}"
    result_type: ClassVar[type[t.ShapeType | t.ShapeShiftType | t.ShiftType]]
    operands_per_dimension = 1
    constraints: ClassVar = {"values": INTEGER}
    values: Values

    @classmethod
    def from_values(cls, values: Sequence[SSAValue]) -> FirOp:
        return cls.make(values, to=cls.result_type(len(values) // cls.operands_per_dimension))

    def find_error(self) -> str | None:
        rank, remainder = divmod(len(self.values), self.operands_per_dimension)
        return None if not remainder and self.result.type == self.result_type(rank) else "shape type rank mismatch"


class Shape(Bounds):
    name = "fir.shape"
    result_type = t.ShapeType


class Shift(Bounds):
    name = "fir.shift"
    result_type = t.ShiftType


class ShapeShift(Bounds):
    name = "fir.shape_shift"
    result_type = t.ShapeShiftType
    operands_per_dimension = 2


class Slice(FirOp):
    """Lower bound, upper bound and step for each dimension. A single subscript has an undefined upper bound."""

    name = "fir.slice"
    assembly_format = f"$triples (`path` $fields^)? (`substr` $substring^)? {SIGNATURE}"
    operand_names = "triples* fields* substring*"
    constraints: ClassVar = {"triples": INTEGER}
    triples: Values
    fields: Values
    substring: Values

    def find_error(self) -> str | None:
        rank, remainder = divmod(len(self.triples), 3)
        return None if not remainder and self.result.type == t.SliceType(rank) else "slice type rank mismatch"


class ArrayView(FirOp):
    """An op that addresses `memref` through an optional shape and slice."""

    view_format = "$memref (`(` $shape^ `)`)? (`[` $slice^ `]`)?"
    memref: SSAValue
    shape: SSAValue | None
    slice: SSAValue | None

    def find_error(self) -> str | None:
        return find_rank_mismatch(self.memref.type, self.shape, self.slice)


class Embox(ArrayView):
    name = "fir.embox"
    assembly_format = (
        f"{ArrayView.view_format} {TYPEPARAMS} (`source_box` $source_box^)? (`map` $accessMap^)? {SIGNATURE}"
    )
    inherent = "allocator_idx"
    constraints: ClassVar = {"memref": ADDRESS, "shape": SHAPE, "slice": SLICE, "result": DESCRIPTOR}
    typeparams: Values


class Rebox(ArrayView):
    name = "fir.rebox"
    assembly_format = f"{ArrayView.view_format} {SIGNATURE}"
    constraints: ClassVar = {"memref": DESCRIPTOR, "shape": SHAPE, "slice": SLICE, "result": DESCRIPTOR}

    def find_error(self) -> str | None:
        is_reshape = self.slice is None and self.shape is not None and not isinstance(self.shape.type, t.ShiftType)
        return find_rank_mismatch(self.result.type, self.shape) if is_reshape else super().find_error()


class ArrayCoor(ArrayView):
    """The address of an element. Lower bounds come from `shape` alone, never from a box."""

    name = "fir.array_coor"
    assembly_format = f"{ArrayView.view_format} $indices {TYPEPARAMS} {SIGNATURE}"
    constraints: ClassVar = {"memref": MEMORY, "shape": SHAPE, "slice": SLICE, "indices": INTEGER, "result": ADDRESS}
    indices: Values
    typeparams: Values

    def find_error(self) -> str | None:
        if len(self.indices) != len(t.get_extents(self.memref.type)):
            return "number of indices do not match dim rank"
        return super().find_error()


class BoxQuery(FirOp):
    assembly_format = f"$box {SIGNATURE}"
    constraints: ClassVar = {"box": VARIABLE}
    box: SSAValue


class BoxAddr(BoxQuery):
    name = "fir.box_addr"


class BoxElementSize(BoxQuery):
    name = "fir.box_elesize"


class BoxRank(BoxQuery):
    name = "fir.box_rank"


class IsPresent(BoxQuery):
    name = "fir.is_present"
    constraints: ClassVar = {}


class BoxDims(FirOp):
    """The lower bound, the extent and the stride in bytes of one dimension."""

    name = "fir.box_dims"
    assembly_format = f"$box `,` $dim {SIGNATURE}"
    result_count = 3
    constraints: ClassVar = {"box": DESCRIPTOR, "dim": INTEGER}
    box: SSAValue
    dim: SSAValue
