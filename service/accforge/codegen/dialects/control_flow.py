"""The `scf` and `cf` dialects."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate, pairwise

from xdsl.dialects import cf, scf
from xdsl.ir import Operation, SSAValue

from accforge.codegen.emitter import OPS, Emitter
from accforge.codegen.escaping import to_string_literal
from accforge.codegen.integer_analysis import IntegerRange, get_signed_range
from accforge.codegen.scalars import as_signed, as_unsigned, format_integer_literal, get_bit_width, wrap_integer
from accforge.ir.builder import get_constant_int
from accforge.ir.dialects import gpu
from accforge.ir.interfaces import memory
from accforge.ir.walk import walk_ops

_MAX_U32_LOOP_BOUND = 2**31
_NO_UNROLL_ACCESS_COUNT = 5


def declare_results(out: Emitter, op: Operation) -> None:
    for result in op.results:
        out.declare_variable(result)


@OPS.register("scf.if")
def _emit_if(out: Emitter, op: scf.IfOp) -> None:
    declare_results(out, op)
    with out.open_braces(f"if ({out.get_expr(op.cond)})"):
        out.emit_region_into(op.true_region, op.results)
    if op.results or any(len(block.ops) > 1 for block in op.false_region.blocks):
        with out.open_braces("else"):
            out.emit_region_into(op.false_region, op.results)


def _format_clamped_u32(text: str, value_range: IntegerRange) -> str:
    """Clamp the expression `text` to [0, 2^31]. `value_range` may exceed only one of these bounds."""
    if value_range.low < 0:
        return f"({f'i32({text})' if get_signed_range(32).contains(value_range) else text} < 0 ? 0 : u32({text}))"
    return (
        f"u32({text})"
        if value_range.high <= _MAX_U32_LOOP_BOUND
        else f"({text} > {_MAX_U32_LOOP_BOUND}LL ? {_MAX_U32_LOOP_BOUND}u : u32({text}))"
    )


def _format_u32_loop_header(out: Emitter, counter: str, bounds: Sequence[SSAValue]) -> str | None:
    """Return a loop header with a `u32` counter, whose last step cannot overflow, or None if the bounds may exceed
    2^31.
    """
    start, stop, step = map(out.integer_analysis.get_range, bounds)
    if start.low < 0 or stop.high > _MAX_U32_LOOP_BOUND or step.low < 0:
        return None
    first, end, stride = map(_format_clamped_u32, out.get_exprs(bounds), (start, stop, step), strict=False)
    return f"for (u32 {counter} = {first}; {counter} < {end}; {counter} += {stride})"


def _should_disable_unrolling(variable: SSAValue, bounds: Sequence[SSAValue]) -> bool:
    """Unrolling with a dynamic step needs a division, and a vector loop with many accesses already has enough in
    flight.
    """
    if get_constant_int(bounds[2]) is None:
        return True
    loop = variable.owner.parent_op()
    if loop is None or not isinstance(bounds[0].owner, gpu.ThreadIdOp):
        return False
    return sum(map(_is_indexed_access, walk_ops(loop))) >= _NO_UNROLL_ACCESS_COUNT


def _is_indexed_access(op: Operation) -> bool:
    access = memory.get_element_access(op) or memory.get_address_derivation(op)
    return access is not None and bool(access.indices)


@contextmanager
def _open_counted_loop(
    out: Emitter, variable: SSAValue, bounds: Sequence[SSAValue], is_unsigned: bool
) -> Iterator[None]:
    """Emit a loop whose counter is wide enough for the last step, which may overflow the type of `variable`."""
    type_ = variable.type
    start, stop, step = ((as_unsigned if is_unsigned else as_signed)(type_, text) for text in out.get_exprs(bounds))
    counter = out.create_name(variable.name_hint)
    no_unroll = _should_disable_unrolling(variable, bounds)
    # With a 64-bit counter the CUDA compiler sets up a pointer for each array, which helps only in an unrolled loop.
    u32_header = (
        _format_u32_loop_header(out, counter, bounds)
        if not is_unsigned and (no_unroll or get_constant_int(bounds[2]) == 1)
        else None
    )
    i64_header = f"for ({'u64' if is_unsigned else 'i64'} {counter} = {start}; {counter} < {stop}; {counter} += {step})"
    with (
        out.open_braces(("ACCFORGE_NO_UNROLL " if no_unroll else "") + (u32_header or i64_header)),
        out.open_allocation_scope(),
    ):
        if get_bit_width(type_) == 64 and not is_unsigned and not u32_header:
            out.bind_expr(variable, counter)
        else:
            out.define_value(variable, wrap_integer(type_, counter))
        yield


@OPS.register("scf.for")
def _emit_for(out: Emitter, op: scf.ForOp) -> None:
    variable, *iter_args = op.body.block.args
    for result, argument, initial in zip(op.results, iter_args, op.iter_args, strict=True):
        out.bind_expr(argument, out.declare_variable(result, out.get_expr(initial)))
    with _open_counted_loop(out, variable, op.operands[:3], op.get_attr_or_prop("unsignedCmp") is not None):
        out.emit_region_into(op.body, op.results)


@OPS.register("scf.parallel")
def _emit_parallel(out: Emitter, op: scf.ParallelOp) -> None:
    """Emit sequential loops: earlier passes have already distributed the iterations over threads."""

    def emit_reduction(terminator: Operation) -> None:
        for result, operand, combiner in zip(op.results, terminator.operands, terminator.regions, strict=True):
            for argument, source in zip(combiner.block.args, (result, operand), strict=True):
                out.define_value(argument, out.get_expr(source))
            out.emit_region_into(combiner, [result])

    for result, initial in zip(op.results, op.initVals, strict=True):
        out.declare_variable(result, out.get_expr(initial))
    with ExitStack() as loops:
        for variable, *bounds in zip(op.body.block.args, op.lowerBound, op.upperBound, op.step, strict=True):
            loops.enter_context(_open_counted_loop(out, variable, bounds, is_unsigned=False))
        out.emit_region(op.body, emit_reduction)


@OPS.register("scf.while")
def _emit_while(out: Emitter, op: scf.WhileOp) -> None:
    def emit_condition(terminator: Operation) -> None:
        condition, *forwarded = out.get_exprs(terminator.operands)
        out.emit_assignments(op.results, forwarded)
        out.emit_line(f"if (!{condition}) break;")

    iter_args = op.before_region.block.args
    for argument, initial in zip(iter_args, op.operands, strict=True):
        out.declare_variable(argument, out.get_expr(initial))
    for result, argument in zip(op.results, op.after_region.block.args, strict=True):
        out.bind_expr(argument, out.declare_variable(result))
    with out.open_braces("while (true)"):
        out.emit_region(op.before_region, emit_condition)
        out.emit_region_into(op.after_region, iter_args)


@OPS.register("scf.index_switch")
def _emit_index_switch(out: Emitter, op: scf.IndexSwitchOp) -> None:
    declare_results(out, op)
    labels = [f"case {format_integer_literal(op.arg.type, case_value)}:" for case_value in op.cases.get_values()]
    with out.open_braces(f"switch ({out.get_expr(op.arg)})"):
        for label, region in zip([*labels, "default:"], [*op.case_regions, op.default_region], strict=True):
            with out.open_braces(label, " break;"):
                out.emit_region_into(region, op.results)


@OPS.register("scf.execute_region")
def _emit_execute_region(out: Emitter, op: Operation) -> None:
    declare_results(out, op)
    with out.open_braces():
        out.emit_region_into(op.regions[0], op.results)


@OPS.register("memref.alloca_scope")
def _emit_alloca_scope(out: Emitter, op: Operation) -> None:
    declare_results(out, op)
    with out.open_braces(), out.open_allocation_scope():
        out.emit_region_into(op.regions[0], op.results)


@OPS.register("cf.br")
def _emit_branch(out: Emitter, op: cf.BranchOp) -> None:
    out.emit_jump(op.successor, op.arguments)


@OPS.register("cf.cond_br")
def _emit_cond_branch(out: Emitter, op: cf.ConditionalBranchOp) -> None:
    with out.open_braces(f"if ({out.get_expr(op.cond)})"):
        out.emit_jump(op.then_block, op.then_arguments)
    out.emit_jump(op.else_block, op.else_arguments)


@OPS.register("cf.switch")
def _emit_switch(out: Emitter, op: cf.SwitchOp) -> None:
    case_values = () if op.case_values is None else op.case_values.get_values()
    segments = pairwise(accumulate(op.case_operand_segments.get_values(), initial=0))
    for case_value, target, (start, stop) in zip(case_values, op.case_blocks, segments, strict=False):
        with out.open_braces(
            f"if ({out.get_expr(op.flag)} == {format_integer_literal(op.flag.type, int(case_value))})"
        ):
            out.emit_jump(target, op.case_operands[start:stop])
    out.emit_jump(op.default_block, op.default_operands)


@OPS.register("cf.assert")
def _emit_assert(out: Emitter, op: cf.AssertOp) -> None:
    out.emit_line(f"if (!{out.get_expr(op.arg)}) ACCFORGE_FAIL({to_string_literal(op.msg.data)});")
