"""Variables that `declare` puts on the device for the whole program or while they are allocated (OpenACC 3.3, 2.13)."""

from collections.abc import Iterable, Sequence

from xdsl.dialects import acc, func
from xdsl.dialects.builtin import LocationAttr, SymbolRefAttr
from xdsl.ir import Block, Operation, Region, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc.attributes import DECLARE
from accforge.ir.interfaces.storage import emit_global_address
from accforge.ir.interfaces.symbols import as_global, get_addressed_symbol, is_device_builtin
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.symbols import get_symbol_name
from accforge.passes.host.runtime.calls import (
    MODULE_FINISH_SYMBOL,
    MODULE_START_SYMBOL,
    SYNC_QUEUE,
    MapFlags,
    RuntimeCallBuilder,
)
from accforge.passes.host.runtime.sections import Section
from accforge.passes.linking.symbols import is_imported_constant
from accforge.passes.utils.declare_actions import DECLARE_ACTION, call_declare_actions
from accforge.passes.utils.gpu_module import SHARED_GPU_MODULE
from accforge.passes.utils.region_utils import inline_region


def lower_globals(runtime: RuntimeCallBuilder, module: Operation, is_linked: bool) -> None:
    """Gather the constructors in one function, after the calls that make each declared global present."""
    ops = list(module.regions[0].ops)
    variables = [op for op in ops if is_declared_variable(op) or (is_linked and _needs_host_initializer(op))]
    constructors = [op for op in ops if isinstance(op, acc.GlobalConstructorOp)]
    destructors = [op for op in ops if isinstance(op, acc.GlobalDestructorOp)]
    if variables or constructors:
        builder, users = _create_function(runtime, MODULE_START_SYMBOL, module.location), _find_referencing_modules(ops)
        for variable in variables:
            builder.location = variable.location
            modules = [SHARED_GPU_MODULE] if is_linked else users.get(get_symbol_name(variable) or "", [])
            _make_present(runtime, builder, variable, modules)
        _inline_regions(runtime, builder, constructors)
    if destructors:
        _inline_regions(
            runtime, _create_function(runtime, MODULE_FINISH_SYMBOL, module.location), reversed(destructors)
        )


def _needs_host_initializer(op: Operation) -> bool:
    return DECLARE in op.attributes and is_imported_constant(op) and not is_device_builtin(op)


def _create_function(runtime: RuntimeCallBuilder, name: str, location: LocationAttr) -> Builder:
    builder = Builder.at_end(Block(), location)
    return_op = builder.insert(func.ReturnOp())
    runtime.define_function(builder, func.FuncOp(name, ((), ()), Region(builder.block), "private"))
    return Builder.before(return_op)


def _inline_regions(runtime: RuntimeCallBuilder, builder: Builder, ops: Iterable[Operation]) -> None:
    for op in ops:
        inline_region(op.regions[0], op, (), builder)
        runtime.symbols.remove(op)


def _find_referencing_modules(ops: Sequence[Operation]) -> dict[str, list[str]]:
    """For each global, the GPU modules whose code names it."""
    users: dict[str, list[str]] = {}
    for module in ops:
        if isinstance(module, gpu.ModuleOp):
            for symbol in dict.fromkeys(filter(None, map(get_addressed_symbol, module.walk()))):
                users.setdefault(symbol.root_reference.data, []).append(module.sym_name.data)
    return users


def is_implicitly_declared(definition: Operation) -> bool:
    declare = definition.attributes.get(DECLARE)
    return (
        is_declared_variable(definition) and isinstance(declare, acc.DeclareAttr) and bool(declare.implicit.value.data)
    )


def is_declared_variable(op: Operation) -> bool:
    global_info = as_global(op) if DECLARE in op.attributes else None
    return global_info is not None and not global_info.is_constant and not is_device_builtin(op)


def emit_global_byte_range(builder: Builder, definition: Operation) -> tuple[SSAValue, SSAValue, SSAValue]:
    """The variable that a global defines, its address and its size."""
    variable = emit_global_address(definition, builder, SymbolRefAttr(get_symbol_name(definition) or ""))
    model = None if variable is None else get_variable_model(variable.type)
    if variable is None or model is None:
        raise create_unsupported_error(definition, f"not yet implemented: `declare` on a '{definition.name}'")
    return variable, *model.emit_byte_range(builder, variable)


def _make_present(runtime: RuntimeCallBuilder, builder: Builder, definition: Operation, modules: Sequence[str]) -> None:
    """A `link` variable, and one that is declared only because a routine uses it, is present only under a clause."""
    name, declare = get_symbol_name(definition) or "", definition.attributes[DECLARE]
    if len(modules) > 1:
        raise create_unsupported_error(definition, f"not yet implemented: '{name}' is used in several GPU modules")
    is_link = isinstance(declare, acc.DeclareAttr) and declare.data_clause.data is acc.DataClause.ACC_DECLARE_LINK
    variable, *address_and_size = emit_global_byte_range(builder, definition)
    if is_link and Section(definition, variable, name).refers_to_target:
        for module in modules:
            runtime.emit_call(builder, "link_pointer", *address_and_size, module, name, name)
    elif is_link or is_implicitly_declared(definition):
        for module in modules:
            runtime.emit_call(builder, "link_global", *address_and_size, module, name, name)
    elif modules:
        runtime.emit_call(builder, "declare_global", MapFlags.TO_DEVICE, *address_and_size, modules[0], name, name)
    else:
        runtime.emit_call(builder, "data_enter", MapFlags.TO_DEVICE, *address_and_size, SYNC_QUEUE, name)


def lower_declare_action(runtime: RuntimeCallBuilder, op: Operation) -> None:
    if (missing := call_declare_actions(op, runtime.symbols)) is not None:
        raise create_unsupported_error(
            op, f"not yet implemented: allocating a declared variable of another file ({missing})"
        )
    op.attributes.pop(DECLARE_ACTION, None)
