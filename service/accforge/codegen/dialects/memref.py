"""The `memref` ops that allocate, read or write memory."""

from contextlib import ExitStack
from dataclasses import replace

from xdsl.dialects import memref
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IntegerAttr, IntegerType, MemRefType
from xdsl.ir import Operation, SSAValue

from accforge.codegen.dialects.memref_types import (
    Extent,
    MemRefDescriptor,
    format_element_address,
    format_product,
    get_element_bytes,
    get_memref_type,
    get_mixed_values,
    get_strided_layout,
)
from accforge.codegen.emitter import OPS, Emitter
from accforge.codegen.size_checks import check_initializer_size, check_object_size
from accforge.ir.dialects import gpu

_HEAP_ALIGNMENT = 16


@OPS.register("memref.load")
def _emit_load(out: Emitter, op: memref.LoadOp) -> None:
    out.define_value(op.res, f"*{format_element_address(out, op.memref, op.indices)}")


@OPS.register("memref.store")
def _emit_store(out: Emitter, op: memref.StoreOp) -> None:
    out.emit_line(f"*{format_element_address(out, op.memref, op.indices)} = {out.get_expr(op.value)};")


@OPS.register("memref.copy")
def _emit_copy(out: Emitter, op: memref.CopyOp) -> None:
    source, target = MemRefDescriptor.from_value(out, op.source), MemRefDescriptor.from_value(out, op.destination)
    indices = [out.create_name("i") for _ in source.sizes]
    with ExitStack() as loops:
        for index, size in zip(indices, source.sizes, strict=True):
            loops.enter_context(out.open_braces(f"for (i64 {index} = 0; {index} < {size}; ++{index})"))
        out.emit_line(
            f"*ACCFORGE_AT({target.format_address(indices)}) = *ACCFORGE_AT({source.format_address(indices)});"
        )


def _get_alignment(op: Operation) -> int:
    alignment = op.properties.get("alignment")
    return alignment.value.data if isinstance(alignment, IntegerAttr) else 0


def compute_buffer_descriptor(
    out: Emitter, result: SSAValue, dynamic_sizes: tuple[SSAValue, ...]
) -> tuple[MemRefDescriptor, Extent]:
    """Return the descriptor of a new buffer, with an empty base, and the number of elements that it spans."""
    out.get_type(result.type)
    type_ = get_memref_type(result)
    buffer = MemRefDescriptor.from_sizes("", get_mixed_values(out, type_.get_shape(), dynamic_sizes))
    offset, strides = get_strided_layout(type_) or (None, ())
    if offset == 0 and strides == [stride if isinstance(stride, int) else None for stride in buffer.strides]:
        return buffer, _check_element_count(out, format_product(*buffer.sizes), type_)
    static_strides = [stride for stride in strides if stride is not None and stride >= 0]
    sizes = [size for size in buffer.sizes if isinstance(size, int)]
    if offset is None or offset < 0 or not len(static_strides) == len(sizes) == len(strides):
        raise out.create_unsupported_error(f"allocating '{type_}' is not supported: a strided buffer must be static")
    span = offset + 1 + sum(max(size - 1, 0) * stride for size, stride in zip(sizes, static_strides, strict=True))
    return MemRefDescriptor("", offset, sizes, static_strides), _check_element_count(out, span, type_)


def _check_element_count(out: Emitter, count: Extent, type_: MemRefType) -> Extent:
    if isinstance(count, int):
        check_object_size(out, count * get_element_bytes(out, type_.element_type))
    return count


def is_shared(value: SSAValue) -> bool:
    return gpu.get_address_space(get_memref_type(value)) == gpu.AddressSpace.WORKGROUP


def emit_automatic_buffer(
    out: Emitter, result: SSAValue, sizes: tuple[SSAValue, ...] = (), *, alignment: int = 0, shared: bool = False
) -> None:
    """Emit a thread-local buffer for `result`, or one in the block's shared memory if `shared` is true."""
    buffer, count = compute_buffer_descriptor(out, result, sizes)
    if isinstance(count, str) and (shared or alignment > _HEAP_ALIGNMENT):
        raise out.create_unsupported_error(
            f"'{result.type}' must have a static size to be shared or aligned to over 16 bytes"
        )
    element = get_memref_type(result).element_type
    # Any type may be viewed in a buffer of bytes.
    if alignment or element == IntegerType(8):
        alignment = max(alignment, _HEAP_ALIGNMENT)
    base = out.allocate_on_stack(
        out.get_type(element), count, alignment=alignment, prefix="__shared__ " if shared else ""
    )
    replace(buffer, base=base).define_value(out, result)


