"""The FIR that links calls to the procedures of other files."""

from xdsl.dialects import cf
from xdsl.dialects.builtin import FunctionType, StringAttr, SymbolRefAttr, i1
from xdsl.ir import Block, Operation, Region

from accforge.ir.builder import Builder
from accforge.ir.dialects.fir.memory_ops import SaveResult
from accforge.ir.dialects.fir.symbol_ops import AddressOf, Global, HasValue
from accforge.ir.dialects.fir.types import AddressType
from accforge.ir.dialects.fir.value_ops import Convert, Undefined
from accforge.ir.symbols import get_symbol_name
from accforge.passes.host.runtime.calls import RUNTIME_PREFIX
from accforge.passes.utils.region_utils import erase_op


def create_function_reference(function: Operation) -> Operation:
    """A weak global that holds the address of `function`, so that the linker pulls in its object file."""
    name, type_ = get_symbol_name(function) or "", function.properties["function_type"]
    builder = Builder.at_end(Block(), function.location)
    address = builder.emit_value(AddressOf.create(properties={"symbol": SymbolRefAttr(name)}, result_types=[type_]))
    builder.insert(HasValue.create(operands=[address]))
    global_name = f"{RUNTIME_PREFIX}needs_{name}"
    properties = {
        "sym_name": StringAttr(global_name),
        "symref": SymbolRefAttr(global_name),
        "linkName": StringAttr("weak"),
    }
    return Global.create(
        properties={**properties, "type": type_}, regions=[Region(builder.block)], location=function.location
    )


def replace_call_with_failure(call: Operation, name: str) -> None:
    builder = Builder.before(call)
    advice = "give it a `bind` clause for device_type(host), or a `routine` directive and a body that a kernel can run"
    builder.insert(cf.AssertOp(builder.emit_constant(0, i1), f"'{name}' has no version for the host device: {advice}"))
    for save in [
        use.operation for result in call.results for use in result.uses if isinstance(use.operation, SaveResult)
    ]:
        erase_op(save)
    for result in (result for result in call.results if result.first_use is not None):
        result.replace_all_uses_with(builder.emit_value(Undefined.make(to=result.type)))
    erase_op(call)


def adapt_call_arguments(call: Operation, signature: object) -> bool:
    """Without an interface, a caller passes addresses in the types of its own variables."""
    assert isinstance(signature, FunctionType)
    if len(call.operands) != len(signature.inputs) or tuple(call.result_types) != signature.outputs.data:
        return False
    for index, (value, type_) in enumerate(zip(tuple(call.operands), signature.inputs, strict=True)):
        if value.type != type_:
            if not (isinstance(value.type, AddressType) and isinstance(type_, AddressType)):
                return False
            call.operands[index] = Builder.before(call).emit_value(
                Convert.create(operands=[value], result_types=[type_])
            )
    return True
