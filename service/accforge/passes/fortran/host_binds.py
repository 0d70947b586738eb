"""Routines for which the host device and a GPU call different procedures."""

from xdsl.dialects import acc, func, scf
from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import StringAttr, SymbolRefAttr, UnitAttr, i1, i32
from xdsl.ir import Block, Operation, Region, SSAValue

from accforge.analysis.device_code import has_body
from accforge.analysis.routines import find_device_routine_calls, find_routine_ops, get_bind_target, get_leaf_name
from accforge.ir.builder import Builder
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc.attributes import ROUTINE_INFO
from accforge.ir.dialects.acc.routines import get_bind_names, get_routine_level
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.memory_ops import Declaration, SaveResult
from accforge.ir.dialects.fir.symbol_ops import Call
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.ir.interfaces.symbols import as_call
from accforge.ir.symbols import SymbolTable, SymbolTableCollection
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.linking.bind_strings import resolve_bind_strings
from accforge.passes.linking.symbols import HOST_VARIANT_OF, IMPORTED, get_variant_name
from accforge.passes.utils.device_queries import HOST
from accforge.passes.utils.functions import create_declaration, create_renamed_declaration
from accforge.passes.utils.gpu_module import get_or_create_gpu_module
from accforge.passes.utils.region_utils import move_ops

_HOST_TARGET = "accforge.host_target"
_ON_DEVICE_SYMBOL = "accforge_acc_on_device"
_BIND_PROPERTIES = ("bindIdName", "bindIdNameDeviceType", "bindStrName", "bindStrNameDeviceType")
_FAILING_RUNTIME_CALLS = ("_FortranAStopStatement", "_FortranAReportFatalUserError")


def prepare_host_targets(module: Operation) -> None:
    symbols = SymbolTable(module)
    resolve_bind_strings(symbols)
    for routine in find_routine_ops(module):
        host_type = DeviceType.MULTICORE if DeviceType.MULTICORE in get_bind_names(routine) else DeviceType.HOST
        host_name, gpu_name = (
            get_leaf_name(get_bind_target(routine, device_type) or routine.func_name)
            for device_type in (host_type, DeviceType.NVIDIA)
        )
        function = symbols.lookup(routine.func_name)
        if host_name == gpu_name or not isinstance(function, func.FuncOp) or _HOST_TARGET in routine.attributes:
            continue
        if host_name not in symbols:
            symbols.insert(create_renamed_declaration(function, host_name))
        target = symbols.lookup(host_name)
        assert isinstance(target, func.FuncOp)
        directives = [other for other in find_routine_ops(module) if get_leaf_name(other.func_name) == host_name]
        if any(map(get_bind_names, directives)) or (has_body(target) and not _can_run_in_kernel(target, symbols)):
            target, directives = _add_host_variant(target, symbols), []
        elif not has_body(target):
            target.attributes[IMPORTED] = StringAttr(get_routine_level(routine, host_type).value)
        if not directives and ROUTINE_INFO not in target.attributes:
            _add_routine(target, routine, symbols)
        routine.attributes[_HOST_TARGET] = SymbolRefAttr(target.sym_name)


def _add_host_variant(function: func.FuncOp, symbols: SymbolTable) -> func.FuncOp:
    """A copy without `bind`. If it has no body in any file, the link makes each call a run-time error."""
    name = get_variant_name(function, "host")
    if not isinstance(variant := symbols.lookup(name), func.FuncOp):
        is_defined = has_body(function) and _can_run_in_kernel(function, symbols)
        variant = function.clone() if is_defined else create_declaration(function)
        variant.sym_name = StringAttr(name)
        variant.attributes.clear()
        variant.attributes[HOST_VARIANT_OF] = function.sym_name
        symbols.insert(variant, after=function)
    return variant


