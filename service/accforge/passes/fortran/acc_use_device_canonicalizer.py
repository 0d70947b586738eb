"""Make each `use_device` clause name a plain address (OpenACC 3.3, section 2.8.1).

    %d = acc.use_device var(%box)             %address = fir.box_addr %box
    acc.host_data dataOperands(%d) {          %d = acc.use_device varPtr(%address)
      use %d                            =>    acc.host_data dataOperands(%d) {
    }                                           use (fir.embox %d)
                                              }

A clause that the construct does not use is dropped. One on an optional argument stays, because an absent box has
no address to read. `acc-to-gpu` does not need this pass, because `acc-to-runtime-calls` takes boxes.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.analysis.entities import iter_base_entities
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.data import get_data_operands
from accforge.ir.dialects.acc.segments import set_segment
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.memory_ops import Load
from accforge.ir.dialects.fir.storage import replace_base_address, spill_to_stack
from accforge.ir.dialects.fir.variables import emit_base_address, is_optional
from accforge.ir.walk import find_ops
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.region_utils import erase_op, remap_operands


@dataclass(frozen=True)
class UseDeviceCanonicalizer(Pass):
    """Look up the address inside a box for `use_device`, and rebuild the box around the device's address."""

    name = "acc-use-device-canonicalizer"
    anchor = "func.func"

    def run(self, op: Operation, report: PassReport) -> None:
        for construct in find_ops(op, acc.HostDataOp):
            operands = list(dict.fromkeys(get_data_operands(construct)))
            # The construct requires at least one clause.
            used_operands = [value for value in operands if _is_needed(construct, value)] or operands[:1]
            set_segment(
                construct, "data_clause_operands", [_canonicalize_clause(construct, value) for value in used_operands]
            )
            for value in operands:
                if isinstance(value.owner, acc.UseDeviceOp) and value.first_use is None:
                    erase_op(value.owner)


def _get_users_in_region(construct: acc.HostDataOp, value: SSAValue) -> list[Operation]:
    return [use.operation for use in value.uses if construct.region.is_ancestor(use.operation)]


def _is_needed(construct: acc.HostDataOp, value: SSAValue) -> bool:
    return not isinstance(value.owner, acc.UseDeviceOp) or bool(_get_users_in_region(construct, value))


def _canonicalize_clause(construct: acc.HostDataOp, value: SSAValue) -> SSAValue:
    clause, users = value.owner, _get_users_in_region(construct, value)
    if not isinstance(clause, acc.UseDeviceOp) or not users or any(map(is_optional, iter_base_entities(clause.var))):
        return value
    is_box_reference = t.is_descriptor_reference(clause.var.type)
    if not is_box_reference and not isinstance(clause.var.type, t.DescriptorType):
        return value
    host_builder = Builder.before(clause)
    box = host_builder.emit_value(Load.from_address(clause.var)) if is_box_reference else clause.var
    address = emit_base_address(host_builder, box)
    new_clause = acc.UseDeviceOp.create(
        operands=[address, *clause.operands[1:]],
        result_types=[address.type],
        properties=dict(clause.properties),
        attributes=dict(clause.attributes),
        location=clause.location,
    )
    device_address = Builder.before(construct).emit_value(new_clause)
    body_builder = Builder.at_start(construct.region.blocks[0], clause.location)
    device_box = replace_base_address(body_builder, box, device_address)
    remap_operands(users, {value: spill_to_stack(body_builder, device_box) if is_box_reference else device_box})
    return device_address
