"""The ops that a reduction clause is lowered to."""

from collections.abc import Sequence

from xdsl.dialects.acc import ReductionOpKind, ReductionOpKindAttr
from xdsl.ir import Block, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import RecursiveMemoryEffect

from accforge.ir.dialects.acc.attributes import ParDim, ParDimsAttr


class _ReductionOpBase(IRDLOperation):
    reduction_operator = prop_def(ReductionOpKindAttr, prop_name="reductionOperator")

    @property
    def kind(self) -> ReductionOpKind:
        return self.reduction_operator.data


@irdl_op_definition
class ReductionInitOp(_ReductionOpBase):
    """A recipe's init region, inlined. It yields the private storage."""

    name = "acc.reduction_init"

    var = operand_def()
    bounds = var_operand_def()
    result = result_def()
    region = region_def()

    traits = traits_def(RecursiveMemoryEffect())

    def __init__(
        self, var: SSAValue, kind: ReductionOpKind, region: Region | None = None, bounds: Sequence[SSAValue] = ()
    ) -> None:
        super().__init__(
            operands=[var, bounds],
            properties={"reductionOperator": ReductionOpKindAttr(kind)},
            result_types=[var.type],
            regions=[region if region is not None else Region(Block())],
        )


@irdl_op_definition
class ReductionCombineRegionOp(IRDLOperation):
    """A recipe's combiner region, inlined. It ends in an `acc.yield` without operands."""

    name = "acc.reduction_combine_region"

    dest = operand_def()
    src = operand_def()
    region = region_def()

    traits = traits_def(RecursiveMemoryEffect())

    def __init__(self, *, src: SSAValue, dest: SSAValue, region: Region | None = None) -> None:
        super().__init__(operands=[dest, src], regions=[region if region is not None else Region(Block())])


@irdl_op_definition
class ReductionCombineOp(_ReductionOpBase):
    """`*dest = *dest (operator) *src`"""

    name = "acc.reduction_combine"

    dest = operand_def()
    src = operand_def()
    par_dims = opt_prop_def(ParDimsAttr)

    def __init__(self, *, src: SSAValue, dest: SSAValue, kind: ReductionOpKind) -> None:
        super().__init__(operands=[dest, src], properties={"reductionOperator": ReductionOpKindAttr(kind)})


@irdl_op_definition
class ReductionAccumulateOp(_ReductionOpBase):
    """Reduce `value` across `par_dims` into `memref`."""

    name = "acc.reduction_accumulate"

    value = operand_def()
    memref = operand_def()
    par_dims = prop_def(ParDimsAttr)

    def __init__(self, value: SSAValue, memref: SSAValue, kind: ReductionOpKind, dims: Sequence[ParDim]) -> None:
        super().__init__(
            operands=[value, memref],
            properties={"reductionOperator": ReductionOpKindAttr(kind), "par_dims": ParDimsAttr(tuple(dims))},
        )


@irdl_op_definition
class ReductionAccumulateArrayOp(_ReductionOpBase):
    """Reduce each element of `memref` within `bounds` across `par_dims`."""

    name = "acc.reduction_accumulate_array"

    memref = operand_def()
    bounds = operand_def()
    par_dims = prop_def(ParDimsAttr)

    def __init__(self, memref: SSAValue, bounds: SSAValue, kind: ReductionOpKind, dims: Sequence[ParDim]) -> None:
        super().__init__(
            operands=[memref, bounds],
            properties={"reductionOperator": ReductionOpKindAttr(kind), "par_dims": ParDimsAttr(tuple(dims))},
        )
