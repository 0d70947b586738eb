"""Implementations of `ir.interfaces` for FIR ops."""

from collections.abc import Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import IndexType, IntegerType, Signedness, SymbolRefAttr
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from accforge.ir.builder import get_constant_int
from accforge.ir.dialects.fir import array_ops, concurrent_ops, control_ops, misc_ops, names, symbol_ops, value_ops
from accforge.ir.dialects.fir import memory_ops as ops
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.attributes import Keywords, ProcedureFlags, is_device_resident
from accforge.ir.dialects.fir.coordinates import CoordinateOf
from accforge.ir.dialects.fir.operation import FirOp, collect_op_classes
from accforge.ir.dialects.fir.records import RecordType
from accforge.ir.dialects.fir.select_ops import Switch
from accforge.ir.interfaces import memory, regions, symbols
from accforge.ir.interfaces.memory import NO_EFFECTS, AddressDerivation, Allocation, ElementAccess, MemoryEffects
from accforge.ir.interfaces.types import get_variable_model, is_descriptor_reference

_ALIASING_FLAGS = frozenset({"pointer", "target", "cray_pointee"})


def register_pure_ops(*op_classes: type[Operation]) -> None:
    for op_class in op_classes:
        memory.get_memory_effects.register(op_class, lambda _: NO_EFFECTS)


# A box is a value, so reading its bounds accesses no memory.
register_pure_ops(
    *collect_op_classes(array_ops, value_ops, control_ops, concurrent_ops), *misc_ops.PURE_OPS, Switch, ops.Declaration
)
register_pure_ops(
    symbol_ops.AddressOf, symbol_ops.HasValue, misc_ops.TypeDesc, misc_ops.IsContiguous, misc_ops.CreateBox
)

memory.get_memory_effects.register(ops.Allocate, lambda _: MemoryEffects(allocates=True))
memory.get_memory_effects.register(ops.FreeMem, lambda op: MemoryEffects(frees=(op.memref,)))
memory.get_memory_effects.register(ops.Load, lambda op: MemoryEffects(reads=(op.memref,)))
memory.get_memory_effects.register(ops.Store | ops.SaveResult, lambda op: MemoryEffects(writes=(op.memref,)))
memory.get_memory_effects.register(ops.Copy, lambda op: MemoryEffects(reads=(op.source,), writes=(op.destination,)))

memory.get_element_access.register(ops.Load, lambda op: ElementAccess(op.memref, (), op.result, is_store=False))
memory.get_element_access.register(ops.Store, lambda op: ElementAccess(op.memref, (), op.value, is_store=True))
memory.get_allocation.register(ops.Allocate, lambda op: Allocation(on_heap=isinstance(op, ops.AllocMem)))


@memory.get_memory_effects.register
def _get_call_effects(op: symbol_ops.Call) -> MemoryEffects | None:
    return NO_EFFECTS if is_library_call(op) else None


def is_library_call(op: symbol_ops.Call) -> bool:
    """Whether this calls a math function that flang uses for an elemental intrinsic."""
    is_user_procedure = op.callee is None or "procedure_attrs" in op.properties  # Only BIND(C) can give it such a name.
    return not is_user_procedure and names.is_pure_library_function(str(op.callee)[1:])


@memory.get_memory_effects.register
def _get_coordinate_effects(op: CoordinateOf) -> MemoryEffects:
    return MemoryEffects(reads=(op.ref,)) if t.is_descriptor_reference(op.ref.type) else NO_EFFECTS


def _is_same_view(source: Attribute, result: Attribute) -> bool:
    """Return whether two address or box types refer to the same elements under the same subscripts."""
    source_extents, result_extents = t.get_extents(source), t.get_extents(result)
    return (
        t.get_scalar_type(source) == t.get_scalar_type(result)
        and t.is_descriptor_reference(source) == t.is_descriptor_reference(result)
        and len(source_extents) == len(result_extents)
        and all(None in pair or pair[0] == pair[1] for pair in zip(source_extents, result_extents, strict=True))
    )


