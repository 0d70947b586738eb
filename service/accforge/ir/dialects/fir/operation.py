"""The base class of the ops of FIR, HLFIR and CUF, which an `assembly_format` defines without an IRDL class."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from struct import unpack
from typing import Any, ClassVar, Self, cast

from xdsl.dialects.builtin import DenseArrayBase, LocationAttr, StringAttr, i32
from xdsl.ir import Attribute, Block, Operation, OpResult, OpTraits, Region, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, OpTrait

from accforge.ir.asm.format.directives import AttributeSyntax, OperationState, print_parts
from accforge.ir.asm.format.op_format import find_variables
from accforge.ir.asm.options import FirSyntax
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.fir.format import SEGMENTS as SEGMENTS
from accforge.ir.dialects.fir.format import FirFormat, get_syntax_variant
from accforge.ir.dialects.fir.properties import FLAG_KEYWORDS, PROPERTY_SYNTAX
from accforge.ir.op_factory import create_op, get_operands, get_segment_sizes_attr
from accforge.ir.overrides import EXTRA_PROPERTIES, SELF_CONTAINED_OPS

_VARIADIC_OPERANDS = frozenset(
    ("extents", "fields", "indices", "lowers", "strides", "strings", "triples", "typeparams", "values")
)
Operands = SSAValue | Sequence[SSAValue] | None
# An operand's or property's type, and how an error message names it.
Constraint = tuple[Any, str]


def create_traits(*traits: OpTrait) -> OpTraits:
    return OpTraits(lambda: traits)


TERMINATOR = create_traits(IsTerminator())


def create_segment_sizes(sizes: Iterable[int]) -> DenseArrayBase:
    return get_segment_sizes_attr(tuple(sizes))


def get_array_values(attribute: Attribute | None) -> tuple[int, ...]:
    if not isinstance(attribute, DenseArrayBase):
        return ()
    return (
        _unpack_i32_values(attribute.data.data)
        if attribute.elt_type is i32
        else tuple(map(int, attribute.get_values()))
    )


def _unpack_i32_values(data: bytes) -> tuple[int, ...]:
    return unpack(f"<{len(data) // 4}i", data)


@lru_cache(maxsize=4096)
def _get_group_slices(op_class: type[FirOp], sizes: tuple[int, ...]) -> dict[str, slice]:
    ends = zip(op_class.operand_groups, sizes, accumulate(sizes), strict=True)
    return {name: slice(end - size, end) for name, size, end in ends}


class FirOp(Operation):
    """A `$variable` of the format is a property if `property_syntax` or `PROPERTY_SYNTAX` has its name, a region if
    `region_names` has it, and otherwise an operand. Each operand becomes an attribute of the op.
    """

    assembly_format: ClassVar[str] = "attr-dict"
    # flang's `keyword` syntax variant. It only adds optional groups, so it parses the other variants too.
    keyword_format: ClassVar[str | None] = None
    # Overrides `PROPERTY_SYNTAX`.
    property_syntax: ClassVar[Mapping[str, AttributeSyntax]] = {}
    # The types of operands, by name, in a format that has `type($name)` for the others.
    implied_types: ClassVar[Mapping[str, Attribute]] = {}
    # The operands, as in "single optional? variadic*", if the format has another order or arity, or omits some.
    operand_names: ClassVar[str | None] = None
    # The names of the properties that the format has no variable for.
    inherent: ClassVar[str] = ""
    # The properties and attributes that custom directives print, and `attr-dict` therefore elides.
    elided_attributes: ClassVar[tuple[str, ...]] = ()
    result_count: ClassVar[int | None] = 1
    region_names: ClassVar[tuple[str, ...]] = ()
    implicit_terminator: ClassVar[type[Operation] | None] = None
    # By operand name, property name (`#name`) or "result".
    constraints: ClassVar[Mapping[str, Constraint]] = {}
    traits: ClassVar[OpTraits] = create_traits()

    operand_groups: ClassVar[dict[str, str]]
    property_names: ClassVar[frozenset[str]]
    required_properties: ClassVar[frozenset[str]]
    printed_properties: ClassVar[dict[str, AttributeSyntax]]
    has_segments: ClassVar[bool]
    _formats: ClassVar[tuple[FirFormat, FirFormat]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        syntaxes = {**PROPERTY_SYNTAX, **cls.property_syntax} if cls.property_syntax else PROPERTY_SYNTAX
        variables = find_variables(cls.assembly_format)
        if cls.operand_names is None:
            cls.operand_groups = {
                name: "*" if name in _VARIADIC_OPERANDS else "?" * is_optional
                for name, is_optional in variables.items()
                if name not in syntaxes and name not in cls.region_names
            }
        else:
            cls.operand_groups = dict(re.findall(r"(\w+)([?*]?)", cls.operand_names))
        cls.has_segments = sum(map(bool, cls.operand_groups.values())) > 1
        names = variables if cls.keyword_format is None else find_variables(cls.keyword_format)
        cls.printed_properties = {
            name: syntaxes[name] for name in names if name in syntaxes and name not in cls.operand_groups
        }
        cls.property_names = frozenset((*cls.printed_properties, *cls.inherent.split(), *[SEGMENTS] * cls.has_segments))
        required = [name for name in cls.printed_properties if not names[name] and name not in FLAG_KEYWORDS]
        cls.required_properties = frozenset((*required, *(key[1:] for key in cls.constraints if key[0] == "#")))
        cls._formats = FirFormat(cls, cls.assembly_format), FirFormat(cls, cls.keyword_format or cls.assembly_format)
        if "name" in vars(cls):
            EXTRA_PROPERTIES[cls.name] = tuple(cls.property_names)
            SELF_CONTAINED_OPS.add(cls.name)
        for name in cls.operand_groups:
            setattr(cls, name, _create_operand_accessor(name, cls.operand_groups))

    @classmethod
    def create(
        cls,
        *,
        operands: Sequence[SSAValue] = (),
        result_types: Sequence[Attribute] = (),
        properties: Mapping[str, Attribute] = {},
        attributes: Mapping[str, Attribute] = {},
        location: LocationAttr | None = None,
        successors: Sequence[Block] = (),
        regions: Sequence[Region] = (),
    ) -> Self:
        op = create_op(
            cls, tuple(operands), tuple(result_types), dict(properties), dict(attributes), regions, successors
        )
        if location is not None:
            op.location = location
        for name in [name for name in op.attributes if name in cls.property_names]:
            op.properties[name] = op.attributes.pop(name)
        return op

    @classmethod
    def make(
        cls,
        *operands: Operands,
        to: Attribute | Sequence[Attribute] = (),
        regions: Sequence[Region] = (),
        **properties: Attribute | None,
    ) -> Self:
        """Takes one argument per operand name, and the result types in `to`. Trailing operands may be left out."""
        groups = [(group,) if isinstance(group, SSAValue) else group or () for group in operands]
        if cls.has_segments:
            properties[SEGMENTS] = create_segment_sizes(
                [*map(len, groups), *[0] * (len(cls.operand_groups) - len(groups))]
            )
        return cls.create(
            operands=[value for group in groups for value in group],
            result_types=(to,) if isinstance(to, Attribute) else to,
            properties={name: value for name, value in properties.items() if value is not None},
            regions=regions,
        )

    @property
    def result(self) -> OpResult:
        return self.results[0]

    def get_string_property(self, name: str) -> str | None:
        """Return the value of the string property `name`, or None."""
        attribute = self.properties.get(name)
        return attribute.data if isinstance(attribute, StringAttr) else None

    def get_group_sizes(self) -> tuple[int, ...]:
        if self.has_segments:
            return get_array_values(self.properties.get(SEGMENTS))
        variadic_count = len(get_operands(self)) - len(self.operand_groups) + 1
        return tuple([variadic_count if arity else 1 for arity in self.operand_groups.values()])

    def get_operand_groups(self) -> dict[str, tuple[SSAValue, ...]]:
        """Return the operand groups by name."""
        operands = tuple.__getitem__(get_operands(self), slice(None))
        return {name: operands[span] for name, span in _get_group_slices(type(self), self.get_group_sizes()).items()}

    @classmethod
    def get_format(cls, syntax_variant: FirSyntax) -> FirFormat:
        return cls._formats[syntax_variant == "keyword" and cls.keyword_format is not None]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cast(Self, cls.get_format("keyword").parse(cls, cast(IRParser, parser)))

    def print(self, printer: Printer) -> None:
        self.get_format(get_syntax_variant(printer)).print(self, cast(IRPrinter, printer))

    @staticmethod
    def parse_same_type(parser: IRParser, state: OperationState) -> None:
        """One type for all operands and the result."""
        state.result_types = (parser.parse_type(),)
        state.operand_types = state.result_types * state.count_operands()

    def print_same_type(self, printer: Printer) -> None:
        print_parts(printer, self.result_types)

    def verify_(self) -> None:
        self._verify_counts()
        if missing := self.required_properties.difference(self.properties):
            raise create_op_error(self, f"requires attribute '{min(missing)}'")
        for name, syntax in self.printed_properties.items():
            if name in self.properties and not syntax.accepts(self.properties[name]):
                raise create_op_error(self, f"attribute '{name}' has a value of the wrong kind")
        if self.constraints:
            self._verify_constraints()
        if error := self.find_error():
            raise create_op_error(self, error)

    def find_error(self) -> str | None:
        """Return an error message for an op whose counts and constraints are valid, or None.

        It is called once per signature, except for terminators and ops with regions. Only those may inspect other IR.
        """
        return None

    def _verify_counts(self) -> None:
        sizes = self.get_group_sizes()
        arities = self.operand_groups.values()
        is_valid = len(sizes) == len(arities) and all(
            size == 1 or (size == 0 and arity) or (size > 1 and arity == "*")
            for size, arity in zip(sizes, arities, strict=True)
        )
        if not is_valid or sum(sizes) != len(get_operands(self)):
            raise create_op_error(self, f"operand count ({len(self.operands)}) does not match its definition")
        if self.result_count not in (None, len(self.results)):
            raise create_op_error(self, f"expected {self.result_count} results, but found {len(self.results)}")
        if len(self.regions) != len(self.region_names):
            raise create_op_error(self, f"expected {len(self.region_names)} regions, but found {len(self.regions)}")

    def _verify_constraints(self) -> None:
        groups: dict[str, Sequence[SSAValue]] = {**self.get_operand_groups(), "result": self.results}
        for name, (kind, description) in self.constraints.items():
            actual_values = [self.properties[name[1:]]] if name[0] == "#" else [value.type for value in groups[name]]
            for item in actual_values:
                if not isinstance(item, kind):
                    raise create_op_error(self, f"{name.lstrip('#')} must be {description}, but got '{item}'")


def _create_operand_accessor(name: str, groups: dict[str, str]) -> property:
    """Create the property for an operand group. This is a hot path, so it bypasses xDSL's pure-Python `__getitem__`."""
    index = list(groups).index(name)

    def get_group(op: FirOp) -> tuple[SSAValue, ...]:
        return tuple.__getitem__(get_operands(op), _get_group_slices(type(op), op.get_group_sizes())[name])

    def get_at_fixed_index(op: FirOp) -> SSAValue | None:
        return tuple.__getitem__(get_operands(op), index) if index < len(get_operands(op)) else None

    if groups[name] == "*":
        return property(get_group)
    if not any(list(groups.values())[: index + 1]):
        return property(get_at_fixed_index)
    return property(lambda op: next(iter(get_group(op)), None))


def define(
    name: str, assembly_format: str, results: int | None = 1, base: type[FirOp] = FirOp, **members: Any
) -> type[FirOp]:
    """An op that no pass looks into."""
    class_name = name.replace(".", "_").title().replace("_", "")
    return type(
        class_name, (base,), {"name": name, "assembly_format": assembly_format, "result_count": results, **members}
    )


def collect_op_classes(*modules: Any) -> list[type[Operation]]:
    """Return the op classes that `modules` define."""
    classes = (
        item
        for module in modules
        for item in vars(module).values()
        if isinstance(item, type) and item.__module__ == module.__name__
    )
    return [item for item in classes if issubclass(item, FirOp) and "name" in vars(item)]
