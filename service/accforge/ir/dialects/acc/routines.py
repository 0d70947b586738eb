"""Read the clauses of `acc.routine` (OpenACC 3.3, section 2.15.1)."""

from xdsl.dialects.acc import DeviceType, ParLevel, RoutineOp
from xdsl.dialects.builtin import IntegerAttr, StringAttr, SymbolRefAttr

from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.acc.device_types import get_device_types, select_device_type
from accforge.ir.op_utils import get_array_property

_LEVELS = {"seq": ParLevel.SEQ, "vector": ParLevel.VECTOR, "worker": ParLevel.WORKER, "gang": ParLevel.GANG_DIM1}
_GANG_LEVELS = {1: ParLevel.GANG_DIM1, 2: ParLevel.GANG_DIM2, 3: ParLevel.GANG_DIM3}


def get_routine_level(routine: RoutineOp, device_type: DeviceType = DeviceType.NONE) -> ParLevel:
    """Return the parallelism level of `routine` for `device_type`, or `seq` if the directive specifies none."""
    levels = {clause_type: level for name, level in _LEVELS.items() for clause_type in get_device_types(routine, name)}
    for clause_type, dim in zip(
        get_device_types(routine, "gangDimDeviceType"), get_array_property(routine, "gangDim"), strict=False
    ):
        if not isinstance(dim, IntegerAttr) or dim.value.data not in _GANG_LEVELS:
            raise create_op_error(routine, f"gang dimension must be 1, 2 or 3, but got {dim}")
        levels[clause_type] = _GANG_LEVELS[dim.value.data]
    return levels.get(select_device_type(tuple(levels), device_type), ParLevel.SEQ)


def get_bind_names(routine: RoutineOp) -> dict[DeviceType, SymbolRefAttr | StringAttr]:
    return {
        clause_type: name
        for kind in ("bindStrName", "bindIdName")
        for clause_type, name in zip(
            get_device_types(routine, f"{kind}DeviceType"), get_array_property(routine, kind), strict=False
        )
        if isinstance(name, SymbolRefAttr | StringAttr)
    }
