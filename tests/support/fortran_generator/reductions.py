"""The update statement of each reduction operator."""

from dataclasses import dataclass

from support.fortran_generator.expressions import generate_condition, generate_value
from support.fortran_generator.loops import MAX_ITERATION_COUNT
from support.fortran_generator.variables import (
    COMPLEXES,
    INTEGERS,
    LOGICALS,
    ORDERED_TYPES,
    REALS,
    STORED_MAGNITUDE,
    ScalarType,
)

# Small enough that a sum over all iterations fits an integer(2).
_TERM_MAGNITUDE = (INTEGERS[1].max_magnitude - STORED_MAGNITUDE) // MAX_ITERATION_COUNT
_TYPES_BY_OPERATOR = {
    "+": (*INTEGERS[1:], *REALS, *COMPLEXES),
    "*": (*ORDERED_TYPES, *COMPLEXES),
    **dict.fromkeys(["max", "min"], ORDERED_TYPES),
    **dict.fromkeys(["iand", "ior", "ieor"], INTEGERS),
    **dict.fromkeys([".and.", ".or.", ".eqv.", ".neqv."], LOGICALS),
}


@dataclass(frozen=True)
class Reduction:
    operator: str
    type: ScalarType

    @classmethod
    def choose(cls, rng, types=None):
        """`types` restricts the type of the variable."""
        operator = rng.choice([*_TYPES_BY_OPERATOR, "+", "+", "+", "max", "min"])
        candidates = [type_ for type_ in _TYPES_BY_OPERATOR[operator] if types is None or type_ in types]
        return cls(operator, rng.choice(candidates)) if candidates else cls.choose(rng, types)

    @property
    def clause(self):
        return f"reduction({self.operator}:"

    def generate_update(self, scope, target):
        operands = [target, self._generate_term(scope)]
        scope.case.rng.shuffle(operands)
        if self.operator.isalpha():
            return f"{target} = {self.operator}({', '.join(operands)})"
        return f"{target} = {f' {self.operator} '.join(operands)}"

    def _generate_term(self, scope):
        if self.operator == "*":
            unit = "(0, 1)" if self.type in COMPLEXES else "1"
            term = f"merge({unit}, -{unit}, {generate_condition(scope)})"
            conversion = {"integer": "int", "real": "real", "complex": "cmplx"}[self.type.category]
            return f"{conversion}({term}, kind={self.type.kind})"
        if self.operator in ("max", "min"):
            # Terms of one sign show a wrong initial value.
            sign = "-" if self.operator == "max" else ""
            return f"({sign}abs({generate_value(scope, self.type, 60)}) {sign or '+'} {self.type.format_literal(1)})"
        return generate_value(scope, self.type, _TERM_MAGNITUDE if self.operator == "+" else 63)