@OPS.register("memref.alloca")
def _emit_alloca(out: Emitter, op: memref.AllocaOp | memref.AllocOp) -> None:
    result = op.results[0]
    emit_automatic_buffer(out, result, op.dynamic_sizes, alignment=_get_alignment(op), shared=is_shared(result))


@OPS.register("memref.alloc")
def _emit_alloc(out: Emitter, op: memref.AllocOp) -> None:
    result = op.results[0]
    if is_shared(result):
        _emit_alloca(out, op)
        return
    buffer, count = compute_buffer_descriptor(out, result, op.dynamic_sizes)
    element = out.get_type(get_memref_type(result).element_type)
    replace(buffer, base=f"af_allocate_aligned<{element}>({count}, {_get_alignment(op)})").define_value(out, result)


@OPS.register("memref.dealloc")
def _emit_dealloc(out: Emitter, op: memref.DeallocOp) -> None:
    if not is_shared(op.memref):
        out.emit_line(f"af_free_aligned({out.get_expr(op.memref)}.base);")


@OPS.register("memref.get_global")
def _emit_get_global(out: Emitter, op: memref.GetGlobalOp) -> None:
    buffer, _ = compute_buffer_descriptor(out, op.memref, ())
    element = out.get_type(get_memref_type(op.memref).element_type)
    replace(buffer, base=f"({element} *){out.resolve_symbol_name(op, op.name_)}").define_value(out, op.memref)


@OPS.register("memref.global")
def _emit_global(out: Emitter, op: memref.GlobalOp) -> None:
    """The data is kept as unsigned words, which hold any constant exactly, NaNs included."""
    type_, initial = op.type, op.properties.get("initial_value")
    assert isinstance(type_, MemRefType)
    if get_strided_layout(type_) != get_strided_layout(MemRefType(type_.element_type, type_.shape)):
        raise out.create_unsupported_error(f"a global with a layout is not supported: got '{type_}'")
    size = type_.element_count() * get_element_bytes(out, type_.element_type)
    check_object_size(out, size)
    word_size = min(8, get_element_bytes(out, type_.element_type))
    alignment = max(_get_alignment(op), _HEAP_ALIGNMENT)
    words = (
        _format_initializer_words(out, initial, word_size, size // word_size)
        if isinstance(initial, DenseIntOrFPElementsAttr)
        else None
    )
    if gpu.get_address_space(type_) != gpu.AddressSpace.WORKGROUP:
        out.declare_global(
            op, f"u{8 * word_size}", size // word_size, size, words, "constant" in op.properties, alignment
        )
    elif words is None:
        out.emit_declaration(f"__shared__ ACCFORGE_ALIGN({alignment}) u8 {out.get_symbol_name(op)}[{max(size, 1)}];")
    else:
        raise out.create_unsupported_error(
            f"the global '{op.sym_name.data}' in workgroup memory cannot have an initial value"
        )


def _format_initializer_words(out: Emitter, data: DenseIntOrFPElementsAttr, word_size: int, count: int) -> str:
    if data.data.data.count(0) == len(data.data.data):
        return ""
    check_initializer_size(out, word_size * count)
    element = data.get_element_type()
    if isinstance(element, IntegerType):
        mask = 1 if element.width.data == 1 else (1 << 8 * word_size) - 1
        numbers = [int(number) & mask for number in data.get_values() if isinstance(number, int)]
    else:
        raw = data.data.data
        numbers = [int.from_bytes(raw[start : start + word_size], "little") for start in range(0, len(raw), word_size)]
    if not any(numbers):
        return ""
    literals = [f"{number:#x}" for number in numbers] * (count // len(numbers))  # A splat may hold one element.
    return ",\n  ".join(", ".join(literals[start : start + 8]) for start in range(0, count, 8))
