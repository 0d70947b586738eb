"""Affine maps and sets as MLIR prints them."""

from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineConstantExpr, AffineExpr, AffineMap, AffineSet


def _split_constant_factor(expression: AffineExpr) -> tuple[AffineExpr, int]:
    """Split `expression` into a base expression and a constant factor."""
    match expression:
        case AffineBinaryOpExpr(kind=AffineBinaryOpKind.Mul, rhs=AffineConstantExpr(value=factor)):
            return expression.lhs, factor
    return expression, 1


def _is_sum(expression: AffineExpr) -> bool:
    return isinstance(expression, AffineBinaryOpExpr) and expression.kind is AffineBinaryOpKind.Add


def _format_added_term(term: AffineExpr) -> str:
    base, factor = _split_constant_factor(term)
    if factor == -1:
        return f" - {_format_expression(base, parenthesize=_is_sum(base))}"
    if factor < -1:
        return f" - {_format_expression(base, parenthesize=True)} * {-factor}"
    if isinstance(term, AffineConstantExpr) and term.value < 0:
        return f" - {-term.value}"
    return f" + {_format_expression(term)}"


def _format_expression(expression: AffineExpr, *, parenthesize: bool = False) -> str:
    if not isinstance(expression, AffineBinaryOpExpr):
        return str(expression)
    if _is_sum(expression):
        first, second = expression.lhs, expression.rhs
        if second.used_dims() and not first.used_dims():
            first, second = second, first
        text = _format_expression(first) + _format_added_term(second)
    elif _split_constant_factor(expression)[1] == -1:
        text = "-" + _format_expression(expression.lhs, parenthesize=True)
    else:
        operator = expression.kind.get_token()
        text = (
            f"{_format_expression(expression.lhs, parenthesize=True)} {operator} "
            f"{_format_expression(expression.rhs, parenthesize=True)}"
        )
    return f"({text})" if parenthesize else text


def _format_dims_and_symbols(space: AffineMap | AffineSet) -> str:
    symbols = ", ".join(f"s{index}" for index in range(space.num_symbols))
    return f"({', '.join(f'd{index}' for index in range(space.num_dims))})" + (f"[{symbols}]" if symbols else "")


def format_affine_map(affine_map: AffineMap) -> str:
    return f"{_format_dims_and_symbols(affine_map)} -> ({', '.join(map(_format_expression, affine_map.results))})"


def format_affine_set(affine_set: AffineSet) -> str:
    constraints = (
        f"{_format_expression(constraint.lhs)} {constraint.kind.value} {_format_expression(constraint.rhs)}"
        for constraint in affine_set.constraints
    )
    return f"{_format_dims_and_symbols(affine_set)} : ({', '.join(constraints)})"
