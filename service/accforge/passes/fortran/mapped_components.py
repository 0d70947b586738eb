"""Make a compute construct map the members that it uses of a record or a common block as separate variables."""

from xdsl.dialects import acc
from xdsl.ir import SSAValue

from accforge.analysis.implicit_attributes import AttributeRules, DataAttribute, ImplicitClause
from accforge.analysis.live_in import collect_live_in_uses
from accforge.analysis.visible_clauses import find_visible_default
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, MappingOp
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.memory_ops import Declaration, Load
from accforge.ir.dialects.fir.operation import SEGMENTS, create_segment_sizes, get_array_values
from accforge.ir.dialects.fir.variables import is_optional
from accforge.ir.dialects.hlfir.ops import Designate
from accforge.passes.utils.region_utils import move_ops, replace_op


def hoist_components(construct: ComputeConstruct, rules: AttributeRules) -> None:
    """A hoisted `x%p` gets an implicit clause, which maps and attaches its target along with `x`."""
    if find_visible_default(construct) is acc.ClauseDefaultValue.NONE:
        return
    for record, uses in collect_live_in_uses(construct.region).items():
        users = [use.operation for use in uses]
        designators = [op for op in users if isinstance(op, Designate) and _is_pointer_component(op, record)]
        if (
            not designators
            or is_optional(record)
            or rules.infer_clause(record, uses) != ImplicitClause(DataAttribute.COPY)
        ):
            continue
        # A component that the construct may reassociate must be accessed in the device's copy of the record.
        reassigned_components = {op.get_string_property("component") for op in designators if not _is_only_loaded(op)}
        hoisted: dict[str | None, Designate] = {}
        for op in (op for op in designators if op.get_string_property("component") not in reassigned_components):
            first = hoisted.setdefault(op.get_string_property("component"), op)
            if first is op:
                move_ops([op], Builder.before(construct))
            else:
                replace_op(op, [first.result])


def detach_common_block_members(construct: ComputeConstruct) -> None:
    """flang redeclares a member from its clause with the common block as its storage operand, which would map the whole
    block.
    """
    for op in construct.region.walk():
        if not isinstance(op, Declaration) or op.storage is None:
            continue
        # An equivalenced variable has the type of a pointer, and needs its storage to show what it overlaps.
        if isinstance(op.memref.owner, MappingOp) and isinstance(op.memref.type, t.RefType):
            *sizes, _ = get_array_values(op.properties[SEGMENTS])
            op.set_operands(op.operands[:-1])
            op.properties[SEGMENTS] = create_segment_sizes([*sizes, 0])


def _is_pointer_component(op: Designate, record: SSAValue) -> bool:
    return list(op.operands) == [record] and t.is_descriptor_reference(op.result.type)


def _is_only_loaded(op: Designate) -> bool:
    return all(isinstance(use.operation, Load) for use in op.result.uses)
