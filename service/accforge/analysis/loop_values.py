"""How values vary over the iterations of a loop."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import product

from xdsl.dialects import acc, arith
from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Operation, OpResult, SSAValue

from accforge.analysis.memoization import RecursiveMemo
from accforge.analysis.memory_access import MemoryAccess, MemoryAccessAnalysis
from accforge.analysis.storage import UNKNOWN_STORAGE, Storage, find_storage, is_whole_storage
from accforge.ir.builder import get_constant_int
from accforge.ir.dominance import DominanceInfo
from accforge.ir.interfaces import memory

_MAX_TERMS = 64


@dataclass(frozen=True)
class Invariant:
    """The value number of a loop-invariant value. Equal keys mean equal values."""

    key: Hashable


@dataclass(frozen=True)
class ScaledTerm:
    """The product of a value that varies and one that does not."""

    variable: SSAValue
    factor: Invariant


# Maps terms to coefficients. The key None holds the constant; an SSA value varies, as an induction variable does.
LinearExpr = dict[SSAValue | ScaledTerm | Invariant | None, int]


class LinearValueAnalysis:
    """Assumes that memory is unchanged unless the loop writes that same storage.

    The caller must exclude other aliasing.
    """

    def __init__(self, loop: Operation, access_analysis: MemoryAccessAnalysis) -> None:
        self.loop = loop
        self.accesses = access_analysis.get_nested_accesses(loop)
        self._writes: dict[Storage, list[MemoryAccess]] = defaultdict(list)
        for access in self.accesses:
            if access.is_write:
                self._writes[access.storage].append(access)
        self._dominance = DominanceInfo()
        self.get_invariant = RecursiveMemo(self._compute_invariant)
        self.get_linear_expr = RecursiveMemo(self._compute_linear_expr)
        self._value_numbers: dict[Hashable, int] = {}

    def _compute_invariant(self, value: SSAValue) -> Invariant | None:
        key = self._compute_invariant_key(value)
        # Value numbering keeps keys flat, however deep the expression is.
        return None if key is None else Invariant(self._value_numbers.setdefault(key, len(self._value_numbers)))

    def _compute_linear_expr(self, value: SSAValue) -> LinearExpr:
        expanded = self._expand_value(value)
        return expanded if expanded and is_within_size_limit(expanded) else {self.get_invariant(value) or value: 1}

    def _compute_invariant_key(self, value: SSAValue) -> Hashable | None:
        if not self.loop.is_ancestor(value.owner):
            return value
        if not isinstance(value, OpResult) or value.op.regions:
            return None
        op = value.op
        if (load_access := memory.get_element_access(op)) is not None:
            storage = find_storage(load_access.address)
            if storage in self._writes or UNKNOWN_STORAGE in self._writes or storage.is_allocated_in(self.loop):
                stored = self.find_stored_value(load_access)
                return None if stored is None else self.get_invariant(stored)
        elif memory.get_memory_effects(op) != memory.NO_EFFECTS:
            return None
        operands = tuple(map(self.get_invariant, op.operands))
        return None if None in operands else (op.name, value.index, value.type, *op.properties.items(), operands)

    def _expand_value(self, value: SSAValue) -> LinearExpr | None:
        if (number := get_constant_int(value)) is not None:
            return {None: number}
        if not isinstance(value, OpResult) or _is_narrow(value):
            return None
        op = value.op
        if isinstance(op, arith.AddiOp | arith.SubiOp):
            return add_scaled(
                self.get_linear_expr(op.lhs), self.get_linear_expr(op.rhs), 1 if isinstance(op, arith.AddiOp) else -1
            )
        if isinstance(op, arith.MuliOp):
            for factor, other in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
                if set(scale := self.get_linear_expr(factor)) == {None}:
                    return add_scaled({}, self.get_linear_expr(other), scale[None])
            return _multiply_exprs(self.get_linear_expr(op.lhs), self.get_linear_expr(op.rhs))
        source = memory.get_integer_cast_source(op)
        if source is None and self.loop.is_ancestor(op) and (load_access := memory.get_element_access(op)) is not None:
            source = self.find_stored_value(load_access)
        return None if source is None else self.get_linear_expr(source)

    def find_stored_value(self, load_access: memory.ElementAccess) -> SSAValue | None:
        """Return the value that `load_access` reads, if the only write to its scalar is a store that dominates it."""
        writes = self._writes.get(find_storage(load_access.address), [])
        stored = memory.get_element_access(writes[0].op) if len(writes) == 1 else None
        if (
            stored is None
            or stored.indices
            or not (is_whole_storage(stored.address) and is_whole_storage(load_access.address))
        ):
            return None
        assert isinstance(load_access.value, OpResult)
        dominates_load = self._dominance.properly_dominates(writes[0].op, load_access.value.op)
        return stored.value if dominates_load and stored.value.type == load_access.value.type else None


class LoopValueAnalysis(LinearValueAnalysis):
    loop: acc.LoopOp


def add_scaled(left: LinearExpr, right: LinearExpr, factor: int) -> LinearExpr:
    """`left + factor * right`. The constant is always there, and no other term is zero."""
    total = Counter(left)
    total.update({term: factor * coefficient for term, coefficient in right.items()})
    return {None: 0} | {term: coefficient for term, coefficient in total.items() if coefficient}


def is_within_size_limit(linear: LinearExpr) -> bool:
    """A larger expression is treated as opaque.

    Otherwise terms and coefficients could grow without bound along a chain.
    """
    return len(linear) <= _MAX_TERMS and all(coefficient.bit_length() <= 64 for coefficient in linear.values())


def get_varying_terms(linear: LinearExpr) -> list[SSAValue | ScaledTerm]:
    return [term for term in linear if isinstance(term, SSAValue | ScaledTerm)]


def _multiply_exprs(left: LinearExpr, right: LinearExpr) -> LinearExpr | None:
    """Expand a product such as `(i + 1) * n`. A product of invariants gets its own value number instead."""
    varying, invariant_expr = (left, right) if get_varying_terms(left) else (right, left)
    if get_varying_terms(invariant_expr) or not get_varying_terms(varying) or len(invariant_expr) > 2:
        return None
    total: LinearExpr = {}
    for (term, coefficient), (factor, count) in product(varying.items(), invariant_expr.items()):
        if term is None or factor is None:
            product_term = factor if term is None else term
        elif isinstance(term, SSAValue) and isinstance(factor, Invariant):
            product_term = ScaledTerm(term, factor)
        else:
            return None
        total = add_scaled(total, {product_term: coefficient}, count)
    return total


def _is_narrow(value: SSAValue) -> bool:
    """Arithmetic this narrow wraps around within the size of real arrays."""
    return isinstance(value.type, IntegerType) and value.type.width.data < 32
