"""Copy and declare functions."""

from collections.abc import Callable

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, StringAttr
from xdsl.ir import Operation, Region

from accforge.ir.builder import Builder


def copy_body(function: func.FuncOp, create_return: Callable[..., Operation]) -> Region:
    """Clone the function's blocks, with `create_return(*values)` in place of each `func.return`."""
    body = function.body.clone()
    for block in body.blocks:
        if isinstance(return_op := block.last_op, func.ReturnOp):
            Builder.before(return_op).insert(create_return(*return_op.operands))
            block.erase_op(return_op)
    return body


def create_declaration(function: func.FuncOp) -> func.FuncOp:
    """The function with its attributes and without its body."""
    declaration = function.clone_without_regions()
    declaration.sym_visibility = StringAttr("private")
    return declaration


def create_renamed_declaration(function: Operation, name: str) -> Operation:
    """A private declaration under another name, with the function's type and location."""
    properties = {
        "sym_name": StringAttr(name),
        "function_type": function.properties["function_type"],
        "sym_visibility": StringAttr("private"),
    }
    op_class = func.FuncOp if isinstance(properties["function_type"], FunctionType) else type(function)
    return op_class.create(properties=properties, regions=[Region()], location=function.location)
