"""FIR's loops and conditionals."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import ArrayAttr, IndexType, UnitAttr, i1
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from accforge.ir.asm.format.directives import OperationState, get_types, print_parts
from accforge.ir.asm.parser import IRParser
from accforge.ir.builder import INDEX
from accforge.ir.dialects.fir.constraints import Values
from accforge.ir.dialects.fir.format import parse_body, print_attr_dict, print_body
from accforge.ir.dialects.fir.operation import TERMINATOR, FirOp

_INDEX = (IndexType, "an index")


class Result(FirOp):
    name = "fir.result"
    assembly_format = "($values^ `:` type(operands))? attr-dict"
    result_count = 0
    traits = TERMINATOR

    def find_error(self) -> str | None:
        parent = self.parent_op()
        if parent is None or len(parent.results) != len(self.operands):
            return "parent of result must have same arity"
        return None if parent.result_types == self.operand_types else "types mismatch between result op and its parent"


class End(FirOp):
    name = "fir.end"
    result_count = 0
    traits = TERMINATOR
    print = Operation.print  # It has only the generic form.


class Unreachable(FirOp):
    name = "fir.unreachable"
    result_count = 0
    traits = TERMINATOR


def _parse_result_types(parser: IRParser) -> list[Attribute]:
    if not parser.parse_optional_punctuation("->"):
        return []
    types = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
    return [parser.parse_type()] if types is None else list(types)


def _parse_bindings(parser: IRParser) -> list[tuple[Parser.UnresolvedArgument, UnresolvedOperand]]:
    return parser.parse_comma_separated_list(parser.Delimiter.PAREN, lambda: _parse_binding(parser))


def _parse_binding(parser: IRParser) -> tuple[Parser.UnresolvedArgument, UnresolvedOperand]:
    argument = parser.parse_argument(expect_type=False)
    parser.parse_punctuation("=")
    return argument, parser.parse_unresolved_operand()


def _print_bindings(printer: Printer, arguments: Sequence[SSAValue], values: Sequence[SSAValue]) -> None:
    with printer.in_parens():
        printer.print_list(
            zip(arguments, values, strict=True), lambda pair: print_parts(printer, pair[0], " = ", pair[1])
        )


class _Structured(FirOp):
    result_count = None
    implicit_terminator = Result

    def print_result_types(self, printer: Printer) -> None:
        if self.results:
            printer.print_string(" -> (")
            print_parts(printer, self.result_types)
            printer.print_string(")")

    def find_error(self) -> str | None:
        for index, region in enumerate(self.regions):
            is_omitted = index > 0 and not region.blocks and not self.results
            if not is_omitted and (len(region.blocks) != 1 or not isinstance(region.block.last_op, Result)):
                return f"region #{index} must be one block that ends with 'fir.result'"
        return None


class If(_Structured):
    name = "fir.if"
    assembly_format = (
        "$condition (`weights` `(` $region_weights^ `)`)? `` custom<ResultTypes>() $then_region "
        "(`else` $else_region^)? attr-dict"
    )
    region_names = ("then_region", "else_region")
    condition: SSAValue

    @staticmethod
    def parse_result_types(parser: IRParser, state: OperationState) -> None:
        state.operand_types, state.result_types = [i1], _parse_result_types(parser)


class CountedLoop(_Structured):
    """A loop whose upper bound is inclusive. With `finalValue`, its first result is the final induction value."""

    region_names = ("body",)
    constraints: ClassVar = {"lower": _INDEX, "upper": _INDEX, "step": _INDEX}
    lower: SSAValue
    upper: SSAValue
    step: SSAValue
    initial: Values

    @property
    def body(self) -> Block:
        return self.regions[0].block

    @staticmethod
    def _parse_range(parser: IRParser, state: OperationState) -> Parser.Argument:
        index, lower = _parse_binding(parser)
        state.operands["lower"] = [lower]
        for keyword, name in (("to", "upper"), ("step", "step")):
            parser.parse_keyword(keyword)
            state.operands[name] = [parser.parse_unresolved_operand()]
        return index.resolve(INDEX)

    def _print_range(self, printer: Printer) -> None:
        print_parts(printer, self.body.args[0], " = ", self.lower, " to ", self.upper, " step ", self.step)

    @classmethod
    def _parse_body(
        cls,
        parser: IRParser,
        state: OperationState,
        index: Parser.Argument,
        carried: Sequence[Parser.UnresolvedArgument],
    ) -> Sequence[Attribute]:
        """Returns the types of the carried values."""
        extra_result_count = len(state.result_types) - len(carried)
        if extra_result_count not in (0, 1):
            parser.raise_error("mismatch in number of loop-carried values and defined values")
        if extra_result_count:
            state.properties["finalValue"] = UnitAttr()
        if parser.parse_optional_keyword("attributes"):
            state.attributes.update(parser.parse_optional_attr_dict())
        types = state.result_types[extra_result_count:]
        arguments = [argument.resolve(type_) for argument, type_ in zip(carried, types, strict=True)]
        state.regions.append(parse_body(cls, parser, [index, *arguments]))
        return types

    def _print_body(self, printer: Printer) -> None:
        print_attr_dict(self, printer, keyword=True)
        printer.print_string(" ")
        print_body(self, printer, self.regions[0])

    def find_error(self) -> str | None:
        if error := super().find_error():
            return error
        carried = get_types(self.initial)
        if list(self.body.arg_types) != [INDEX, *carried]:
            return "mismatch between the loop-carried values and the arguments of the body"
        is_valid = list(self.result_types) == [INDEX] * ("finalValue" in self.properties) + carried
        return None if is_valid else "mismatch in number of loop-carried values and defined values"


class DoLoop(CountedLoop):
    name = "fir.do_loop"
    assembly_format = "custom<Loop>()"
    operand_names = "lower upper step reduced* initial*"
    inherent = "unordered finalValue reduceAttrs loopAnnotation"
    elided_attributes = ("unordered", "finalValue", "reduceAttrs")
    reduced: Values

    @classmethod
    def parse_loop(cls, parser: IRParser, state: OperationState) -> None:
        index = cls._parse_range(parser, state)
        if parser.parse_optional_keyword("unordered"):
            state.properties["unordered"] = UnitAttr()

        def parse_reduction() -> tuple[Attribute, UnresolvedOperand, Attribute]:
            operator = parser.parse_attribute()
            parser.parse_punctuation("->")
            variable = parser.parse_unresolved_operand()
            parser.parse_punctuation(":")
            return operator, variable, parser.parse_type()

        reductions = []
        if parser.parse_optional_keyword("reduce"):
            reductions = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_reduction)
            state.properties["reduceAttrs"] = ArrayAttr(operator for operator, _, _ in reductions)
        bindings = _parse_bindings(parser) if parser.parse_optional_keyword("iter_args") else []
        state.operands["reduced"] = [variable for _, variable, _ in reductions]
        state.operands["initial"] = [value for _, value in bindings]
        state.result_types = _parse_result_types(parser)
        carried = cls._parse_body(parser, state, index, [argument for argument, _ in bindings])
        state.operand_types = [INDEX, INDEX, INDEX, *(type_ for _, _, type_ in reductions), *carried]

    def print_loop(self, printer: Printer) -> None:
        self._print_range(printer)
        if "unordered" in self.properties:
            printer.print_string(" unordered")
        if isinstance(operators := self.properties.get("reduceAttrs"), ArrayAttr):
            with printer.delimited(" reduce(", ")"):
                pairs = zip(operators, self.reduced, strict=False)
                printer.print_list(
                    pairs, lambda pair: print_parts(printer, pair[0], " -> ", pair[1], " : ", pair[1].type)
                )
        if self.initial:
            printer.print_string(" iter_args")
            _print_bindings(printer, self.body.args[1:], self.initial)
            self.print_result_types(printer)
        elif self.results:
            print_parts(printer, " -> ", self.result.type)
        self._print_body(printer)


class IterateWhile(CountedLoop):
    """A counted loop that also exits when its first loop-carried value is false."""

    name = "fir.iterate_while"
    assembly_format = "custom<Loop>()"
    operand_names = "lower upper step initial*"
    inherent = "finalValue"
    elided_attributes = ("finalValue",)

    @classmethod
    def parse_loop(cls, parser: IRParser, state: OperationState) -> None:
        with parser.in_parens():
            index = cls._parse_range(parser, state)
        parser.parse_keyword("and")
        bindings = _parse_bindings(parser)
        if parser.parse_optional_keyword("iter_args"):
            bindings += _parse_bindings(parser)
        state.operands["initial"] = [value for _, value in bindings]
        types = _parse_result_types(parser)
        # Without a final value, the syntax omits the type of the condition.
        state.result_types = [i1, *types] if len(types) < len(bindings) else types
        carried = cls._parse_body(parser, state, index, [argument for argument, _ in bindings])
        state.operand_types = [INDEX, INDEX, INDEX, *carried]

    def print_loop(self, printer: Printer) -> None:
        with printer.in_parens():
            self._print_range(printer)
        printer.print_string(" and ")
        _print_bindings(printer, self.body.args[1:2], self.initial[:1])
        if self.initial[1:]:
            printer.print_string(" iter_args")
            _print_bindings(printer, self.body.args[2:], self.initial[1:])
        if types := self.result_types["finalValue" not in self.properties :]:
            with printer.delimited(" -> (", ")"):
                print_parts(printer, types)
        self._print_body(printer)

    def find_error(self) -> str | None:
        return super().find_error() if self.initial and self.initial[0].type == i1 else "requires an i1 condition"
