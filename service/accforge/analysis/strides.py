"""Whether induction variables access memory with a unit or a non-unit stride."""

from collections.abc import Sequence

from xdsl.dialects import acc
from xdsl.ir import BlockArgument, OpResult, SSAValue

from accforge.analysis.loop_values import LoopValueAnalysis, ScaledTerm, get_varying_terms
from accforge.analysis.memoization import RecursiveMemo
from accforge.analysis.memory_access import MemoryAccess
from accforge.ir.interfaces import memory

# A scattered store costs more than a scattered load, which the cache can serve.
_STORE_WEIGHT = 2


def compute_contiguity_score(values: LoopValueAnalysis, variable: SSAValue) -> int:
    """Return the total weight of the accesses that have unit stride in `variable`."""
    return sum(
        weight
        for indices, weight in _collect_weighted_accesses(values)
        if abs(values.get_linear_expr(indices[-1]).get(variable, 0)) == 1
    )


def is_best_vector_loop(values: LoopValueAnalysis, inner: Sequence[acc.LoopOp]) -> bool:
    """Whether the vector level should go to the loop of `values` rather than to one of the `inner` loops.

    Accesses in the inner loops have priority, because they execute most often.
    """
    dependencies = _InductionDependencies(values)
    inner_variables = {variable for loop in inner for variable in _get_induction_variables(loop)}
    inner_accesses = [
        access
        for access in _collect_weighted_accesses(values)
        if not inner_variables.isdisjoint(dependencies.collect_variables(access[0]))
    ]

    def compute_score(variable: SSAValue) -> tuple[int, int]:
        strided_weight = sum(
            weight for indices, weight in inner_accesses if dependencies.has_non_unit_stride(indices, variable)
        )
        return -strided_weight, compute_contiguity_score(values, variable)

    return max(map(compute_score, _get_induction_variables(values.loop))) > max(map(compute_score, inner_variables))


def is_ragged(values: LoopValueAnalysis, inner: acc.LoopOp) -> bool:
    """Whether each iteration of the outer loop loads a bound of `inner`, as for a row of a sparse matrix."""
    terms = [
        term
        for bound in (*inner.lowerbound, *inner.upperbound)
        for term in get_varying_terms(values.get_linear_expr(bound))
    ]
    return any(isinstance(term, OpResult) and memory.get_element_access(term.op) is not None for term in terms)


class _InductionDependencies:
    """The induction variables that a value depends on, also through loads and the lower bounds of inner loops."""

    def __init__(self, values: LoopValueAnalysis) -> None:
        self.values = values
        self.get_variables = RecursiveMemo(self._compute_variables)

    def collect_variables(self, values: Sequence[SSAValue]) -> frozenset[SSAValue]:
        return frozenset[SSAValue]().union(*map(self.get_variables, values))

    def has_non_unit_stride(self, indices: Sequence[SSAValue], variable: SSAValue) -> bool:
        """Whether one step of the variable may move the access by more than one element."""
        innermost_subscript = self.values.get_linear_expr(indices[-1])
        others = [_get_term_variable(term) for term in get_varying_terms(innermost_subscript) if term is not variable]
        return abs(innermost_subscript.get(variable, 0)) > 1 or variable in self.collect_variables(
            [*indices[:-1], *others]
        )

    def _compute_variables(self, value: SSAValue) -> frozenset[SSAValue]:
        terms = get_varying_terms(self.values.get_linear_expr(value))
        if terms != [value]:
            return self.collect_variables(list(map(_get_term_variable, terms)))
        if isinstance(value, OpResult):
            return self.collect_variables(value.op.operands)
        assert isinstance(value, BlockArgument)
        loop = value.block.parent_op()
        if isinstance(loop, acc.LoopOp) and value in _get_induction_variables(loop):
            return self.collect_variables(loop.lowerbound) | {value}
        return frozenset()


def _get_term_variable(term: SSAValue | ScaledTerm) -> SSAValue:
    return term.variable if isinstance(term, ScaledTerm) else term


def _get_induction_variables(loop: acc.LoopOp) -> Sequence[SSAValue]:
    return loop.region.blocks[0].args


def _collect_weighted_accesses(values: LoopValueAnalysis) -> list[tuple[tuple[SSAValue, ...], int]]:
    """The subscripts, fastest last, and the weight of each access to an array from outside the loop."""
    return [
        (indices, _STORE_WEIGHT if access.is_write else 1)
        for access in values.accesses
        if not access.storage.is_allocated_in(values.loop) and (indices := _get_access_indices(access))
    ]


def _get_access_indices(access: MemoryAccess) -> tuple[SSAValue, ...]:
    if (element_access := memory.get_element_access(access.op)) is not None and element_access.indices:
        return element_access.indices
    address = access.address
    while isinstance(address, OpResult) and (derived := memory.get_address_derivation(address.op)) is not None:
        if derived.indices:
            return derived.indices
        address = derived.base
    return ()
