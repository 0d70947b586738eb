"""Which variable a value is a part or a view of."""

from collections.abc import Iterator

from xdsl.dialects import acc
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import OpResult, SSAValue

from accforge.ir.interfaces import memory


def get_base_entity(value: SSAValue) -> SSAValue:
    """Return the entity that `value` is a direct part of. For a complete view or any other value, return `value`."""
    base = memory.get_partial_entity_base(value.op) if isinstance(value, OpResult) else None
    return value if base is None else base


def get_view_source(value: SSAValue) -> SSAValue | None:
    """Return the source operand of the view-like op that defines `value`, else None."""
    if (
        isinstance(value, OpResult)
        and memory.is_view(value.op)
        and (derived := memory.get_address_derivation(value.op))
    ):
        return derived.base
    return None


def get_parent_entity(value: SSAValue) -> SSAValue | None:
    """Return the value that `value` is a part, a view or an alias of, else None."""
    if not isinstance(value, OpResult):
        return None
    if (base := get_base_entity(value)) is not value:
        return base
    derived = memory.get_address_derivation(value.op)
    return None if derived is None else derived.base


def iter_base_entities(value: SSAValue) -> Iterator[SSAValue]:
    """Yield `value`, then each entity that contains it, the outermost last: `s%a%b`, `s%a`, `s`."""
    current: SSAValue | None = value
    while current is not None:
        yield current
        current = get_parent_entity(current)


def get_root_entity(value: SSAValue) -> SSAValue:
    *_, root = iter_base_entities(value)
    return root


def get_load_address(value: SSAValue) -> SSAValue | None:
    """The address that `value` was read from, if a load made it."""
    load = memory.get_element_access(value.op) if isinstance(value, OpResult) else None
    return None if load is None else load.address


def strip_complete_views(value: SSAValue) -> SSAValue:
    """Return the canonical value for exactly the memory of `value`. Equal results refer to the same bytes."""
    while (source := _get_complete_view_source(value)) is not None:
        value = source
    if (
        isinstance(value, OpResult)
        and (derived := memory.get_address_derivation(value.op)) is not None
        and derived.is_complete_view
    ):
        return value.op.results[0]
    return value


def _get_complete_view_source(value: SSAValue) -> SSAValue | None:
    """Return the value that `value` is a complete view of, else None."""
    derived = memory.get_address_derivation(value.op) if isinstance(value, OpResult) else None
    return (
        derived.base if derived is not None and derived.is_complete_view and get_base_entity(value) is value else None
    )


def get_enclosing_entities(value: SSAValue) -> list[SSAValue]:
    """The whole entities that `value` is a proper part of, the innermost first."""
    return list(
        dict.fromkeys(
            strip_complete_views(entity)
            for entity in iter_base_entities(value)
            if _get_complete_view_source(entity) is None
        )
    )[1:]


def get_equivalent_results(value: SSAValue) -> list[SSAValue]:
    """Return `value` and the other results of its declaration that can replace it."""
    if (
        isinstance(value, OpResult)
        and (derived := memory.get_address_derivation(value.op))
        and derived.is_complete_view
    ):
        return [result for result in value.op.results if result.type == value.type]
    return [value]


def get_source_name(value: SSAValue) -> str:
    """The variable's name in the source program, or "" if the IR does not say."""
    current: SSAValue | None = value
    while isinstance(current, OpResult):
        op = current.op
        if isinstance(tag := op.attributes.get("acc.var_name"), acc.VarNameAttr):
            return tag.var_name.data
        if op.dialect_name() == "acc" and isinstance(name := op.properties.get("name"), StringAttr):
            return name.data
        if variable_name := memory.get_variable_name(op):
            return variable_name
        current = get_view_source(current)
    return ""
