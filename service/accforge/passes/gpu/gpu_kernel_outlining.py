"""Turn the body of each `gpu.launch` into a kernel function.

    func.func @f(%x: f32) {
      gpu.launch blocks(...) in (...) threads(%tx, ...) in (...) { use(%tx, %x) }
    }

becomes

    func.func @f(%x: f32) {
      gpu.launch_func @f_kernel::@f_kernel blocks in (...) threads in (...) args(%x : f32)
    }
    gpu.module @f_kernel {
      gpu.func @f_kernel(%x: f32) kernel { %tx = gpu.thread_id x; use(%tx, %x) }
    }

A launch may name its `module` and its `function`; a module that exists is added to. The kernel's module gets a
copy of each symbol that the kernel reaches and the module lacks: the device version where `acc` passes made one.

With `describe-memory`, a parameter gets `acc.read_only` if nothing writes its memory while the kernel runs. It gets
`acc.unaliased` if the kernel writes that memory through this parameter alone, and has no barrier, atomic op or call.
The descriptor of a Fortran allocatable or pointer that cannot change is loaded once, and that load is marked alike.
Block ids get an `upper_bound` if the launch has at most 2^30 threads along x.
"""

from dataclasses import dataclass

from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import DenseArrayBase, FunctionType, IntegerType, SymbolRefAttr, UnitAttr, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.device_code import iter_symbol_uses
from accforge.analysis.live_in import collect_live_in_values
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.ir.builder import Builder, get_constant_int
from accforge.ir.diagnostics import CompileError, create_input_error
from accforge.ir.dialects import gpu
from accforge.ir.reader import read_module
from accforge.ir.symbols import SymbolTable, get_symbol_name
from accforge.ir.walk import filter_ops, walk_ops, walk_postorder
from accforge.passes.gpu.kernel_attributes import add_alias_attributes, set_grid_upper_bound
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.gpu_module import SHARED_GPU_MODULE
from accforge.passes.utils.region_utils import remap_operands

# In the order of a launch's entry arguments.
_ID_OPS = (gpu.BlockIdOp, gpu.ThreadIdOp, gpu.GridDimOp, gpu.BlockDimOp, gpu.ClusterIdOp, gpu.ClusterDimOp)
_DATA_LAYOUT = "dlti.dl_spec"


@dataclass(frozen=True)
class GpuKernelOutlining(Pass):
    """Outline the body of each gpu.launch into a kernel function."""

    name = "gpu-kernel-outlining"
    data_layout_str: str = define_option("", "The data layout to attach to each kernel's module")
    describe_memory: bool = define_option(False, "Mark the memory that a kernel only reads, or reaches in only one way")

    def run(self, op: Operation, report: PassReport) -> None:
        host_table, layout = SymbolTable(op), self._parse_data_layout(op)
        outlined: list[tuple[gpu.FuncOp, gpu.LaunchFuncOp]] = []
        for function in list(op.regions[0].block.ops):
            if (name := get_symbol_name(function)) is None:
                continue
            next_op = function.next_op
            for launch in filter_ops(walk_postorder(function), gpu.LaunchOp):
                kernel_name = _get_root_name(launch.function) or f"{_get_enclosing_symbol_name(launch, name)}_kernel"
                device_table = _get_or_create_kernel_module(launch, kernel_name, host_table, next_op)
                if layout is not None:
                    device_table.op.attributes[_DATA_LAYOUT] = layout
                outlined.append(_outline_kernel(launch, kernel_name, host_table, device_table))
                op.attributes[gpu.CONTAINER_MODULE] = UnitAttr()
        if self.describe_memory:
            access_analysis = MemoryAccessAnalysis(CalleeResolver(DeviceType.NONE))
            for kernel, call in outlined:
                add_alias_attributes(kernel, call.kernel_operands, access_analysis)
                set_grid_upper_bound(kernel, call)

    def _parse_data_layout(self, op: Operation) -> Attribute | None:
        if not self.data_layout_str:
            return None
        try:
            module = read_module(f"module attributes {{{_DATA_LAYOUT} = {self.data_layout_str}}} {{}}")
        except CompileError:
            module = None
        if module is None or (layout := module.attributes[_DATA_LAYOUT]).name != _DATA_LAYOUT:
            raise create_input_error(
                op, f"the option 'data-layout-str' is not a '#{_DATA_LAYOUT}': {self.data_layout_str}"
            )
        return layout


def _get_root_name(reference: SymbolRefAttr | None) -> str | None:
    return None if reference is None else reference.root_reference.data


def _get_enclosing_symbol_name(op: Operation, default_name: str) -> str:
    parent = op.parent_op()
    while parent is not None and get_symbol_name(parent) is None:
        parent = parent.parent_op()
    return (parent and get_symbol_name(parent)) or default_name


