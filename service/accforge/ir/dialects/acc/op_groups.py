"""Groups of `acc` ops. Each is a union, usable in `isinstance` and in annotations."""

from xdsl.dialects import acc

from accforge.ir.dialects.acc.compute_ops import ComputeRegionOp

ComputeConstruct = acc.ParallelOp | acc.KernelsOp | acc.SerialOp
OffloadRegion = ComputeConstruct | ComputeRegionOp
DataConstruct = acc.DataOp | acc.DeclareOp | acc.HostDataOp
DataDirective = acc.EnterDataOp | acc.ExitDataOp | acc.UpdateOp | acc.DeclareEnterOp | acc.DeclareExitOp
RuntimeDirective = acc.InitOp | acc.ShutdownOp | acc.SetOp | acc.WaitOp
AtomicOp = acc.AtomicReadOp | acc.AtomicWriteOp | acc.AtomicUpdateOp | acc.AtomicCaptureOp
RecipeOp = acc.PrivateRecipeOp | acc.FirstprivateRecipeOp | acc.ReductionRecipeOp

# The result of these ops is new storage, allocated by a recipe.
PrivatizingOp = acc.PrivateOp | acc.FirstprivateOp | acc.ReductionOp
# The result of these ops is the device's view of the same variable.
MappingOp = (
    acc.CopyinOp
    | acc.CreateOp
    | acc.PresentOp
    | acc.NoCreateOp
    | acc.AttachOp
    | acc.DevicePtrOp
    | acc.GetDevicePtrOp
    | acc.UpdateDeviceOp
    | acc.UseDeviceOp
    | acc.DeclareDeviceResidentOp
    | acc.DeclareLinkOp
    | acc.CacheOp
    | acc.FirstprivateMapOp
)
DataEntryOp = MappingOp | PrivatizingOp
CopyBackOp = acc.CopyoutOp | acc.UpdateHostOp
DataExitOp = CopyBackOp | acc.DeleteOp | acc.DetachOp
DataClauseOp = DataEntryOp | DataExitOp
