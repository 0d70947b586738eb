"""Make the `scf` loops of a `kernels` region candidates for parallelization (OpenACC 3.3, section 2.5.3).

    acc.kernels {                                acc.kernels {
      scf.for %i = %c0 to %n step %c1 {    =>      acc.loop control(%i) = (%c0) to (%n) step (%c1) {
        ...                                          ...
      }                                            } auto_
    }                                            }

An `scf.parallel` becomes `independent`. The numeric `iter_args` of an outermost `scf.for` are demoted to memory, for
`acc-find-reductions`. An `scf` loop inside a parallel `acc.loop` stays sequential in its thread.
"""

from dataclasses import dataclass

from xdsl.dialects import acc, scf
from xdsl.dialects.acc import DeviceType, LoopParMode
from xdsl.ir import Operation, Region

from accforge.analysis.loop_tree import find_device_scopes
from accforge.analysis.storage import is_number
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc import get_par_dims
from accforge.ir.dialects.acc.loops import get_loop_mode, set_loop_mode
from accforge.ir.op_utils import iter_child_ops
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.parallelize.host_transfer import allocate_variable
from accforge.passes.utils.loop_nests import collapse_associated_loops
from accforge.passes.utils.region_utils import erase_op


@dataclass(frozen=True)
class AdoptLoops(Pass):
    """Make an `acc.loop` of each `scf.for` and `scf.parallel` in `kernels`."""

    name = "acc-adopt-loops"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")

    def run(self, op: Operation, report: PassReport) -> None:
        for construct in find_device_scopes(op):
            if isinstance(construct, acc.KernelsOp):
                self._convert_nested_loops(construct, report)

    def _convert_nested_loops(self, parent: Operation, report: PassReport) -> None:
        for op in list(iter_child_ops(parent)):
            if isinstance(op, acc.LoopOp):
                collapse_associated_loops(op, self.device_type)
                if not op.step or get_loop_mode(op, self.device_type) is not LoopParMode.SEQ:
                    continue
            self._convert_nested_loops(op, report)
            if not isinstance(op, scf.ForOp | scf.ParallelOp) or get_par_dims(op) is not None:
                continue
            if "unsignedCmp" in op.properties:
                report.emit_remark(op, "Loop stays sequential: its bounds are unsigned")
            elif not op.results:
                _convert_to_acc_loop(op)
            elif isinstance(op, scf.ForOp) and isinstance(parent, acc.KernelsOp) and all(map(is_number, op.results)):
                _demote_iter_args_to_memory(op)
                _convert_to_acc_loop(op)
            else:
                report.emit_remark(op, "Loop stays sequential: it carries values from one iteration to the next")


def _demote_iter_args_to_memory(loop: scf.ForOp) -> None:
    """Pass the loop-carried values through memory. The `iter_args` block arguments and the results become unused."""
    body = loop.body.block
    assert body.last_op is not None
    before_builder, after_builder = Builder.before(loop), Builder.after(loop)
    end_builder = Builder.before(body.last_op)
    for init_value, iter_arg, result in zip(loop.iter_args, body.args[1:], loop.results, strict=True):
        variable, model = allocate_variable(before_builder, init_value.type)
        model.emit_store(before_builder, init_value, variable)
        iter_arg.replace_all_uses_with(model.emit_load(Builder.at_start(body, loop.location), variable))
        model.emit_store(end_builder, body.last_op.operands[result.index], variable)
        result.replace_all_uses_with(model.emit_load(after_builder, variable))


def _convert_to_acc_loop(scf_loop: scf.ForOp | scf.ParallelOp) -> None:
    if isinstance(scf_loop, scf.ForOp):
        lower, upper, step, mode = [scf_loop.lb], [scf_loop.ub], [scf_loop.step], LoopParMode.AUTO
    else:
        lower, upper, step, mode = (
            list(scf_loop.lowerBound),
            list(scf_loop.upperBound),
            list(scf_loop.step),
            LoopParMode.INDEPENDENT,
        )
    body = scf_loop.body.detach_block(0)
    terminator = body.last_op
    assert terminator is not None
    Builder.before(terminator).insert(acc.YieldOp())
    erase_op(terminator)
    for iter_arg in body.args[len(step) :]:
        body.erase_arg(iter_arg)
    loop = Builder.before(scf_loop).insert(
        acc.LoopOp(region=Region(body), lowerbound=lower, upperbound=upper, step=step)
    )
    set_loop_mode(loop, mode)
    erase_op(scf_loop)
