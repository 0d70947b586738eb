"""Make an `acc.loop` of each DO loop that flang left as a `fir.do_loop` in a compute construct.

flang does that itself, unless it is given `-openacc-do-loop-to-acc-loop=false`. Only with that option does it take a
`kernels` construct that has a jump in a loop.
"""

from xdsl.dialects import acc, arith
from xdsl.dialects.acc import LoopParMode
from xdsl.ir import Operation, Region, SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.entities import get_source_name
from accforge.analysis.liveness import ScalarLiveness
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import find_storage
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.loops import set_inclusive_upper_bounds, set_loop_mode
from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.dialects.fir.control_ops import DoLoop
from accforge.ir.dialects.fir.memory_ops import Load
from accforge.ir.dialects.fir.value_ops import Convert
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.walk import find_ops
from accforge.passes.utils.index_math import IndexBuilder
from accforge.passes.utils.redirect_uses import redirect_uses_to_copy
from accforge.passes.utils.region_utils import erase_op


def raise_do_loops(root: Operation, callees: CalleeResolver) -> None:
    for construct in find_ops(root, ComputeConstruct):
        for loop in find_ops(construct, DoLoop):
            if (variable := _match_do_variable(loop)) is not None:
                _raise_do_loop(loop, variable, construct, MemoryAccessAnalysis(callees))


def _match_do_variable(loop: DoLoop) -> SSAValue | None:
    """The loop carries the variable's value, and stores it at the start of each iteration and after the last."""
    body = loop.regions[0].block
    if len(loop.results) != 1 or len(body.args) != 2 or body.first_op is None or loop.next_op is None:
        return None
    first, final = memory.get_element_access(body.first_op), memory.get_element_access(loop.next_op)
    if not (first and final and first.value is body.args[1] and final.value is loop.results[0]):
        return None
    is_canonical = body.args[0].first_use is None and body.args[1].has_one_use() and loop.results[0].has_one_use()
    return first.address if is_canonical and first.address is final.address else None


def _raise_do_loop(
    do_loop: DoLoop, variable: SSAValue, construct: Operation, access_analysis: MemoryAccessAnalysis
) -> None:
    body, type_, model = do_loop.regions[0].block, do_loop.results[0].type, get_variable_model(variable.type)
    final_store, terminator = do_loop.next_op, body.last_op
    assert final_store is not None and terminator is not None and model is not None
    erase_op(final_store)
    is_read_later = ScalarLiveness(find_storage(variable), access_analysis).is_read_after(do_loop, construct)
    builder = Builder.before(do_loop)
    lower, upper, step = (_narrow_bound(builder, bound, do_loop.results[0]) for bound in do_loop.operands[:3])
    _drop_increment(terminator)
    body.erase_arg(body.args[0])
    region = Region(do_loop.regions[0].detach_block(body))
    loop = builder.insert(acc.LoopOp(region=region, lowerbound=[lower], upperbound=[upper], step=[step]))
    set_inclusive_upper_bounds(loop, [True])
    set_loop_mode(loop, LoopParMode.AUTO if isinstance(construct, acc.KernelsOp) else LoopParMode.SEQ)
    private_variable = model.allocate_like(Builder.at_start(body, loop.location), variable, get_source_name(variable))
    redirect_uses_to_copy(loop, find_storage(variable), private_variable)
    if is_read_later:
        math = IndexBuilder(builder)
        trip_count = math.emit_max(math.emit_trip_count(lower, upper, step, inclusive=True), 0)
        final = math.materialize(math.add(lower, math.multiply(trip_count, step)))
        model.emit_store(builder, builder.cast_integer(final, type_), variable)
    erase_op(do_loop)


def _narrow_bound(builder: Builder, bound: SSAValue, prototype: SSAValue) -> SSAValue:
    if isinstance(cast := bound.owner, Convert) and cast.value.type == prototype.type:
        return cast.value
    return emit_convert(builder, bound, prototype.type)


def _drop_increment(terminator: Operation) -> None:
    increment = terminator.operands[0].owner
    Builder.before(terminator).insert(acc.YieldOp())
    erase_op(terminator)
    if isinstance(increment, arith.AddiOp):
        for op in (increment, increment.lhs.owner, increment.rhs.owner):
            if isinstance(op, arith.AddiOp | Load | Convert) and op.results[0].first_use is None:
                erase_op(op)
