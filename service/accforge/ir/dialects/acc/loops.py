"""Read and set the clauses of `acc.loop` (OpenACC 3.3, section 2.9)."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.acc import DeviceType, GangArgType, GangArgTypeAttr, LoopOp, LoopParMode
from xdsl.dialects.builtin import BytesAttr, DenseArrayBase, IntegerAttr, i1
from xdsl.ir import SSAValue

from accforge.ir.dialects.acc.device_types import (
    GANG,
    TILE,
    VECTOR,
    WORKER,
    ClauseAccessor,
    get_device_types,
    select_device_type,
    set_array_property,
    set_device_types,
)
from accforge.ir.op_utils import get_array_property

NONE = DeviceType.NONE
MODE_PROPERTIES = {LoopParMode.SEQ: "seq", LoopParMode.AUTO: "auto_", LoopParMode.INDEPENDENT: "independent"}

GangArguments = list[tuple[GangArgType, SSAValue]]


@dataclass(frozen=True)
class ParallelismLevels:
    """A loop's `gang`, `worker` and `vector` clauses. A value is ignored unless its level is set."""

    gang: bool = False
    worker: bool = False
    vector: bool = False
    gang_num: SSAValue | None = None
    gang_dim: SSAValue | None = None
    gang_static: SSAValue | None = None
    worker_num: SSAValue | None = None
    vector_length: SSAValue | None = None

    def __bool__(self) -> bool:
        return self.gang or self.worker or self.vector


def get_gang_groups(loop: LoopOp) -> list[tuple[DeviceType, GangArguments]]:
    kinds = (item.data for item in get_array_property(loop, "gangOperandsArgType") if isinstance(item, GangArgTypeAttr))
    return [(group_type, [(next(kinds), value) for value in values]) for group_type, values in GANG.get_groups(loop)]


def _set_gang_groups(loop: LoopOp, groups: Sequence[tuple[DeviceType, GangArguments]]) -> None:
    GANG.set_groups(loop, [(group_type, tuple(value for _, value in arguments)) for group_type, arguments in groups])
    set_array_property(
        loop, "gangOperandsArgType", (GangArgTypeAttr(kind) for _, arguments in groups for kind, _ in arguments)
    )


def get_loop_levels(loop: LoopOp, device_type: DeviceType = NONE) -> ParallelismLevels:
    """Return the levels for `device_type`. Any device-specific level, or `seq`, overrides all the default levels."""
    available = (
        *GANG.get_all_types(loop),
        *WORKER.get_all_types(loop),
        *VECTOR.get_all_types(loop),
        *get_device_types(loop, "seq"),
    )
    selected_type = select_device_type(available, device_type)
    gang = {
        kind: value
        for group_type, arguments in get_gang_groups(loop)
        if group_type is selected_type
        for kind, value in arguments
    }
    return ParallelismLevels(
        gang=selected_type in GANG.get_all_types(loop),
        worker=selected_type in WORKER.get_all_types(loop),
        vector=selected_type in VECTOR.get_all_types(loop),
        gang_num=gang.get(GangArgType.NUM),
        gang_dim=gang.get(GangArgType.DIM),
        gang_static=gang.get(GangArgType.STATIC),
        worker_num=next(iter(WORKER.get_exact_values(loop, selected_type)), None),
        vector_length=next(iter(VECTOR.get_exact_values(loop, selected_type)), None),
    )


def _set_device_type_flag(loop: LoopOp, property_name: str, device_type: DeviceType, enabled: bool) -> None:
    others = [other for other in get_device_types(loop, property_name) if other is not device_type]
    set_device_types(loop, property_name, [*others, device_type] if enabled else others)


def _set_sized_level(
    loop: LoopOp, clause: ClauseAccessor, device_type: DeviceType, enabled: bool, size: SSAValue | None
) -> None:
    assert clause.keyword_only is not None
    clause.set_values(loop, [size] if enabled and size is not None else [], device_type)
    _set_device_type_flag(loop, clause.keyword_only, device_type, enabled and size is None)


def set_loop_levels(loop: LoopOp, levels: ParallelismLevels, device_type: DeviceType = NONE) -> None:
    """Replace the levels of one device type."""
    gang_values = zip(GangArgType, (levels.gang_num, levels.gang_dim, levels.gang_static), strict=True)
    arguments = [(kind, value) for kind, value in gang_values if levels.gang and value is not None]
    others = [group for group in get_gang_groups(loop) if group[0] is not device_type]
    _set_gang_groups(loop, [*others, (device_type, arguments)] if arguments else others)
    _set_device_type_flag(loop, "gang", device_type, levels.gang and not arguments)
    _set_sized_level(loop, WORKER, device_type, levels.worker, levels.worker_num)
    _set_sized_level(loop, VECTOR, device_type, levels.vector, levels.vector_length)


def clear_loop_levels(loop: LoopOp) -> None:
    """Remove `gang`, `worker` and `vector` for every device type."""
    for clause in (GANG, WORKER, VECTOR):
        clause.clear(loop)
    loop.properties.pop("gangOperandsArgType", None)


def get_loop_mode(loop: LoopOp, device_type: DeviceType = NONE) -> LoopParMode:
    modes = {group_type: mode for mode, name in MODE_PROPERTIES.items() for group_type in get_device_types(loop, name)}
    return modes.get(select_device_type(tuple(modes), device_type), LoopParMode.AUTO)


def set_loop_mode(loop: LoopOp, mode: LoopParMode, device_type: DeviceType | None = None) -> None:
    """Set the mode of one device type, or with None, of all. A `seq` loop must have no levels."""
    for other, name in MODE_PROPERTIES.items():
        if device_type is None:
            loop.properties.pop(name, None)
        _set_device_type_flag(loop, name, device_type or NONE, other is mode)


def get_tile_sizes(loop: LoopOp, device_type: DeviceType = NONE) -> tuple[SSAValue, ...]:
    return TILE.get_values(loop, device_type)


def get_collapse_count(loop: LoopOp, device_type: DeviceType = NONE) -> int | None:
    counts = dict(zip(get_device_types(loop, "collapseDeviceType"), get_array_property(loop, "collapse"), strict=False))
    count = counts.get(select_device_type(tuple(counts), device_type))
    return count.value.data if isinstance(count, IntegerAttr) else None


def get_inclusive_upper_bounds(loop: LoopOp) -> tuple[bool, ...]:
    """Return, for each induction variable, whether its upper bound is inclusive."""
    flags = loop.properties.get("inclusiveUpperbound")
    return tuple(map(bool, flags.data.data)) if isinstance(flags, DenseArrayBase) else (False,) * len(loop.upperbound)


def set_inclusive_upper_bounds(loop: LoopOp, flags: Sequence[bool]) -> None:
    loop.properties["inclusiveUpperbound"] = DenseArrayBase(i1, BytesAttr(bytes(flags)))