def _get_or_create_kernel_module(
    launch: gpu.LaunchOp, kernel_name: str, host_table: SymbolTable, before: Operation | None
) -> SymbolTable:
    module = None if launch.module is None else host_table.lookup(launch.module)
    if not isinstance(module, gpu.ModuleOp):
        module = gpu.ModuleOp(_get_root_name(launch.module) or kernel_name)
        module.location = launch.location
        host_table.insert(module, before=before)
    return host_table.get_nested_table(module)


def _outline_kernel(
    launch: gpu.LaunchOp, name: str, host_table: SymbolTable, device_table: SymbolTable
) -> tuple[gpu.FuncOp, gpu.LaunchFuncOp]:
    # MLIR orders the parameters by first use, visiting an op after the ops inside it.
    live_ins = set(collect_live_in_values(launch.body))
    uses = (operand for op in walk_postorder(launch.body) for operand in op.operands)
    arguments = list(dict.fromkeys(value for value in uses if value in live_ins))
    kernel = _move_body_to_kernel(launch, name, arguments)
    copies = _copy_symbols(kernel, host_table, device_table)
    name = device_table.insert(kernel, before=copies[0] if copies else None)
    call = gpu.LaunchFuncOp(
        SymbolRefAttr(get_symbol_name(device_table.op) or "", [name]),
        launch.grid_size,
        launch.block_size,
        arguments,
        cluster_size=launch.cluster_size,
        dynamic_shared_memory_size=launch.dynamic_shared_memory_size,
        async_dependencies=launch.async_dependencies,
        is_async=launch.async_token is not None,
    )
    builder = Builder.before(launch)
    builder.insert(call)
    for old_result, new_result in zip(launch.results, call.results, strict=True):
        old_result.replace_all_uses_with(new_result)
    builder.block.erase_op(launch)
    return kernel, call


def _move_body_to_kernel(launch: gpu.LaunchOp, name: str, arguments: list[SSAValue]) -> gpu.FuncOp:
    """Move the blocks of `launch` into a new kernel that has `arguments` as its parameters."""
    workgroup_count, id_count = len(launch.workgroup_attributions), launch.leading_argument_count
    body = Region()
    launch.body.move_blocks(body)
    entry = body.blocks[0]
    _replace_id_arguments(entry, id_count, Builder.at_start(entry, launch.location))
    parameters = {value: entry.insert_arg(value.type, index) for index, value in enumerate(arguments)}
    for value, parameter in parameters.items():
        parameter.location, parameter.name_hint = launch.location, value.name_hint
    remap_operands(walk_ops(body), parameters)
    for block in body.blocks:
        if isinstance(terminator := block.last_op, gpu.TerminatorOp):
            Builder.before(terminator).insert(gpu.ReturnOp())
            block.erase_op(terminator)
    type_ = FunctionType.from_lists([value.type for value in arguments], [])
    kernel = gpu.FuncOp(name, type_, body, kernel=True, workgroup_count=workgroup_count)
    kernel.location, kernel.kernel_source_lang = launch.location, launch.kernel_source_lang
    kernel.known_block_size = _get_constant_sizes(launch.block_size)
    kernel.known_grid_size = _get_constant_sizes(launch.grid_size)
    return kernel


def _replace_id_arguments(entry: Block, count: int, builder: Builder) -> None:
    """Replace the first `count` arguments by ops that read the same ids and sizes."""
    for index, argument in enumerate(entry.args[:count]):
        argument.replace_all_uses_with(builder.emit_value(_ID_OPS[index // 3]("xyz"[index % 3])))
    for argument in reversed(entry.args[:count]):
        entry.erase_arg(argument)


def _get_constant_sizes(sizes: gpu.Dim3) -> DenseArrayBase[IntegerType] | None:
    constants = [
        constant for size in sizes if (constant := get_constant_int(size)) is not None and 0 <= constant < 2**31
    ]
    return DenseArrayBase.from_list(i32, constants) if len(constants) == len(sizes) else None


def _copy_symbols(kernel: gpu.FuncOp, host_table: SymbolTable, device_table: SymbolTable) -> list[Operation]:
    shared = host_table.lookup(SHARED_GPU_MODULE)
    sources = [host_table.get_nested_table(shared), host_table] if isinstance(shared, gpu.ModuleOp) else [host_table]
    copies: list[Operation] = []
    worklist: list[Operation] = [kernel]
    while worklist:
        for _, reference in iter_symbol_uses(*worklist.pop().regions):
            if reference.nested_references.data or device_table.lookup(reference) is not None:
                continue
            if (definition := next(filter(None, (source.lookup(reference) for source in sources)), None)) is not None:
                device_table.insert(copy := definition.clone())
                copies.append(copy)
                worklist.append(copy)
    return copies
