"""Let device code use the procedures and variables of other files (OpenACC 3.3, sections 2.13 and 2.15.1).

    func.func private @f()              acc.routine @f_routine func(@f) implicit
    acc.parallel {                =>    func.func private @f() attributes {accforge.imported = "seq", ...}
      fir.call @f()                     acc.parallel {
    }                                     fir.call @f()
                                        }

flang does not always pass on the `routine` directive of an external procedure, so one without it counts as `seq`, and
`acc-link-device-code` checks that. A constant whose value is in another file gets `acc.declare`. The functions that
allocate a `declare` variable on the device become public, and are declared in the files that call them. A `nohost`
routine keeps its host version, by which a linker finds it in a library.
"""

from dataclasses import dataclass

from xdsl.dialects import acc, func
from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Operation, Region

from accforge.analysis.device_code import find_unused_global_addresses, has_body, is_device_symbol
from accforge.analysis.routines import DEVICE_TYPE_HELP, find_routine_ops, get_bind_target, get_leaf_name
from accforge.ir.diagnostics import create_input_error
from accforge.ir.dialects.acc.attributes import DECLARE, ROUTINE_INFO
from accforge.ir.dialects.acc.op_groups import OffloadRegion
from accforge.ir.dialects.acc.routines import get_routine_level
from accforge.ir.interfaces.symbols import as_call, as_global, get_addressed_symbol, is_function
from accforge.ir.symbols import SymbolTable, get_symbol_name
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.linking.bind_strings import resolve_bind_strings
from accforge.passes.linking.symbols import IMPORTED, is_imported_constant
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.declare_actions import DECLARE_ACTION

_DECLARE_HOOK_SUFFIXES = ("_acc_declare_post_alloc", "_acc_declare_post_dealloc")


@dataclass(frozen=True)
class AccImportSymbols(Pass):
    """Prepare one file of a program for routines and `declare` variables that other files define."""

    name = "acc-import-symbols"

    device_type: DeviceType = define_option(DeviceType.NONE, DEVICE_TYPE_HELP)
    declared: tuple[str, ...] = define_option(
        (), "The globals that another file has in a `declare` directive, but not `link`."
    )
    links: tuple[str, ...] = define_option((), "The globals that another file has in `declare link`.")

    def run(self, op: Operation, report: PassReport) -> None:
        table = SymbolTable(op)
        _declare_globals(table, self.declared, acc.DataClause.ACC_CREATE)
        _declare_globals(table, self.links, acc.DataClause.ACC_DECLARE_LINK)
        _export_declare_hooks(table)
        resolve_bind_strings(table)
        routines = {get_leaf_name(routine.func_name): routine for routine in find_routine_ops(op)}
        for routine in routines.values():
            routine.properties.pop("nohost", None)
        for symbol in self._collect_device_symbols(table, routines):
            name = get_symbol_name(symbol) or ""
            if is_imported_constant(symbol) and not is_device_symbol(symbol):
                symbol.attributes[DECLARE] = acc.DeclareAttr(acc.DataClause.ACC_COPYIN)
            elif is_function(symbol) and not has_body(symbol) and (name in routines or not is_device_symbol(symbol)):
                routine = routines.get(name) or _create_implicit_routine(symbol, table)
                symbol.attributes[IMPORTED] = StringAttr(get_routine_level(routine, self.device_type).value)

    def _collect_device_symbols(self, table: SymbolTable, routines: dict[str, acc.RoutineOp]) -> list[Operation]:
        unbound = (name for name, routine in routines.items() if get_bind_target(routine, self.device_type) is None)
        defined = [function for name in unbound if (function := table.lookup(name)) and has_body(function)]
        worklist: list[Operation] = [*find_ops(table.op, OffloadRegion), *defined]
        used_symbols: dict[Operation, None] = dict.fromkeys(defined)
        for code in worklist:
            unused = {op for region in code.regions for op in find_unused_global_addresses(region)}
            for op in walk_ops(code):
                call = as_call(op)
                reference = call.callee if call else get_addressed_symbol(op)
                if reference is None or op in unused:
                    continue
                routine = routines.get(get_leaf_name(reference))
                target = table.lookup((routine and get_bind_target(routine, self.device_type)) or reference)
                if target is not None and target not in used_symbols:
                    used_symbols[target] = None
                    worklist += [target] if is_function(target) else []
        return list(used_symbols)


def _declare_globals(table: SymbolTable, names: tuple[str, ...], clause: acc.DataClause) -> None:
    for name in names:
        if (variable := table.lookup(name)) is None or as_global(variable) is None:
            raise create_input_error(table.op, f"cannot declare '{name}': it is not a global of this module")
        variable.attributes.setdefault(DECLARE, acc.DeclareAttr(clause))


def _create_implicit_routine(function: Operation, table: SymbolTable) -> acc.RoutineOp:
    name = get_symbol_name(function) or ""
    routine = acc.RoutineOp(sym_name=f"{name}.routine", func_name=name, implicit=True)
    routine.location = function.location
    function.attributes[ROUTINE_INFO] = acc.RoutineInfoAttr([SymbolRefAttr(table.insert(routine, before=function))])
    return routine


def _export_declare_hooks(table: SymbolTable) -> None:
    for op in walk_ops(table.op):
        if isinstance(op, func.FuncOp) and has_body(op) and op.sym_name.data.endswith(_DECLARE_HOOK_SUFFIXES):
            op.properties.pop("sym_visibility", None)
        elif isinstance(action := op.attributes.get(DECLARE_ACTION), acc.DeclareActionAttr):
            for hook in (parameter for parameter in action.parameters if isinstance(parameter, SymbolRefAttr)):
                name = get_leaf_name(hook).replace("_pre_dealloc", "_post_dealloc")
                if table.lookup(hook) is None and name not in table:
                    declaration = func.FuncOp(name, ((), ()), Region(), "private")
                    declaration.location = op.location
                    table.insert(declaration)
