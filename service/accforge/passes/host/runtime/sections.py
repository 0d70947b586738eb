"""Tell the runtime which elements of a variable a clause means (OpenACC 3.3, section 2.7.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xdsl.dialects import acc, arith
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder, get_constant_int
from accforge.ir.diagnostics import CompileError, create_unsupported_error
from accforge.ir.interfaces.storage import Dimension, StorageLayout, StorageModel, get_storage_model
from accforge.ir.interfaces.types import get_variable_model
from accforge.passes.host.runtime.calls import RuntimeCallBuilder
from accforge.passes.utils.index_math import IndexBuilder
from accforge.passes.utils.predication import build_guard, emit_compare


@dataclass(frozen=True)
class Section:
    """A variable, or the part of it within `bounds`. Errors point at `op`."""

    op: Operation
    variable: SSAValue
    name: str
    bounds: Sequence[SSAValue] = ()

    @property
    def model(self) -> StorageModel:
        if (model := get_storage_model(self.variable.type)) is None:
            raise self.create_error(f"type '{self.variable.type}' has no known storage layout")
        return model

    @property
    def label(self) -> str:
        return f"'{self.name}'" if self.name else "an unnamed variable"

    @property
    def refers_to_target(self) -> bool:
        """Whether the variable is a pointer or a descriptor, and the section is of what that points to."""
        type_ = self.variable.type
        return self.model.is_pointer_variable(type_) and (
            bool(self.bounds) or self.model.is_implicitly_dereferenced(type_)
        )

    def load_target(self, builder: Builder) -> Section:
        model = get_variable_model(self.variable.type)
        assert model is not None
        return replace(self, variable=model.emit_load(builder, self.variable))

    def create_error(self, reason: str) -> CompileError:
        return create_unsupported_error(self.op, f"cannot map {self.label}: {reason}")


def emit_section_description(
    runtime: RuntimeCallBuilder, builder: Builder, section: Section, *, needs_size: bool = True
) -> list[SSAValue]:
    """Pass the section's dimensions, and return the `base` and `bytes` for the call that must follow.

    Without `needs_size`, a variable of unknown size is described as a bare pointer.
    """
    storage = section.model.emit_layout(builder, section.variable)
    if section.bounds:
        _emit_dimensions(runtime, builder, section, storage)
        return [storage.address, storage.element_bytes]
    known_dimensions = [
        (axis.extent, axis.byte_stride) for axis in storage.dimensions if axis.extent and axis.byte_stride
    ]
    if len(known_dimensions) == len(storage.dimensions):
        for extent, stride in known_dimensions:
            runtime.emit_call(builder, "dimension", 0, extent, stride)
        return [storage.address, storage.element_bytes]
    model = get_variable_model(section.variable.type)
    if model is None or not needs_size:
        return [storage.address, builder.emit_constant(0)]
    # The last extent of an assumed-size array is negative.
    _, size = model.emit_byte_range(builder, section.variable)
    return [storage.address, builder.emit_value(arith.MaxSIOp(size, builder.emit_constant(0)))]


def _emit_dimensions(runtime: RuntimeCallBuilder, builder: Builder, section: Section, storage: StorageLayout) -> None:
    axes = storage.dimensions
    if len(section.bounds) == 1 and not axes:  # A pointer to the first of several elements.
        axes = [Dimension(None, storage.element_bytes)]
    if len(section.bounds) != len(axes):
        raise section.create_error(f"it has {len(axes)} dimensions, but {len(section.bounds)} bounds")
    math = IndexBuilder(builder)
    contiguous_stride: SSAValue | None = storage.element_bytes
    for value, axis in zip(section.bounds, axes, strict=True):
        if not isinstance(bounds := value.owner, acc.DataBoundsOp):
            raise section.create_error("each bounds operand must be the result of 'acc.bounds'")
        stride = axis.byte_stride or (
            builder.cast_integer(bounds.stride) if _is_stride_in_bytes(bounds) and bounds.stride else contiguous_stride
        )
        if stride is None:
            raise section.create_error("its bounds give no extent for an inner dimension")
        first, count = _emit_subscript_range(builder, bounds)
        if storage.has_exact_extents and axis.extent is not None:
            _emit_range_check(runtime, builder, section, first, count, axis.extent)
        if (step := _emit_section_step(builder, bounds, stride, storage.element_bytes)) is None:
            runtime.emit_call(builder, "dimension", first, count, stride)
        else:
            if bounds.upperbound is not None:
                count = builder.emit_value(
                    arith.DivSIOp(math.materialize(math.add(count, math.subtract(step, 1))), step)
                )
            runtime.emit_call(builder, "dimension", first, 1, stride)
            runtime.emit_call(builder, "dimension", 0, count, builder.emit_value(arith.MuliOp(stride, step)))
        extent = axis.extent or (bounds.extent and builder.cast_integer(bounds.extent))
        contiguous_stride = extent and builder.emit_value(arith.MuliOp(stride, extent))


def _emit_subscript_range(builder: Builder, bounds: acc.DataBoundsOp) -> tuple[SSAValue, SSAValue]:
    """The first subscript, from zero, and the number of subscripts from there to the last."""
    first = builder.emit_constant(0) if bounds.lowerbound is None else builder.cast_integer(bounds.lowerbound)
    if bounds.upperbound is None:
        assert bounds.extent is not None
        return first, builder.cast_integer(bounds.extent)
    math = IndexBuilder(builder)
    return first, math.materialize(math.add(math.subtract(builder.cast_integer(bounds.upperbound), first), 1))


def _is_stride_in_bytes(bounds: acc.DataBoundsOp) -> bool:
    flag = bounds.properties.get("strideInBytes")
    return isinstance(flag, IntegerAttr) and flag.value.data != 0


def _emit_section_step(
    builder: Builder, bounds: acc.DataBoundsOp, stride: SSAValue, element_bytes: SSAValue
) -> SSAValue | None:
    """Return the subscript step between the section's elements, or None for 1.

    Front ends give either that step or the distance in memory, which is never below the dimension's own stride.
    """
    if bounds.stride is None or (get_constant_int(bounds.stride) == 1 and not _is_stride_in_bytes(bounds)):
        return None
    bounds_stride, one = builder.cast_integer(bounds.stride), builder.emit_constant(1)
    distance = (
        bounds_stride if _is_stride_in_bytes(bounds) else builder.emit_value(arith.MuliOp(bounds_stride, element_bytes))
    )
    divisor = builder.emit_value(arith.SelectOp(emit_compare(builder, stride, "eq", 0), one, stride))
    step = builder.emit_value(arith.DivSIOp(distance, divisor))
    if not _is_stride_in_bytes(bounds):
        step = builder.emit_value(arith.SelectOp(emit_compare(builder, step, "eq", 0), bounds_stride, step))
    return builder.emit_value(arith.MaxSIOp(step, one))


def _emit_range_check(
    runtime: RuntimeCallBuilder, builder: Builder, section: Section, first: SSAValue, count: SSAValue, extent: SSAValue
) -> None:
    end = builder.emit_value(arith.AddiOp(first, count))
    is_out_of_bounds = builder.emit_value(
        arith.OrIOp(emit_compare(builder, first, "slt", 0), emit_compare(builder, end, "sgt", extent))
    )
    failure_builder = build_guard(builder, [is_out_of_bounds, emit_compare(builder, count, "sgt", 0)])
    runtime.emit_call(failure_builder, "fail", f"the section of {section.label} is out of bounds")
