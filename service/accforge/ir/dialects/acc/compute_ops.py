"""The ops that a compute construct is lowered to, apart from those for reductions."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.acc import DeviceTypeAttr, ReductionOpKindAttr
from xdsl.dialects.builtin import (
    ArrayAttr,
    BoolAttr,
    DenseArrayBase,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, BlockArgument, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import IsolatedFromAbove, NoMemoryEffect, NoTerminator, RecursiveMemoryEffect

from accforge.ir.builder import get_constant_int
from accforge.ir.dialects.acc.attributes import ParDim, ParDimAttr, ParDimsAttr, PrivateType
from accforge.ir.dialects.acc.segments import extend_segment
from accforge.ir.signatures import INDEX


@irdl_op_definition
class KernelEnvironmentOp(IRDLOperation):
    """Replaces xDSL's class, whose `async` and `wait` cannot hold the device types that LLVM 22 allows."""

    name = "acc.kernel_environment"

    data_clause_operands = var_operand_def()
    async_operands = var_operand_def()
    wait_operands = var_operand_def()
    async_device_types = opt_prop_def(ArrayAttr[DeviceTypeAttr], prop_name="asyncOperandsDeviceType")
    async_only = opt_prop_def(ArrayAttr[DeviceTypeAttr], prop_name="asyncOnly")
    wait_segments = opt_prop_def(DenseArrayBase.constr(i32), prop_name="waitOperandsSegments")
    wait_device_types = opt_prop_def(ArrayAttr[DeviceTypeAttr], prop_name="waitOperandsDeviceType")
    has_wait_devnum = opt_prop_def(ArrayAttr[BoolAttr], prop_name="hasWaitDevnum")
    wait_only = opt_prop_def(ArrayAttr[DeviceTypeAttr], prop_name="waitOnly")
    region = region_def("single_block")

    irdl_options = (AttrSizedOperandSegments(),)
    traits = traits_def(NoTerminator(), RecursiveMemoryEffect())


@irdl_op_definition
class ParWidthOp(IRDLOperation):
    """The width of one launch dimension. Without `launch_arg`, the width is not yet determined."""

    name = "acc.par_width"

    launch_arg = opt_operand_def()
    par_dim = prop_def(ParDimAttr)
    output = result_def()

    traits = traits_def(NoMemoryEffect())

    def __init__(self, dim: ParDim, width: SSAValue | None = None) -> None:
        super().__init__(operands=[width], properties={"par_dim": ParDimAttr(dim)}, result_types=[INDEX])

    @property
    def dim(self) -> ParDim:
        return self.par_dim.data


@irdl_op_definition
class ComputeRegionOp(IRDLOperation):
    """Device code, isolated from the host. Its block takes the launch widths, then the inputs."""

    name = "acc.compute_region"

    launch_args = var_operand_def()
    input_args = var_operand_def()
    stream = opt_operand_def()
    origin = prop_def(StringAttr)
    kernel_func_name = opt_prop_def(SymbolRefAttr)
    kernel_module_name = opt_prop_def(SymbolRefAttr)
    outputs = var_result_def()
    region = region_def()

    irdl_options = (AttrSizedOperandSegments(),)
    traits = traits_def(IsolatedFromAbove(), RecursiveMemoryEffect())

    def __init__(
        self,
        launch_args: Sequence[SSAValue],
        input_args: Sequence[SSAValue],
        origin: str,
        region: Region | None = None,
        result_types: Sequence[Attribute] = (),
        stream: SSAValue | None = None,
    ) -> None:
        """Without `region`, the body is a block with one argument per operand and no ops, not even `acc.yield`."""
        if region is None:
            region = Region(Block(arg_types=[value.type for value in (*launch_args, *input_args)]))
        super().__init__(
            operands=[launch_args, input_args, stream],
            properties={"origin": StringAttr(origin)},
            result_types=[result_types],
            regions=[region],
        )

    @property
    def body(self) -> Block:
        return self.region.block

    @property
    def widths(self) -> tuple[ParWidthOp, ...]:
        return tuple(cast(ParWidthOp, value.owner) for value in self.launch_args)

    @property
    def launch_dims(self) -> tuple[ParDim, ...]:
        return tuple(width.dim for width in self.widths)

    def get_known_width(self, dim: ParDim) -> SSAValue | None:
        """Return the host value of the width of `dim`, or None if it is not yet determined."""
        return next((width.launch_arg for width in self.widths if width.dim is dim), None)

    def get_width_argument(self, dim: ParDim) -> BlockArgument | None:
        """Return the block argument that holds the width of `dim` inside the region."""
        dims = self.launch_dims
        return self.body.args[dims.index(dim)] if dim in dims else None

    def get_operand(self, argument: BlockArgument) -> SSAValue:
        """Return the host operand that corresponds to the block argument `argument`."""
        assert argument.block is self.body
        return self.operands[argument.index]

    def get_block_argument(self, value: SSAValue) -> BlockArgument | None:
        """Return the first block argument that corresponds to the host value `value`."""
        return next(
            (arg for arg, operand in zip(self.body.args, self.operands, strict=False) if operand is value), None
        )

    def is_effectively_serial(self) -> bool:
        """Whether the launch is marked sequential, or has a width of 1 in each of the six dimensions."""
        widths = (self.get_known_width(dim) for dim in ParDim if dim is not ParDim.SEQUENTIAL)
        return ParDim.SEQUENTIAL in self.launch_dims or all(width and get_constant_int(width) == 1 for width in widths)

    def append_input_arg(self, value: SSAValue) -> BlockArgument:
        extend_segment(self, "input_args", [value])
        return self.body.insert_arg(value.type, len(self.body.args), self.location)

    def wire_hoisted_value_through_ins(self, value: SSAValue) -> BlockArgument | None:
        """Add `value` as an input if it is defined outside the region and used inside. Otherwise return None."""
        uses_inside = [use for use in value.uses if self.region.is_ancestor(use.operation)]
        if not uses_inside or self.region.is_ancestor(value.owner):
            return None
        argument = self.append_input_arg(value)
        for use in uses_inside:
            use.operation.operands[use.index] = argument
        return argument


