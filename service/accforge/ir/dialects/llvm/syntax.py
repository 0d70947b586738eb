"""The base class of `llvm` ops with custom syntax."""

from typing import Self, cast

from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser
from xdsl.printer import Printer

from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.overrides import DEFAULT_PROPERTIES


class CustomOp(IRDLOperation):
    """An op that is parsed and printed with accforge's own parser and printer."""

    @classmethod
    def parse_custom(cls, parser: IRParser) -> Self:
        raise NotImplementedError

    def print_custom(self, printer: IRPrinter) -> None:
        raise NotImplementedError

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.parse_custom(cast(IRParser, parser))

    def print(self, printer: Printer) -> None:
        self.print_custom(cast(IRPrinter, printer))

    def print_attr_dict(self, printer: IRPrinter, *elided: str, keyword: bool = False) -> None:
        """Print the attributes, and the properties that are neither in `elided` nor at their default."""
        defaults = DEFAULT_PROPERTIES.get(self.name, {})
        properties = {
            name: value for name, value in self.properties.items() if name not in elided and defaults.get(name) != value
        }
        printer.print_op_attributes(properties | self.attributes, print_keyword=keyword)
