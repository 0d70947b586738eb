"""Parse `loc(...)` locations, and create locations for offsets in the input."""

import re
from functools import lru_cache
from typing import Any

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    IntAttr,
    LocationAttr,
    NameLoc,
    NoneAttr,
    StringAttr,
    UnknownLoc,
)
from xdsl.ir import Attribute, Operation, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.utils.mlir_lexer import MLIRTokenKind

from accforge.ir.asm.token_parser import TokenParser
from accforge.ir.job_caches import cache_per_job

_NONE = NoneAttr()
# Not xDSL's own instance, which marks an op that has yet to be given a location.
_EXPLICIT_UNKNOWN_LOC = UnknownLoc()
_EMPTY_NAME = StringAttr("")
_ALIAS_USE = re.compile(r"#loc[0-9]*\)")
_POSITION_ALIAS = re.compile(r'\n?(#loc[0-9]*) = (loc\("([^"\\\n\v\f]*+)":([0-9]{1,9}):([0-9]{1,9})\))')
_get_filename_attr = cache_per_job(StringAttr)


@irdl_attr_definition
class RangeEnd(ParametrizedAttribute):
    """xDSL has no `"file":1:2 to 3:4`. It is held as the start, fused with this as metadata."""

    name = "builtin.range_end"
    line: IntAttr
    column: IntAttr


# Every op gets a location, and the checks in the constructors would cost more than reading the op.
_new, _set = object.__new__, object.__setattr__


@lru_cache(maxsize=4096)
def _get_int_attr(value: int) -> IntAttr:
    number = _new(IntAttr)
    _set(number, "data", value)
    return number


def create_file_location(filename: str, line: int, column: int) -> FileLineColLoc:
    location = _new(FileLineColLoc)
    _set(location, "filename", _get_filename_attr(filename))
    _set(location, "line", _get_int_attr(line))
    _set(location, "column", _get_int_attr(column))
    return location


def _create_placeholder_location() -> NameLoc:
    location = _new(NameLoc)
    _set(location, "desc", _EMPTY_NAME)
    _set(location, "location", _NONE)
    return location


def _fuse_locations(locations: list[LocationAttr], metadata: Attribute) -> LocationAttr:
    """As in MLIR, drop unknown and duplicate locations, and flatten fused locations that have the same `metadata`."""
    flattened: list[Any] = []
    for location in locations:
        if (
            isinstance(location, FusedLoc)
            and location.metadata == metadata
            and isinstance(location.locations, ArrayAttr)
        ):
            flattened += location.locations.data
        elif not isinstance(location, UnknownLoc):
            flattened.append(location)
    unique_locations: list[LocationAttr] = list(dict.fromkeys(flattened)) or [_EXPLICIT_UNKNOWN_LOC]
    return (
        unique_locations[0]
        if len(unique_locations) == 1 and metadata == _NONE
        else FusedLoc(ArrayAttr(unique_locations), metadata)
    )


