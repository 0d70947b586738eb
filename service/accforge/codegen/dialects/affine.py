"""`affine.apply`, which hand-written kernels use for subscripts."""

from collections.abc import Sequence

from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Operation
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)

from accforge.codegen.emitter import OPS, Emitter
from accforge.codegen.scalars import format_integer_literal
from accforge.ir.builder import INDEX

_TEMPLATES = {
    AffineBinaryOpKind.Add: "({} + {})",
    AffineBinaryOpKind.Mul: "({} * {})",
    AffineBinaryOpKind.Mod: "af_modulo({}, {})",
    AffineBinaryOpKind.FloorDiv: "af_floor_div({}, {})",
    AffineBinaryOpKind.CeilDiv: "af_ceil_div({}, {})",
}


def _format_affine_expr(node: AffineExpr, dimensions: Sequence[str], symbols: Sequence[str]) -> str:
    if isinstance(node, AffineBinaryOpExpr):
        return _TEMPLATES[node.kind].format(
            *(_format_affine_expr(operand, dimensions, symbols) for operand in (node.lhs, node.rhs))
        )
    if isinstance(node, AffineConstantExpr):
        return format_integer_literal(INDEX, node.value)
    assert isinstance(node, AffineDimExpr | AffineSymExpr)
    return (dimensions if isinstance(node, AffineDimExpr) else symbols)[node.position]


@OPS.register("affine.apply")
def _emit_affine_apply(out: Emitter, op: Operation) -> None:
    attribute, operands = op.properties["map"], out.get_exprs(op.operands)
    assert isinstance(attribute, AffineMapAttr)
    dim_count = attribute.data.num_dims
    out.define_value(
        op.results[0], _format_affine_expr(attribute.data.results[0], operands[:dim_count], operands[dim_count:])
    )
