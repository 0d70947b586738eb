"""The `gpu` ops that occur inside a kernel."""

import math
import re

from xdsl.dialects.builtin import IndexType, IntegerType
from xdsl.ir import SSAValue

from accforge.codegen.alias_attributes import emit_alias_attributes
from accforge.codegen.dialects.arith import BINARY_FORMATTERS
from accforge.codegen.dialects.functions import open_function_body
from accforge.codegen.dialects.memref import emit_automatic_buffer
from accforge.codegen.dialects.memref_types import MemRefDescriptor, get_memref_type
from accforge.codegen.emitter import DEVICE_OPS, Emitter
from accforge.codegen.escaping import to_string_literal
from accforge.codegen.scalars import as_unsigned
from accforge.ir.builder import get_constant_int
from accforge.ir.diagnostics import create_input_error
from accforge.ir.dialects import gpu

WARP_SIZE = 32
MAX_BLOCK_THREADS = 1024

_ID_EXPRESSIONS = {
    "gpu.thread_id": "threadIdx.{0}",
    "gpu.block_id": "blockIdx.{0}",
    "gpu.block_dim": "blockDim.{0}",
    "gpu.grid_dim": "gridDim.{0}",
    "gpu.global_id": "i64(blockIdx.{0}) * blockDim.{0} + threadIdx.{0}",
    "gpu.lane_id": "af_thread_rank() % 32",
    "gpu.subgroup_id": "af_thread_rank() / 32",
    "gpu.num_subgroups": "(af_block_threads() + 31) / 32",
    "gpu.subgroup_size": "32",
}


@DEVICE_OPS.register(*_ID_EXPRESSIONS)
def _emit_id(out: Emitter, op: gpu.IdOp) -> None:
    if op.result.first_use is not None:
        out.define_value(
            op.result, _ID_EXPRESSIONS[op.name].format(op.dimension.data if isinstance(op, gpu.DimensionOp) else "")
        )


def _format_launch_bounds(kernel: gpu.FuncOp) -> str:
    if kernel.known_block_size is not None:
        return f"__launch_bounds__({math.prod(kernel.known_block_size.get_values())}) "
    # An OpenACC program may ask for any block size, so its kernel must leave enough registers for the largest.
    is_openacc = kernel.kernel_source_lang == gpu.KernelSourceLangAttr(gpu.KernelSourceLang.OPENACC)
    return f"__launch_bounds__({MAX_BLOCK_THREADS}) " if is_openacc else ""


@DEVICE_OPS.register("gpu.func")
def _emit_gpu_func(out: Emitter, op: gpu.FuncOp) -> None:
    prefix = 'extern "C" __global__ ' if op.is_kernel else out.FUNCTION_PREFIX
    with open_function_body(out, op, prefix, _format_launch_bounds(op) if op.is_kernel else ""):
        for parameter, attributes in zip(op.parameters, op.arg_attrs or (), strict=False):
            emit_alias_attributes(out, parameter, attributes.data)
        for buffers, shared in (op.workgroup_attributions, True), (op.private_attributions, False):
            for buffer in buffers:
                if not get_memref_type(buffer).has_static_shape():
                    raise out.create_unsupported_error(f"the attribution '{buffer.type}' must have a static size")
                emit_automatic_buffer(out, buffer, shared=shared)


@DEVICE_OPS.register("gpu.barrier")
def _emit_barrier(out: Emitter, op: gpu.BarrierOp) -> None:
    if op.scope == gpu.BarrierScope.CLUSTER:
        raise out.create_unsupported_error("a barrier across a cluster is not supported")
    out.emit_line(
        "__syncthreads();" if op.scope == gpu.BarrierScope.WORKGROUP else "__syncwarp(af_lane_mask(af_warp_lanes()));"
    )


@DEVICE_OPS.register("gpu.dynamic_shared_memory")
def _emit_dynamic_shared_memory(out: Emitter, op: gpu.DynamicSharedMemoryOp) -> None:
    out.emit_declaration("extern __shared__ __align__(16) unsigned char accforge_dynamic_shared[];")
    MemRefDescriptor.from_sizes("(i8 *)accforge_dynamic_shared", ["af_dynamic_shared_bytes()"]).define_value(
        out, op.result
    )


_SOURCE_LANES = {"xor": "{lane} ^ {0}", "up": "{lane} - {0}", "down": "{lane} + {0}", "idx": "{0}"}
_SHUFFLES = {"xor": "__shfl_xor_sync", "up": "__shfl_up_sync", "down": "__shfl_down_sync", "idx": "__shfl_sync"}


