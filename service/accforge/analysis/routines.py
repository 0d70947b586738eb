"""Which `acc.routine` applies to a function, and where its `bind` clause leads (OpenACC 3.3, section 2.15.1)."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Operation

from accforge.analysis.device_code import is_offload_region
from accforge.ir.dialects.acc.attributes import ROUTINE_INFO, SPECIALIZED_ROUTINE
from accforge.ir.dialects.acc.device_types import get_device_types
from accforge.ir.dialects.acc.routines import get_bind_names
from accforge.ir.interfaces.symbols import as_call, is_function
from accforge.ir.symbols import SymbolTable, SymbolTableCollection, get_symbol_name, is_symbol_table

DEVICE_TYPE_HELP = "The device whose `device_type` clauses apply."

_DEVICE_TYPE_CLAUSES = ("seq", "vector", "worker", "gang", "gangDimDeviceType")


def get_leaf_name(reference: SymbolRefAttr | StringAttr) -> str:
    if isinstance(reference, StringAttr):
        return reference.data
    return (reference.root_reference, *reference.nested_references)[-1].data


def find_routine_ops(module: Operation) -> list[acc.RoutineOp]:
    return [op for op in module.regions[0].ops if isinstance(op, acc.RoutineOp)]


def get_bind_target(routine: acc.RoutineOp, device_type: DeviceType) -> SymbolRefAttr | StringAttr | None:
    """The name under which the device calls the routine, if that is not its own.

    `device_type(*)` stands for the devices that the directive names nowhere (section 2.4).
    """
    names = get_bind_names(routine)
    target = names.get(device_type)
    is_named = any(device_type in get_device_types(routine, clause) for clause in _DEVICE_TYPE_CLAUSES)
    if target is None and device_type is not DeviceType.NONE and not is_named:
        target = names.get(DeviceType.STAR)
    if target is None:
        target = names.get(DeviceType.NONE)
    return None if target is None or get_leaf_name(target) == get_leaf_name(routine.func_name) else target


def iter_enclosing_tables(op: Operation, tables: SymbolTableCollection) -> Iterator[SymbolTable]:
    """The symbol tables around `op`, from the nearest up to that of its `builtin.module`."""
    table = tables.get_nearest_table(op)
    while table is not None:
        yield table
        parent = table.op.parent_op()
        table = None if parent is None or isinstance(table.op, ModuleOp) else tables.get_nearest_table(parent)


def lookup_function_routines(function: Operation, tables: SymbolTableCollection) -> list[acc.RoutineOp]:
    """The directives that a function points to. They stay in the module when it is copied to a `gpu.module`."""
    info, specialized = function.attributes.get(ROUTINE_INFO), function.attributes.get(SPECIALIZED_ROUTINE)
    references = list(info.acc_routines) if isinstance(info, acc.RoutineInfoAttr) else []
    if not references and isinstance(specialized, acc.SpecializedRoutineAttr):
        references = [specialized.routine]
    candidates = (
        table.lookup(get_leaf_name(name)) for name in references for table in iter_enclosing_tables(function, tables)
    )
    return [routine for routine in candidates if isinstance(routine, acc.RoutineOp)]


@dataclass(frozen=True)
class RoutineCall:
    op: Operation
    callee: Operation
    routines: list[acc.RoutineOp]


def _iter_device_ops(root: Operation, on_device: bool) -> Iterator[Operation]:
    for region in root.regions:
        for op in (op for block in region.blocks for op in block.ops):
            if on_device:
                yield op
            if op.regions and not is_symbol_table(op):
                yield from _iter_device_ops(op, on_device or is_offload_region(op) or op.name == "gpu.func")


def _resolve_routine_call(op: Operation, name: str, tables: SymbolTableCollection) -> RoutineCall | None:
    for table in iter_enclosing_tables(op, tables):
        callee = table.lookup(name)
        if callee is not None and is_function(callee) and (routines := lookup_function_routines(callee, tables)):
            return RoutineCall(op, callee, routines)
    return None


def find_device_routine_calls(root: Operation, tables: SymbolTableCollection) -> list[RoutineCall]:
    """The direct calls to routines from offload regions and `gpu.func`s. Nested symbol tables are left out."""
    calls = ((op, as_call(op)) for op in _iter_device_ops(root, root.name == "gpu.func"))
    candidates = (
        _resolve_routine_call(op, get_leaf_name(call.callee), tables) for op, call in calls if call and call.callee
    )
    return [call for call in candidates if call is not None]


def is_bind_target(function: Operation, tables: SymbolTableCollection) -> bool:
    """Whether a `bind` clause in the module declares that `function` exists on the device."""
    routines = (routine for table in iter_enclosing_tables(function, tables) for routine in find_routine_ops(table.op))
    return any(
        get_leaf_name(name) == get_symbol_name(function)
        for routine_op in routines
        for name in get_bind_names(routine_op).values()
    )
