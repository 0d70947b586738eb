"""The table of flang's runtime calls that become loops, so that they work on the device too."""

import re
from collections.abc import Callable, Sequence

from xdsl.dialects.builtin import NoneType
from xdsl.ir import SSAValue

from accforge.ir.builder import Builder
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import Embox
from accforge.ir.dialects.fir.symbol_ops import Call
from accforge.ir.dialects.fir.value_ops import Convert
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.passes.fortran.hlfir.expressions import LazyArray, load_scalar_value, require_copyable
from accforge.passes.fortran.hlfir.lowering import ArrayValue, LoweringState, emit_store, register_rule
from accforge.passes.fortran.hlfir.views import emit_shape
from accforge.passes.utils.index_math import Index

_CallRule = Callable[[LoweringState, Call, Builder], None]
_CALL_RULES: list[tuple[re.Pattern[str], int, _CallRule]] = []


def register_runtime_call(pattern: str, arity: int) -> Callable[[_CallRule], _CallRule]:
    def register(function: _CallRule) -> _CallRule:
        _CALL_RULES.append((re.compile(f"@_FortranA{pattern}"), arity, function))
        return function

    return register


@register_rule(Call)
def _lower_runtime_call(state: LoweringState, op: Call, builder: Builder) -> None:
    for pattern, arity, lower in _CALL_RULES:
        if len(op.arguments) == arity and pattern.fullmatch(str(op.callee)):
            lower(state, op, builder)
            return


def strip_type_erasure(value: SSAValue) -> SSAValue:
    """An argument as it was before flang erased its type."""
    while isinstance(value.owner, Convert) and (
        isinstance(t.get_scalar_type(value.type), NoneType) or isinstance(value.type, t.LLVMPointerType)
    ):
        value = value.owner.value
    return value


def get_array_argument(
    state: LoweringState, op: Call, argument: SSAValue, builder: Builder, extents: Sequence[Index]
) -> ArrayValue:
    """Return `argument` as an array. A scalar is broadcast to `extents`."""
    entity = strip_type_erasure(argument)
    require_copyable(state, op, entity.type)
    if t.get_extents(entity.type):
        return state.get_array(op, entity, builder)
    scalar = load_scalar_value(builder, entity)
    return LazyArray(extents, (), lambda *_: scalar)


def store_heap_box(builder: Builder, storage: SSAValue, length: Index, box_address: SSAValue) -> None:
    assert isinstance(box_address.type, t.AddressType)
    storage = emit_convert(builder, storage, t.HeapType.from_element(t.get_data_type(box_address.type)))
    emit_store(
        builder,
        builder.emit_value(Embox.make(storage, emit_shape(builder, [length]), to=box_address.type.element)),
        box_address,
    )