class LocationParser(TokenParser):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._depth = 0
        self._max_depth = 0
        self._alias_depths: dict[str, int] = {}
        self._alias_sizes: dict[str, int] = {}
        self._forward_aliases: dict[str, tuple[NameLoc, int]] = {}

    def record_depth(self, levels: int) -> None:
        """Record nesting of `levels` below the current type, attribute or location, and check the limit."""
        if self._depth + levels > self._max_depth:
            self._max_depth = self._depth + levels
            # The innermost one is a leaf, so it does not count as a nesting level.
            self.check_nesting(self._max_depth - 1, "types, attributes or locations")

    def increase_depth(self) -> None:
        """Enter a type, attribute or location. The caller restores `_depth`."""
        self.record_depth(1)
        self._depth += 1

    def resolve_alias(self, name: str, offset: int) -> Attribute:
        if name not in self.attribute_aliases:
            self.fail(f"undefined symbol alias id '{name[1:]}'", offset)
        self.record_depth(self._alias_depths[name] - 1)
        self.add_expanded_size(self._alias_sizes[name], offset)
        return self.attribute_aliases[name]

    def create_location_at(self, offset: int) -> FileLineColLoc:
        return create_file_location(self.filename, *self.get_line_and_column(offset))

    def parse_optional_location(self) -> LocationAttr | None:
        """The location after an op or argument. It alone may name an alias that is defined further down."""
        if not self.consume_if("loc"):
            return None
        self.expect_token("(", " in location")
        token = self.token
        location: LocationAttr
        if token.kind is MLIRTokenKind.HASH_IDENT and token.text not in self.attribute_aliases:
            location = self._get_forward_alias(self.consume_token().text, token.start)
        else:
            # Ops share a location; it is neither copied nor compared for each of them.
            initial_expansion, location = self.expanded_size, self.parse_location_body()
            self.expanded_size = initial_expansion if token.kind is MLIRTokenKind.HASH_IDENT else self.expanded_size
        self.expect_token(")", " in location")
        return location

    def _get_forward_alias(self, name: str, offset: int) -> LocationAttr:
        if name not in self._forward_aliases:
            self._forward_aliases[name] = (_create_placeholder_location(), offset)
        return self._forward_aliases[name][0]

    def get_forward_location(self, text: str, offset: int) -> LocationAttr | None:
        """For `text` like `#loc7)`, return a placeholder if the alias is not defined yet. Otherwise return None."""
        name = text[:-1]
        if name in self.attribute_aliases or not _ALIAS_USE.fullmatch(text):
            return None
        return self._get_forward_alias(name, offset)

    def parse_position_aliases(self) -> bool:
        """Read a run of lines like `#loc7 = loc("a.f90":3:5)`, one match each. False if none starts here."""
        position = self.pos
        while (line := _POSITION_ALIAS.match(self.source, position)) and line[1] not in self.attribute_aliases:
            name, text, filename, row, column = line.groups()
            self.attribute_aliases[name] = create_file_location(filename, int(row), int(column))
            self._alias_depths[name] = 1
            self._alias_sizes[name] = len(text)
            position = line.end()
        if position == self.pos:
            return False
        self.skip_to(position)
        return True

    def resolve_forward_aliases(self, root: Operation) -> None:
        resolved: dict[int, LocationAttr] = {}
        for name, (placeholder, offset) in self._forward_aliases.items():
            if name not in self.attribute_aliases:
                self.fail("operation location alias was never defined", offset)
            resolved[id(placeholder)] = self._require_location(self.attribute_aliases[name], offset)
        worklist = [root] if resolved else []
        for op in worklist:
            op.location = resolved.get(id(op.location), op.location)
            for region in op.regions:
                for block in region.blocks:
                    worklist += block.ops
                    for argument in block.args:
                        argument.location = resolved.get(id(argument.location), argument.location)

    def _require_location(self, attribute: Attribute, offset: int) -> LocationAttr:
        if not isinstance(attribute, LocationAttr):
            self.fail(f"expected location, but found '{attribute}'", offset)
        return attribute

    def parse_location_body(self) -> LocationAttr:
        self.increase_depth()
        try:
            return self._parse_any_location()
        finally:
            self._depth -= 1

    def _parse_any_location(self) -> LocationAttr:
        start = self.pos
        if (text := self._parse_optional_name()) is not None:
            return self._parse_file_position(text) if self.consume_if(":") else self._parse_name_location(text)
        if self.token.kind is MLIRTokenKind.HASH_IDENT:
            return self._require_location(self.resolve_alias(self.consume_token().text, start), start)
        if self.consume_if("unknown"):
            return _EXPLICIT_UNKNOWN_LOC
        if self.consume_if("callsite"):
            return self._parse_call_site()
        if not self.consume_if("fused"):
            self.raise_wrong_token_error("expected location instance")
        metadata: Attribute = _NONE
        if self.consume_if("<"):
            metadata = self.parse_attribute()
            self.expect_token(">", " after fused location metadata")
        return _fuse_locations(self.parse_delimited("[]", self.parse_location_body, " in fused location"), metadata)

    def _parse_optional_name(self) -> str | None:
        """flang copies a file name's bytes into locations, whatever their encoding."""
        if self.token.kind is MLIRTokenKind.BYTES_LIT:
            return self.parse_bytes_literal().decode(errors="replace")
        return self.parse_optional_str_literal()

    def _parse_number(self, field_name: str) -> int:
        message = f"expected integer {field_name} number in FileLineColRange"
        token = self.expect_token_kind(MLIRTokenKind.INTEGER_LIT, message)
        number = int(token.text, 16 if token.text.startswith("0x") else 10)
        return number if number.bit_length() <= 32 else self.fail(message, token.start)

    def _parse_file_position(self, filename: str) -> LocationAttr:
        line = self._parse_number("line")
        start = create_file_location(filename, line, self._parse_number("column") if self.consume_if(":") else 0)
        if not self.consume_if("to"):
            return start
        end_line = line if self.token.text == ":" else self._parse_number("line")
        self.expect_token(":", " in FileLineColRange")
        end = RangeEnd(_get_int_attr(end_line), _get_int_attr(self._parse_number("column")))
        return start if (end.line, end.column) == (start.line, start.column) else FusedLoc(ArrayAttr([start]), end)

    def _parse_name_location(self, name: str) -> NameLoc:
        child: LocationAttr = UNKNOWN_LOC
        if self.consume_if("("):
            child = self.parse_location_body()
            self.expect_token(")", " after child location of NameLoc")
        return NameLoc(StringAttr(name), _NONE if isinstance(child, UnknownLoc) else child)

    def _parse_call_site(self) -> CallSiteLoc:
        self.expect_token("(", " in callsite location")
        callee = self.parse_location_body()
        self.expect_token("at", " in callsite location")
        caller = self.parse_location_body()
        self.expect_token(")", " in callsite location")
        return CallSiteLoc(callee, caller)
