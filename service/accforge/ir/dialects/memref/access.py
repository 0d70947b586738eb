"""The `memref` ops that read and write elements."""

from typing import Any

from xdsl.dialects import memref
from xdsl.dialects.builtin import AnyFloat, IntegerAttr, IntegerType, MemRefType, i1, i32

from accforge.ir.asm.format import constraints
from accforge.ir.asm.format.constraints import INDEX, Constraint, Property
from accforge.ir.asm.format.directives import OperationState, RegionVariable, create_integer_syntax
from accforge.ir.asm.format.irdl_format import FunctionalType, TypeInferenceRule
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.asm.standard.directives import CustomProperty, EnumProperty, PropertyVariable
from accforge.ir.asm.standard.regions import verify_single_block, verify_terminator
from accforge.ir.diagnostics import create_input_error, create_op_error
from accforge.ir.dialects.memref.ops import AtomicYieldOp, GenericAtomicRMWOp, PrefetchOp
from accforge.ir.dialects.memref.types import ALIGNMENT, ANY_MEMREF, MEMREF, may_equal, to_extents
from accforge.ir.interfaces.memory import NO_EFFECTS, get_memory_effects
from accforge.ir.op_info import verify_parent
from accforge.ir.overrides import REGION_VERIFIERS, VERIFIERS

ATOMIC_KINDS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu"),
    *("minimumf", "minnumf", "mins", "minu", "mulf", "muli", "ori", "xori"),
)

_ELEMENT = TypeInferenceRule(
    "memref", lambda value: value.element_type, "failed to verify that the value has the element type of 'memref'"
)
_SUBSCRIPTED = {"memref": MEMREF, "indices": INDEX}
_OF_NUMBERS = Constraint(
    "memref of signless integer or floating-point values",
    lambda value: (
        isinstance(value, MemRefType)
        and (constraints.is_signless(value.element_type) or isinstance(value.element_type, AnyFloat))
    ),
)
_ACCESS_PROPERTIES = {
    "nontemporal": Property(constraints.BOOL_ATTRIBUTE, implied=IntegerAttr(0, i1)),
    "alignment": ALIGNMENT,
}


def _verify_subscripts(op: Any) -> None:
    rank, count = op.memref.type.get_num_dims(), len(op.indices)
    if rank == count:
        return
    if isinstance(op, memref.LoadOp):
        raise create_op_error(op, f"incorrect number of indices for load, expected {rank} but got {count}")
    if isinstance(op, memref.StoreOp):
        raise create_op_error(op, "store index operand count not equal to memref rank")
    raise create_op_error(op, "expects the number of subscripts to be equal to memref rank")


def _verify_atomic_kind(op: Any) -> None:
    kind = ATOMIC_KINDS[op.kind.value.data]
    if kind.endswith("f") and not isinstance(op.value.type, AnyFloat):
        raise create_op_error(op, f"with kind '{kind}' expects a floating-point type")
    if not kind.endswith("f") and kind != "assign" and not isinstance(op.value.type, IntegerType):
        raise create_op_error(op, f"with kind '{kind}' expects an integer type")


def _verify_copy(op: Any) -> None:
    source, target = op.operand_types
    if source.element_type != target.element_type:
        raise create_op_error(op, "requires the same element type for all operands")
    are_ranked = isinstance(source, MemRefType) and isinstance(target, MemRefType)
    if are_ranked and not may_equal(to_extents(source.get_shape()), to_extents(target.get_shape())):
        raise create_op_error(op, "requires the same shape for all operands")


@VERIFIERS.register(GenericAtomicRMWOp.name)
def _verify_generic_atomic(op: GenericAtomicRMWOp) -> None:
    arguments = verify_single_block(op, 0).args
    if len(arguments) != 1:
        raise create_op_error(op, "expected single number of entry block arguments")
    if arguments[0].type != op.result.type:
        raise create_op_error(op, "expected block argument of the same type result type")


@REGION_VERIFIERS.register(GenericAtomicRMWOp.name)
def _verify_atomic_body(op: GenericAtomicRMWOp) -> None:
    terminator = verify_terminator(op, 0, AtomicYieldOp)
    for nested_op in op.body.walk():
        if nested_op is not terminator and get_memory_effects(nested_op) not in (None, NO_EFFECTS):
            raise create_input_error(
                nested_op, "body of 'memref.generic_atomic_rmw' should contain only operations with no side effects"
            )


@VERIFIERS.register(AtomicYieldOp.name)
def _verify_atomic_yield(op: Any) -> None:
    verify_parent(op, GenericAtomicRMWOp.name)
    if op.value.type != (expected := op.parent_op().result.type):
        raise create_op_error(op, f"types mismatch between yield op: '{op.value.type}' and its parent: '{expected}'")


class _EitherWord(PropertyVariable):
    """A boolean property, written as one of two words."""

    def __init__(self, name: str, if_false: str, if_true: str) -> None:
        super().__init__(name, Property(constraints.BOOL_ATTRIBUTE, required=True))
        self._words = (if_false, if_true)

    def parse(self, parser: IRParser, state: OperationState) -> None:
        state.properties[self.name] = IntegerAttr(self._words.index(parser.parse_keyword_in(self._words)), i1)

    def print(self, op: Any, printer: IRPrinter) -> None:
        printer.print_string(self._words[bool(op.properties[self.name])])


define_op(
    memref.LoadOp,
    "$memref `[` $indices `]` attr-dict `:` type($memref)",
    _SUBSCRIPTED,
    {"res": _ELEMENT},
    _verify_subscripts,
    in_dictionary=_ACCESS_PROPERTIES,
)
define_op(
    memref.StoreOp,
    "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)",
    _SUBSCRIPTED,
    {"value": _ELEMENT},
    _verify_subscripts,
    in_dictionary=_ACCESS_PROPERTIES,
)
define_op(
    memref.AtomicRMWOp,
    "$kind $value `,` $memref `[` $indices `]` attr-dict `:` custom<Signature>()",
    {"memref": _OF_NUMBERS, "indices": INDEX},
    {"value": _ELEMENT, "result": _ELEMENT},
    _verify_subscripts,
    _verify_atomic_kind,
    kind=EnumProperty("kind", ATOMIC_KINDS),
    signature=FunctionalType(("value", "memref"), "result"),
)
define_op(
    GenericAtomicRMWOp,
    "$memref `[` $indices `]` `:` type($memref) $body attr-dict",
    {"memref": _OF_NUMBERS, "indices": INDEX},
    {"result": _ELEMENT},
    _verify_subscripts,
    body=RegionVariable(),
)
define_op(AtomicYieldOp, "$value attr-dict `:` type($value)")
define_op(
    memref.CopyOp,
    "$source `,` $destination attr-dict `:` type($source) `to` type($destination)",
    {"source": ANY_MEMREF, "destination": ANY_MEMREF},
    {},
    _verify_copy,
)
_LOCALITY = constraints.create_integer_constraint(
    "32-bit signless integer attribute from 0 to 3", i32, lambda value: 0 <= value <= 3
)
define_op(
    PrefetchOp,
    "$memref `[` $indices `]` `,` $isWrite `,` `locality` `<` $localityHint `>` `,` $isDataCache "
    "attr-dict `:` type($memref)",
    _SUBSCRIPTED,
    {},
    _verify_subscripts,
    isWrite=_EitherWord("isWrite", "read", "write"),
    localityHint=CustomProperty(
        "localityHint", Property(_LOCALITY, required=True), create_integer_syntax(i32, allow_boolean=False)
    ),
    isDataCache=_EitherWord("isDataCache", "instr", "data"),
)
