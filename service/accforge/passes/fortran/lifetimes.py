"""Update the present table where a Fortran variable is allocated or freed without a directive."""

from collections.abc import Sequence

from xdsl.dialects import acc, arith, func
from xdsl.ir import Operation, SSAValue

from accforge.analysis.entities import get_load_address, get_source_name
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.attributes import DECLARE
from accforge.ir.dialects.acc.data import get_data_operands
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.memory_ops import Declaration, Store
from accforge.ir.dialects.hlfir.ops import Assign
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.symbols import as_call, get_addressed_symbol
from accforge.ir.interfaces.types import get_variable_model
from accforge.passes.fortran.host_association import find_host_declarations, get_unique_name
from accforge.passes.host.runtime.calls import RUNTIME_PREFIX, SYNC_QUEUE, MapFlags, RuntimeCallBuilder
from accforge.passes.host.runtime.clauses import ClauseCallEmitter
from accforge.passes.host.runtime.declared import is_implicitly_declared
from accforge.passes.host.runtime.origins import iter_sources
from accforge.passes.host.runtime.sections import Section
from accforge.passes.utils.declare_actions import DECLARE_ACTION
from accforge.passes.utils.predication import build_guard, emit_compare

_MAPPING_ROUTINES = tuple(
    f"{RUNTIME_PREFIX}acc_{name}" for name in ("copyin", "create", "pc", "present_or", "map_data")
)
_ALLOCATE = "_FortranAAllocatableAllocate"
_DEALLOCATE = ("_FortranAAllocatableDeallocate", "_FortranAPointerDeallocate")


def unmap_dead_variables(runtime: RuntimeCallBuilder, ops: Sequence[Operation]) -> None:
    """Remove the mappings of memory that a procedure frees, because other variables will reuse its addresses."""
    mapped_roots = dict.fromkeys(
        root for op in ops for value in _get_mapped_values(op) for root in _get_root_chain(value)
    )
    if not mapped_roots:
        return
    returns = [op for op in ops if isinstance(op, func.ReturnOp)]
    for variable in filter(_is_live_until_return, mapped_roots):
        for return_op in returns:
            _emit_unmap(runtime, Builder.before(return_op), variable)
    for op in ops:
        if (pointer_variable := _get_deallocated_variable(op)) is not None and _get_root_chain(pointer_variable)[
            -1
        ] in mapped_roots:
            builder = Builder.before(op)
            _emit_unmap(runtime, builder, Section(op, pointer_variable, "").load_target(builder).variable)


def _get_callee_name(op: Operation) -> str:
    call = as_call(op)
    return "" if call is None or call.callee is None else call.callee.root_reference.data


def _get_mapped_values(op: Operation) -> Sequence[SSAValue]:
    if isinstance(op, acc.EnterDataOp):
        return get_data_operands(op)
    return op.operands[:1] if _get_callee_name(op).startswith(_MAPPING_ROUTINES) else ()


def _get_root_chain(value: SSAValue) -> list[SSAValue]:
    """The memory that holds `value`, then the memory that holds the pointer to that, and so on."""
    *_, root = iter_sources(value)
    pointer_variable = get_load_address(root)
    return [root] if pointer_variable is None else [root, *_get_root_chain(pointer_variable)]


def _is_live_until_return(variable: SSAValue) -> bool:
    op = variable.owner
    if not isinstance(op, Operation) or memory.get_allocation(op) != memory.Allocation(on_heap=False):
        return False
    function, model = op.parent_op(), get_variable_model(variable.type)
    is_at_entry = isinstance(function, func.FuncOp) and op.parent is function.body.first_block
    has_size = model is not None and model.get_static_bytes(variable.type) is not None
    is_automatic = op.name == "fir.alloca" and not isinstance(t.get_scalar_type(variable.type), t.CharacterType)
    return is_at_entry and (has_size or is_automatic)


def _get_deallocated_variable(op: Operation) -> SSAValue | None:
    """The allocatable or pointer whose target the op frees."""
    effects = memory.get_memory_effects(op)
    if effects is not None and effects.frees:
        *_, box = iter_sources(effects.frees[0])
        pointer_variable = get_load_address(box)
    else:
        pointer_variable = _strip_convert(op.operands[0]) if _get_callee_name(op).startswith(_DEALLOCATE) else None
    return pointer_variable if pointer_variable is not None and _is_ranked_descriptor(pointer_variable) else None


def _is_ranked_descriptor(pointer_variable: SSAValue) -> bool:
    return t.is_descriptor_reference(pointer_variable.type) and not t.is_assumed_rank(pointer_variable.type)


