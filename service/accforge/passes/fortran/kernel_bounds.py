"""A kernel that needs only the bounds of an array gets those as numbers.

That is the case for `private(t)` with an automatic or allocatable array, whose data is not on the device at all.
"""

from collections.abc import Iterator

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from accforge.ir.builder import Builder, get_constant_int
from accforge.ir.dialects.acc import ComputeRegionOp, KernelEnvironmentOp
from accforge.ir.dialects.acc.segments import get_segment, set_segment
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import BoxDims
from accforge.ir.dialects.fir.memory_ops import Load
from accforge.ir.dialects.fir.variables import emit_box_dimensions
from accforge.passes.fortran.hlfir.lowering import erase_op, replace_op
from accforge.passes.fortran.hlfir.views import get_host_value


def pass_bounds_by_value(kernel: ComputeRegionOp) -> None:
    launch_site = parent if isinstance(parent := kernel.parent_op(), KernelEnvironmentOp) else kernel
    for argument in kernel.body.args:
        box = kernel.get_operand(argument)
        queries = _find_bound_queries(argument)
        if not queries or get_host_value(box) is not None:
            continue
        owner = box.owner
        host_builder = Builder.at_start(owner, kernel.location) if isinstance(owner, Block) else Builder.after(owner)
        if t.is_descriptor_reference(box.type):
            host_builder = Builder.before(launch_site)
            box = host_builder.emit_value(Load.from_address(box))
        dimensions = emit_box_dimensions(host_builder, box)
        bound_arguments = {
            axis: [*map(kernel.append_input_arg, dimensions[axis])] for axis in sorted(set(queries.values()))
        }
        for query, axis in queries.items():
            replace_op(query, *bound_arguments[axis])
        for load in [use.operation for use in argument.uses]:
            erase_op(load)
        inputs = list(get_segment(kernel, "input_args"))
        del inputs[argument.index - (len(kernel.body.args) - len(inputs))]
        set_segment(kernel, "input_args", inputs)
        kernel.body.erase_arg(argument)


def _find_bound_queries(argument: BlockArgument) -> dict[BoxDims, int]:
    """The ops that ask for a dimension of the box, each with its axis. Empty if the box has any other use."""
    queries = {}
    for user in _iter_box_users(argument):
        axis = get_constant_int(user.dim) if isinstance(user, BoxDims) else None
        if not isinstance(user, BoxDims) or axis is None or not 0 <= axis < len(t.get_extents(argument.type)):
            return {}
        queries[user] = axis
    return queries


def _iter_box_users(box: SSAValue) -> Iterator[Operation]:
    for use in box.uses:
        yield from _iter_box_users(use.operation.result) if isinstance(use.operation, Load) else (use.operation,)
