"""Implementations of `ir.interfaces` for `llvm` ops and types."""

from typing import NoReturn

from xdsl.dialects.builtin import IntegerAttr, SymbolRefAttr
from xdsl.ir import Attribute, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.llvm.symbols import AddressOfOp, CallOp, GlobalOp, ReturnOp
from accforge.ir.dialects.llvm.types import PointerType
from accforge.ir.dialects.llvm.values import AllocaOp, LoadOp, PureOp, StoreOp
from accforge.ir.interfaces import folding, memory, symbols
from accforge.ir.interfaces.types import VariableModel, VariableTypeCategory, get_variable_model


def _raise_unsupported(builder: Builder, action: str) -> NoReturn:
    anchor_op = builder.anchor or builder.block.parent_op() or ReturnOp.create(location=builder.location)
    raise create_unsupported_error(
        anchor_op, f"cannot {action} a variable of type '!llvm.ptr': an opaque pointer has no element type"
    )


class _OpaquePointer(VariableModel):
    def is_pointer_like(self, type_: Attribute) -> bool:
        return True

    def get_var_type(self, type_: Attribute) -> Attribute:
        return type_

    def get_type_category(self, variable: SSAValue) -> VariableTypeCategory:
        return VariableTypeCategory.UNKNOWN

    def get_static_bytes(self, type_: Attribute) -> int | None:
        return None

    def emit_byte_range(self, builder: Builder, variable: SSAValue) -> tuple[SSAValue, SSAValue]:
        _raise_unsupported(builder, "compute the size of")

    def allocate_like(self, builder: Builder, original: SSAValue, name: str = "") -> SSAValue:
        _raise_unsupported(builder, "allocate")

    def needs_free(self, type_: Attribute) -> bool:
        return False

    def emit_free(self, builder: Builder, variable: SSAValue) -> None:
        _raise_unsupported(builder, "free")

    def emit_copy(self, builder: Builder, source: SSAValue, target: SSAValue) -> None:
        _raise_unsupported(builder, "copy")

    def emit_load(self, builder: Builder, address: SSAValue) -> SSAValue:
        _raise_unsupported(builder, "read")

    def emit_store(self, builder: Builder, value: SSAValue, address: SSAValue) -> None:
        builder.insert(StoreOp.build(operands=[value, address]))

    def emit_buffer_view(self, builder: Builder, buffer: SSAValue, offset: SSAValue, type_: Attribute) -> SSAValue:
        _raise_unsupported(builder, "create a buffer view for")


_MODEL = _OpaquePointer()


@get_variable_model.register
def _(type_: PointerType) -> VariableModel:
    return _MODEL


@memory.get_memory_effects.register
def _(op: PureOp | AddressOfOp | ReturnOp) -> memory.MemoryEffects:
    return memory.NO_EFFECTS


@memory.get_memory_effects.register
def _(op: AllocaOp) -> memory.MemoryEffects:
    return memory.MemoryEffects(allocates=True)


@memory.get_memory_effects.register
def _(op: LoadOp) -> memory.MemoryEffects:
    return memory.MemoryEffects(reads=(op.address,))


@memory.get_memory_effects.register
def _(op: StoreOp) -> memory.MemoryEffects:
    return memory.MemoryEffects(writes=(op.address,))


@memory.get_allocation.register
def _(op: AllocaOp) -> memory.Allocation:
    return memory.Allocation(on_heap=False)


@symbols.as_call.register
def _(op: CallOp) -> symbols.Call:
    return symbols.Call(op.callee, tuple(op.arguments))


@symbols.as_global.register
def _(op: GlobalOp) -> symbols.Global:
    has_initializer = op.value is not None or bool(op.initializer.blocks)
    return symbols.Global(is_constant=op.constant is not None, has_initializer=has_initializer)


@symbols.get_addressed_symbol.register
def _(op: AddressOfOp) -> SymbolRefAttr:
    return op.global_name


@folding.is_volatile.register
def _(op: LoadOp) -> bool:
    ordering = op.properties.get("ordering")
    is_atomic = isinstance(ordering, IntegerAttr) and ordering.value.data != 0
    return is_atomic or op.get_attr_or_prop("volatile_") is not None
