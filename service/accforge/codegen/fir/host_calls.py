"""The parts of flang's runtime library that host code needs for ALLOCATE and DEALLOCATE.

flang erases the types of these calls' descriptors. Here each call is printed for the original types.
"""

from collections.abc import Callable

from xdsl.dialects.builtin import NoneType
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.codegen.emitter import HOST_OPS, OPS, Emitter
from accforge.codegen.escaping import to_string_literal
from accforge.codegen.fir.defaults import compute_default_bytes
from accforge.codegen.fir.type_names import get_descriptor_codes, get_fixed_layout, get_members
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.records import RecordType, has_allocatable_component
from accforge.ir.dialects.fir.symbol_ops import Call
from accforge.ir.dialects.fir.value_ops import Absent, Convert
from accforge.ir.symbols import get_symbol_name

_PREFIX = "_FortranA"
# Prints a call, or returns the C++ expression that implements it.
_RuntimeCallPrinter = Callable[[Emitter, Call], str | None]
_RUNTIME_CALL_PRINTERS: dict[str, _RuntimeCallPrinter] = {}


def register_runtime_call(*names: str) -> Callable[[_RuntimeCallPrinter], _RuntimeCallPrinter]:
    def register_printer(function: _RuntimeCallPrinter) -> _RuntimeCallPrinter:
        _RUNTIME_CALL_PRINTERS.update({f"@{_PREFIX}{name}": function for name in names})
        return function

    return register_printer


@HOST_OPS.register("fir.call")
def _emit_call(out: Emitter, op: Call) -> None:
    if (print_call := _RUNTIME_CALL_PRINTERS.get(str(op.callee))) is None:
        OPS[op.name](out, op)
    elif (text := print_call(out, op)) is not None and op.results:
        out.define_value(op.result, text)
    elif text is not None:
        out.emit_line(f"{text};")


@HOST_OPS.register("fir.convert", "fir.absent", "fir.zero_bits")
def _emit_type_erased_value(out: Emitter, op: Operation) -> None:
    result = op.results[0]
    is_untyped = isinstance(t.get_scalar_type(result.type), NoneType) or isinstance(result.type, t.LLVMPointerType)
    callees = (str(use.operation.callee) if isinstance(use.operation, Call) else "" for use in result.uses)
    if is_untyped and all(callee.startswith(f"@{_PREFIX}") for callee in callees):
        out.bind_expr(result, "nullptr")
    else:
        OPS[op.name](out, op)


def get_typed_descriptor(out: Emitter, value: SSAValue) -> tuple[str, t.DescriptorType]:
    """Return the C++ lvalue and the type of the descriptor that the type-erased argument `value` refers to."""
    while isinstance(value.owner, Convert) and isinstance(t.get_scalar_type(value.type), NoneType):
        value = value.owner.value
    box = value.type.element if isinstance(value.type, t.AddressType) else value.type
    if not isinstance(box, t.BoxType) or isinstance(t.get_scalar_type(box), NoneType):
        raise out.create_unsupported_error(
            f"this statement on a polymorphic variable of type '{box}' is not supported in host code"
        )
    return out.get_expr(value) if box is value.type else f"(*{out.get_expr(value)})", box


def _format_status_check(out: Emitter, op: Call, has_stat_index: int, call: str) -> str:
    if not isinstance(op.arguments[has_stat_index + 1].owner, Absent):
        raise out.create_unsupported_error("ERRMSG= is not supported in host code")
    return f"af_status({call}, {out.get_expr(op.arguments[has_stat_index])}, __FILE__, __LINE__)"


@register_runtime_call("AllocatableSetBounds", "PointerSetBounds")
def _format_set_bounds(out: Emitter, op: Call) -> str:
    return (
        f"af_set_bounds({get_typed_descriptor(out, op.arguments[0])[0]}, {', '.join(out.get_exprs(op.arguments[1:]))})"
    )


def _emit_box_allocation(out: Emitter, op: Call, has_stat_index: int) -> str:
    variable, box = get_typed_descriptor(out, op.arguments[0])
    header = ", ".join(
        map(str, ("nullptr", get_fixed_layout(out, t.get_scalar_type(box)).size, *get_descriptor_codes(box)))
    )
    is_pointer = str(isinstance(box.element, t.PointerType)).lower()
    return out.emit_temporary(
        "i32", _format_status_check(out, op, has_stat_index, f"af_allocate_box({variable}, {{{header}}}, {is_pointer})")
    )


