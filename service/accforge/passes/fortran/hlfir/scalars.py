"""FIR's complex arithmetic and LLVM's intrinsics become ops of the standard dialects."""

from xdsl.dialects import arith, math
from xdsl.dialects import complex as complex_
from xdsl.ir import Operation

from accforge.ir.builder import Builder
from accforge.ir.dialects.fir import value_ops as fir
from accforge.ir.dialects.hlfir import ops as hlfir
from accforge.ir.dialects.llvm.intrinsics import RoundOp, StackRestoreOp, StackSaveOp
from accforge.passes.fortran.hlfir.lowering import LoweringState, erase_op, register_rule, replace_op

_COMPLEX_OPS: dict[type[Operation], type[Operation]] = {
    fir.AddComplex: complex_.AddOp,
    fir.SubtractComplex: complex_.SubOp,
    fir.MultiplyComplex: complex_.MulOp,
    fir.DivideComplex: complex_.DivOp,
    fir.NegateComplex: complex_.NegOp,
}
_COMPARISONS = {"oeq": complex_.EqualOp, "une": complex_.NotEqualOp}


@register_rule(*_COMPLEX_OPS)
def _lower_complex_arithmetic(_: LoweringState, op: Operation, builder: Builder) -> None:
    flags = {"fastmath": op.properties.get("fastmath", arith.FastMathFlagsAttr("none"))}
    lowered = _COMPLEX_OPS[type(op)].create(operands=op.operands, result_types=op.result_types, properties=flags)
    replace_op(op, builder.emit_value(lowered))


@register_rule(fir.CompareComplex)
def _lower_complex_comparison(state: LoweringState, op: fir.CompareComplex, builder: Builder) -> None:
    if op.predicate not in _COMPARISONS:
        raise state.create_unsupported_error(op, f"the comparison '{op.predicate}' of complex numbers")
    replace_op(op, builder.emit_value(_COMPARISONS[op.predicate](*op.operands)))


@register_rule(fir.NoReassoc, hlfir.NoReassoc)
def _lower_no_reassoc(_: LoweringState, op: Operation, __: Builder) -> None:
    """Generated code is never reassociated."""
    replace_op(op, op.operands[0])


@register_rule(RoundOp)
def _lower_round(_: LoweringState, op: RoundOp, builder: Builder) -> None:
    replace_op(op, builder.emit_value(math.RoundOp(op.value)))


@register_rule(StackRestoreOp)
def _lower_stack_restore(_: LoweringState, op: StackRestoreOp, __: Builder) -> None:
    """Erase the stack save and restore around a BLOCK construct. The emitter manages automatic storage itself."""
    mark = op.mark
    erase_op(op)
    if mark.first_use is None and isinstance(mark.owner, StackSaveOp):
        erase_op(mark.owner)