def _add_routine(function: func.FuncOp, template: acc.RoutineOp, symbols: SymbolTable) -> None:
    routine = template.clone()
    for name in _BIND_PROPERTIES:
        routine.properties.pop(name, None)
    routine.sym_name = StringAttr(f"{function.sym_name.data}.routine")
    routine.func_name = SymbolRefAttr(function.sym_name)
    function.attributes[ROUTINE_INFO] = acc.RoutineInfoAttr([SymbolRefAttr(symbols.insert(routine, before=function))])


def _can_run_in_kernel(function: Operation, symbols: SymbolTable) -> bool:
    """A procedure often has `bind` because it does I/O or calls a host library, which must not fail a GPU build."""
    functions = [function]
    for current in functions:
        for op in walk_ops(current):
            if isinstance(op, Declaration) and _is_string_argument(op):
                return False
            if (call := as_call(op)) is None:
                continue
            callee = None if call.callee is None else symbols.lookup(call.callee)
            if not isinstance(callee, func.FuncOp):
                return False
            if has_body(callee):
                functions += [] if callee in functions else [callee]
            elif not _has_device_code(callee):
                return False
    return True


def _is_string_argument(declaration: Declaration) -> bool:
    return declaration.dummy_scope is not None and isinstance(
        t.get_scalar_type(declaration.memref.type), t.CharacterType
    )


def _has_device_code(declaration: func.FuncOp) -> bool:
    name = declaration.sym_name.data
    if name.startswith("_Fortran"):
        return name.startswith(_FAILING_RUNTIME_CALLS)
    is_library = "fir.runtime" in declaration.attributes or name.startswith(("llvm.", _ON_DEVICE_SYMBOL))
    return is_library or ROUTINE_INFO in declaration.attributes


def dispatch_calls(module: Operation) -> None:
    if not any(_HOST_TARGET in routine.attributes for routine in find_routine_ops(module)):
        return
    host, tables = SymbolTable(module), SymbolTableCollection()
    device = get_or_create_gpu_module(host)
    for call in [
        item for root in (module, *find_ops(module, gpu.ModuleOp)) for item in find_device_routine_calls(root, tables)
    ]:
        if (target := call.routines[0].attributes.get(_HOST_TARGET)) is not None:
            for symbols in (host, device):
                _declare_device_query(symbols)
            assert isinstance(target, SymbolRefAttr)
            _dispatch_call(call.op, target)


def _declare_device_query(symbols: SymbolTable) -> None:
    if _ON_DEVICE_SYMBOL not in symbols:
        declaration = func.FuncOp(_ON_DEVICE_SYMBOL, ((i32,), (t.LogicalType(4),)), Region(), "private")
        declaration.attributes["fir.runtime"] = UnitAttr()
        declaration.location = symbols.op.location
        symbols.insert(declaration)


def _dispatch_call(call: Operation, host_target: SymbolRefAttr) -> None:
    builder = Builder.before(call)
    query = Call.make([builder.emit_constant(HOST, i32)], to=t.LogicalType(4), callee=SymbolRefAttr(_ON_DEVICE_SYMBOL))
    is_host = emit_convert(builder, builder.emit_value(query), i1)
    # An array or a record is returned through the `fir.save_result` that uses the call.
    saves = [use.operation for result in call.results for use in result.uses if isinstance(use.operation, SaveResult)]
    results = () if saves else call.results
    host_block, gpu_block = Block(), Block()
    branch = scf.IfOp(is_host, [item.type for item in results], Region(host_block), Region(gpu_block))
    (Builder.after(saves[0]) if saves else builder).insert(branch)
    for result, replacement in zip(results, branch.results, strict=True):
        result.replace_all_uses_with(replacement)
    move_ops([call, *saves], Builder.at_end(gpu_block, call.location))
    Builder.at_end(gpu_block, call.location).insert(scf.YieldOp(*results))
    copies: dict[SSAValue, SSAValue] = {}
    host_block.add_ops([op.clone(copies) for op in gpu_block.ops])
    assert host_block.first_op is not None
    host_block.first_op.properties["callee"] = host_target
