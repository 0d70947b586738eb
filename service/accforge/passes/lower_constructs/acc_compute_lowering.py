"""Separate a compute construct's data environment from its device code (OpenACC 3.3, sections 2.5 and 2.9).

acc.parallel num_gangs({%g}) dataOperands(%d) {      acc.kernel_environment dataOperands(%d) {
  acc.loop gang control(%i) = ... {                    %w = acc.par_width %g {par_dim = block_x}
    ...                                         =>     acc.compute_region launch(%b = %w) ins(%a = %d) {
  } independent                                          scf.parallel (%n) = (%c0) to (%count) step (%c1) {
}                                                          ...
                                                         } {acc.par_dims = #acc<par_dims[block_x]>}
                                                       }
                                                     }

independent loop               scf.parallel, with the dimensions of its levels
seq, or under one thread       scf.parallel, marked `sequential`
auto                           one scf.for over all its iterations
in host code                   a nest of scf.for
without `control`              scf.execute_region
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType, LoopParMode
from xdsl.dialects.builtin import IntAttr, UnitAttr
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.traits import ConstantLike

from accforge.analysis.gpu_dims import (
    VECTOR_DIM,
    WORKER_DIM,
    find_device_scope,
    get_constant_through_casts,
    get_gang_dim,
    get_launch_sizes,
    get_loop_dims,
    has_one_thread,
)
from accforge.analysis.live_in import collect_live_in_values
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc import ChunkSizeAttr, ComputeRegionOp, ParDim, ParWidthOp, set_par_dims
from accforge.ir.dialects.acc.attributes import CHUNK_SIZE, UNSTRUCTURED_INDEPENDENT_LOOP
from accforge.ir.dialects.acc.clauses import create_kernel_environment
from accforge.ir.dialects.acc.loops import get_loop_levels, get_loop_mode
from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.symbols import SymbolTableCollection
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils import scf_loops
from accforge.passes.utils.if_clause import is_conditional, split_on_condition
from accforge.passes.utils.index_math import Index, IndexBuilder
from accforge.passes.utils.loop_nests import collapse_associated_loops
from accforge.passes.utils.recipes import RecipeUser, materialize_for_device, materialize_for_one_thread
from accforge.passes.utils.region_utils import erase_op, erase_unused_definitions, inline_region, remap_operands


@dataclass(frozen=True)
class ComputeLowering(Pass):
    """Lower compute constructs to acc.compute_region, and acc.loop to scf loops."""

    name = "acc-compute-lowering"
    anchor = "func.func"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")
    exact_variables: bool = define_option(
        False, "Narrow loop variables with `arith.trunci overflow<nsw>`, since they fit."
    )

    def run(self, op: Operation, report: PassReport) -> None:
        users = find_ops(op, RecipeUser)
        for loop in users:
            if isinstance(loop, acc.LoopOp) and loop.parent is not None:
                collapse_associated_loops(loop, self.device_type)
        users = [user for user in users if user.parent is not None]
        self._lower_remaining_clauses(users)
        constructs = [user for user in users if isinstance(user, ComputeConstruct)]
        sizes = [self._get_launch_sizes(construct) for construct in constructs]
        for loop in reversed(users):
            if isinstance(loop, acc.LoopOp):
                self._lower_loop(loop, report)
        for construct, widths in reversed(list(zip(constructs, sizes, strict=True))):
            self._lower_construct(construct, widths)

    def _lower_remaining_clauses(self, users: list[RecipeUser]) -> None:
        """Lower the conditions and recipes that earlier passes left, because the new ops cannot represent them."""
        symbols = SymbolTableCollection()
        for user in reversed(users):
            if not isinstance(user, acc.LoopOp) and is_conditional(user):
                split_on_condition(user, symbols)
        for user in reversed(users):
            if isinstance(user, acc.LoopOp) and find_device_scope(user) is None:
                materialize_for_one_thread(user, symbols)
            else:
                materialize_for_device(user, symbols, self.device_type)

    def _get_launch_sizes(self, construct: ComputeConstruct) -> dict[ParDim, Index | None]:
        if has_one_thread(construct, self.device_type):
            return {ParDim.SEQUENTIAL: None}
        sizes: dict[ParDim, Index | None] = {**get_launch_sizes(construct, self.device_type)}
        if isinstance(construct, acc.KernelsOp):
            # In a kernels construct, a loop may specify the launch sizes. They affect performance only.
            for loop in find_ops(construct, acc.LoopOp):
                levels = get_loop_levels(loop, self.device_type)
                dims = (get_gang_dim(loop, levels.gang_dim), WORKER_DIM, VECTOR_DIM)
                for dim, size in zip(dims, (levels.gang_num, levels.worker_num, levels.vector_length), strict=True):
                    if size is not None and (constant := get_constant_through_casts(size)) is not None:
                        sizes.setdefault(dim, constant)
        return sizes

    def _lower_loop(self, loop: acc.LoopOp, report: PassReport) -> None:
        is_on_device = find_device_scope(loop) is not None
        dims = get_loop_dims(loop, self.device_type)
        is_sequential = dims == [ParDim.SEQUENTIAL]
        is_independent = get_loop_mode(loop, self.device_type) is LoopParMode.INDEPENDENT
        if not scf_loops.is_counted(loop):
            region = scf_loops.convert_to_execute_region(loop)
            if is_on_device and is_independent and not is_sequential:
                region.attributes[UNSTRUCTURED_INDEPENDENT_LOOP] = UnitAttr()
                report.emit_remark(region, "This independent loop has no trip count, so it is not spread over threads")
            return
        if not is_on_device:
            scf_loops.convert_to_nested_for(loop)
            return
        gang_static = get_loop_levels(loop, self.device_type).gang_static
        chunk_size = None if gang_static is None or is_sequential else get_constant_through_casts(gang_static)
        if is_independent or is_sequential:
            lowered = scf_loops.convert_to_parallel(loop, exact_variables=self.exact_variables)
        else:
            lowered = scf_loops.convert_to_flat_for(loop)
        if dims:
            set_par_dims(lowered, dims)
        if chunk_size is not None:
            lowered.attributes[CHUNK_SIZE] = ChunkSizeAttr(IntAttr(chunk_size))

    def _lower_construct(self, construct: ComputeConstruct, sizes: dict[ParDim, Index | None]) -> None:
        math = IndexBuilder(Builder.before(construct))
        widths = [ParWidthOp(dim, None if size is None else math.materialize(size)) for dim, size in sizes.items()]
        environment = math.builder.insert(create_kernel_environment(construct, self.device_type))
        builder = Builder.at_end(environment.region.block, construct.location)

        live_ins = collect_live_in_values(construct.region)
        constants = {value: value.op for value in live_ins if isinstance(value, OpResult) and _is_constant(value.op)}
        inputs = [value for value in live_ins if value not in constants]
        region = builder.insert(ComputeRegionOp([width.results[0] for width in widths], inputs, construct.name))
        for width in widths:
            Builder.before(region).insert(width)

        body = Builder.at_end(region.body, construct.location)
        value_mapping: dict[SSAValue, SSAValue] = dict(zip(inputs, region.body.args[len(widths) :], strict=True))
        for constant in constants.values():
            body.insert(constant.clone(value_mapping))
        remap_operands(walk_ops(construct.region), value_mapping)
        inline_region(construct.region, construct, (), body)
        body.insert(acc.YieldOp())
        erase_op(construct)
        erase_unused_definitions(constants)


def _is_constant(op: Operation) -> bool:
    return not op.operands and op.has_trait(ConstantLike, value_if_unregistered=False)