@register_runtime_call("AllocatableAllocate", "PointerAllocate")
def _emit_allocate(out: Emitter, op: Call) -> str:
    status = _emit_box_allocation(out, op, 1 if "Pointer" in str(op.callee) else 2)
    with out.open_braces(f"if (!{status})"):
        _emit_initialize(out, op)
    return status


@register_runtime_call("AllocatableAllocateSource", "PointerAllocateSource")
def _emit_allocate_source(out: Emitter, op: Call) -> str:
    (variable, box), (source, _) = (get_typed_descriptor(out, value) for value in op.arguments[:2])
    if has_allocatable_component(t.get_scalar_type(box)):
        raise out.create_unsupported_error(
            "SOURCE= for a type with allocatable components is not supported in host code"
        )
    status = _emit_box_allocation(out, op, 2)
    out.emit_line(f"if (!{status}) af_fill_box({variable}, {source}, __FILE__, __LINE__);")
    return status


@register_runtime_call("Initialize")
def _emit_initialize(out: Emitter, op: Call) -> None:
    variable, box = get_typed_descriptor(out, op.arguments[0])
    if not isinstance(record := t.get_scalar_type(box), RecordType):
        return
    value = to_string_literal(compute_default_bytes(out, record))
    with out.open_braces(f"for (i64 at = 0; at < af_box_count({variable}); ++at)"):
        out.emit_line(f"memcpy(af_box_element({variable}, at), {value}, sizeof({out.get_type(record)}));")


def _get_module_ops(op: Operation) -> list[Operation]:
    module = op.get_toplevel_object()
    return list(module.regions[0].ops) if isinstance(module, Operation) else []


def _emit_free_components(
    out: Emitter, lvalue: str, type_: Attribute, enclosing_types: tuple[Attribute, ...] = ()
) -> None:
    """Free the allocatable components of an object, or of the elements behind a descriptor."""
    record = t.get_scalar_type(type_)
    if not isinstance(record, RecordType):
        return
    type_infos = (type_info for type_info in _get_module_ops(out.current_op) if type_info.name == "fir.type_info")
    if any(
        get_symbol_name(type_info) == record.data.name and type_info.get_attr_or_prop("no_final") is None
        for type_info in type_infos
    ):
        raise out.create_unsupported_error(
            f"the type '{record.data.name}' has a FINAL procedure, which is not supported in host code"
        )
    if record in enclosing_types:
        raise out.create_unsupported_error(
            "a type with an allocatable component of its own type is not supported in host code"
        )
    if not has_allocatable_component(record):
        return
    index, name = out.create_name("at"), out.get_type(record)
    is_box = isinstance(type_, t.DescriptorType)
    count = f"af_box_count({lvalue})" if is_box else f"i64(sizeof({lvalue}) / sizeof({name}))"
    element = f"(*({name} *)af_box_element({lvalue}, {index}))" if is_box else f"(({name} *)&{lvalue})[{index}]"
    with out.open_braces(f"for (i64 {index} = 0; {index} < {count}; ++{index})"):
        for member, member_type in get_members(record):
            if has_allocatable_component(member_type):
                _emit_free_components(out, f"{element}.{member}", member_type, (*enclosing_types, record))
                if isinstance(member_type, t.DescriptorType):
                    out.emit_line(f"af_free_box({element}.{member});")


@register_runtime_call("Destroy")
def _emit_destroy(out: Emitter, op: Call) -> None:
    _emit_free_components(out, *get_typed_descriptor(out, op.arguments[0]))


@register_runtime_call("AllocatableDeallocate", "PointerDeallocate")
def _emit_deallocate(out: Emitter, op: Call) -> str:
    _emit_destroy(out, op)
    return _format_status_check(out, op, 1, f"af_free_box({get_typed_descriptor(out, op.arguments[0])[0]})")


@register_runtime_call("MoveAlloc")
def _emit_move_alloc(out: Emitter, op: Call) -> str:
    (target, _), (source, _) = (get_typed_descriptor(out, value) for value in op.arguments[:2])
    _emit_destroy(out, op)
    return f"(af_free_box({target}), {target} = {source}, {source}.head.base = nullptr, 0)"
