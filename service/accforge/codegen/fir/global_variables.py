"""FIR's globals. The initial value is evaluated at compile time and printed as words, so no initializer runs."""

import struct
from collections.abc import Sequence
from math import prod

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    StringAttr,
    i1,
)
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.codegen.dialects.functions import get_callee_name
from accforge.codegen.emitter import OPS, Emitter
from accforge.codegen.fir.paths import PathStep, get_constant_path, iter_subobject_accesses
from accforge.codegen.fir.type_names import get_descriptor_codes, get_fixed_layout
from accforge.codegen.size_checks import check_initializer_size
from accforge.ir.builder import get_constant_int
from accforge.ir.diagnostics import create_op_error, create_unsupported_error
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir import value_ops as fir
from accforge.ir.dialects.fir.array_ops import Embox
from accforge.ir.dialects.fir.memory_ops import Declare
from accforge.ir.dialects.fir.symbol_ops import AddressOf, Global, HasValue
from accforge.ir.interfaces.symbols import is_function
from accforge.ir.interfaces.types import get_type_bytes

_ALIGNMENT = 16
_WORD_FORMATS = {8: "Q", 4: "I", 2: "H", 1: "B"}


@OPS.register("fir.address_of")
def _emit_address_of(out: Emitter, op: AddressOf) -> None:
    # A procedure declares every module variable and type table in its scope, used or not.
    if all(isinstance(use.operation, Declare) and use.operation.result.first_use is None for use in op.result.uses):
        return
    definition = out.lookup_symbol(op, op.symbol)
    name = get_callee_name(out, definition) if is_function(definition) else out.get_symbol_name(definition)
    out.define_value(op.result, f"({out.get_type(op.result.type)}){name}")


@OPS.register("fir.global")
def _emit_global(out: Emitter, op: Global) -> None:
    size = get_fixed_layout(out, op.properties["type"]).size
    word_size = next(word_size for word_size in _WORD_FORMATS if size % word_size == 0)
    data = compute_initial_bytes(out, op, size).rstrip(b"\0")
    words = struct.iter_unpack(f"<{_WORD_FORMATS[word_size]}", data + bytes(-len(data) % word_size))
    text = ", ".join(f"{number:#x}" for (number,) in words)
    out.declare_global(
        op, f"u{8 * word_size}", size // word_size, size, text or None, "constant" in op.properties, _ALIGNMENT
    )


def compute_initial_bytes(out: Emitter, op: Global, size: int) -> bytes:
    if (initial := op.properties.get("initVal")) is not None:
        return _encode_constant(out, op, initial, size)
    terminator = op.regions[0].blocks[0].last_op if op.regions[0].blocks else None
    if terminator is not None and not isinstance(terminator, HasValue):
        raise create_op_error(op, "must end its initializer with 'fir.has_value'")
    return b"" if terminator is None else _encode_value(out, terminator.value)


