"""Call the functions that a front end has made for the allocation or release of a declared variable."""

from xdsl.dialects import acc, func
from xdsl.dialects.builtin import SymbolRefAttr, UnitAttr
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_input_error, create_unsupported_error
from accforge.ir.interfaces.symbols import create_call
from accforge.ir.symbols import SymbolTable

DECLARE_ACTION = "acc.declare_action"


def call_declare_actions(op: Operation, symbols: SymbolTable) -> SymbolRefAttr | None:
    """Replace the op's attribute by calls. If the module lacks a function, return its name and change nothing."""
    action = op.attributes.get(DECLARE_ACTION)
    if not isinstance(action, acc.DeclareActionAttr):
        return None
    before, after = Builder.before(op), Builder.after(op)
    hooks = action.pre_alloc, action.post_alloc, action.pre_dealloc, action.post_dealloc
    calls: list[tuple[Builder, func.FuncOp]] = []
    for builder, hook in zip((before, after, before, after), hooks, strict=True):
        if not isinstance(hook, SymbolRefAttr):
            continue
        # For a global, flang 22 defines only the post-dealloc hook, when the address to unmap is lost.
        fallback_name = hook.root_reference.data.replace("_pre_dealloc", "_post_dealloc")
        function = symbols.lookup(hook) or symbols.lookup(fallback_name)
        if function is None:
            return hook
        if not isinstance(function, func.FuncOp):
            raise create_input_error(op, "declare action callee is not a func.func operation")
        calls.append((builder, function))
    del op.attributes[DECLARE_ACTION]
    for builder, function in calls:
        function.attributes[DECLARE_ACTION] = UnitAttr()
        arguments = [_find_operand_of_type(op, type_) for type_ in function.function_type.inputs]
        builder.insert(create_call(op, function.sym_name.data, arguments))
    return None


def _find_operand_of_type(op: Operation, type_: Attribute) -> SSAValue:
    """Return the nearest value of `type_` in the use-def chains of the operands of `op`."""
    values = list(op.operands)
    for value in values:
        if value.type == type_:
            return value
        if isinstance(value.owner, Operation):
            values += value.owner.operands[:1]
    raise create_unsupported_error(
        op, f"cannot find the declared variable: no operand of '{op.name}' derives from a '{type_}'"
    )
