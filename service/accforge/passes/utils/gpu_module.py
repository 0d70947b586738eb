"""The one `gpu.module` that holds a module's device code, and the symbols that this code needs."""

from collections.abc import Iterable

from xdsl.dialects import func
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation

from accforge.analysis.device_code import iter_symbol_uses
from accforge.ir.diagnostics import create_input_error
from accforge.ir.dialects import gpu
from accforge.ir.symbols import SymbolTable
from accforge.passes.utils.functions import create_declaration

SHARED_GPU_MODULE = "acc_gpu_module"


def get_or_create_gpu_module(host: SymbolTable) -> SymbolTable:
    """The symbols of the shared `gpu.module`, which is added at the end of the module if it is not there."""
    device = host.lookup(SHARED_GPU_MODULE)
    if device is None:
        device = gpu.ModuleOp(SHARED_GPU_MODULE)
        device.location = host.op.location
        host.insert(device)
    if not isinstance(device, gpu.ModuleOp):
        raise create_input_error(
            device, f"the name '{SHARED_GPU_MODULE}' is reserved for the gpu.module that holds the device code"
        )
    host.op.attributes[gpu.CONTAINER_MODULE] = UnitAttr()
    return host.get_nested_table(device)


def import_symbols(users: Iterable[Operation], host: SymbolTable, device: SymbolTable) -> None:
    """Resolve every reference that `users` make in `device`: copy the host's globals, and declare its functions."""
    pending = list(users)
    for user in pending:
        for _, reference in iter_symbol_uses(*user.regions):
            if reference.nested_references.data or device.lookup(reference) is not None:
                continue
            if (definition := host.lookup(reference)) is not None:
                pending.append(
                    create_declaration(definition) if isinstance(definition, func.FuncOp) else definition.clone()
                )
                device.insert(pending[-1])
