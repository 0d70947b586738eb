"""`gpu.module` to CUDA C++, with the description of its kernels."""

import math
from collections.abc import Sequence

from xdsl.dialects.builtin import DenseArrayBase, IntegerType, SymbolRefAttr
from xdsl.ir import Operation

import accforge.codegen.dialects.printers  # noqa: F401
from accforge.codegen.cuda.gpu import MAX_BLOCK_THREADS
from accforge.codegen.emitter import DEVICE_OPS, Emitter, OpPrinter, layout_of
from accforge.codegen.escaping import to_identifier
from accforge.codegen.fir.stride_versioning import open_stride_versioning
from accforge.codegen.manifest import CudaModule, DeviceGlobal, Kernel, LaunchConstraints, Parameter
from accforge.ir.builder import get_constant_int
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.locations import get_source_position
from accforge.ir.recursion_limit import deep_recursion
from accforge.ir.symbols import find_nearest_symbol_table_op, get_symbol_name

_RESERVED_PREFIXES = ("__", "_Z", "accforge", *"0123456789")
_MAX_BLOCK_DIMS = (1024, 1024, 64)


def emit_gpu_module(module: gpu.ModuleOp) -> CudaModule:
    """Emit the module's kernels and every symbol reachable from them. Raises CompileError."""
    return _emit_modules(module.sym_name.data, DeviceEmitter(module), [module])


def emit_program(program: Operation) -> CudaModule:
    """Emit all the `gpu.module`s of a program as one translation unit. Raises CompileError."""
    modules = [op for op in program.walk() if isinstance(op, gpu.ModuleOp)]
    return _emit_modules(get_symbol_name(program) or "program", DeviceEmitter(program), modules)


def check_before_linking(program: Operation) -> None:
    """Raise the errors that `emit_program` would, except those for calls to functions without a body."""
    _emit_modules("", _UnlinkedEmitter(program), [op for op in program.walk() if isinstance(op, gpu.ModuleOp)])


def _emit_modules(name: str, out: DeviceEmitter, modules: Sequence[gpu.ModuleOp]) -> CudaModule:
    functions = [op for module in modules for op in module.body.block.ops if _is_kernel(op)]
    for function in functions:
        out.get_symbol_name(function)
    with deep_recursion():
        source = out.finish_unit()
    return CudaModule(
        name, source, tuple(_describe_kernel(out, function) for function in functions), tuple(out.globals)
    )


def _is_kernel(op: Operation) -> bool:
    if "gpu.kernel" in op.attributes and not isinstance(op, gpu.FuncOp):
        raise create_unsupported_error(op, f"a kernel must be a 'gpu.func', not a '{op.name}'")
    return "gpu.kernel" in op.attributes


def _get_module_name(definition: Operation) -> str:
    module = find_nearest_symbol_table_op(definition)
    return (module and get_symbol_name(module)) or ""


class DeviceEmitter(Emitter):
    CODE_KIND = "device code"
    FUNCTION_PREFIX = "static __device__ "
    GLOBAL_PREFIX = "__device__ "

    def __init__(self, root: Operation) -> None:
        super().__init__(root)
        self.globals: list[DeviceGlobal] = []

    def find_printer(self, name: str) -> OpPrinter | None:
        default_printer = super().find_printer(name)
        return DEVICE_OPS.get(name, default_printer)

    def emit_op(self, op: Operation, print_op: OpPrinter | None = None) -> None:
        if op.regions and op.parent_op() is self.current_op and "gpu.kernel" in self.current_op.attributes:
            with open_stride_versioning(self, op):
                super().emit_op(op, print_op)
        else:
            super().emit_op(op, print_op)

    def get_preferred_name(self, definition: Operation) -> str:
        if not _is_kernel(definition):
            return super().get_preferred_name(definition)
        # No keyword, macro or library function has "_kernel" in its name; any other name gets a prefix.
        name = to_identifier(get_symbol_name(definition) or "")
        return name if "_kernel" in name and not name.startswith(_RESERVED_PREFIXES) else f"k_{name}"

    def declare_global(
        self,
        op: Operation,
        type_text: str,
        count: int,
        size_bytes: int,
        initializer: str | None = None,
        constant: bool = False,
        alignment: int | None = None,
    ) -> None:
        super().declare_global(op, type_text, count, size_bytes, initializer, constant, alignment)
        names = get_symbol_name(op) or "", _get_module_name(op), self.get_symbol_name(op)
        self.globals.append(DeviceGlobal(*names, size_bytes, constant, initializer is not None))


