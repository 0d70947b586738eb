"""Access to clause operands, which are stored as one value or one group of values per device type."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.dialects.acc import DeviceType, DeviceTypeAttr
from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.ir.dialects.acc.segments import create_i32_array, get_i32_values, get_segment, set_segment, split_values
from accforge.ir.op_utils import get_array_property

DeviceTypeGroup = tuple[DeviceType, tuple[SSAValue, ...]]


def set_array_property(op: Operation, property_name: str, items: Iterable[Attribute]) -> None:
    """Set an array property, or remove it if `items` is empty."""
    if elements := tuple(items):
        op.properties[property_name] = ArrayAttr(elements)
    else:
        op.properties.pop(property_name, None)


def get_device_types(op: Operation, property_name: str) -> tuple[DeviceType, ...]:
    return tuple(item.data for item in get_array_property(op, property_name) if isinstance(item, DeviceTypeAttr))


def set_device_types(op: Operation, property_name: str, types: Iterable[DeviceType]) -> None:
    set_array_property(op, property_name, map(DeviceTypeAttr, types))


def select_device_type(available: Sequence[DeviceType], requested: DeviceType) -> DeviceType:
    """Return the device type whose clauses apply: `requested` if it is available, else `*`, else `none`."""
    if requested in available:
        return requested
    return DeviceType.STAR if requested is not DeviceType.NONE and DeviceType.STAR in available else DeviceType.NONE


@dataclass(frozen=True)
class ClauseAccessor:
    """The names of an operand group and of the properties that describe it."""

    operands: str
    device_types: str
    segment_sizes: str | None = None  # absent where each device type has one value
    keyword_only: str | None = None  # lists the device types that have the clause without a value

    def get_groups(self, op: Operation) -> list[DeviceTypeGroup]:
        values = get_segment(op, self.operands)
        if not values:
            return []
        if self.device_types not in op.properties:
            return [(DeviceType.NONE, values)]
        sizes = get_i32_values(op, self.segment_sizes) if self.segment_sizes else [1] * len(values)
        return list(zip(get_device_types(op, self.device_types), split_values(values, sizes), strict=False))

    def get_keyword_only_types(self, op: Operation) -> tuple[DeviceType, ...]:
        return get_device_types(op, self.keyword_only) if self.keyword_only else ()

    def get_all_types(self, op: Operation) -> tuple[DeviceType, ...]:
        return (*self.get_keyword_only_types(op), *(device_type for device_type, _ in self.get_groups(op)))

    def get_exact_values(self, op: Operation, device_type: DeviceType) -> tuple[SSAValue, ...]:
        return tuple(value for group_type, group in self.get_groups(op) if group_type is device_type for value in group)

    def get_values(self, op: Operation, device_type: DeviceType) -> tuple[SSAValue, ...]:
        return self.get_exact_values(op, select_device_type(self.get_all_types(op), device_type))

    def is_present(self, op: Operation, device_type: DeviceType) -> bool:
        available = self.get_all_types(op)
        return select_device_type(available, device_type) in available

    def set_groups(self, op: Operation, groups: Sequence[DeviceTypeGroup]) -> None:
        set_segment(op, self.operands, (value for _, group in groups for value in group))
        set_device_types(op, self.device_types, (device_type for device_type, _ in groups))
        if self.segment_sizes and groups:
            op.properties[self.segment_sizes] = create_i32_array(len(group) for _, group in groups)
        elif self.segment_sizes:
            op.properties.pop(self.segment_sizes, None)

    def set_values(self, op: Operation, values: Sequence[SSAValue], device_type: DeviceType = DeviceType.NONE) -> None:
        """Replace the values of `device_type`, or remove them if `values` is empty."""
        other_groups = [group for group in self.get_groups(op) if group[0] is not device_type]
        self.set_groups(op, [*other_groups, (device_type, tuple(values))] if values else other_groups)

    def clear(self, op: Operation) -> None:
        """Remove the clause for every device type."""
        self.set_groups(op, ())
        if self.keyword_only:
            op.properties.pop(self.keyword_only, None)


NUM_GANGS = ClauseAccessor("num_gangs", "numGangsDeviceType", "numGangsSegments")
NUM_WORKERS = ClauseAccessor("num_workers", "numWorkersDeviceType")
VECTOR_LENGTH = ClauseAccessor("vector_length", "vectorLengthDeviceType")
ASYNC = ClauseAccessor("async_operands", "asyncOperandsDeviceType", keyword_only="asyncOnly")
WAIT = ClauseAccessor("wait_operands", "waitOperandsDeviceType", "waitOperandsSegments", "waitOnly")
GANG = ClauseAccessor("gang_operands", "gangOperandsDeviceType", "gangOperandsSegments", "gang")
WORKER = ClauseAccessor("worker_num_operands", "workerNumOperandsDeviceType", keyword_only="worker")
VECTOR = ClauseAccessor("vector_operands", "vectorOperandsDeviceType", keyword_only="vector")
TILE = ClauseAccessor("tile_operands", "tileOperandsDeviceType", "tileOperandsSegments")
