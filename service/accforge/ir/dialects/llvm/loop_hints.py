"""The attributes that flang emits for directives such as `!dir$ unroll`. They are preserved but not interpreted."""

from xdsl.ir import Attribute, Data
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from accforge.ir.overrides import ATTRIBUTE_ALIASES

KeyValuePairs = tuple[tuple[str, Attribute], ...]


class _Hint(Data[KeyValuePairs]):
    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> KeyValuePairs:
        def parse_entry() -> tuple[str, Attribute]:
            name = parser.parse_identifier()
            parser.parse_punctuation("=")
            # Inside an annotation, a hint may omit its name, which the key implies.
            if name in _NESTED_HINTS and parser.lexer.input.at(parser.pos) == "<":
                return name, _NESTED_HINTS[name].new(_NESTED_HINTS[name].parse_parameter(parser))
            return name, parser.parse_attribute()

        return tuple(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parse_entry))

    def print_parameter(self, printer: Printer) -> None:
        def print_entry(item: tuple[str, Attribute]) -> None:
            printer.print_string(f"{item[0]} = ")
            printer.print_attribute(item[1])

        with printer.in_angle_brackets():
            printer.print_list(self.data, print_entry)


class AccessGroup(Data[int]):
    """The loads and stores of one `!dir$ ivdep` loop. The number is that of its `distinct` identity."""

    name = "llvm.access_group"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> int:
        with parser.in_angle_brackets():
            for token in ("id", "=", "distinct"):
                parser.parse_characters(token)
            with parser.in_square_brackets():
                number = parser.parse_integer(allow_negative=False)
            with parser.in_angle_brackets():
                return number

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<id = distinct[{self.data}]<>>")


def define_key_value_attribute(name: str) -> type[_Hint]:
    """Define an attribute class with the syntax `<key = value, ...>`."""
    return type(name.partition(".")[2], (_Hint,), {"name": name})


_NESTED_HINTS = {
    "unrollAndJam": define_key_value_attribute("llvm.loop_unroll_and_jam"),
    **{
        key: define_key_value_attribute(f"llvm.loop_{key}")
        for key in ("unroll", "vectorize", "interleave", "licm", "distribute", "pipeline", "peeled", "unswitch")
    },
}
_HINTS = (define_key_value_attribute("llvm.loop_annotation"), *_NESTED_HINTS.values())
ATTRIBUTES: tuple[type[Attribute], ...] = (AccessGroup, *_HINTS)
ATTRIBUTE_ALIASES.update({hint.name: hint.name.removeprefix("llvm.") for hint in _HINTS})
