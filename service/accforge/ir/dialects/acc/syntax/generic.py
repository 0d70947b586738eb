"""The generic forms whose operand groups changed after LLVM 22. They belong to the `keyword` syntax variant."""

from xdsl.dialects import acc
from xdsl.dialects.builtin import ArrayAttr, BoolAttr, UnitAttr
from xdsl.ir import Attribute, Operation

from accforge.ir.dialects.acc.clauses import get_wait_devnum_flags
from accforge.ir.dialects.acc.compute_ops import KernelEnvironmentOp
from accforge.ir.dialects.acc.device_types import ASYNC, WAIT
from accforge.ir.dialects.acc.mapping_ops import SourceBoundsOp
from accforge.ir.dialects.acc.segments import SEGMENT_SIZES, create_i32_array, get_i32_values, get_segment_names
from accforge.ir.dialects.acc.syntax.device_clauses import ONLY_NONE
from accforge.ir.op_utils import get_array_property
from accforge.ir.overrides import NEWER_GENERIC_PARSERS, NEWER_GENERIC_PROPERTIES

_FLAGS = ("asyncOnly", "waitOnly")


@NEWER_GENERIC_PARSERS.register(acc.DataBoundsOp.name)
def _convert_parsed_bounds(op: Operation) -> Operation:
    if len(get_i32_values(op, SEGMENT_SIZES)) != len(get_segment_names(SourceBoundsOp)) or op.regions or op.successors:
        return op
    converted = SourceBoundsOp.create(
        operands=op.operands, result_types=op.result_types, properties=op.properties, attributes=op.attributes
    )
    op.erase()
    return converted


@NEWER_GENERIC_PROPERTIES.register(acc.DataBoundsOp.name)
def _convert_bounds_properties(op: Operation, properties: dict[str, Attribute]) -> None:
    if not isinstance(op, SourceBoundsOp):
        properties[SEGMENT_SIZES] = create_i32_array((*get_i32_values(op, SEGMENT_SIZES), 0))


@NEWER_GENERIC_PARSERS.register(KernelEnvironmentOp.name)
def _convert_parsed_environment(op: Operation) -> Operation:
    """The newer form has a separate operand segment for the device number, and no device types."""
    match get_i32_values(op, SEGMENT_SIZES):
        case (data, queue, devnum, waits):
            op.properties[SEGMENT_SIZES] = create_i32_array((data, queue, devnum + waits))
            if queue:
                op.properties[ASYNC.device_types] = ONLY_NONE
            if devnum:
                op.properties["hasWaitDevnum"] = ArrayAttr([BoolAttr.from_bool(True)])
            for entries in (op.properties, op.attributes):
                entries |= {name: ONLY_NONE for name in _FLAGS if entries.get(name) == UnitAttr()}
    return op


@NEWER_GENERIC_PROPERTIES.register(KernelEnvironmentOp.name)
def _convert_environment_properties(op: Operation, properties: dict[str, Attribute]) -> None:
    """An op with clauses for a specific device type has no newer form."""
    has_device_types = any(
        get_array_property(op, name) not in ((), ONLY_NONE.data) for name in (*_FLAGS, ASYNC.device_types)
    )
    match get_i32_values(op, SEGMENT_SIZES):
        case (data, queue, waits) if not has_device_types and WAIT.device_types not in properties:
            devnum = int(any(get_wait_devnum_flags(op)))
            for name in (*_FLAGS, ASYNC.device_types, "hasWaitDevnum"):
                properties.pop(name, None)
            properties |= {name: UnitAttr() for name in _FLAGS if get_array_property(op, name)}
            properties[SEGMENT_SIZES] = create_i32_array((data, queue, devnum, waits - devnum))
