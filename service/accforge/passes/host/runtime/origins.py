"""Trace a value back to the data clause that it derives from, if any."""

from collections.abc import Iterator

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.analysis.entities import (
    get_enclosing_entities,
    get_parent_entity,
    get_root_entity,
    get_source_name,
    strip_complete_views,
)
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc.data import get_var_name
from accforge.ir.dialects.acc.op_groups import DataExitOp, MappingOp
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import get_variable_model
from accforge.passes.host.runtime.sections import Section


def iter_sources(value: SSAValue) -> Iterator[SSAValue]:
    """Yield `value`, then each enclosing entity, also through data clauses."""
    current: SSAValue | None = value
    while current is not None:
        yield current
        current = current.owner.var if isinstance(current.owner, MappingOp) else get_parent_entity(current)


def find_source_clause(value: SSAValue) -> MappingOp | None:
    return next((source.owner for source in iter_sources(value) if isinstance(source.owner, MappingOp)), None)


def is_on_device(value: SSAValue) -> bool:
    """Whether the value's address is a device address already."""
    model = get_variable_model(value.type)
    return (model is not None and model.is_device_memory(value.type)) or any(
        isinstance(source.owner, acc.DevicePtrOp | acc.UseDeviceOp | gpu.AllocOp) for source in iter_sources(value)
    )


def get_nesting_depth(value: SSAValue) -> int:
    """Return how many variables enclose `value`, also through pointers: 2 for `a%b%c`."""
    root = get_root_entity(value)
    load = memory.get_element_access(root.owner) if isinstance(root.owner, Operation) else None
    return len(get_enclosing_entities(value)) + (0 if load is None else 1 + get_nesting_depth(load.address))


def get_entry_op(op: DataExitOp) -> MappingOp | None:
    return op.acc_var.owner if isinstance(op.acc_var.owner, MappingOp) else None


def get_section(op: MappingOp | DataExitOp) -> Section:
    """Return the section of `op`. An exit op inherits missing fields from its entry op."""
    if isinstance(op, MappingOp):
        return Section(op, op.var, get_var_name(op) or get_source_name(op.var), op.bounds)
    entry = get_entry_op(op)
    entry_section = Section(op, op.acc_var, "") if entry is None else get_section(entry)
    variable = op.var if isinstance(op, acc.CopyoutOp | acc.UpdateHostOp) else entry_section.variable
    return Section(op, variable, get_var_name(op) or entry_section.name, op.bounds or entry_section.bounds)


def get_variable_keys(op: MappingOp) -> set[str | SSAValue]:
    """Clauses on one variable have a key in common. Each clause on a component has its own value, but the same name."""
    name = _strip_subscripts(get_var_name(op) or "")
    return {strip_complete_views(op.var), name} if name else {strip_complete_views(op.var)}


def _strip_subscripts(designator: str) -> str:
    """`x(i)%a` for `x(i)%a(1:size(b))`."""
    nesting = 0
    for index in reversed(range(len(designator) if designator.endswith(")") else 0)):
        nesting += (designator[index] == ")") - (designator[index] == "(")
        if nesting == 0:
            return designator[:index]
    return designator