@memory.get_address_derivation.register(ops.Declaration)
def _get_declare_derivation(op: ops.Declaration) -> AddressDerivation:
    return AddressDerivation(op.memref, is_complete_view=True)


@memory.get_address_derivation.register(value_ops.Convert | value_ops.NoReassoc | array_ops.BoxAddr)
def _get_convert_derivation(op: FirOp) -> AddressDerivation | None:
    source = op.operands[0]
    is_address = t.is_memory_type(source.type) or get_variable_model(source.type) is not None
    return (
        AddressDerivation(source, is_complete_view=_is_same_view(source.type, op.result.type)) if is_address else None
    )


@memory.get_address_derivation.register(array_ops.Embox | array_ops.Rebox)
def _get_box_derivation(op: array_ops.ArrayView) -> AddressDerivation:
    return AddressDerivation(
        op.memref, is_complete_view=op.slice is None and _is_same_view(op.memref.type, op.result.type)
    )


@memory.get_address_derivation.register
def _get_array_coor_derivation(op: array_ops.ArrayCoor) -> AddressDerivation:
    return AddressDerivation(op.memref, indices=None if op.slice else op.indices[::-1])


@memory.get_address_derivation.register
def _get_coordinate_derivation(op: CoordinateOf) -> AddressDerivation:
    # Its subscripts are zero-based, so they cannot be compared with those of a `fir.array_coor`.
    path = op.path
    return AddressDerivation(op.ref, field=path[0] if len(path) == 1 and isinstance(path[0], str) else None)


for _op_class in misc_ops.PURE_OPS:
    if _op_class.name in ("fir.emboxchar", "fir.unboxchar", "fir.rebox_assumed_rank"):
        memory.get_address_derivation.register(
            _op_class, lambda op: AddressDerivation(op.operands[0], is_complete_view=True)
        )
    elif _op_class.name == "fir.box_offset":
        memory.get_address_derivation.register(_op_class, lambda op: AddressDerivation(op.operands[0]))

regions.get_then_condition.register(control_ops.If, lambda op: op.operands[0])
is_descriptor_reference.register(t.RefType, lambda type_: isinstance(type_.element, t.BoxType))
memory.get_presence_test_variable.register(array_ops.IsPresent, lambda op: op.box)
memory.is_view.register(value_ops.Convert, lambda _: True)
memory.get_partial_entity_base.register(array_ops.ArrayCoor | CoordinateOf, lambda op: op.operands[0])
memory.get_partial_entity_base.register(ops.Declaration, lambda op: op.storage)
memory.is_rematerializable.register(
    array_ops.Bounds | array_ops.Slice | value_ops.FieldIndex | value_ops.Undefined | value_ops.DummyScope,
    lambda _: True,
)


@memory.is_noalias_declaration.register
def _is_unaliased(op: ops.Declaration) -> bool:
    if op.storage is not None or _ALIASING_FLAGS.intersection(op.flags):
        return False
    # An ASSOCIATE name aliases whatever its selector aliases, so the selector's declaration decides.
    value = op.memref
    while op.dummy_scope is None and isinstance(value, OpResult) and not isinstance(value.op, ops.Declaration):
        if isinstance(value.op, ops.Load):
            return "host_assoc" in op.flags
        if (derivation := memory.get_address_derivation(value.op)) is None:
            return True
        value = derivation.base
    return op.dummy_scope is not None or not isinstance(value, OpResult)


def _get_signed_integer_width(type_: Attribute) -> int:
    """Return the bit width of a signed integer type, or 0 for any other type."""
    if isinstance(type_, IndexType):
        return 64
    if not isinstance(type_, IntegerType) or type_.signedness.data == Signedness.UNSIGNED:
        return 0
    return type_.width.data if type_.width.data > 1 else 0


@memory.get_integer_cast_source.register(value_ops.Convert | value_ops.NoReassoc)
def get_widening_source(op: FirOp) -> SSAValue | None:
    source = op.operands[0]
    return source if 0 < _get_signed_integer_width(source.type) <= _get_signed_integer_width(op.result.type) else None


