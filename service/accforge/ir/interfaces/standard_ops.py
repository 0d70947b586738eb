"""Interface implementations for builtin, func, arith, math, complex, scf, cf and memref ops."""

from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import SymbolRefAttr, UnitAttr
from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.interfaces.memory import (
    NO_EFFECTS,
    AddressDerivation,
    Allocation,
    ElementAccess,
    MemoryEffects,
    allocate_on_heap,
    get_address_derivation,
    get_allocation,
    get_element_access,
    get_integer_cast_source,
    get_memory_effects,
    is_view,
)
from accforge.ir.interfaces.symbols import Call, Global, as_call, as_global, get_addressed_symbol

# Ops are matched by name where accforge, not xDSL, may define them.
_DIALECTS_WITHOUT_EFFECTS = frozenset({"arith", "math", "complex", "scf", "cf", "ub", "affine"})
_COMPLETE_VIEWS = frozenset({"memref.cast", "memref.memory_space_cast", "memref.assume_alignment"})
_VIEWS = _COMPLETE_VIEWS | {
    f"memref.{name}"
    for name in ("subview", "view", "reinterpret_cast", "expand_shape", "collapse_shape", "reshape", "transpose")
}
_OPS_WITHOUT_EFFECTS = (_VIEWS - {"memref.reshape"}) | {
    "builtin.unrealized_conversion_cast",
    "func.return",
    "func.constant",
    "memref.alloca_scope",
    "memref.alloca_scope.return",
    "memref.atomic_yield",
    "memref.dim",
    "memref.extract_aligned_pointer_as_index",
    "memref.extract_strided_metadata",
    "memref.get_global",
    "memref.rank",
}


@get_memory_effects.register
def _get_standard_effects(op: Operation) -> MemoryEffects | None:
    if op.name in _OPS_WITHOUT_EFFECTS or op.name.partition(".")[0] in _DIALECTS_WITHOUT_EFFECTS:
        return NO_EFFECTS
    operands = op.operands
    match op.name:
        case "memref.load":
            return MemoryEffects(reads=(operands[0],))
        case "memref.store":
            return MemoryEffects(writes=(operands[1],))
        case "memref.alloc" | "memref.alloca":
            return MemoryEffects(allocates=True)
        case "memref.dealloc":
            return MemoryEffects(frees=(operands[0],))
        case "memref.copy":
            return MemoryEffects(reads=(operands[0],), writes=(operands[1],))
        case "memref.reshape":
            return MemoryEffects(reads=(operands[1],))
        case "memref.atomic_rmw":
            return MemoryEffects(reads=(operands[1],), writes=(operands[1],))
        case "memref.generic_atomic_rmw":
            return MemoryEffects(reads=(operands[0],), writes=(operands[0],))
    return None


@get_element_access.register
def _get_load_access(op: memref.LoadOp) -> ElementAccess:
    return ElementAccess(op.memref, tuple(op.indices), op.res, is_store=False)


@get_element_access.register
def _get_store_access(op: memref.StoreOp) -> ElementAccess:
    return ElementAccess(op.memref, tuple(op.indices), op.value, is_store=True)


@get_address_derivation.register
def _get_view_derivation(op: Operation) -> AddressDerivation | None:
    if op.name in _VIEWS or op.name == "memref.extract_strided_metadata":
        return AddressDerivation(op.operands[0], is_complete_view=op.name in _COMPLETE_VIEWS)
    return None


@is_view.register
def _is_view(op: Operation) -> bool:
    return op.name in _VIEWS


@get_allocation.register(memref.AllocOp)
@get_allocation.register(memref.AllocaOp)
def _get_memref_allocation(op: Operation) -> Allocation:
    return Allocation(on_heap=isinstance(op, memref.AllocOp))


@allocate_on_heap.register
def _allocate_on_heap(op: memref.AllocaOp, builder: Builder) -> tuple[SSAValue, SSAValue]:
    heap = memref.AllocOp.create(operands=op.operands, result_types=op.result_types, properties=op.properties)
    return builder.emit_value(heap), heap.memref


@get_integer_cast_source.register(arith.IndexCastOp)
@get_integer_cast_source.register(arith.ExtSIOp)
def _get_cast_operand(op: Operation) -> SSAValue:
    return op.operands[0]


@get_integer_cast_source.register
def _get_exact_truncation_source(op: arith.TruncIOp) -> SSAValue | None:
    flags = op.properties.get("overflowFlags")
    return op.input if isinstance(flags, arith.IntegerOverflowAttr) and "nsw" in flags.data else None


@as_call.register
def _get_direct_call(op: func.CallOp) -> Call:
    return Call(op.callee, tuple(op.arguments))


@as_call.register
def _get_indirect_call(op: Operation) -> Call | None:
    return Call(None, tuple(op.operands[1:])) if op.name == "func.call_indirect" else None


@as_global.register
def _get_memref_global(op: memref.GlobalOp) -> Global:
    initial_value = op.properties.get("initial_value")
    return Global("constant" in op.properties, initial_value is not None and not isinstance(initial_value, UnitAttr))


@get_addressed_symbol.register
def _get_referenced_symbol(op: Operation) -> SymbolRefAttr | None:
    key = {"memref.get_global": "name", "func.constant": "value"}.get(op.name)
    symbol = key and op.properties.get(key)
    return symbol if isinstance(symbol, SymbolRefAttr) else None