@irdl_op_definition
class PredicateRegionOp(IRDLOperation):
    """Ops between partitioned loops, which only some threads run. The block has no terminator."""

    name = "acc.predicate_region"

    region = region_def()

    traits = traits_def(NoTerminator(), RecursiveMemoryEffect())

    def __init__(self, region: Region | None = None) -> None:
        super().__init__(regions=[region if region is not None else Region(Block())])


@irdl_op_definition
class PrivatizeOp(IRDLOperation):
    """Storage with one copy for each index along `par_dims`."""

    name = "acc.privatize"

    dynamic_sizes = var_operand_def()
    par_dims = opt_prop_def(ParDimsAttr)
    result = result_def()

    def __init__(
        self, base_type: Attribute, dynamic_sizes: Sequence[SSAValue] = (), dims: Sequence[ParDim] | None = None
    ) -> None:
        super().__init__(
            operands=[dynamic_sizes],
            properties={"par_dims": None if dims is None else ParDimsAttr(tuple(dims))},
            result_types=[PrivateType(base_type)],
        )


@irdl_op_definition
class PrivateLocalOp(IRDLOperation):
    """The current thread's copy of privatized storage."""

    name = "acc.private_local"

    privatized = operand_def()
    reduction_operator = opt_prop_def(ReductionOpKindAttr)
    output = result_def()

    traits = traits_def(NoMemoryEffect())

    def __init__(self, privatized: SSAValue, result_type: Attribute) -> None:
        super().__init__(operands=[privatized], result_types=[result_type])


@irdl_op_definition
class UnwrapPrivateOp(IRDLOperation):
    """All copies of privatized storage, as one buffer."""

    name = "acc.unwrap_private"

    handle = operand_def()
    result = result_def()

    traits = traits_def(NoMemoryEffect())

    def __init__(self, handle: SSAValue, result_type: Attribute) -> None:
        super().__init__(operands=[handle], result_types=[result_type])


@irdl_op_definition
class GpuSharedMemoryOp(IRDLOperation):
    """One allocation in a block's shared memory."""

    name = "acc.gpu_shared_memory"

    dynamic_sizes = var_operand_def()
    num_copies = prop_def(IntegerAttr)
    static_upper_bound_bytes = prop_def(IntegerAttr)
    dynamic_shared_memory_scaling_bytes = opt_prop_def(IntegerAttr)
    dynamic_shared_memory_fixed_bytes = opt_prop_def(IntegerAttr)
    result = result_def()

    def __init__(
        self, result_type: Attribute, num_copies: int, upper_bound_bytes: int, dynamic_sizes: Sequence[SSAValue] = ()
    ) -> None:
        super().__init__(
            operands=[dynamic_sizes],
            properties={
                "num_copies": IntegerAttr(num_copies, i64),
                "static_upper_bound_bytes": IntegerAttr(upper_bound_bytes, i64),
            },
            result_types=[result_type],
        )


@irdl_op_definition
class OnDeviceOp(IRDLOperation):
    """`acc_on_device`: whether the code runs on the given type of device."""

    name = "acc.on_device"

    device_type = operand_def()
    result = result_def()

    traits = traits_def(NoMemoryEffect())

    def __init__(self, device_type: SSAValue) -> None:
        super().__init__(operands=[device_type], result_types=[i1])
