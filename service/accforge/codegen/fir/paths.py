"""The subobject of an aggregate that a path of components and zero-based subscripts selects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, StringAttr
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.codegen.emitter import Emitter
from accforge.codegen.fir.type_names import get_members
from accforge.ir.builder import get_constant_int
from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.records import RecordType
from accforge.ir.dialects.fir.value_ops import FieldIndex

PathStep = str | int | SSAValue


@dataclass(frozen=True)
class SubobjectAccess:
    """One step from `aggregate` to a subobject of `result_type`: a member by index, or an element by subscripts."""

    aggregate: Attribute
    steps: Sequence[int | SSAValue]
    result_type: Attribute


def get_constant_path(op: Operation) -> list[PathStep]:
    """Return the `coor` attribute of `op` as a path, without the redundant type after each component name."""
    items = op.properties["coor"]
    assert isinstance(items, ArrayAttr)
    steps = (item for item in items if isinstance(item, StringAttr | IntegerAttr))
    return [item.data if isinstance(item, StringAttr) else item.value.data for item in steps]


def iter_subobject_accesses(op: Operation, type_: Attribute, path: Sequence[PathStep]) -> Iterator[SubobjectAccess]:
    remaining_steps = list(path)
    while remaining_steps:
        if isinstance(type_, t.ArrayType):
            subscripts = [step for step in remaining_steps[: len(type_.extents)] if not isinstance(step, str)]
            if not subscripts or len(subscripts) != len(type_.extents):
                raise create_op_error(op, f"needs one subscript for each dimension of '{type_}'")
            access = SubobjectAccess(type_, subscripts, type_.element)
        else:
            member_index = _get_member_index(op, type_, remaining_steps[0])
            access = SubobjectAccess(type_, [member_index], get_members(type_)[member_index][1])
        yield access
        type_, remaining_steps = access.result_type, remaining_steps[len(access.steps) :]


def _get_member_index(op: Operation, type_: Attribute, step: PathStep) -> int:
    key: str | int | None = step if not isinstance(step, SSAValue) else get_constant_int(step)
    if isinstance(step, SSAValue) and isinstance(step.owner, FieldIndex):
        key = step.owner.get_string_property("field_id")
    if isinstance(type_, RecordType) and isinstance(key, str) and key in type_.fields:
        return list(type_.fields).index(key)
    if not isinstance(key, int) or not 0 <= key < len(get_members(type_)):
        raise create_op_error(op, f"selects no member of '{type_}'")
    return key


def format_linear_index(offsets: Sequence[str], extents: Sequence[object]) -> str:
    """Return the linear index in column-major order."""
    text = offsets[-1]
    for offset, extent in zip(offsets[-2::-1], extents[-2::-1], strict=True):
        text = f"{offset} + {extent} * ({text})"
    return text


def format_element_index(out: Emitter, access: SubobjectAccess) -> str:
    extents = t.get_extents(access.aggregate)
    if None in extents[:-1]:
        raise out.create_unsupported_error(f"subscripts of '{access.aggregate}' need a shape")
    offsets = [str(step) if isinstance(step, int) else f"i64({out.get_expr(step)})" for step in access.steps]
    return format_linear_index(offsets, extents)


def format_selector(out: Emitter, type_: Attribute, path: Sequence[PathStep]) -> str:
    """Return the C++ suffix that selects the subobject at `path`, such as `.m1_x.at[2]`."""
    text = ""
    for access in iter_subobject_accesses(out.current_op, type_, path):
        member_index = access.steps[0]
        if isinstance(member_index, int) and not isinstance(access.aggregate, t.ArrayType):
            text += f".{get_members(access.aggregate)[member_index][0]}"
        else:
            text += f".at[{format_element_index(out, access)}]"
    return text
