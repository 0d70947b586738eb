"""Recognize a scalar that a loop only accumulates into, as in `s = s + x`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, nan

from xdsl.dialects import acc, arith
from xdsl.dialects import complex as complex_
from xdsl.dialects.acc import ReductionOpKind as Kind
from xdsl.dialects.builtin import AnyFloat, ComplexType, IndexType, IntegerType, SymbolRefAttr, i1
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from accforge.analysis.liveness import is_branch
from accforge.analysis.memory_access import MemoryAccess
from accforge.analysis.storage import find_storage
from accforge.ir.interfaces import memory
from accforge.ir.walk import walk_ops


@dataclass(frozen=True)
class ReductionOperator:
    kind: Kind
    build: Callable[[SSAValue, SSAValue], Operation]
    # For integers, an infinity stands for that end of the signed range.
    identity: float


_OPERATORS: dict[object, ReductionOperator] = {
    operator.build: operator
    for operator in (
        ReductionOperator(Kind.ADD, arith.AddiOp, 0),
        ReductionOperator(Kind.ADD, arith.AddfOp, -0.0),
        ReductionOperator(Kind.ADD, complex_.AddOp, -0.0),
        ReductionOperator(Kind.MUL, complex_.MulOp, 1),
        ReductionOperator(Kind.MUL, arith.MuliOp, 1),
        ReductionOperator(Kind.MUL, arith.MulfOp, 1),
        ReductionOperator(Kind.IAND, arith.AndIOp, -1),
        ReductionOperator(Kind.IOR, arith.OrIOp, 0),
        ReductionOperator(Kind.XOR, arith.XOrIOp, 0),
        ReductionOperator(Kind.MAX, arith.MaxSIOp, -inf),
        ReductionOperator(Kind.MAX, arith.MaxUIOp, 0),
        ReductionOperator(Kind.MAX, arith.MaximumfOp, -inf),
        ReductionOperator(Kind.MAX, arith.MaxnumfOp, nan),
        ReductionOperator(Kind.MIN, arith.MinSIOp, inf),
        ReductionOperator(Kind.MIN, arith.MinUIOp, -1),
        ReductionOperator(Kind.MIN, arith.MinimumfOp, inf),
        ReductionOperator(Kind.MIN, arith.MinnumfOp, nan),
    )
}
_SUBTRACTIONS: dict[object, object] = {arith.SubiOp: arith.AddiOp, arith.SubfOp: arith.AddfOp}
# What a `select` of the larger and of the smaller operand of a comparison amounts to.
_FLOAT_MAX_MIN = (ReductionOperator(Kind.MAX, arith.MaxnumfOp, -inf), ReductionOperator(Kind.MIN, arith.MinnumfOp, inf))
_SIGNED_MAX_MIN = (_OPERATORS[arith.MaxSIOp], _OPERATORS[arith.MinSIOp])
_UNSIGNED_MAX_MIN = (_OPERATORS[arith.MaxUIOp], _OPERATORS[arith.MinUIOp])


@dataclass(frozen=True)
class Accumulation:
    operator: ReductionOperator
    # The type that the operator works on.
    type: Attribute
    # For a front end's own boolean type: the casts to and from `i1`.
    casts: tuple[Operation, Operation] | None = None


def match_accumulation(group: Sequence[MemoryAccess]) -> Accumulation | SymbolRefAttr | None:
    """Match the accesses in `group` as an accumulation into one scalar: by an operator, or by the recipe of inner
    loops.
    """
    matches: list[Accumulation | SymbolRefAttr | None] = []
    for read, write in zip(group[::2], group[1::2], strict=False):
        if read.is_write or not write.is_write:
            return None
        if read.op is write.op:
            matches.append(_find_reduction_recipe(read))
        else:
            matches.append(
                (_match_update_chain if read.op.parent is write.op.parent else _match_conditional_min_max)(
                    read.op, write.op
                )
            )
    kinds = {candidate.operator if isinstance(candidate, Accumulation) else candidate for candidate in matches}
    return matches[0] if len(kinds) == 1 and len(group) % 2 == 0 else None


def is_commutative_atomic_update(accesses: Sequence[MemoryAccess]) -> bool:
    """Whether all `accesses` are atomic updates with the same operator, whose order is unobservable."""
    operators = {_match_atomic_operator(access.op) for access in accesses}
    return len(operators) == 1 and None not in operators


def find_binary_operator(operand: SSAValue, result: SSAValue) -> ReductionOperator | None:
    """The commutative operator by which `result` is computed from `operand`, which has no other use."""
    step = _match_next_update(operand)
    return step[0] if step is not None and step[1] is result and type(result.owner) not in _SUBTRACTIONS else None


def _match_atomic_operator(op: Operation) -> ReductionOperator | None:
    if not isinstance(op, acc.AtomicUpdateOp) or isinstance(op.parent_op(), acc.AtomicCaptureOp):
        return None
    step = _match_next_update(op.region.block.args[0])
    return step[0] if step is not None and _get_users(step[1]) == [op.region.block.last_op] else None


def _find_reduction_recipe(access: MemoryAccess) -> SymbolRefAttr | None:
    clauses = (
        (candidate.owner for candidate in access.op.reduction_operands) if isinstance(access.op, acc.LoopOp) else ()
    )
    matching_clauses = (
        candidate
        for candidate in clauses
        if isinstance(candidate, acc.ReductionOp) and find_storage(candidate.var) == access.storage
    )
    return next((clause.recipe for clause in matching_clauses), None)


def _match_update_chain(load: Operation, store: Operation) -> Accumulation | None:
    load_access, store_access = memory.get_element_access(load), memory.get_element_access(store)
    if load_access is None or store_access is None or _get_users(store_access.value) != [store]:
        return None
    value, result, casts = load_access.value, store_access.value, None
    if not isinstance(value.type, IntegerType | IndexType | AnyFloat | ComplexType):
        users, result_cast = _get_users(value), result.owner
        if (
            len(users) != 1
            or not isinstance(result_cast, Operation)
            or not (_is_cast(users[0]) and _is_cast(result_cast))
        ):
            return None
        value, result, casts = users[0].results[0], result_cast.operands[0], (users[0], result_cast)
        if value.type != i1 or _get_users(result) != [result_cast]:
            return None
    operators, type_ = set[ReductionOperator](), value.type
    while value is not result:
        if (step := _match_next_update(value)) is None:
            return None
        operator, value = step
        operators.add(operator)
    return Accumulation(operators.pop(), type_, casts) if len(operators) == 1 else None


def _match_next_update(value: SSAValue) -> tuple[ReductionOperator, SSAValue] | None:
    """Return the only operator applied to the accumulator `value`, and its result."""
    users = _get_users(value)
    if len(users) == 1:
        op = users[0]
        kind = _SUBTRACTIONS.get(type(op), type(op)) if op.operands[0] is value else type(op)
        return (_OPERATORS[kind], op.results[0]) if kind in _OPERATORS else None
    select = next((op for op in users if isinstance(op, arith.SelectOp)), None)
    if select is None or len(users) != 2 or (comparison := select.cond.owner) not in users:
        return None
    assert isinstance(comparison, Operation)
    selects_operands = set(comparison.operands) == {select.lhs, select.rhs} and _get_users(select.cond) == [select]
    operator = _match_min_max(comparison, select.lhs) if selects_operands else None
    return None if operator is None else (operator, select.result)


def _match_min_max(comparison: Operation, selected: SSAValue) -> ReductionOperator | None:
    """Return the min or max operator that yields `selected` if `comparison` is true, and its other operand if not."""
    if not isinstance(comparison, arith.CmpiOp | arith.CmpfOp):
        return None
    is_float = isinstance(comparison, arith.CmpfOp)
    names = arith.CMPF_COMPARISON_OPERATIONS if is_float else arith.CMPI_COMPARISON_OPERATIONS
    name = names[comparison.predicate.value.data]
    if name[1:] not in ("gt", "ge", "lt", "le"):
        return None
    max_operator, min_operator = (
        _FLOAT_MAX_MIN if is_float else _SIGNED_MAX_MIN if name[0] == "s" else _UNSIGNED_MAX_MIN
    )
    return max_operator if (name[1] == "g") == (selected is comparison.lhs) else min_operator


def _match_conditional_min_max(load: Operation, store: Operation) -> Accumulation | None:
    """`if (x > m) m = x`, with nothing else under the condition."""
    load_access, store_access, branch = (
        memory.get_element_access(load),
        memory.get_element_access(store),
        store.parent_op(),
    )
    if not (
        load_access and store_access and branch and is_branch(branch) and store.parent_region() is branch.regions[0]
    ):
        return None
    if len(users := _get_users(load_access.value)) != 1 or branch.results or branch.parent is not load.parent:
        return None
    comparison = users[0]
    if (
        len(comparison.operands) != 2
        or tuple(branch.operands) != tuple(comparison.results)
        or _get_users(comparison.results[0]) != [branch]
    ):
        return None
    candidate = comparison.operands[comparison.operands[0] is load_access.value]
    same_memory_ops = {op for op in walk_ops(branch) if op not in (branch, store)}
    if not all(map(_is_read_only, same_memory_ops)):
        return None
    previous_op = branch.prev_op
    while previous_op is not None and _is_read_only(previous_op):
        same_memory_ops.add(previous_op)
        previous_op = previous_op.prev_op
    operator = (
        _match_min_max(comparison, candidate)
        if _is_equivalent(candidate, store_access.value, same_memory_ops)
        else None
    )
    return None if operator is None else Accumulation(operator, candidate.type)


def _is_read_only(op: Operation) -> bool:
    effects = memory.get_memory_effects(op)
    return effects is not None and effects == memory.MemoryEffects(reads=effects.reads) and not op.regions


def _is_equivalent(a: SSAValue, b: SSAValue, same_memory_ops: set[Operation]) -> bool:
    """Whether `a` and `b` are structurally equivalent. All ops in `same_memory_ops` see the same memory state."""
    worklist, visited = [(a, b)], set[tuple[SSAValue, SSAValue]]()
    while worklist:
        left, right = pair = worklist.pop()
        if left is right or pair in visited:
            continue
        visited.add(pair)
        if not (isinstance(left, OpResult) and isinstance(right, OpResult) and {left.op, right.op} <= same_memory_ops):
            return False
        keys = [
            (result.op.name, result.index, result.type, result.op.properties, len(result.op.operands))
            for result in (left, right)
        ]
        if keys[0] != keys[1]:
            return False
        worklist += zip(left.op.operands, right.op.operands, strict=True)
    return True


def _is_cast(op: Operation) -> bool:
    return len(op.operands) == len(op.results) == 1 and memory.is_view(op)


def _get_users(value: SSAValue) -> list[Operation]:
    return [use.operation for use in value.uses]
