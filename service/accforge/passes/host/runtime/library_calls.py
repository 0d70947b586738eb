"""Pass the source line and the variable of an OpenACC library call to the runtime, which the arguments lack."""

from xdsl.ir import Operation, SSAValue

from accforge.analysis.entities import get_base_entity, get_load_address, get_source_name, iter_base_entities
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_input_error
from accforge.ir.interfaces.storage import get_storage_model
from accforge.ir.interfaces.symbols import as_call
from accforge.passes.host.runtime.calls import RuntimeCallBuilder

# The `openacc` module binds each routine to its name with this prefix.
_BINDING_PREFIX = "accforge_"
_POINTER_ROUTINES = ("acc_attach", "acc_detach")
_DATA_ROUTINES = (*_POINTER_ROUTINES, "acc_copy", "acc_create", "acc_delete", "acc_update")


def emit_library_call_context(runtime: RuntimeCallBuilder, op: Operation) -> None:
    """Does nothing unless `op` calls a routine that can fail."""
    call = as_call(op)
    symbol = call.callee.root_reference.data if call is not None and call.callee is not None else ""
    routine = symbol.removeprefix(_BINDING_PREFIX)
    if not symbol.startswith(f"{_BINDING_PREFIX}acc_") or routine == "acc_on_device":
        return
    builder = Builder.before(op)
    name = _get_argument_name(op.operands[0]) if routine.startswith(_DATA_ROUTINES) else ""
    pointer_range = _get_pointer_byte_range(builder, op, routine) if routine.startswith(_POINTER_ROUTINES) else (0, 0)
    runtime.emit_call(builder, "library_call", *pointer_range, name)


def _get_argument_name(argument: SSAValue) -> str:
    *_, root = entities = list(iter_base_entities(argument))
    if (pointer_variable := get_load_address(root)) is not None:
        entities.append(pointer_variable)
    return next(filter(None, map(get_source_name, entities)), "")


def _get_pointer_byte_range(builder: Builder, call: Operation, routine: str) -> tuple[SSAValue, SSAValue]:
    """The address and size of the pointer or allocatable, of which flang passes only a copy."""
    *_, root = iter_base_entities(call.operands[0])
    pointer_variable = get_load_address(root)
    model = None if pointer_variable is None else get_storage_model(pointer_variable.type)
    if (
        pointer_variable is None
        or model is None
        or not model.is_pointer_variable(pointer_variable.type)
        or _is_subobject(call.operands[0], root)
    ):
        raise create_input_error(call, f"the argument of '{routine}' must be a whole pointer or allocatable")
    storage = model.emit_layout(builder, pointer_variable)
    return storage.address, storage.element_bytes


def _is_subobject(value: SSAValue, root: SSAValue) -> bool:
    return any(get_base_entity(entity) is not entity for entity in iter_base_entities(value) if entity is not root)