def _encode_constant(out: Emitter, op: Operation, constant: Attribute | None, size: int) -> bytes:
    if isinstance(constant, IntegerAttr):
        check_initializer_size(out, size)
        number = constant.value.data & 1 if constant.type == i1 else constant.value.data
        return int(number % 256**size).to_bytes(size, "little")
    if isinstance(constant, FloatAttr) and constant.type.bitwidth <= 64:
        return bytes(constant.type.pack((constant.value.data,)))
    if isinstance(constant, StringAttr | BytesAttr):
        return (constant.data if isinstance(constant.data, bytes) else constant.data.encode(errors="surrogateescape"))[
            :size
        ]
    if isinstance(constant, DenseIntOrFPElementsAttr):
        data = constant.data.data
        if constant.get_element_type() != i1 and (not data or size % len(data) == 0):
            if data.count(0) == len(data):
                return b""
            check_initializer_size(out, size)
            return data * (size // len(data))
    raise create_unsupported_error(op, f"the initial value {constant} is not supported")


def _encode_value(out: Emitter, value: SSAValue) -> bytes:
    """Return the in-memory representation of `value`. Trailing zeros may be omitted."""
    op, size = value.owner, get_fixed_layout(out, value.type).size
    assert isinstance(op, Operation)
    if isinstance(op, fir.Undefined | fir.ZeroBits):
        return b""
    if isinstance(op, arith.ConstantOp | fir.StringLiteral):
        return _encode_constant(out, op, op.content if isinstance(op, fir.StringLiteral) else op.value, size)
    if isinstance(op, fir.InsertValue | fir.InsertOnRange):
        return _encode_aggregate(out, value, size)
    if op.name == "complex.create":
        return b"".join(_encode_value(out, part).ljust(size // 2, b"\0") for part in op.operands)
    if isinstance(op, fir.Convert) and (converted := _fold_convert(op)) is not None:
        return _encode_constant(out, op, converted, size)
    if isinstance(op, fir.Convert) and t.is_memory_type(op.value.type) and get_type_bytes(op.value.type) in (size, 8):
        return _encode_value(out, op.value)
    if isinstance(op, Embox) and isinstance(value.type, t.DescriptorType) and not any(_encode_value(out, op.memref)):
        return encode_null_descriptor(value.type)
    description = "a pointer to another variable" if isinstance(op, AddressOf) else f"'{op.name}'"
    raise create_unsupported_error(op, f"{description} in an initial value is not supported in {out.CODE_KIND}")


def encode_null_descriptor(box: t.DescriptorType) -> bytes:
    header = struct.pack("<qqiBbBB", 0, get_type_bytes(t.get_scalar_type(box)) or 0, *get_descriptor_codes(box))
    return header + struct.pack("<3q", 1, 0, 0) * len(t.get_extents(box))


def _fold_convert(op: fir.Convert) -> Attribute | None:
    number, target = get_constant_int(op.value), op.result.type
    if number is not None and (isinstance(target, t.LogicalType) or op.value.type == i1):
        number = int(number != 0)
    if number is not None and isinstance(target, t.LogicalType | IntegerType | IndexType):
        return IntegerAttr(number, 64)
    return FloatAttr(float(number), target) if number is not None and isinstance(target, AnyFloat) else None


def _encode_aggregate(out: Emitter, value: SSAValue, size: int) -> bytes:
    insertions = []
    while isinstance(value.owner, fir.InsertValue | fir.InsertOnRange):
        insertions.append(value.owner)
        value = value.owner.aggregate
    data = bytearray(_encode_value(out, value))
    for op in reversed(insertions):
        paths: Sequence[Sequence[PathStep]] = (
            op.range_bounds if isinstance(op, fir.InsertOnRange) else [get_constant_path(op)] * 2
        )
        first, last = (_compute_byte_offset(out, op, value.type, path) for path in paths)
        size_bytes = get_fixed_layout(out, op.value.type).size
        if not 0 <= first <= last <= size - size_bytes:
            raise create_op_error(op, "inserts outside its aggregate")
        if element := _encode_value(out, op.value).rstrip(b"\0"):
            check_initializer_size(out, last + size_bytes)
            data += bytes(max(0, first - len(data)))
            data[first : last + size_bytes] = element.ljust(size_bytes, b"\0") * (
                (last - first) // max(size_bytes, 1) + 1
            )
        else:
            data[first : last + size_bytes] = bytes(max(0, min(len(data), last + size_bytes) - first))
    return bytes(data)


def _compute_byte_offset(out: Emitter, op: Operation, type_: Attribute, path: Sequence[PathStep]) -> int:
    offset = 0
    for selection in iter_subobject_accesses(op, type_, path):
        steps, size_bytes = (
            [step for step in selection.steps if isinstance(step, int)],
            get_fixed_layout(out, selection.result_type).size,
        )
        if isinstance(selection.aggregate, t.ArrayType):
            extents = [extent or 0 for extent in selection.aggregate.extents]
            offset += size_bytes * sum(step * prod(extents[:axis]) for axis, step in enumerate(steps))
        else:
            offset += (get_fixed_layout(out, selection.aggregate).offsets or (0, size_bytes))[steps[0]]
    return offset
