"""The `acc` dialect: xDSL's ops with MLIR's syntax and verifiers, and upstream's code generation ops."""

from xdsl.dialects.acc import ACC
from xdsl.ir import Dialect

from accforge.ir.dialects.acc import effects, syntax, verifiers
from accforge.ir.dialects.acc.attributes import (
    ActiveParDimsAttr,
    ChunkSizeAttr,
    ConstructAttr,
    GpuBlockRedundantAttr,
    ParDim,
    ParDimAttr,
    ParDimsAttr,
    PrivateType,
    RecipeKindAttr,
    get_par_dims,
    set_par_dims,
)
from accforge.ir.dialects.acc.compute_ops import (
    ComputeRegionOp,
    GpuSharedMemoryOp,
    KernelEnvironmentOp,
    OnDeviceOp,
    ParWidthOp,
    PredicateRegionOp,
    PrivateLocalOp,
    PrivatizeOp,
    UnwrapPrivateOp,
)
from accforge.ir.dialects.acc.mapping_ops import DescKindAttr, MapFlagsAttr, MapInfoOp
from accforge.ir.dialects.acc.reduction_ops import (
    ReductionAccumulateArrayOp,
    ReductionAccumulateOp,
    ReductionCombineOp,
    ReductionCombineRegionOp,
    ReductionInitOp,
)

__all__ = [
    "DIALECT",
    "ActiveParDimsAttr",
    "ChunkSizeAttr",
    "ComputeRegionOp",
    "GpuBlockRedundantAttr",
    "GpuSharedMemoryOp",
    "KernelEnvironmentOp",
    "MapInfoOp",
    "OnDeviceOp",
    "ParDim",
    "ParDimAttr",
    "ParDimsAttr",
    "ParWidthOp",
    "PredicateRegionOp",
    "PrivateLocalOp",
    "PrivateType",
    "PrivatizeOp",
    "ReductionAccumulateArrayOp",
    "ReductionAccumulateOp",
    "ReductionCombineOp",
    "ReductionCombineRegionOp",
    "ReductionInitOp",
    "UnwrapPrivateOp",
    "effects",
    "get_par_dims",
    "set_par_dims",
    "syntax",
]

DIALECT = Dialect(
    "acc",
    [
        *ACC.operations,
        ComputeRegionOp,
        GpuSharedMemoryOp,
        KernelEnvironmentOp,
        MapInfoOp,
        OnDeviceOp,
        ParWidthOp,
        PredicateRegionOp,
        PrivateLocalOp,
        PrivatizeOp,
        ReductionAccumulateArrayOp,
        ReductionAccumulateOp,
        ReductionCombineOp,
        ReductionCombineRegionOp,
        ReductionInitOp,
        UnwrapPrivateOp,
    ],
    [
        *ACC.attributes,
        ActiveParDimsAttr,
        ChunkSizeAttr,
        ConstructAttr,
        DescKindAttr,
        GpuBlockRedundantAttr,
        MapFlagsAttr,
        ParDimAttr,
        ParDimsAttr,
        PrivateType,
        RecipeKindAttr,
    ],
)

verifiers.signatures.register_signature_verifiers(DIALECT.operations)
