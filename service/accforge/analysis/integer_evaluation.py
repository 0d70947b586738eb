"""Evaluate the integers that a function's scalar arguments determine on entry."""

import operator
from collections.abc import Callable, Mapping

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from accforge.analysis.entities import strip_complete_views
from accforge.analysis.memoization import RecursiveMemo
from accforge.ir.builder import get_constant_int
from accforge.ir.interfaces import memory

_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_ARITHMETIC: dict[str, Callable[..., int | None]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.divsi": lambda left, right: left // right if left >= 0 and right > 0 else None,
    "arith.maxsi": max,
    "arith.minsi": min,
    "arith.select": lambda condition, then, otherwise: then if condition else otherwise,
}


class IntegerEvaluator:
    def __init__(self, arguments: Mapping[SSAValue, int]) -> None:
        """An argument that is passed by reference maps to the number that it holds."""
        self._arguments = arguments
        self.evaluate = RecursiveMemo(self._compute_value)

    def _compute_value(self, value: SSAValue) -> int | None:
        op = value.owner
        if not isinstance(op, Operation):
            return self._arguments.get(value)
        if (load := memory.get_element_access(op)) is not None:
            return self._arguments.get(strip_complete_views(load.address))
        if (source := memory.get_integer_cast_source(op)) is not None:
            return self.evaluate(source)
        function = _ARITHMETIC.get(op.name)
        if isinstance(op, arith.CmpiOp) and op.predicate.value.data < len(_COMPARISONS):
            function = _COMPARISONS[op.predicate.value.data]
        if function is None:
            return get_constant_int(value)
        operands = [self.evaluate(operand) for operand in op.operands]
        result = None if None in operands else function(*operands)
        return None if result is None or result.bit_length() > 64 else result
