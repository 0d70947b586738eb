"""The two kinds of rule. Those for one op are tried in the order in which they were defined, folds first."""

from collections.abc import Callable
from typing import Any

from xdsl.ir import Operation, SSAValue

from accforge.passes.optimize.patterns.constants import Number
from accforge.passes.optimize.patterns.rewriter import PatternRewriter

# A number stands for a constant of the result's type. An integer wraps to that width and a float is rounded.
type FoldResult = SSAValue | Number | None

# A fold does not modify the IR. It returns the replacement of the op's result, or a tuple for several results.
type Fold = Callable[[Any], FoldResult | tuple[SSAValue | Number, ...]]
# A pattern changes the IR through the rewriter. Its label is its function's name without `simplify_`.
type Pattern = Callable[[Any, PatternRewriter], None]

FOLDS: dict[str, list[Fold]] = {}
PATTERNS: dict[str, list[Pattern]] = {}


def _create_registrar[RuleT](table: dict[str, list[Any]], op_names: tuple[str, ...]) -> Callable[[RuleT], RuleT]:
    def register(rule: RuleT) -> RuleT:
        for name in op_names:
            table.setdefault(name, []).append(rule)
        return rule

    return register


def register_fold[FoldT: Fold](*op_names: str) -> Callable[[FoldT], FoldT]:
    return _create_registrar(FOLDS, op_names)


def register_pattern[PatternT: Pattern](*op_names: str) -> Callable[[PatternT], PatternT]:
    return _create_registrar(PATTERNS, op_names)


def get_defining_op(value: SSAValue, *op_names: str) -> Operation | None:
    """The op that defines `value`, if it has one of these names."""
    owner = value.owner
    return owner if isinstance(owner, Operation) and owner.name in op_names else None


def get_defining_operands(value: SSAValue, *op_names: str) -> tuple[SSAValue, ...]:
    """The operands of the op that defines `value`; none unless it has one of these names."""
    op = get_defining_op(value, *op_names)
    return () if op is None else tuple(op.operands)
