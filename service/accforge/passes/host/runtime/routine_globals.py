"""Give a launch an implicit `copy` of each global that its routines use without a `declare` directive."""

from collections.abc import Iterator
from contextlib import contextmanager

from xdsl.ir import Operation, SSAValue

from accforge.analysis.implicit_attributes import is_read_only
from accforge.ir.builder import Builder
from accforge.ir.interfaces.symbols import as_call, get_addressed_symbol, is_function
from accforge.ir.symbols import SymbolTable, get_symbol_name
from accforge.passes.host.runtime.calls import MapFlags, RuntimeCallBuilder
from accforge.passes.host.runtime.clauses import ClauseCallEmitter
from accforge.passes.host.runtime.declared import emit_global_byte_range, is_implicitly_declared
from accforge.passes.host.runtime.sections import Section


@contextmanager
def map_routine_globals(
    runtime: RuntimeCallBuilder, builder: Builder, kernel: Operation, queue: SSAValue | int
) -> Iterator[None]:
    calls = ClauseCallEmitter(runtime, builder, queue, MapFlags.IMPLICIT)
    mapped = []
    for definition, is_written in _collect_implicit_globals(runtime, kernel).items():
        variable, *address_and_size = emit_global_byte_range(builder, definition)
        section = Section(definition, variable, get_symbol_name(definition) or "")
        runtime.emit_call(
            builder, "data_enter", MapFlags.TO_DEVICE | MapFlags.IMPLICIT, *address_and_size, queue, section.name
        )
        if section.refers_to_target:
            calls.emit_transfer("data_enter", MapFlags.TO_DEVICE, section)
            calls.emit_attach(section)
        mapped.append((section, address_and_size, MapFlags.TO_HOST if is_written else MapFlags.NONE))
    yield
    for section, address_and_size, copy_flags in reversed(mapped):
        if section.refers_to_target:
            calls.emit_detach(section)
            calls.emit_transfer("data_exit", MapFlags.TO_HOST, section)
        runtime.emit_call(builder, "data_exit", copy_flags | MapFlags.IMPLICIT, *address_and_size, queue, section.name)


def _collect_implicit_globals(runtime: RuntimeCallBuilder, kernel: Operation) -> dict[Operation, bool]:
    """Map the host definition of each implicitly declared global that `kernel` reaches to whether the device may write
    it.
    """
    module = kernel.parent_op()
    assert module is not None
    device: SymbolTable = runtime.symbols.get_nested_table(module)
    is_written_by_global: dict[Operation, bool] = {}
    functions = [kernel]
    for function in functions:
        for op in function.walk():
            call = as_call(op)
            symbol = get_addressed_symbol(op) if call is None else call.callee
            if symbol is None:
                continue
            target, host_definition = (table.lookup(symbol) for table in (device, runtime.symbols))
            if target is not None and is_function(target) and target not in functions:
                functions.append(target)
            elif host_definition is not None and is_implicitly_declared(host_definition):
                writes = not all(is_read_only(result, result.uses) for result in op.results)
                is_written_by_global[host_definition] = is_written_by_global.get(host_definition, False) or writes
    return is_written_by_global
