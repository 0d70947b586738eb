"""The syntax of clauses that hold values for each device type."""

from dataclasses import dataclass

from xdsl.dialects.acc import DeviceType, DeviceTypeAttr, GangArgType, GangArgTypeAttr
from xdsl.dialects.builtin import ArrayAttr, BoolAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.mlir_lexer import MLIRTokenKind

from accforge.ir.asm.format.directives import FormatDirective, OperationState, format_typed_values, print_parts
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.dialects.acc.clauses import get_wait_devnum_flags
from accforge.ir.dialects.acc.device_types import (
    ASYNC,
    GANG,
    NUM_GANGS,
    NUM_WORKERS,
    TILE,
    VECTOR,
    VECTOR_LENGTH,
    WAIT,
    WORKER,
    ClauseAccessor,
)
from accforge.ir.dialects.acc.segments import create_i32_array, get_segment
from accforge.ir.dialects.acc.syntax.operands import (
    TypedOperand,
    add_operands,
    parse_typed_operand,
    parse_typed_operands,
)
from accforge.ir.op_utils import get_array_property

_NONE = DeviceTypeAttr(DeviceType.NONE)
ONLY_NONE: ArrayAttr[Attribute] = ArrayAttr([_NONE])
_GANG_ARGUMENTS = {kind.lower(): GangArgTypeAttr(kind) for kind in GangArgType}


def parse_device_type(parser: IRParser) -> Attribute:
    """`[#acc.device_type<nvidia>]` after a value, or nothing for `none`."""
    if not parser.consume_if("["):
        return _NONE
    device_type = parser.parse_attribute()
    parser.expect_token("]")
    return device_type


def print_device_type(printer: IRPrinter, device_type: Attribute) -> None:
    if device_type != _NONE:
        print_parts(printer, " [", device_type, "]")


def parse_keyword_only_device_types(parser: IRParser) -> ArrayAttr[Attribute] | None:
    types = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_attribute)
    return None if types is None else ArrayAttr(types)


def parse_device_type_list(parser: IRParser) -> Attribute:
    """`([#acc.device_type<nvidia>, ...])`, or nothing for `none` alone."""
    if not parser.consume_if("("):
        return ONLY_NONE
    types = parse_keyword_only_device_types(parser)
    if types is None:
        parser.raise_error("expected '['")
    parser.expect_token(")")
    return types


def append_to_array(state: OperationState, property_name: str, item: Attribute) -> None:
    array = state.properties.get(property_name)
    state.properties[property_name] = ArrayAttr([*(array.data if isinstance(array, ArrayAttr) else ()), item])


@dataclass
class DeviceTypeClause(FormatDirective):
    """`([device types], %a : i32 [type], ...)`. A clause with several values for a type puts them in braces."""

    clause: ClauseAccessor

    def get_property_names(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.clause.device_types, self.clause.segment_sizes, self.clause.keyword_only)))

    def is_present(self, op: Operation) -> bool:
        return bool(get_segment(op, self.clause.operands) or self._get_keyword_only_types(op))

    def _get_keyword_only_types(self, op: Operation) -> tuple[Attribute, ...]:
        return get_array_property(op, self.clause.keyword_only) if self.clause.keyword_only else ()

    def parse(self, parser: IRParser, state: OperationState) -> None:
        keyword_only = self.clause.keyword_only
        if keyword_only is None:
            parser.expect_token("(")
        elif not parser.consume_if("("):
            state.properties[keyword_only] = ONLY_NONE
            return
        self.parse_arguments(parser, state)
        parser.expect_token(")")

    def parse_arguments(self, parser: IRParser, state: OperationState) -> None:
        keyword_only = self.clause.keyword_only
        if keyword_only and (types := parse_keyword_only_device_types(parser)) is not None:
            state.properties[keyword_only] = types
            if not parser.consume_if(","):
                return
        elif keyword_only and self.clause.segment_sizes:
            state.properties[keyword_only] = ArrayAttr(())  # as MLIR's generic form shows it
        sizes = parser.parse_separated(lambda: self._parse_group(parser, state))
        if self.clause.segment_sizes:
            state.properties[self.clause.segment_sizes] = create_i32_array(sizes)

    def _parse_group(self, parser: IRParser, state: OperationState) -> int:
        if self.clause.segment_sizes:
            parser.expect_token("{")
            uses = self.parse_values(parser, state)
            parser.expect_token("}")
        else:
            uses = [parse_typed_operand(parser)]
        add_operands(state, self.clause.operands, uses)
        append_to_array(state, self.clause.device_types, parse_device_type(parser))
        return len(uses)

    def parse_values(self, parser: IRParser, state: OperationState) -> list[TypedOperand]:
        return parser.parse_separated(lambda: parse_typed_operand(parser))

    def get_prefix(self, op: Operation, group: int, position: int, index: int) -> str:
        """The text before operand `index` of the clause, which has this `position` in its `group`."""
        return ""

    def print(self, op: Operation, printer: IRPrinter) -> None:
        keyword_only, groups = self._get_keyword_only_types(op), self.clause.get_groups(op)
        if not groups and keyword_only == ONLY_NONE.data:
            return
        print_parts(printer, "(")
        if keyword_only:
            print_parts(printer, ArrayAttr(keyword_only))
        index = 0
        for number, (device_type, values) in enumerate(groups):
            print_parts(printer, ", " if number or keyword_only else "")
            self._print_group(op, printer, number, index, values)
            print_device_type(printer, DeviceTypeAttr(device_type))
            index += len(values)
        print_parts(printer, ")")

    def _print_group(
        self, op: Operation, printer: IRPrinter, number: int, first_index: int, values: tuple[SSAValue, ...]
    ) -> None:
        print_parts(printer, "{" if self.clause.segment_sizes else "")
        for position, value in enumerate(values):
            prefix = self.get_prefix(op, number, position, first_index + position)
            print_parts(printer, ", " if position else "", prefix, value, " : ", value.type)
        print_parts(printer, "}" if self.clause.segment_sizes else "")


