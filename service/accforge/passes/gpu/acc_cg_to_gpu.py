"""Turn compute regions into `gpu.launch`, or, in a routine, into plain device code (OpenACC 3.3, section 1.2).

    %w = acc.par_width %n {par_dim = thread_x}            gpu.launch blocks(...) threads(%tx, ...) in (%n, ...) {
    acc.compute_region launch(%lanes = %w) {                ... %tx ...
      scf.parallel (%t) = (%c0) to (%lanes) ... {    =>     gpu.terminator
        ... %t ...                                        }
      } {acc.par_dims = [thread_x]}
    }

The variable of a loop that has one iteration for each block or thread becomes the id. Any other loop gets a stride.
Private storage, predicate regions and reductions are lowered, with the barriers that they need.
"""

from dataclasses import dataclass
from functools import partial

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.ir import Operation, SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.gpu_dims import GANG_DIMS
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.thread_groups import THREAD_DIMS, WARP_SIZE, find_compute_regions, is_routine_region
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import CompileError, create_diagnostic, create_input_error, create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc import (
    ComputeRegionOp,
    GpuSharedMemoryOp,
    ParDim,
    PrivatizeOp,
    UnwrapPrivateOp,
)
from accforge.ir.walk import find_ops
from accforge.passes.gpu.gpu_primitives import emit_launch_width
from accforge.passes.gpu.loop_mapping import Owner, get_dimension_id, map_loops
from accforge.passes.gpu.upstream.lowering import UnplacedOp, inline_reduction_inits, lower_unplaced_ops
from accforge.passes.gpu.upstream.threads import align_workers
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.region_utils import erase_op, inline_region, replace_op


@dataclass(frozen=True)
class CgToGpu(Pass):
    """Lower acc.compute_region and the ops inside it to the gpu dialect."""

    name = "acc-cg-to-gpu"
    anchor = None

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")
    max_workgroup_shared_memory: int = define_option(49152, "The bytes of shared memory that a block may use.")
    max_thread_private_stack: int = define_option(
        16384, "A thread's private variable of this many bytes goes on the heap."
    )
    subgroup_size: int = define_option(WARP_SIZE, "The threads in a warp. Only 32 is supported.")
    source_lang: gpu.KernelSourceLang | None = define_option(None, "The kernelSourceLang to mark each launch with.")
    gpu_module: str = define_option("", "The gpu.module that kernels go to, where a region names none.")
    placed: bool = define_option(
        False, "Earlier passes have placed loops, storage, barriers and reductions, as in acc-to-gpu."
    )

    def run(self, op: Operation, report: PassReport) -> None:
        if self.device_type in (DeviceType.HOST, DeviceType.MULTICORE):
            raise create_input_error(op, f"acc-cg-to-gpu needs a GPU device type, got '{self.device_type.value}'")
        if self.subgroup_size != WARP_SIZE:
            raise create_unsupported_error(op, f"not yet implemented: a subgroup size other than {WARP_SIZE}")
        access_analysis = MemoryAccessAnalysis(CalleeResolver(self.device_type))
        for region in find_compute_regions(op):
            widths = list(region.widths)
            if not self.placed:
                inline_reduction_inits(region, access_analysis)
                align_workers(region, access_analysis)
            widths += region.widths
            self._lower_region(region, access_analysis, report)
            for width in dict.fromkeys(widths):
                if width.results[0].first_use is None and width.parent is not None:
                    width.parent.erase_op(width)

    def _lower_region(self, region: ComputeRegionOp, access_analysis: MemoryAccessAnalysis, report: PassReport) -> None:
        function = region.parent_op()
        launch = None if is_routine_region(region) else self._create_launch(region)
        owner = launch or (function if isinstance(function, gpu.FuncOp) else None)
        for op in find_ops(region, acc.CacheOp | UnwrapPrivateOp):
            if isinstance(op, acc.CacheOp):
                replace_op(op, [op.var])  # only a hint; the hardware cache serves the same purpose
            else:
                raise create_unsupported_error(op, "not yet implemented: accessing the private copies of other threads")
        if self.placed and not find_ops(region, UnplacedOp):
            _add_workgroup_attributions(region, owner)
        else:
            try:
                lower_unplaced_ops(
                    region,
                    owner,
                    access_analysis,
                    report,
                    max_stack_bytes=self.max_thread_private_stack,
                    max_shared_bytes=self.max_workgroup_shared_memory,
                )
            except CompileError as error:
                message = f"failed to legalize operation '{region.name}' that was explicitly marked illegal"
                raise CompileError(
                    error.kind, *error.diagnostics, create_diagnostic(region, "error", message)
                ) from None
        map_loops(region, partial(get_dimension_id, owner), assume_loops_fit=self.placed)
        if launch is None:
            handles = [value.owner for value in dict.fromkeys(region.input_args)]
            replace_op(region, _inline_body(region, Builder.before(region)))
            for handle in handles:
                if isinstance(handle, PrivatizeOp) and handle.result.first_use is None:
                    erase_op(handle)
        else:
            body_builder = Builder.at_end(launch.body.block, region.location)
            _inline_body(region, body_builder)
            body_builder.insert(gpu.TerminatorOp())
            erase_op(region)

    def _create_launch(self, region: ComputeRegionOp) -> gpu.LaunchOp:
        if region.results:
            raise create_unsupported_error(
                region, f"a kernel cannot return values: '{region.name}' has {len(region.results)} result(s)"
            )
        builder = Builder.before(region)
        one = builder.emit_constant(1)
        sizes = [
            builder.cast_integer(region.get_known_width(dim) or one) for dim in (*GANG_DIMS, *reversed(THREAD_DIMS))
        ]
        names = (region.kernel_module_name, region.kernel_func_name)
        module, function = (None if name is None else name.root_reference.data for name in names)
        launch = gpu.LaunchOp(
            sizes[:3],
            sizes[3:],
            async_dependencies=[region.stream] if region.stream else [],
            is_async=region.stream is not None,
            module=module or self.gpu_module or None,
            function=function,
            source_lang=self.source_lang,
        )
        return builder.insert(launch)


def _add_workgroup_attributions(region: ComputeRegionOp, owner: Owner) -> None:
    for op in find_ops(region, GpuSharedMemoryOp):
        if owner and not op.dynamic_sizes and op.num_copies.value.data == 1:
            replace_op(op, [owner.add_workgroup_attribution(op.result.type)])


def _inline_body(region: ComputeRegionOp, builder: Builder) -> list[SSAValue]:
    """Inline the body of `region` at `builder` and return the yielded values."""
    sizes = [
        argument
        if argument.first_use is None
        else builder.emit_constant(1)
        if dim is ParDim.SEQUENTIAL
        else emit_launch_width(builder, dim)
        for dim, argument in zip(region.launch_dims, region.body.args, strict=False)
    ]
    return inline_region(region.region, region, [*sizes, *region.input_args], builder)