@DEVICE_OPS.register("gpu.shuffle")
def _emit_shuffle(out: Emitter, op: gpu.ShuffleOp) -> None:
    value, offset, lanes = out.get_exprs(op.operands)
    constant_offset = get_constant_int(op.operands[1])
    is_full_warp = (
        get_constant_int(op.operands[2]) == WARP_SIZE
        and constant_offset is not None
        and 0 <= constant_offset < WARP_SIZE
    )
    if is_full_warp and op.valid.first_use is None:
        instruction = f"{_SHUFFLES[op.mode.data]}(~0u, word, {constant_offset})"
        out.define_value(op.result, f"af_each_word({value}, [](u32 word) {{ return {instruction}; }})")
        return
    source = out.emit_temporary(
        "u32", _SOURCE_LANES[op.mode.data].format(f"u32({offset})", lane="af_thread_rank() % 32")
    )
    out.define_value(op.result, f"af_shuffle({value}, {source}, {lanes})")
    if op.valid.first_use is not None:
        out.define_value(op.valid, f"{source} < u32({lanes})")


def _emit_combiner(out: Emitter, op: gpu.AllReduceOp | gpu.SubgroupReduceOp) -> str:
    """Print the reduction's operator as a lambda and return its name."""
    name, type_ = out.create_name("combine"), op.value.type
    text = out.get_type(type_)
    if op.kind is None:
        parameters = ", ".join(map(out.declare_parameter, op.regions[0].blocks[0].args))
        with out.open_braces(f"auto {name} = [&]({parameters}) -> {text}", ";"):
            out.emit_region(
                op.regions[0], lambda terminator: out.emit_line(f"return {out.get_expr(terminator.operands[0])};")
            )
    else:
        kind = op.kind.data
        combine = (
            BINARY_FORMATTERS.get(kind) or BINARY_FORMATTERS[kind + ("i" if isinstance(type_, IntegerType) else "f")]
        )
        out.emit_line(f"auto {name} = []({text} a, {text} b) -> {text} {{ return {combine(type_, 'a', 'b')}; }};")
    return name


@DEVICE_OPS.register("gpu.all_reduce")
def _emit_all_reduce(out: Emitter, op: gpu.AllReduceOp) -> None:
    out.define_value(op.result, f"af_block_reduce({out.get_expr(op.value)}, {_emit_combiner(out, op)})")


@DEVICE_OPS.register("gpu.subgroup_reduce")
def _emit_subgroup_reduce(out: Emitter, op: gpu.SubgroupReduceOp) -> None:
    size, stride = WARP_SIZE if op.cluster_size is None else op.cluster_size.value.data, op.cluster_stride.value.data
    if size * stride > WARP_SIZE:
        raise out.create_unsupported_error(
            f"a cluster of {size} lanes with stride {stride} does not fit in a warp of {WARP_SIZE}"
        )
    out.define_value(
        op.result, f"af_warp_reduce({out.get_expr(op.value)}, {_emit_combiner(out, op)}, {size}, {stride})"
    )


_CONVERSION = re.compile(r"%(?:%|[-+ #0]*\d*(?:\.\d*)?(?P<length>hh|h|ll|l)?(?P<letter>.?))", re.DOTALL)
_MAX_PRINTF_ARGUMENTS = 32


@DEVICE_OPS.register("gpu.printf")
def _emit_printf(out: Emitter, op: gpu.PrintfOp) -> None:
    """Cast each argument to the type of its conversion specifier, so that no format string can read other memory."""
    conversions = [match for match in _CONVERSION.finditer(op.format.data) if match[0] != "%%"]
    if len(conversions) > len(op.arguments):
        raise create_input_error(op, f"the format needs {len(conversions)} arguments, but has {len(op.arguments)}")
    if len(conversions) > _MAX_PRINTF_ARGUMENTS:
        raise out.create_unsupported_error(
            f"'gpu.printf' takes at most {_MAX_PRINTF_ARGUMENTS} values, got {len(conversions)}"
        )
    arguments = [
        _format_printf_argument(out, match, value) for match, value in zip(conversions, op.arguments, strict=False)
    ]
    out.emit_line(f"printf({', '.join([to_string_literal(op.format.data), *arguments])});")


def _format_printf_argument(out: Emitter, conversion: re.Match[str], value: SSAValue) -> str:
    specifier, length, text = conversion["letter"], conversion["length"] or "", out.get_expr(value)
    is_integer = isinstance(value.type, IntegerType | IndexType)
    if not specifier or not (
        specifier in "diouxX" or length + specifier == "c" or (specifier in "aAeEfFgG" and length in "l")
    ):
        raise out.create_unsupported_error(f"the conversion {conversion[0]!r} is not supported")
    if is_integer != (specifier in "cdiouxX"):
        raise create_input_error(
            out.current_op, f"the conversion {conversion[0]!r} cannot print a value of type '{value.type}'"
        )
    if not is_integer:
        return f"f64({text})"
    extended = as_unsigned(value.type, text) if specifier in "ouxX" else text
    return f"{'i64' if length.startswith('l') else 'i32'}({extended})"
