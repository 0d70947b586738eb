"""The table of passes. Listing its names imports no pass, and not xDSL."""

from collections.abc import Callable

lazy from accforge.passes.fortran.acc_dispatch_host_binds import AccDispatchHostBinds
lazy from accforge.passes.fortran.acc_emit_nyi_flang import EmitNotYetImplemented
lazy from accforge.passes.fortran.acc_erase_unused_kernel_allocations import EraseUnusedKernelAllocations
lazy from accforge.passes.fortran.acc_initialize_fir_analyses import AccInitializeFirAnalyses
lazy from accforge.passes.fortran.acc_lift_internal_procedures import AccLiftInternalProcedures
lazy from accforge.passes.fortran.acc_lower_hlfir import LowerHlfir
lazy from accforge.passes.fortran.acc_prepare_host_binds import AccPrepareHostBinds
lazy from accforge.passes.fortran.acc_spread_array_syntax import SpreadArraySyntax
lazy from accforge.passes.fortran.acc_use_device_canonicalizer import UseDeviceCanonicalizer
lazy from accforge.passes.fortran.fir_acc_recipe_bufferization import RecipeBufferization
lazy from accforge.passes.gpu.acc_bind_routine import AccBindRoutine
lazy from accforge.passes.gpu.acc_cache_windows import CacheWindows
lazy from accforge.passes.gpu.acc_cg_to_gpu import CgToGpu
lazy from accforge.passes.gpu.acc_declare_gpu_module_insertion import AccDeclareGpuModuleInsertion
lazy from accforge.passes.gpu.acc_lower_reductions import LowerReductions
lazy from accforge.passes.gpu.acc_materialize_routine_bind_targets import AccMaterializeRoutineBindTargets
lazy from accforge.passes.gpu.acc_partition_loops import PartitionLoops
lazy from accforge.passes.gpu.acc_place_private_storage import PlacePrivateStorage
lazy from accforge.passes.gpu.acc_routine_to_gpu_func import AccRoutineToGpuFunc
lazy from accforge.passes.gpu.acc_synchronize_teams import SynchronizeTeams
lazy from accforge.passes.gpu.gpu_kernel_outlining import GpuKernelOutlining
lazy from accforge.passes.gpu.gpu_launch_sink_index_computations import GpuLaunchSinkIndexComputations
lazy from accforge.passes.gpu.offload_target_verifier import OffloadTargetVerifier
lazy from accforge.passes.host.acc_declare_action_conversion import DeclareActionConversion
lazy from accforge.passes.host.acc_declare_ctor_dtor_conversion import DeclareCtorDtorConversion
lazy from accforge.passes.host.acc_to_runtime_calls import AccToRuntimeCalls
lazy from accforge.passes.linking.acc_embed_device_code import AccEmbedDeviceCode
lazy from accforge.passes.linking.acc_import_symbols import AccImportSymbols
lazy from accforge.passes.linking.acc_link_device_code import AccLinkDeviceCode
lazy from accforge.passes.lower_constructs.acc_compute_lowering import ComputeLowering
lazy from accforge.passes.lower_constructs.acc_loop_collapse import LoopCollapse
lazy from accforge.passes.lower_constructs.acc_optimize_firstprivate_map import OptimizeFirstprivateMap
lazy from accforge.passes.lower_constructs.acc_recipe_materialization import RecipeMaterialization
lazy from accforge.passes.lower_constructs.acc_specialize_for_device import SpecializeForDevice
lazy from accforge.passes.lower_constructs.offload_livein_value_canonicalization import (
    OffloadLiveinValueCanonicalization,
)
lazy from accforge.passes.manager.base import Pass
lazy from accforge.passes.normalize.acc_check_loop_nests import CheckLoopNests
lazy from accforge.passes.normalize.acc_check_placement import CheckPlacement
lazy from accforge.passes.normalize.acc_emit_remarks_data import EmitRemarksData
lazy from accforge.passes.normalize.acc_emit_remarks_loop import EmitRemarksLoop
lazy from accforge.passes.normalize.acc_emit_remarks_private import EmitRemarksPrivate
lazy from accforge.passes.normalize.acc_if_clause_lowering import IfClauseLowering
lazy from accforge.passes.normalize.acc_implicit_data import AccImplicitData
lazy from accforge.passes.normalize.acc_implicit_declare import AccImplicitDeclare
lazy from accforge.passes.normalize.acc_implicit_routine import AccImplicitRoutine
lazy from accforge.passes.normalize.acc_legalize_serial import LegalizeSerial
lazy from accforge.passes.normalize.acc_recover_loops import RecoverLoops
lazy from accforge.passes.normalize.acc_repair_forced_collapse import RepairForcedCollapse
lazy from accforge.passes.normalize.acc_repair_reduction_identity import RepairReductionIdentity
lazy from accforge.passes.normalize.acc_routine_lowering import AccRoutineLowering
lazy from accforge.passes.normalize.acc_specialize_for_host import SpecializeForHost
lazy from accforge.passes.normalize.convert_openacc_to_scf import ConvertOpenAccToScf
lazy from accforge.passes.normalize.openacc_legalize_data_values import OpenaccLegalizeDataValues
lazy from accforge.passes.optimize.canonicalize import Canonicalize
lazy from accforge.passes.optimize.cse import CommonSubexpressionElimination
lazy from accforge.passes.optimize.symbol_dce import SymbolDeadCodeElimination
lazy from accforge.passes.parallelize.acc_adopt_loops import AdoptLoops
lazy from accforge.passes.parallelize.acc_assign_levels import AssignLevels
lazy from accforge.passes.parallelize.acc_find_reductions import FindReductions
lazy from accforge.passes.parallelize.acc_inherit_reductions import InheritReductions
lazy from accforge.passes.parallelize.acc_loop_tiling import LoopTiling
lazy from accforge.passes.parallelize.acc_privatize_scalars import PrivatizeScalars
lazy from accforge.passes.parallelize.acc_prove_independence import ProveIndependence
lazy from accforge.passes.parallelize.acc_size_launches import SizeLaunches
lazy from accforge.passes.parallelize.acc_split_regions import SplitRegions

