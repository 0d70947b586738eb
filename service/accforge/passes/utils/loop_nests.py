"""Merge the loops that the clauses of an `acc.loop` are associated with into that op."""

from collections.abc import Callable

from xdsl.dialects import acc, arith, scf
from xdsl.dialects.acc import DeviceType, LoopParMode
from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.loops import (
    get_collapse_count,
    get_inclusive_upper_bounds,
    get_loop_levels,
    get_loop_mode,
    get_tile_sizes,
    set_inclusive_upper_bounds,
)
from accforge.ir.dialects.acc.segments import extend_segment, get_segment
from accforge.ir.interfaces.memory import NO_EFFECTS, get_memory_effects
from accforge.passes.utils.region_utils import erase_op, move_ops

_MAY_TRAP = (arith.DivSIOp, arith.DivUIOp, arith.RemSIOp, arith.RemUIOp, arith.CeilDivSIOp, arith.FloorDivSIOp)
_CLAUSE_OPS = (acc.PrivateOp, acc.FirstprivateOp, acc.DataBoundsOp)


def collapse_associated_loops(loop: acc.LoopOp, device_type: DeviceType) -> None:
    """Merge into `loop` the tightly nested `acc.loop` or `scf.for` ops that `collapse` or `tile` cover.

    A loop without `control` takes over the loop that it holds. Where the nest is not tight or not rectangular,
    the inner loop stays as it is, which is still correct.
    """
    depth = max(get_collapse_count(loop, device_type) or 1, len(get_tile_sizes(loop, device_type)))
    while len(loop.step) < depth and (inner := find_collapsible_inner_loop(loop, device_type)) is not None:
        hoisted = _find_hoistable_ops(loop, inner)
        if hoisted is None:
            return
        move_ops(hoisted, Builder.before(loop))
        _merge_inner_loop(loop, inner)


def collapse_rectangular_loop(
    loop: acc.LoopOp, inner: acc.LoopOp, is_invariant_load: Callable[[Operation], bool]
) -> bool:
    """Merge `inner` into `loop` if its bounds can be computed ahead of both. Other code then runs in each iteration."""
    hoisted = []
    varying: set[SSAValue] = {*loop.region.block.args, *loop.private_operands}
    for op in list(loop.region.block.ops)[:-2]:
        is_pure = isinstance(op, _CLAUSE_OPS) or (
            get_memory_effects(op) == NO_EFFECTS and not isinstance(op, _MAY_TRAP)
        )
        if varying.isdisjoint(op.operands) and (is_pure or is_invariant_load(op)):
            hoisted.append(op)
        else:
            varying.update(op.results)
    if not varying.isdisjoint(inner.operands):
        return False
    move_ops(hoisted, Builder.before(loop))
    _merge_inner_loop(loop, inner)
    return True


def find_collapsible_inner_loop(loop: acc.LoopOp, device_type: DeviceType) -> acc.LoopOp | scf.ForOp | None:
    """Return the loop at the end of the body of `loop`, unless its own clauses prevent merging."""
    if loop.unstructured or loop.results or len(loop.region.blocks) != 1:
        return None
    last = loop.region.block.last_op
    inner = last and last.prev_op
    if isinstance(inner, scf.ForOp):
        return None if inner.results or "unsignedCmp" in inner.properties else inner
    if not isinstance(inner, acc.LoopOp) or not inner.step or len(inner.region.blocks) != 1:
        return None
    has_conflicting_clauses = (
        get_loop_levels(inner, device_type)
        or (
            get_loop_mode(inner, device_type) is LoopParMode.SEQ
            and get_loop_mode(loop, device_type) is not LoopParMode.SEQ
        )
        or inner.tile_operands
        or inner.reduction_operands
    )
    return None if has_conflicting_clauses or inner.results else inner


def _find_hoistable_ops(loop: acc.LoopOp, inner: Operation) -> list[Operation] | None:
    """Return the ops to hoist out of `loop`, or None if the operands of `inner` vary or intervening code has side
    effects.
    """
    body = loop.region.block
    varying: set[SSAValue] = {*body.args, *loop.private_operands, *loop.firstprivate_operands, *loop.reduction_operands}
    hoisted = []
    for op in list(body.ops)[:-2]:
        if not loop.step and _is_read_only(op) and not varying.intersection(op.operands):
            hoisted.append(op)  # In a container-like loop, the ops before the inner loop run once.
        elif op.regions or not (isinstance(op, _CLAUSE_OPS) or get_memory_effects(op) == NO_EFFECTS):
            return None
        elif isinstance(op, _MAY_TRAP) or varying.intersection(op.operands):
            varying.update(op.results)
        else:
            hoisted.append(op)
    return None if varying.intersection(inner.operands) else hoisted


def _is_read_only(op: Operation) -> bool:
    memory_effects = None if op.regions else get_memory_effects(op)
    return memory_effects is not None and not (
        memory_effects.writes or memory_effects.frees or memory_effects.allocates
    )


def _merge_inner_loop(loop: acc.LoopOp, inner: acc.LoopOp | scf.ForOp) -> None:
    inclusive = get_inclusive_upper_bounds(loop)
    if isinstance(inner, scf.ForOp):
        inclusive += (False,)
        for name, value in zip(("lowerbound", "upperbound", "step"), inner.operands, strict=True):
            extend_segment(loop, name, [value])
    else:
        inclusive += get_inclusive_upper_bounds(inner)
        for name in ("lowerbound", "upperbound", "step", "private_operands", "firstprivate_operands", "cache_operands"):
            extend_segment(loop, name, get_segment(inner, name))
    if any(inclusive):
        set_inclusive_upper_bounds(loop, inclusive)
    else:
        loop.properties.pop("inclusiveUpperbound", None)
    body, inner_body = loop.region.block, inner.regions[0].block
    for variable in inner_body.args:
        variable.replace_all_uses_with(body.insert_arg(variable.type, len(body.args)))
    move_ops(list(inner_body.ops)[:-1], Builder.before(inner))
    erase_op(inner)
