"""Host code to C++, after `acc-to-runtime-calls`."""

from collections.abc import Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import IndexType, MemRefType, StringAttr, UnrealizedConversionCastOp
from xdsl.ir import Operation

import accforge.codegen.dialects.printers  # noqa: F401
from accforge.codegen.dialects.functions import emit_function_call
from accforge.codegen.dialects.memref_types import MemRefDescriptor
from accforge.codegen.emitter import HOST_OPS, OPS, Emitter, OpPrinter, type_name
from accforge.codegen.escaping import to_string_literal
from accforge.codegen.manifest import CudaModule
from accforge.ir.dialects import gpu
from accforge.ir.dialects.llvm import symbols as llvm
from accforge.passes.host.runtime.calls import (
    RUNTIME_PREFIX,
    SYNC_QUEUE,
    get_runtime_function_type,
    get_runtime_signature,
)


class HostEmitter(Emitter):
    """`modules` are the compiled GPU modules, whose symbols the calls must name."""

    def __init__(self, root: Operation, modules: Sequence[CudaModule]) -> None:
        super().__init__(root)
        self.device_symbols = {
            (to_string_literal(item.module), to_string_literal(item.name)): to_string_literal(item.symbol)
            for module in modules
            for items in (module.kernels, module.globals)
            for item in items
        }

    def find_printer(self, name: str) -> OpPrinter | None:
        default_printer = super().find_printer(name)
        return HOST_OPS.get(name, default_printer)


type_name.register(type(gpu.TOKEN), lambda type_, out: "i64")


@HOST_OPS.register("llvm.mlir.addressof")
def _emit_string_address(out: Emitter, op: llvm.AddressOfOp) -> None:
    definition = out.lookup_symbol(op, op.global_name)
    if not (isinstance(definition, llvm.GlobalOp) and isinstance(definition.value, StringAttr)):
        raise out.create_unsupported_error(
            f"the global {op.global_name} is not a string: host code supports no other llvm global"
        )
    out.bind_expr(op.result, to_string_literal(definition.value.data.removesuffix("\0")))


@HOST_OPS.register("builtin.unrealized_conversion_cast")
def _emit_unrealized_cast(out: Emitter, op: UnrealizedConversionCastOp) -> None:
    """`acc-to-runtime-calls` makes a rank-0 memref from an address in this way, and a token from a number."""
    sources, targets = op.operand_types, op.result_types
    if sources == (IndexType(),) and len(targets) == 1 and isinstance(targets[0], MemRefType) and not targets[0].shape:
        base = f"({out.get_type(targets[0].element_type)} *){out.get_expr(op.operands[0])}"
        MemRefDescriptor.from_sizes(base, ()).define_value(out, op.results[0])
    elif targets == (gpu.TOKEN,):
        out.define_value(op.results[0], "0")
    else:
        OPS[op.name](out, op)


@HOST_OPS.register("func.call")
def _emit_call(out: HostEmitter, op: func.CallOp) -> None:
    symbol, callee = op.callee.root_reference.data, out.lookup_symbol(op, op.callee)
    kinds = get_runtime_signature(symbol)
    is_declared = isinstance(callee, func.FuncOp) and callee.is_declaration
    if kinds is None or not is_declared or callee.properties["function_type"] != get_runtime_function_type(symbol):
        emit_function_call(out, op, op.callee, op.arguments)
        return
    arguments = out.get_exprs(op.arguments)
    arguments = [
        f"(void *){text}" if kind == "address" else text for kind, text in zip(kinds[0], arguments, strict=True)
    ]
    call = _format_runtime_call(out, symbol, arguments)
    if op.results:
        out.define_value(op.results[0], f"i64({call})")
    elif call:
        out.emit_line(f"{call};")


def _format_runtime_call(out: HostEmitter, symbol: str, arguments: list[str]) -> str:
    """Format a runtime call, with the MLIR names of kernels and device globals replaced by their C++ symbols.

    A global that no kernel reaches has no copy in its module.
    """
    if symbol == f"{RUNTIME_PREFIX}launch":
        arguments[1] = out.device_symbols.get((arguments[0], arguments[1]), arguments[1])
    elif symbol == f"{RUNTIME_PREFIX}declare_global":
        if (device_symbol := out.device_symbols.get((arguments[3], arguments[4]))) is None:
            symbol, arguments[3:5] = f"{RUNTIME_PREFIX}data_enter", [str(SYNC_QUEUE)]
        else:
            arguments[4] = device_symbol
    elif symbol in (f"{RUNTIME_PREFIX}link_global", f"{RUNTIME_PREFIX}link_pointer"):
        if (device_symbol := out.device_symbols.get((arguments[2], arguments[3]))) is None:
            return ""
        arguments[3] = device_symbol
    return f"{symbol}({', '.join(arguments)})"
