"""Choose one definition for each symbol of several `gpu.module`s, and check the uses that cross files."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Operation

from accforge.analysis.device_code import has_body
from accforge.analysis.routines import get_leaf_name
from accforge.ir.diagnostics import create_diagnostic, create_input_error, create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc.attributes import DECLARE, SPECIALIZED_ROUTINE
from accforge.ir.interfaces.symbols import as_call, as_global, get_addressed_symbol, is_device_builtin, is_function
from accforge.ir.interfaces.types import get_type_bytes
from accforge.ir.symbols import SymbolTable, get_symbol_name
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.fortran.external_calls import adapt_call_arguments, replace_call_with_failure
from accforge.passes.host.runtime.declared import is_declared_variable, is_implicitly_declared
from accforge.passes.linking.bind_strings import get_external_symbols
from accforge.passes.linking.symbols import HOST_VARIANT_OF, IMPORTED, get_fortran_name, is_defined
from accforge.passes.utils.gpu_module import get_or_create_gpu_module
from accforge.passes.utils.region_utils import detach_op


def link_units(program: Operation) -> None:
    units = [SymbolTable(module) for module in find_ops(program, gpu.ModuleOp)]
    linker = _Linker({symbol: unit for unit in units for symbol in unit.op.regions[0].ops})
    reachable = linker.resolve_symbols()
    for symbol in reachable:
        detach_op(symbol)
    for op in list(program.regions[0].ops):
        if isinstance(op, ModuleOp | gpu.ModuleOp):
            program.regions[0].block.erase_op(op)
    linked_module = get_or_create_gpu_module(SymbolTable(program))
    # Kernels and variables come first and so keep their names, by which host code knows them.
    for symbol in sorted(reachable, key=lambda item: not (_is_kernel(item) or is_declared_variable(item))):
        linked_module.insert(symbol)
        if "symref" in symbol.properties:
            symbol.properties["symref"] = _create_symbol_ref(symbol)
    for use in linker.uses:
        use.op.properties["callee" if as_call(use.op) else "symbol"] = _create_symbol_ref(use.target)


def _create_symbol_ref(symbol: Operation) -> SymbolRefAttr:
    return SymbolRefAttr(get_symbol_name(symbol) or "")


def _is_kernel(symbol: Operation) -> bool:
    return "gpu.kernel" in symbol.attributes


def _is_local(symbol: Operation) -> bool:
    return _is_kernel(symbol) or symbol.properties.get("linkName") == StringAttr("internal")


def _get_link_priority(symbol: Operation) -> tuple[bool, int, bool]:
    """The definition with the highest priority is linked. For a common block that must be the largest."""
    size = 0 if as_global(symbol) is None else get_type_bytes(symbol.properties["type"]) or 0
    return DECLARE in symbol.attributes and not is_implicitly_declared(symbol), size, is_defined(symbol)


@dataclass(frozen=True)
class _Use:
    op: Operation
    target: Operation


class _Linker:
    def __init__(self, unit_by_symbol: dict[Operation, SymbolTable]) -> None:
        self.uses: list[_Use] = []
        self._unit_by_symbol = unit_by_symbol
        self._kernels = list(filter(_is_kernel, unit_by_symbol))
        self._global_symbols: dict[str, Operation] = {}
        for symbol in unit_by_symbol:
            name = get_symbol_name(symbol) or ""
            if not _is_local(symbol) and _get_link_priority(symbol) >= _get_link_priority(
                self._global_symbols.get(name, symbol)
            ):
                self._global_symbols[name] = symbol

    def resolve_symbols(self) -> list[Operation]:
        """Return the kernels and all symbols reachable from them."""
        reachable = {kernel: list[_Use]() for kernel in self._kernels}
        pending = list(reachable)
        for symbol in pending:
            for use in self._iter_uses(symbol):
                self.uses.append(use)
                reachable[symbol].append(use)
                if use.target not in reachable:
                    reachable[use.target] = []
                    pending.append(use.target)
        self._check_variables(reachable)
        return pending

    def _iter_uses(self, symbol: Operation) -> Iterator[_Use]:
        for op in walk_ops(symbol):
            call = as_call(op)
            reference = call.callee if call else get_addressed_symbol(op)
            if reference is None or (local_symbol := self._unit_by_symbol[symbol].lookup(reference)) is None:
                continue
            target = local_symbol if _is_local(local_symbol) else self._find_definition(get_leaf_name(reference))
            if (
                call
                and not has_body(target)
                and isinstance(original := local_symbol.attributes.get(HOST_VARIANT_OF), StringAttr)
            ):
                # The defining file has no variant if only the caller knows the `bind`.
                target = self._global_symbols.get(original.data, target)
                if not has_body(target):
                    replace_call_with_failure(op, get_fortran_name(local_symbol))
                    continue
            if call and is_function(local_symbol) and not has_body(local_symbol):
                _bind_call(op, local_symbol, target)
            yield _Use(op, target)

    def _find_definition(self, name: str) -> Operation:
        """`bind("f")` may name an external procedure as the source spells it."""
        symbol_op = self._global_symbols[name]
        if not is_function(symbol_op) or has_body(symbol_op) or is_device_builtin(symbol_op):
            return symbol_op
        return next(
            (self._global_symbols[symbol] for symbol in get_external_symbols(name) if symbol in self._global_symbols),
            symbol_op,
        )

    def _check_variables(self, reachable: dict[Operation, list[_Use]]) -> None:
        """Reject a variable without `declare` that a kernel reaches through another file: a launch maps only those
        visible in its own file.
        """
        cross_unit_uses = (
            use for user, uses in reachable.items() for use in uses if self._is_cross_unit_call(user, use.target)
        )
        pending = list(dict.fromkeys(use.target for use in cross_unit_uses))
        visited = set(pending)
        for function in pending:
            for use in reachable[function]:
                if is_implicitly_declared(use.target):
                    message = f"'{get_fortran_name(use.target)}' needs a `declare` directive"
                    reason = f"a kernel of another file uses it through '{get_fortran_name(function)}'"
                    raise create_unsupported_error(use.op, f"{message}, because {reason}")
                if is_function(use.target) and use.target not in visited:
                    visited.add(use.target)
                    pending.append(use.target)

    def _is_cross_unit_call(self, user: Operation, target: Operation) -> bool:
        return is_function(target) and self._unit_by_symbol[target] is not self._unit_by_symbol[user]


def _bind_call(call: Operation, declaration: Operation, definition: Operation) -> None:
    name, expected = get_fortran_name(declaration), declaration.attributes.get(IMPORTED)
    if not has_body(definition):
        if expected is None and is_device_builtin(declaration):
            return
        advice = "link the file that defines it, and give it a `routine` directive there"
        raise create_input_error(call, f"no file of the program has device code for '{name}': {advice}")
    note = create_diagnostic(definition, "note", f"'{name}' is defined here")
    specialization = definition.attributes.get(SPECIALIZED_ROUTINE)
    level = specialization.level.data.value if isinstance(specialization, acc.SpecializedRoutineAttr) else None
    if isinstance(expected, StringAttr) and level not in (None, expected.data):
        message = f"'{name}' is a {level} routine, but this file declares it as a {expected.data} routine"
        raise create_input_error(call, f"{message}; put it in a module, or its directive in an interface block", note)
    if not adapt_call_arguments(call, definition.properties["function_type"]):
        raise create_input_error(call, f"this call does not match the arguments and result of '{name}'", note)
