"""DO CONCURRENT."""

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, i1
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import NoTerminator

from accforge.ir.asm.format.directives import OperationState, get_types, parse_types, print_parts
from accforge.ir.asm.parser import IRParser
from accforge.ir.builder import INDEX
from accforge.ir.dialects.fir.constraints import Values
from accforge.ir.dialects.fir.operation import FirOp, create_traits, get_array_values
from accforge.ir.op_utils import get_array_property


class DoConcurrent(FirOp):
    """Holds the index variables and then one `fir.do_concurrent.loop`."""

    name = "fir.do_concurrent"
    assembly_format = "$body attr-dict"
    result_count = 0
    region_names = ("body",)
    traits = create_traits(NoTerminator())

    def find_error(self) -> str | None:
        blocks = self.regions[0].blocks
        is_valid = len(blocks) == 1 and isinstance(blocks[0].last_op, DoConcurrentLoop)
        return None if is_valid else "must be terminated by 'fir.do_concurrent.loop'"


class DoConcurrentLoop(FirOp):
    """The body's arguments are the indices, then the LOCAL variables, then the REDUCE variables."""

    name = "fir.do_concurrent.loop"
    assembly_format = "custom<Loop>() attr-dict"
    operand_names = "lower* upper* step* local* reduce*"
    inherent = "local_syms reduce_syms reduce_attrs reduce_byref loopAnnotation"
    elided_attributes = ("local_syms", "reduce_syms", "reduce_attrs", "reduce_byref")
    result_count = 0
    region_names = ("body",)
    traits = create_traits(NoTerminator())
    lower: Values
    upper: Values
    step: Values
    local: Values
    reduce: Values

    @classmethod
    def parse_loop(cls, parser: IRParser, state: OperationState) -> None:
        indices = parser.parse_comma_separated_list(
            parser.Delimiter.PAREN, lambda: parser.parse_argument(expect_type=False)
        )
        for keyword, name in (("=", "lower"), ("to", "upper"), ("step", "step")):
            parser.parse_characters(keyword)
            state.operands[name] = parser.parse_op_args_list()
        arguments = [index.resolve(INDEX) for index in indices]
        state.operand_types = [INDEX] * state.count_operands()
        for clause in ("local", "reduce"):
            if parser.parse_optional_keyword(clause):
                with parser.in_parens():
                    arguments += cls._parse_clause(parser, state, clause)
        state.regions.append(parser.parse_region(arguments))

    @staticmethod
    def _parse_clause(parser: IRParser, state: OperationState, clause: str) -> list[Parser.Argument]:
        by_reference, symbols, operators = [], [], []
        variables = state.operands[clause] = []

        def parse_variable() -> Parser.UnresolvedArgument:
            by_reference.append(int(parser.parse_optional_keyword("byref") is not None))
            symbols.append(parser.parse_attribute())
            if clause == "reduce":
                operators.append(parser.parse_attribute())
            variables.append(parser.parse_unresolved_operand())
            parser.parse_punctuation("->")
            return parser.parse_argument(expect_type=False)

        arguments = parser.parse_comma_separated_list(parser.Delimiter.NONE, parse_variable)
        parser.parse_punctuation(":")
        types = parse_types(parser)
        if len(types) != len(arguments):
            parser.raise_error(f"expected one type for each {clause} variable")
        state.operand_types = [*state.operand_types, *types]
        state.properties[f"{clause}_syms"] = ArrayAttr(symbols)
        if operators:
            state.properties["reduce_attrs"] = ArrayAttr(operators)
            state.properties["reduce_byref"] = DenseArrayBase.from_list(i1, by_reference)
        return [argument.resolve(type_) for argument, type_ in zip(arguments, types, strict=True)]

    def print_loop(self, printer: Printer) -> None:
        arguments = iter(self.regions[0].block.args)
        indices = [next(arguments) for _ in self.lower]
        print_parts(printer, "(", indices, ") = (", self.lower, ") to (", self.upper, ") step (", self.step, ")")
        for clause, variables in (("local", self.local), ("reduce", self.reduce)):
            by_reference = get_array_values(self.properties.get(f"{clause}_byref"))
            for position, variable in enumerate(variables):
                printer.print_string(", " if position else f" {clause}(")
                printer.print_string("byref " if any(by_reference[position : position + 1]) else "")
                for attribute in (
                    get_array_property(self, f"{clause}_syms")[position],
                    *get_array_property(self, f"{clause}_attrs")[position:][:1],
                ):
                    print_parts(printer, attribute, " ")
                print_parts(printer, variable, " -> ", next(arguments))
            if variables:
                with printer.delimited(" : ", ")"):
                    print_parts(printer, get_types(variables))
        printer.print_string(" ")
        printer.print_region(self.regions[0], print_entry_block_args=False)

    def find_error(self) -> str | None:
        if not len(self.lower) == len(self.upper) == len(self.step) > 0:
            return "different number of tuple elements for lowerBound, upperBound or step"
        if (len(get_array_property(self, "local_syms")), len(get_array_property(self, "reduce_syms"))) != (
            len(self.local),
            len(self.reduce),
        ):
            return "expects one entry in local_syms and reduce_syms for each local and reduce operand"
        expected = [INDEX] * len(self.lower) + get_types((*self.local, *self.reduce))
        blocks = self.regions[0].blocks
        return None if len(blocks) == 1 and list(blocks[0].arg_types) == expected else "body argument types mismatch"
