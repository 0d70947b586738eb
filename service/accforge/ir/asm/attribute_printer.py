"""Types, attributes and locations as MLIR prints them. Each object is turned into text once."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from xdsl.dialects.builtin import (
    AffineMapAttr,
    AffineSetAttr,
    AnyFloat,
    ArrayAttr,
    CallSiteLoc,
    DenseIntOrFPElementsAttr,
    FileLineColLoc,
    FloatAttr,
    FunctionType,
    FusedLoc,
    IntegerAttr,
    LocationAttr,
    MemRefType,
    NameLoc,
    NoneAttr,
    StringAttr,
    UnitAttr,
    UnrankedMemRefType,
    f64,
    i64,
)
from xdsl.ir import (
    Attribute,
    BuiltinAttribute,
    Data,
    OpaqueSyntaxAttribute,
    ParametrizedAttribute,
    SpacedOpaqueSyntaxAttribute,
    TypeAttribute,
)
from xdsl.printer import Printer

from accforge.ir.asm.affine import format_affine_map, format_affine_set
from accforge.ir.asm.aliases import AliasTable
from accforge.ir.asm.dense import WideElementsAttr, format_elements
from accforge.ir.asm.floats import format_float
from accforge.ir.asm.location_parser import RangeEnd
from accforge.ir.asm.options import PrintOptions
from accforge.ir.asm.print_cache import PrintCache
from accforge.ir.context import load_dialect
from accforge.ir.overrides import ATTRIBUTE_ALIASES, ATTRIBUTE_PRINTERS

_NEEDS_ESCAPE = re.compile(rb"[^ !#-\[\]-~]")


def _quote_bytes(data: bytes) -> str:
    escaped = _NEEDS_ESCAPE.sub(lambda match: b"\\\\" if match[0] == b"\\" else b"\\%02X" % match[0][0], data)
    return f'"{escaped.decode()}"'


def quote_string(text: str) -> str:
    if text.isascii() and text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    try:
        return _quote_bytes(text.encode(errors="surrogateescape"))
    except UnicodeEncodeError:  # JSON can carry half of a surrogate pair
        return _quote_bytes(text.encode(errors="surrogatepass"))


class AttributePrinter(Printer):
    def __init__(self, options: PrintOptions, module_cache: PrintCache | None = None) -> None:
        super().__init__(print_generic_format=options.generic, print_debuginfo=options.debuginfo)
        self.options = options
        self._fragments: list[str] = []
        self._aliases = AliasTable()
        self._alias_use_count = 0
        self._module_cache = module_cache or PrintCache()
        self._local_cache = PrintCache()
        self._markers: dict[int, tuple[Attribute, str]] = {}

    def get_text(self, ending: str = "") -> str:
        return self._aliases.resolve_markers("".join(self._fragments) + ending)

    def get_length(self) -> int:
        """Return the length of the output so far, excluding alias definitions."""
        return sum(map(len, self._fragments))

    def print_string(self, text: str, *, indent: int | None = None) -> None:
        if "\n" in text:
            text = text.replace("\n", "\n" + "  " * (self._indent if indent is None else indent))
        self._fragments.append(text)

    def _write(self, content: str) -> None:
        self._fragments.append(content)

    def capture_output(self, write: Callable[..., object], *arguments: Any) -> str:
        """Call `write(*arguments)` and return what it prints instead of adding it to the output."""
        start = len(self._fragments)
        write(*arguments)
        text = "".join(self._fragments[start:])
        del self._fragments[start:]
        return text

    def format_attribute(self, attribute: Attribute) -> str:
        key = id(attribute)
        if cached := self._module_cache.attributes.get(key) or self._local_cache.attributes.get(key):
            return cached[1]
        text = self._format_uncached(attribute)
        if "\0" in text:
            self._aliases.define_at_top(text)
        self._select_cache(text).attributes[key] = (attribute, text)
        return text

    def _select_cache(self, text: str) -> PrintCache:
        return self._local_cache if "\0" in text or "\n" in text else self._module_cache

    def format_types(self, types: Iterable[Attribute]) -> str:
        return ", ".join(map(self.format_attribute, types))

    def print_attribute(self, attribute: Attribute) -> None:
        self._fragments.append(self.format_attribute(attribute))

    def _format_uncached(self, attribute: Attribute) -> str:
        if type(attribute) is StringAttr:
            return quote_string(attribute.data)
        match attribute:
            case ArrayAttr():
                return f"[{', '.join(map(self._format_without_default_type, attribute.data))}]"
            case MemRefType() | UnrankedMemRefType() if isinstance(attribute.memory_space, IntegerAttr):
                return re.sub(" : i64>$", ">", self.capture_output(attribute.print_builtin, self))
            case DenseIntOrFPElementsAttr() | WideElementsAttr():
                elements = format_elements(attribute.data.data, attribute.type)
                return f"dense<{elements}> : {self.format_attribute(attribute.type)}"
            case AffineMapAttr():
                return self._format_alias("map", lambda: f"affine_map<{format_affine_map(attribute.data)}>")
            case AffineSetAttr():
                return self._format_alias("set", lambda: f"affine_set<{format_affine_set(attribute.data)}>")
        if isinstance(attribute, LocationAttr):
            text = self._format_nested_location(attribute)
            return self._wrap_location(text) if self.options.local_scope else text
        if isinstance(attribute, BuiltinAttribute):
            return self.capture_output(attribute.print_builtin, self)
        if attribute.name in ATTRIBUTE_ALIASES:
            return self._format_alias(
                ATTRIBUTE_ALIASES[attribute.name], lambda: self._format_dialect_attribute(attribute)
            )
        return self._format_dialect_attribute(attribute)

    def _format_dialect_attribute(self, attribute: Attribute) -> str:
        dialect, _, mnemonic = attribute.name.partition(".")
        load_dialect(dialect)
        if attribute.name in ATTRIBUTE_PRINTERS:
            body = self.capture_output(ATTRIBUTE_PRINTERS[attribute.name], attribute, self)
        elif isinstance(attribute, Data):
            body = self.capture_output(attribute.print_parameter, self)
        else:
            assert isinstance(attribute, ParametrizedAttribute)
            body = self.capture_output(attribute.print_parameters, self)
        sigil = "!" if isinstance(attribute, TypeAttribute) else "#"
        if not isinstance(attribute, OpaqueSyntaxAttribute):
            return sigil + attribute.name + body
        needs_space = isinstance(attribute, SpacedOpaqueSyntaxAttribute) and not body.startswith("[")
        return f"{sigil}{dialect}<{mnemonic}{' ' * needs_space}{body}>"

    def _format_without_default_type(self, attribute: Attribute) -> str:
        text = self.format_attribute(attribute)
        if isinstance(attribute, IntegerAttr | FloatAttr) and attribute.type in (i64, f64) and text[:2] != "0x":
            return text.partition(" : ")[0]
        return text

    def _format_alias(self, prefix: str, body: Callable[[], str]) -> str:
        if self.options.local_scope:
            return body()
        first_use = self._alias_use_count = self._alias_use_count + 1
        return self._aliases.get_marker(prefix, body(), first_use)

    def format_trailing_location(self, location: LocationAttr, *, is_argument: bool = False) -> str:
        """Format the location after an op or a block argument, with a leading space.

        An argument's is printed inline.
        """
        if not self.options.debuginfo:
            return ""
        text = self._format_nested_location(location)
        if self.options.local_scope:
            return " " + self._wrap_location(text)
        if is_argument:
            self._aliases.define_at_top(text)
        return " " + (self._aliases.get_body(text) if is_argument or self.options.pretty_debuginfo else f"loc({text})")

    def _wrap_location(self, body: str) -> str:
        return body if self.options.pretty_debuginfo else f"loc({body})"

    def _format_nested_location(self, location: Attribute) -> str:
        if self.options.local_scope:
            return self._format_location_body(location)
        if (cached := self._markers.get(id(location))) is None:
            marker = self._format_alias("loc", lambda: self._wrap_location(self._format_location_body(location)))
            cached = self._markers[id(location)] = (location, marker)
        return cached[1]

    def _format_location_body(self, location: Attribute) -> str:
        pretty = self.options.pretty_debuginfo
        match location:
            case FileLineColLoc(filename=file, line=line, column=column):
                return (
                    f"{file.data.replace(chr(0), '') if pretty else quote_string(file.data)}:{line.data}:{column.data}"
                )
            case NameLoc(location=NoneAttr()):
                return quote_string(location.desc.data)
            case NameLoc():
                return f"{quote_string(location.desc.data)}({self._format_nested_location(location.location)})"
            case CallSiteLoc():
                return self._format_call_site(location)
            case FusedLoc(locations=ArrayAttr(data=(FileLineColLoc() as start,)), metadata=RangeEnd() as end):
                end_line = "" if end.line == start.line else end.line.data
                return f"{self._format_location_body(start)} to {end_line}:{end.column.data}"
            case FusedLoc(locations=ArrayAttr(data=fused_locations), metadata=metadata):
                prefix = "" if isinstance(metadata, NoneAttr) else f"<{self.format_attribute(metadata)}>"
                items = ", ".join(map(self._format_nested_location, fused_locations))
                return f"{'' if pretty else 'fused'}{prefix}[{items}]"
        return "[unknown]" if pretty else "unknown"

    def _format_call_site(self, location: CallSiteLoc) -> str:
        callee, caller = self._format_nested_location(location.callee), self._format_nested_location(location.caller)
        if not self.options.pretty_debuginfo:
            return f"callsite({callee} at {caller})"
        on_one_line = isinstance(location.callee, NameLoc) and isinstance(location.caller, FileLineColLoc)
        return f"{callee} at {caller}" if on_one_line else f"{callee}\n at {caller}"

    def print_float(self, value: float, type: AnyFloat) -> None:
        self._fragments.append(format_float(value, type))

    def print_string_literal(self, string: str) -> None:
        self._fragments.append(quote_string(string))

    def print_bytes_literal(self, bytestring: bytes) -> None:
        self._fragments.append(_quote_bytes(bytestring))

    def print_attr_dict(self, attr_dict: Mapping[str, Attribute]) -> None:
        entries = []
        for name in sorted(attr_dict):
            is_plain = name.isascii() and name.isidentifier()
            key = name if is_plain else self.capture_output(self.print_identifier_or_string_literal, name)
            value = attr_dict[name]
            entries.append(key if type(value) is UnitAttr else f"{key} = {self.format_attribute(value)}")
        self._fragments.append(f"{{{', '.join(entries)}}}")

    def print_function_type(self, input_types: Iterable[Attribute], output_types: Iterable[Attribute]) -> None:
        inputs, outputs = self.format_types(input_types), tuple(output_types)
        is_bare = len(outputs) == 1 and type(outputs[0]) is not FunctionType
        self._fragments.append(
            f"({inputs}) -> {self.format_types(outputs) if is_bare else f'({self.format_types(outputs)})'}"
        )

    def print_properties(self, properties: Mapping[str, Attribute]) -> None:
        """` <{...}>`, or nothing when there are none."""
        if properties:
            self._fragments.append(f" <{self.capture_output(self.print_attr_dict, properties)}>")