# The lambdas defer each lazy import until its pass is requested.
PASS_LOADERS: dict[str, Callable[[], type[Pass]]] = {
    "acc-adopt-loops": lambda: AdoptLoops,
    "acc-assign-levels": lambda: AssignLevels,
    "acc-bind-routine": lambda: AccBindRoutine,
    "acc-cache-windows": lambda: CacheWindows,
    "acc-cg-to-gpu": lambda: CgToGpu,
    "acc-check-loop-nests": lambda: CheckLoopNests,
    "acc-check-placement": lambda: CheckPlacement,
    "acc-compute-lowering": lambda: ComputeLowering,
    "acc-declare-action-conversion": lambda: DeclareActionConversion,
    "acc-declare-ctor-dtor-conversion": lambda: DeclareCtorDtorConversion,
    "acc-declare-gpu-module-insertion": lambda: AccDeclareGpuModuleInsertion,
    "acc-dispatch-host-binds": lambda: AccDispatchHostBinds,
    "acc-embed-device-code": lambda: AccEmbedDeviceCode,
    "acc-emit-nyi-flang": lambda: EmitNotYetImplemented,
    "acc-emit-remarks-data": lambda: EmitRemarksData,
    "acc-emit-remarks-loop": lambda: EmitRemarksLoop,
    "acc-emit-remarks-private": lambda: EmitRemarksPrivate,
    "acc-erase-unused-kernel-allocations": lambda: EraseUnusedKernelAllocations,
    "acc-find-reductions": lambda: FindReductions,
    "acc-if-clause-lowering": lambda: IfClauseLowering,
    "acc-implicit-data": lambda: AccImplicitData,
    "acc-implicit-declare": lambda: AccImplicitDeclare,
    "acc-implicit-routine": lambda: AccImplicitRoutine,
    "acc-import-symbols": lambda: AccImportSymbols,
    "acc-inherit-reductions": lambda: InheritReductions,
    "acc-initialize-fir-analyses": lambda: AccInitializeFirAnalyses,
    "acc-legalize-serial": lambda: LegalizeSerial,
    "acc-lift-internal-procedures": lambda: AccLiftInternalProcedures,
    "acc-link-device-code": lambda: AccLinkDeviceCode,
    "acc-loop-collapse": lambda: LoopCollapse,
    "acc-loop-tiling": lambda: LoopTiling,
    "acc-lower-hlfir": lambda: LowerHlfir,
    "acc-lower-reductions": lambda: LowerReductions,
    "acc-materialize-routine-bind-targets": lambda: AccMaterializeRoutineBindTargets,
    "acc-optimize-firstprivate-map": lambda: OptimizeFirstprivateMap,
    "acc-partition-loops": lambda: PartitionLoops,
    "acc-place-private-storage": lambda: PlacePrivateStorage,
    "acc-prepare-host-binds": lambda: AccPrepareHostBinds,
    "acc-privatize-scalars": lambda: PrivatizeScalars,
    "acc-prove-independence": lambda: ProveIndependence,
    "acc-recipe-materialization": lambda: RecipeMaterialization,
    "acc-recover-loops": lambda: RecoverLoops,
    "acc-repair-forced-collapse": lambda: RepairForcedCollapse,
    "acc-repair-reduction-identity": lambda: RepairReductionIdentity,
    "acc-routine-lowering": lambda: AccRoutineLowering,
    "acc-routine-to-gpu-func": lambda: AccRoutineToGpuFunc,
    "acc-size-launches": lambda: SizeLaunches,
    "acc-specialize-for-device": lambda: SpecializeForDevice,
    "acc-specialize-for-host": lambda: SpecializeForHost,
    "acc-split-regions": lambda: SplitRegions,
    "acc-spread-array-syntax": lambda: SpreadArraySyntax,
    "acc-synchronize-teams": lambda: SynchronizeTeams,
    "acc-to-runtime-calls": lambda: AccToRuntimeCalls,
    "acc-use-device-canonicalizer": lambda: UseDeviceCanonicalizer,
    "canonicalize": lambda: Canonicalize,
    "convert-openacc-to-scf": lambda: ConvertOpenAccToScf,
    "cse": lambda: CommonSubexpressionElimination,
    "fir-acc-recipe-bufferization": lambda: RecipeBufferization,
    "gpu-kernel-outlining": lambda: GpuKernelOutlining,
    "gpu-launch-sink-index-computations": lambda: GpuLaunchSinkIndexComputations,
    "offload-livein-value-canonicalization": lambda: OffloadLiveinValueCanonicalization,
    "offload-target-verifier": lambda: OffloadTargetVerifier,
    "openacc-legalize-data-values": lambda: OpenaccLegalizeDataValues,
    "symbol-dce": lambda: SymbolDeadCodeElimination,
}
