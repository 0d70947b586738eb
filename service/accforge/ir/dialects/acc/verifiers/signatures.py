"""Type and property constraints of each `acc` op."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.builtin import AnyFloat, ComplexType, IndexType, IntegerType, MemRefType, i1
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import IRDLOperation, OperandDef, OptPropertyDef, ResultDef, Variadicity

from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.acc.attributes import PrivateType
from accforge.ir.dialects.acc.data import is_pointer_like
from accforge.ir.dialects.acc.segments import get_operand_groups
from accforge.ir.dialects.acc.verifiers.common import format_attribute
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.overrides import SIGNATURE_VERIFIERS


@dataclass(frozen=True)
class _TypeConstraint:
    description: str
    accepts: Callable[[Attribute], bool]


def _create_class_constraint(description: str, *classes: type) -> _TypeConstraint:
    return _TypeConstraint(description, lambda type_: isinstance(type_, classes))


_ANY = _TypeConstraint("any type", lambda _: True)
_INTEGER = _create_class_constraint("integer or index", IntegerType, IndexType)
_INDEX = _create_class_constraint("index", IndexType)
_BOOLEAN = _TypeConstraint("1-bit signless integer", lambda type_: type_ == i1)
_VARIABLE = _TypeConstraint("any pointer or mappable", lambda type_: get_variable_model(type_) is not None)
_POINTER = _TypeConstraint("pointer-like type", is_pointer_like)
_BOUNDS = _create_class_constraint("Type for representing acc data clause bounds information", acc.DataBoundsType)
_TOKEN = _create_class_constraint("declare token type", acc.DeclareTokenType)
_PRIVATE = _create_class_constraint("privatization handle", PrivateType)
_NUMBER = _TypeConstraint(
    "integer or floating-point or complex-type", lambda type_: isinstance(type_, IntegerType | AnyFloat | ComplexType)
)

# By the name of the operand group or result. Any other group holds integers.
_CONSTRAINTS = {
    **dict.fromkeys(("if_cond", "self_cond"), _BOOLEAN),
    **dict.fromkeys(("var", "acc_var", "src", "dest", "data_clause_operands", "cache_operands"), _VARIABLE),
    **dict.fromkeys(("private_operands", "firstprivate_operands", "reduction_operands"), _VARIABLE),
    **dict.fromkeys(("var_ptr_ptr", "x", "v", "memref"), _POINTER),
    **dict.fromkeys(("launch_arg", "launch_args", "dynamic_sizes", "output", "result"), _INDEX),
    **dict.fromkeys(("expr", "arguments", "input_args", "outputs", "results_", "desc"), _ANY),
    **dict.fromkeys(("privatized", "handle"), _PRIVATE),
    "bounds": _BOUNDS,
    "token": _TOKEN,
    "value": _NUMBER,
    "stream": _TypeConstraint("GPU async token type", lambda type_: type_.name == "gpu.async.token"),
}
_CONSTRAINT_OVERRIDES = {
    ("acc.bounds", "result"): _BOUNDS,
    ("acc.gpu_shared_memory", "result"): _create_class_constraint("memref of any type values", MemRefType),
    ("acc.kernel_environment", "data_clause_operands"): _ANY,
    ("acc.loop", "reduction_operands"): _ANY,
    ("acc.map_info", "acc_var"): _ANY,
    ("acc.map_info", "var"): _ANY,
    ("acc.on_device", "result"): _BOOLEAN,
    ("acc.private_local", "output"): _ANY,
    ("acc.privatize", "result"): _PRIVATE,
    ("acc.reduction_init", "result"): _VARIABLE,
    ("acc.unwrap_private", "result"): _POINTER,
}


def _verify_properties(op: IRDLOperation) -> None:
    for name, definition in op.get_irdl_definition().properties.items():
        value = op.properties.get(name)
        if value is None and not isinstance(definition, OptPropertyDef):
            raise create_op_error(op, f"requires attribute '{name}'")
        if value is not None and not definition.constr.verifies(value):
            raise create_op_error(op, f"attribute '{name}' failed to satisfy constraint: got {format_attribute(value)}")


def _verify_values(
    op: Operation,
    role: str,
    first_index: int,
    name: str,
    definition: OperandDef | ResultDef,
    values: Iterable[SSAValue],
) -> None:
    constraint = _CONSTRAINT_OVERRIDES.get((op.name, name)) or _CONSTRAINTS.get(name, _INTEGER)
    is_variadic = definition.variadicity is Variadicity.VARIADIC
    for index, value in enumerate(values, first_index):
        if not constraint.accepts(value.type):
            expected = f"variadic of {constraint.description}" if is_variadic else constraint.description
            raise create_op_error(op, f"{role} #{index} must be {expected}, but got '{format_attribute(value.type)}'")


def verify_signature(op: IRDLOperation) -> None:
    _verify_properties(op)
    definition, first_index = op.get_irdl_definition(), 0
    for (name, operand), values in zip(definition.operands, get_operand_groups(op).values(), strict=True):
        if values:
            _verify_values(op, "operand", first_index, name, operand, values)
            first_index += len(values)
    for name, result in definition.results:
        _verify_values(op, "result", 0, name, result, op.results)


def register_signature_verifiers(op_classes: Iterable[type[Operation]]) -> None:
    SIGNATURE_VERIFIERS.update(dict.fromkeys((op_class.name for op_class in op_classes), verify_signature))