class WaitClause(DeviceTypeClause):
    """`wait({devnum: %d : i32, %q : i32})`"""

    def get_property_names(self) -> tuple[str, ...]:
        return (*super().get_property_names(), "hasWaitDevnum")

    def parse_values(self, parser: IRParser, state: OperationState) -> list[TypedOperand]:
        has_devnum = parser.consume_if("devnum")
        if has_devnum:
            parser.expect_token(":")
        append_to_array(state, "hasWaitDevnum", BoolAttr.from_bool(has_devnum))
        return super().parse_values(parser, state)

    def get_prefix(self, op: Operation, group: int, position: int, index: int) -> str:
        return "devnum: " if position == 0 and any(get_wait_devnum_flags(op)[group : group + 1]) else ""


class GangClause(DeviceTypeClause):
    """`gang({num=%n : i32, static=%s : i32})`"""

    def get_property_names(self) -> tuple[str, ...]:
        return (*super().get_property_names(), "gangOperandsArgType")

    def parse_values(self, parser: IRParser, state: OperationState) -> list[TypedOperand]:
        uses: list[TypedOperand] = []
        while not uses or parser.consume_if(","):
            keyword = parser.parse_optional_keyword_in(_GANG_ARGUMENTS)
            if keyword is None:
                parser.raise_error(
                    "new value expected after comma" if uses else "expect at least one of num, dim or static values"
                )
            parser.expect_token("=")
            append_to_array(state, "gangOperandsArgType", _GANG_ARGUMENTS[keyword])
            uses.append(parse_typed_operand(parser))
        return uses

    def get_prefix(self, op: Operation, group: int, position: int, index: int) -> str:
        kind = get_array_property(op, "gangOperandsArgType")[index]
        assert isinstance(kind, GangArgTypeAttr)
        return f"{kind.data.lower()}="


class EnvironmentWait(WaitClause):
    """A kernel environment's `wait`: LLVM 22's form, or the later `wait_devnum(%d : i32) wait(%a, %b : i32, i32)`.

    Only LLVM 22's form has device types, which distinguishes the two.
    """

    def parse_arguments(self, parser: IRParser, state: OperationState) -> None:
        if parser.token.kind is MLIRTokenKind.PERCENT_IDENT:
            add_operands(state, WAIT.operands, parse_typed_operands(parser))
        else:
            super().parse_arguments(parser, state)

    def print(self, op: Operation, printer: IRPrinter) -> None:
        if WAIT.device_types in op.properties or not get_segment(op, WAIT.operands):
            super().print(op, printer)
        elif queues := get_segment(op, WAIT.operands)[any(get_wait_devnum_flags(op)) :]:
            printer.print_string(f"({format_typed_values(printer, queues)})")


class EnvironmentDevnum(FormatDirective):
    """`%d : i32`, which is stored as the first wait operand."""

    def is_present(self, op: Operation) -> bool:
        return WAIT.device_types not in op.properties and any(get_wait_devnum_flags(op))

    def parse(self, parser: IRParser, state: OperationState) -> None:
        operand, type_ = parse_typed_operand(parser)
        state.operands.setdefault(WAIT.operands, []).insert(0, operand)
        state.types[WAIT.operands] = [type_, *state.types.get(WAIT.operands, ())]
        append_to_array(state, "hasWaitDevnum", BoolAttr.from_bool(True))

    def print(self, op: Operation, printer: IRPrinter) -> None:
        printer.print_string(format_typed_values(printer, get_segment(op, WAIT.operands)[:1]))


# The custom directives that every `acc` format may use.
DEVICE_CLAUSES: dict[str, FormatDirective] = {
    "async": DeviceTypeClause(ASYNC),
    "num_gangs": DeviceTypeClause(NUM_GANGS),
    "num_workers": DeviceTypeClause(NUM_WORKERS),
    "vector_length": DeviceTypeClause(VECTOR_LENGTH),
    "worker": DeviceTypeClause(WORKER),
    "vector": DeviceTypeClause(VECTOR),
    "tile": DeviceTypeClause(TILE),
    "gang": GangClause(GANG),
    "wait": WaitClause(WAIT),
    "environment_wait": EnvironmentWait(WAIT),
    "environment_devnum": EnvironmentDevnum(),
}