class _UnlinkedEmitter(DeviceEmitter):
    ALLOWS_UNDEFINED_CALLEES = True


def _describe_kernel(out: Emitter, function: Operation) -> Kernel:
    assert isinstance(function, gpu.FuncOp)
    parameters = _describe_parameters(function)
    return Kernel(
        name=function.sym_name.data,
        module=_get_module_name(function),
        symbol=out.get_symbol_name(function),
        source_lang=None if function.kernel_source_lang is None else function.kernel_source_lang.data.value,
        parameters=parameters,
        parameter_bytes=parameters[-1].offset + parameters[-1].size if parameters else 0,
        launch=_get_launch_constraints(function),
        dynamic_shared_bytes=_get_dynamic_shared_bytes(function) if _uses_dynamic_shared(out, function) else 0,
        position=get_source_position(function.location),
    )


def _describe_parameters(function: gpu.FuncOp) -> tuple[Parameter, ...]:
    parameters: list[Parameter] = []
    end = 0
    for type_ in function.function_type.inputs:
        if (layout := layout_of(type_)) is None:
            raise create_unsupported_error(function, f"a kernel cannot take a parameter of type '{type_}'")
        offset = end + -end % layout.alignment
        parameters.append(Parameter(str(type_), layout.kind, offset, layout.size, layout.alignment, layout.fields))
        end = offset + layout.size
    return tuple(parameters)


def _get_sizes(array: DenseArrayBase[IntegerType] | None) -> tuple[int, ...] | None:
    return None if array is None else array.get_values()


def _get_launch_constraints(function: gpu.FuncOp) -> LaunchConstraints:
    block, grid = _get_sizes(function.known_block_size), _get_sizes(function.known_grid_size)
    if block is None:
        return LaunchConstraints(block, grid, MAX_BLOCK_THREADS)
    if math.prod(block) > MAX_BLOCK_THREADS or not all(
        0 < n <= limit for n, limit in zip(block, _MAX_BLOCK_DIMS, strict=True)
    ):
        shape = " x ".join(map(str, block))
        raise create_unsupported_error(
            function, f"a block of {shape} threads is not possible: the limit is 1024, and 64 along z"
        )
    return LaunchConstraints(block, grid, math.prod(block))


def _uses_dynamic_shared(out: Emitter, kernel: Operation) -> bool:
    visited, worklist = {kernel}, [kernel]
    while worklist:
        for op in worklist.pop().walk():
            if isinstance(op, gpu.DynamicSharedMemoryOp):
                return True
            callee = op.properties.get("callee")
            if (
                isinstance(callee, SymbolRefAttr)
                and (function := out.find_symbol(op, callee))
                and function not in visited
            ):
                visited.add(function)
                worklist.append(function)
    return False


def _get_dynamic_shared_bytes(function: gpu.FuncOp) -> int | None:
    """The largest size that the program launches the kernel with, if all those sizes are constants."""
    target = _get_module_name(function), function.sym_name.data
    sizes = [
        0 if op.dynamic_shared_memory_size is None else get_constant_int(op.dynamic_shared_memory_size)
        for op in function.get_toplevel_object().walk()
        if isinstance(op, gpu.LaunchFuncOp) and (op.module_name, op.kernel_name) == target
    ]
    constant_sizes = [size for size in sizes if size is not None]
    return max(constant_sizes) if constant_sizes and constant_sizes == sizes else None
