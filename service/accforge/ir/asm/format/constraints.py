"""Type and attribute constraints, each with the summary that MLIR's diagnostics use for it."""

from collections.abc import Callable
from dataclasses import dataclass
from types import UnionType
from typing import Any

from xdsl.dialects.arith import FastMathFlagsAttr, IntegerOverflowAttr
from xdsl.dialects.builtin import (
    AnyFloat,
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    Signedness,
    StringAttr,
    SymbolRefAttr,
    TensorType,
    UnitAttr,
    UnrankedTensorType,
    VectorType,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute

from accforge.ir import signatures


@dataclass(frozen=True)
class Constraint:
    summary: str
    accepts: Callable[[Any], bool]
    # The only type that satisfies the constraint, which a format may therefore omit.
    buildable_type: Attribute | None = None
    # MLIR's parsers reject any other type immediately, so that error comes before those of later lines.
    is_checked_by_parser: bool = False


@dataclass(frozen=True)
class Property:
    constraint: Constraint
    required: bool = False
    # MLIR fills in a `default` and shows it in generic form. An `implied` value is only elided in custom syntax.
    default: Attribute | None = None
    implied: Attribute | None = None


def create_class_constraint(summary: str, classes: type | UnionType) -> Constraint:
    return Constraint(summary, lambda candidate: isinstance(candidate, classes))


def create_exact_constraint(summary: str, type_: Attribute) -> Constraint:
    return Constraint(summary, lambda candidate: candidate == type_, type_)


def create_integer_constraint(summary: str, type_: IntegerType, accepts: Callable[[int], bool]) -> Constraint:
    return Constraint(
        summary,
        lambda attribute: (
            isinstance(attribute, IntegerAttr) and attribute.type == type_ and accepts(attribute.value.data)
        ),
    )


def is_signless(type_: Attribute) -> bool:
    return isinstance(type_, IntegerType) and type_.signedness.data is Signedness.SIGNLESS


def is_elementwise_container(type_: Attribute) -> bool:
    return isinstance(type_, VectorType | TensorType | UnrankedTensorType)


def get_element_type_or_self(type_: Any) -> Any:
    """Return the element type of a vector or tensor, else `type_` itself."""
    return type_.element_type if is_elementwise_container(type_) else type_


def replace_element_type(type_: Attribute, element: Attribute) -> Attribute:
    """Return a vector or tensor with the shape of `type_` and this `element` type. For a scalar, return `element`."""
    if isinstance(type_, VectorType):
        return VectorType(element, type_.shape, type_.scalable_dims)
    if isinstance(type_, TensorType):
        return TensorType(element, type_.shape, type_.encoding)
    return UnrankedTensorType(element) if isinstance(type_, UnrankedTensorType) else element


def get_i1_same_shape(type_: Attribute) -> Attribute:
    return replace_element_type(type_, i1)


def create_like_constraint(summary: str, scalar: Constraint) -> Constraint:
    return Constraint(summary, lambda candidate: scalar.accepts(get_element_type_or_self(candidate)))


INDEX = create_exact_constraint("index", signatures.INDEX)
BOOLEAN = create_exact_constraint("1-bit signless integer", i1)
SIGNLESS = Constraint("signless integer", is_signless)
SIGNLESS_OR_INDEX = Constraint(
    "signless integer or index", lambda candidate: is_signless(candidate) or isinstance(candidate, IndexType)
)
FLOAT = create_class_constraint("floating-point", AnyFloat)
BOOL_LIKE = create_like_constraint("bool-like", BOOLEAN)
INTEGER_LIKE = create_like_constraint("signless-integer-like", SIGNLESS_OR_INDEX)
FIXED_WIDTH_LIKE = create_like_constraint("signless-fixed-width-integer-like", SIGNLESS)
FLOAT_LIKE = create_like_constraint("floating-point-like", FLOAT)

STRING = create_class_constraint("string attribute", StringAttr)
FLAT_SYMBOL = Constraint(
    "flat symbol reference attribute",
    lambda attribute: isinstance(attribute, SymbolRefAttr) and not attribute.nested_references,
)
BOOL_ATTRIBUTE = create_integer_constraint("bool attribute", i1, lambda _: True)
I32_ARRAY = Constraint(
    "i32 dense array attribute", lambda attribute: isinstance(attribute, DenseArrayBase) and attribute.elt_type == i32
)
I64_ARRAY = Constraint(
    "i64 dense array attribute", lambda attribute: isinstance(attribute, DenseArrayBase) and attribute.elt_type == i64
)
DICTIONARIES = Constraint(
    "Array of dictionary attributes",
    lambda attribute: isinstance(attribute, ArrayAttr) and all(isinstance(item, DictionaryAttr) for item in attribute),
)

UNIT = Property(create_class_constraint("unit attribute", UnitAttr))
OPTIONAL_FASTMATH = Property(create_class_constraint("Floating point fast math flags", FastMathFlagsAttr))
FASTMATH = Property(OPTIONAL_FASTMATH.constraint, default=FastMathFlagsAttr("none"))
OVERFLOW = Property(
    create_class_constraint("Integer overflow arith flags", IntegerOverflowAttr), default=IntegerOverflowAttr("none")
)