def _strip_convert(value: SSAValue) -> SSAValue:
    op = value.owner
    return op.operands[0] if isinstance(op, Operation) and op.name == "fir.convert" else value


def _emit_byte_range(builder: Builder, variable: SSAValue) -> tuple[SSAValue, SSAValue]:
    model = get_variable_model(variable.type)
    assert model is not None
    return model.emit_byte_range(builder, variable)


def _emit_unmap(runtime: RuntimeCallBuilder, builder: Builder, variable: SSAValue) -> None:
    runtime.emit_call(builder, "forget", *_emit_byte_range(builder, variable))


def track_reallocations(runtime: RuntimeCallBuilder, ops: Sequence[Operation]) -> None:
    """flang marks `allocate` and `deallocate` of a declared allocatable, but no assignment, `move_alloc` or call."""
    host_variables = _find_declared_host_variables(runtime, ops)
    for op in ops:
        pointer_variables = [
            candidate
            for candidate in _get_reallocation_candidates(op)
            if _is_declared_allocatable(runtime, candidate) or candidate in host_variables
        ]
        if host_variables and DECLARE_ACTION not in op.attributes:
            pointer_variables += [
                candidate for candidate in _find_allocated_descriptors(op) if candidate in host_variables
            ]
        for pointer_variable in dict.fromkeys(pointer_variables):
            _emit_remap(runtime, op, Section(op, pointer_variable, get_source_name(pointer_variable)))


def _find_declared_host_variables(runtime: RuntimeCallBuilder, ops: Sequence[Operation]) -> set[SSAValue]:
    """In an internal procedure, flang marks neither its host's declared allocatables nor their allocation."""
    declared = {
        name
        for name, candidate in find_host_declarations(ops[0], runtime.symbols).items()
        if DECLARE in candidate.attributes
    }
    declarations = (
        (op for op in ops if isinstance(op, Declaration) and get_unique_name(op) in declared) if declared else ()
    )
    return {result for op in declarations if "allocatable" in op.flags for result in op.results}


def _find_allocated_descriptors(op: Operation) -> Sequence[SSAValue]:
    """The descriptor that `op` may change as part of an `allocate` or `deallocate` statement."""
    if isinstance(op, Store):
        return [op.memref]
    return [_strip_convert(op.operands[0])] if _get_callee_name(op).startswith((_ALLOCATE, *_DEALLOCATE)) else []


def _get_reallocation_candidates(op: Operation) -> Sequence[SSAValue]:
    if isinstance(op, Assign):
        return [op.lhs] if "realloc" in op.properties else []
    call, callee = as_call(op), _get_callee_name(op)
    is_runtime = callee.startswith(("_Fortran", RUNTIME_PREFIX)) and callee != "_FortranAMoveAlloc"
    return [] if call is None or is_runtime or DECLARE_ACTION in op.attributes else [*map(_strip_convert, op.operands)]


def _is_declared_allocatable(runtime: RuntimeCallBuilder, pointer_variable: SSAValue) -> bool:
    if not (
        _is_ranked_descriptor(pointer_variable) and t.is_descriptor_reference_to(pointer_variable.type, t.HeapType)
    ):
        return False
    *names, root = iter_sources(pointer_variable)
    if root.type != pointer_variable.type or not isinstance(root.owner, Operation):
        return False
    symbol = get_addressed_symbol(root.owner)
    definition = None if symbol is None else runtime.symbols.lookup(symbol)
    if definition is not None and is_implicitly_declared(definition):
        return False
    declare_attributes = (
        op.attributes.get(DECLARE) for op in (definition, *(n.owner for n in names)) if isinstance(op, Operation)
    )
    return any(
        isinstance(declare_attribute, acc.DeclareAttr)
        and declare_attribute.data_clause.data is not acc.DataClause.ACC_DECLARE_LINK
        for declare_attribute in declare_attributes
    )


def _emit_remap(runtime: RuntimeCallBuilder, op: Operation, section: Section) -> None:
    before, after = Builder.before(op), Builder.after(op)
    old = section.load_target(before)
    ranges = zip(
        _emit_byte_range(before, old.variable),
        _emit_byte_range(after, section.load_target(after).variable),
        strict=True,
    )
    moved, resized = (emit_compare(after, old_value, "ne", new_value) for old_value, new_value in ranges)
    calls = ClauseCallEmitter(
        runtime, build_guard(after, [after.emit_value(arith.OrIOp(moved, resized))]), SYNC_QUEUE, MapFlags.NONE
    )
    calls.emit_detach(section)
    calls.emit_transfer("data_exit", MapFlags.NONE, old)
    calls.emit_transfer("data_enter", MapFlags.TO_DEVICE, section)
    calls.emit_attach(section)