def get_value_name(value: SSAValue) -> str | None:
    return memory.get_variable_name(value.op) if isinstance(value, OpResult) else None


def format_designator(base: SSAValue, path: Sequence[str | SSAValue]) -> str | None:
    """Format a designator such as `d%x` or `a(1,2)`. Subscripts are omitted unless they are constants."""
    name = get_value_name(base)
    if name is None:
        return None
    name += "".join(f"%{step}" for step in path if isinstance(step, str))
    subscripts = [get_constant_int(step) for step in path if not isinstance(step, str)]
    return f"{name}({','.join(map(str, subscripts))})" if subscripts and None not in subscripts else name


@memory.get_variable_name.register(ops.Allocate | ops.Declaration)
def _get_declared_name(op: FirOp) -> str | None:
    return (
        op.get_string_property("bindc_name") or names.demangle_name(op.get_string_property("uniq_name") or "") or None
    )


memory.get_variable_name.register(symbol_ops.AddressOf, lambda op: names.demangle_name(op.symbol.string_value()))
memory.get_variable_name.register(array_ops.ArrayCoor, lambda op: format_designator(op.memref, op.indices))
memory.get_variable_name.register(CoordinateOf, lambda op: format_designator(op.ref, op.path))
memory.get_variable_name.register(
    ops.Load | value_ops.Convert | array_ops.BoxAddr | array_ops.Embox | array_ops.Rebox,
    lambda op: get_value_name(op.operands[0]),
)

symbols.as_call.register(symbol_ops.Call, lambda op: symbols.Call(op.callee, op.arguments))
symbols.as_call.register(symbol_ops.Dispatch, lambda op: symbols.Call(None, tuple(op.operands[1:])))
symbols.create_call.register(
    FirOp, lambda _, callee, arguments: symbol_ops.Call.make(arguments, callee=SymbolRefAttr(callee))
)
symbols.get_addressed_symbol.register(symbol_ops.AddressOf, lambda op: op.symbol)


@symbols.as_global.register
def _get_global_info(op: symbol_ops.Global) -> symbols.Global:
    has_initializer = "initVal" in op.properties or bool(op.regions[0].blocks)
    on_device = is_device_resident(op.properties.get("data_attr"))
    return symbols.Global("constant" in op.properties, has_initializer, on_device)


@symbols.get_implicit_globals.register(
    ops.Alloca | array_ops.Embox | array_ops.Rebox | misc_ops.TypeDesc | misc_ops.CreateBox
)
def _get_type_descriptor_symbols(op: FirOp) -> tuple[SymbolRefAttr, ...]:
    record = t.get_scalar_type(op.properties.get("in_type", op.result.type))
    name = names.get_type_descriptor_name(record) if isinstance(record, RecordType) else None
    return () if name is None else (SymbolRefAttr(name),)


symbols.is_device_builtin.register(
    symbol_ops.Global, lambda op: names.is_type_descriptor_name(op.get_string_property("sym_name"))
)
symbols.is_device_builtin.register(misc_ops.Local | misc_ops.DeclareReduction, lambda _: True)


@symbols.is_device_builtin.register
def _is_library_function(op: func.FuncOp) -> bool:
    flags = op.attributes.get("fir.proc_attrs")
    is_c_or_intrinsic = isinstance(flags, ProcedureFlags) and not {"bind_c", "intrinsic"}.isdisjoint(flags.data)
    kind = op.attributes.get("cuf.proc_attr")
    if isinstance(kind, Keywords) and kind.data != ("host",):
        return True
    return not op.body.blocks and (is_c_or_intrinsic or "fir.runtime" in op.attributes)


memory.is_address_declaration.register(ops.Declare, lambda _: True)
regions.is_loop_like.register(
    control_ops.DoLoop | control_ops.IterateWhile | concurrent_ops.DoConcurrentLoop, lambda _: True
)
