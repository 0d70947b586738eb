"""Parse types and attributes. Identical text gives the same object, which speeds up parsing, comparing and printing."""

import re
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, cast

from xdsl.dialects.builtin import (
    AffineMapAttr,
    AnyFloat,
    AnyVectorType,
    ArrayAttr,
    ComplexType,
    DenseArrayBase,
    FunctionType,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    NoneAttr,
    StridedLayoutAttr,
    StringAttr,
    UnitAttr,
    UnrankedMemRefType,
    VectorType,
    f32,
    f64,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, BuiltinAttribute, TypeAttribute
from xdsl.ir.affine import AffineMap
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.mlir_lexer import MLIRTokenKind

from accforge.ir.asm.location_parser import LocationParser
from accforge.ir.asm.numbers import create_number_attribute, parse_dense, parse_dense_array, parse_number
from accforge.ir.context import get_dialect_names, load_dialect
from accforge.ir.memref_type import create_memref_type
from accforge.ir.overrides import ATTRIBUTE_PARSERS
from accforge.ir.signatures import INDEX

UNREGISTERED_HINT = "If this is intended, use -allow-unregistered-dialect"
_MAX_INTEGER_WIDTH = (1 << 24) - 1
_MAX_CACHED_BRACKET_DEPTH = 6
_MAX_TEXTS_PER_PREFIX = 8
_UNIT = UnitAttr()
# The same instances that passes use.
_COMMON_TYPES = {"index": INDEX, "i1": i1, "i32": i32, "i64": i64, "f32": f32, "f64": f64}
_BOOLEANS = {"true": IntegerAttr(True, i1), "false": IntegerAttr(False, i1)}
_NUMBER_KINDS = (MLIRTokenKind.INTEGER_LIT, MLIRTokenKind.FLOAT_LIT, MLIRTokenKind.MINUS)
_SCALAR_TYPES = IntegerType | IndexType | AnyFloat


def _build_angle_bracket_pattern(depth: int) -> str:
    nested = f"|{_build_angle_bracket_pattern(depth - 1)}" if depth > 1 else ""
    return rf"<(?:[^<>\n-]++|->?{nested})*+>"


# A name with its parameters. Once it has parsed as a complete type or attribute, it is a cache key.
_ATTRIBUTE_TEXT = re.compile(
    rf"[!#]?[\w$.]++(?:{_build_angle_bracket_pattern(_MAX_CACHED_BRACKET_DEPTH)}|(?!\s*[<\-/]))"
)
# Longer recurring constructs. No following token can extend a match.
_SIGNATURE = re.compile(rf"\([^()\n]{{0,2000}}+\) -> (?:\([^()\n]{{0,2000}}+\)|{_ATTRIBUTE_TEXT.pattern})")
_DICTIONARY = re.compile(r"\{[^{}\n]{0,2000}+\}")
_LIST = re.compile(r"\[[^\[\]\n]{0,2000}+\]|array<[^<>\n]{0,2000}+>")


class AttributeParser(LocationParser):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._cache_by_text: dict[str, tuple[Attribute, int, int]] = {
            name: (type_, 1, 0) for name, type_ in _COMMON_TYPES.items()
        }
        self._cache_by_value: dict[Hashable, Attribute] = {}
        self._cache_by_pattern: dict[tuple[str, str], tuple[Any, int, int]] = {}
        self._cache_by_prefix: dict[str, deque[tuple[str, Any, int, int]]] = {}

    def parse_memoized[T](self, prefix_pattern: re.Pattern[str], parse: Callable[[], T]) -> T:
        """Like `_parse_uniqued`, for bracketed text nested too deep for a regular expression.

        `prefix_pattern` matches its start.
        """
        start, depth, max_depth, initial_expansion = self.pos, self._depth, self._max_depth, self.expanded_size
        if (match := prefix_pattern.match(self.source, start)) is None:
            return parse()
        candidates = self._cache_by_prefix.setdefault(match[0], deque(maxlen=_MAX_TEXTS_PER_PREFIX))
        for text, result, levels, expansion in candidates:
            if self.source.startswith(text, start):
                self.record_depth(levels)
                self.add_expanded_size(expansion, start)
                self.skip_to(start + len(text))
                return cast(T, result)
        self._max_depth = depth
        try:
            result, levels = parse(), self._max_depth - depth
        finally:
            self._max_depth = max(max_depth, self._max_depth)
        candidates.appendleft(
            (self.source[start : self.token.previous_end], result, levels, self.expanded_size - initial_expansion)
        )
        return result

    def _parse_cached[T](self, category: str, pattern: re.Pattern[str], parse: Callable[[], T]) -> T:
        """Like `_parse_uniqued`, for any result type.

        Text that would exceed a limit is parsed again to locate the error.
        """
        if (match := pattern.match(self.source, self.pos)) is None:
            return parse()
        depth, max_depth, initial_expansion = self._depth, self._max_depth, self.expanded_size
        if (cached := self._cache_by_pattern.get((category, match[0]))) is not None:
            result, levels, expansion = cached
            if depth + levels <= self.max_nesting and initial_expansion + expansion <= self._max_expansion:
                self._max_depth, self.expanded_size = max(max_depth, depth + levels), initial_expansion + expansion
                self.skip_to(match.end())
                return cast(T, result)
        self._max_depth = depth
        try:
            result, levels = parse(), self._max_depth - depth
        finally:
            self._max_depth = max(max_depth, self._max_depth)
        if match.end() == self.token.previous_end:
            self._cache_by_pattern[category, match[0]] = (result, levels, self.expanded_size - initial_expansion)
        return result

    def _parse_uniqued(self, parse: Callable[[], Attribute | None]) -> Attribute | None:
        """Return the cached attribute for previously parsed text and skip the text; otherwise call `parse`."""
        match = _ATTRIBUTE_TEXT.match(self.source, self.pos)
        if match is not None and match[0] in self._cache_by_text:
            cached, levels, expansion = self._cache_by_text[match[0]]
            self.record_depth(levels)
            if expansion:
                self.add_expanded_size(expansion, self.pos)
            self.skip_to(match.end())
            return cached
        initial_expansion = self.expanded_size
        attribute, levels = self._parse_with_depth(parse)
        if attribute is not None and match is not None and match.end() == self.token.previous_end:
            self._cache_by_text[match[0]] = (attribute, levels, self.expanded_size - initial_expansion)
        return attribute

    def _parse_with_depth(self, parse: Callable[[], Attribute | None]) -> tuple[Attribute | None, int]:
        """Call `parse` one nesting level deeper. Return its result and the result's nesting depth."""
        start, depth, max_depth = self.pos, self._depth, self._max_depth
        self._max_depth = depth
        try:
            self.increase_depth()
            return parse(), self._max_depth - depth
        except (VerifyException, ValueError) as error:  # An attribute's constructor raises ValueError.
            self.raise_error(str(error), start)
        finally:
            self._depth, self._max_depth = depth, max(max_depth, self._max_depth)

    def parse_alias_definition(self) -> None:
        token = self.consume_token()
        is_type = token.kind is MLIRTokenKind.EXCLAMATION_IDENT
        category = "type" if is_type else "attribute"
        if token.text in self.attribute_aliases:
            self.fail(f"redefinition of {category} alias id '{token.text[1:]}'", token.start)
        if "." in token.text:
            self.fail(f"{category} names with a '.' are reserved for dialect-defined names", token.start)
        self.expect_token("=", f" in {category} alias definition")
        self._max_depth, start, initial_expansion = 0, self.pos, self.expanded_size
        self.attribute_aliases[token.text] = self.parse_type() if is_type else self.parse_attribute()
        self._alias_depths[token.text] = self._max_depth
        self._alias_sizes[token.text] = self.token.previous_end - start + self.expanded_size - initial_expansion

    def parse_optional_type(self) -> TypeAttribute | None:
        token = self.token
        parsed = None
        if token.kind is MLIRTokenKind.EXCLAMATION_IDENT:
            parsed = self._parse_uniqued(self._parse_dialect_attribute)
        elif token.kind is MLIRTokenKind.BARE_IDENT:
            parsed = self._parse_uniqued(self._parse_optional_builtin_type)
        elif token.kind is MLIRTokenKind.L_PAREN:
            parsed = self._parse_with_depth(self.parse_optional_function_type)[0]
        return cast(TypeAttribute | None, parsed)

    def parse_type(self) -> TypeAttribute:
        parsed = self.parse_optional_type()
        return self.raise_wrong_token_error("expected non-function type") if parsed is None else parsed

    def parse_result_types(self) -> list[TypeAttribute]:
        """What follows an arrow: one type, or a list in parentheses."""
        return self.parse_delimited("()", self.parse_type) if self.token.text == "(" else [self.parse_type()]

    def parse_signature(self) -> tuple[list[TypeAttribute], list[TypeAttribute]]:
        """A function type, as its inputs and outputs."""
        inputs, outputs = self._parse_cached("signature", _SIGNATURE, self._parse_signature)
        return inputs.copy(), outputs.copy()

    def _parse_signature(self) -> tuple[list[TypeAttribute], list[TypeAttribute]]:
        if self.token.text != "(":
            self.raise_error("expected function type")
        inputs = self.parse_delimited("()", self.parse_type)
        self.expect_token("->", " in function type")
        return inputs, self.parse_result_types()

    def parse_optional_function_type(self) -> FunctionType | None:
        if self.token.text != "(":
            return None
        return self._parse_cached("function", _SIGNATURE, lambda: FunctionType.from_lists(*self._parse_signature()))

    def parse_optional_attribute(self) -> Attribute | None:
        kind = self.token.kind
        if kind is MLIRTokenKind.HASH_IDENT:
            return self._parse_uniqued(self._parse_dialect_attribute)
        self.record_depth(1)
        if kind in _NUMBER_KINDS:
            return self._parse_number_attribute()
        if kind is MLIRTokenKind.STRING_LIT:
            return self.get_string_attr(self.parse_str_literal())
        if self.token.text in ("[", "array"):
            return self._parse_cached(
                "list", _LIST, lambda: self._parse_with_depth(self._parse_optional_builtin_attr)[0]
            )
        if self.consume_if("loc"):
            self.expect_token("(", " in inline location")
            location = self.parse_location_body()
            self.expect_token(")", " in inline location")
            return location
        if (type_ := self.parse_optional_type()) is not None:
            return type_
        return self._parse_with_depth(self._parse_optional_builtin_attr)[0]

    def get_string_attr(self, text: str) -> Attribute:
        if text not in self._cache_by_value:
            self._cache_by_value[text] = StringAttr(text)
        return self._cache_by_value[text]

    def parse_attribute(self) -> Attribute:
        parsed = self.parse_optional_attribute()
        return self.raise_wrong_token_error("expected attribute value") if parsed is None else parsed

    def parse_stripped_attribute(self, data_class: Any) -> Attribute:
        """Parse a `data_class` attribute whose name the syntax omits, as in `fastmath<fast>`."""
        data = data_class.parse_parameter(self)
        if (data_class, data) not in self._cache_by_value:
            self._cache_by_value[data_class, data] = data_class(data)
        return self._cache_by_value[data_class, data]

    def _parse_dialect_attribute(self) -> Attribute:
        token = self.consume_token()
        name, is_type = token.text[1:], token.kind is MLIRTokenKind.EXCLAMATION_IDENT
        dialect, dot, _ = name.partition(".")
        if not dot and not (self.token.text == "<" and self.pos == self.token.previous_end):
            return self.resolve_alias(token.text, token.start)
        category = "type" if is_type else "attribute"
        if dialect not in get_dialect_names() and not self.ctx.allow_unregistered:
            self.fail(f"{category} '{token.text}' created with unregistered dialect. {UNREGISTERED_HINT}", token.start)
        if dot and (self.ctx.get_optional_type if is_type else self.ctx.get_optional_attr)(name) is None:
            self.fail(f"unknown {category} `{name.partition('.')[2]}` in dialect `{dialect}`", token.start)
        parse = self._parse_extended_type_or_attribute
        attribute = parse(name, True) if is_type else parse(name, False)
        if "\0" in self.source[token.start : self.pos]:
            self.fail("unexpected nul in pretty dialect name", token.start)
        return attribute

    def _parse_dialect_type_or_attribute_body(
        self, attr_name: str, is_type: bool, is_opaque: bool, starting_opaque_pos: int | None
    ) -> Any:
        load_dialect(attr_name.partition(".")[0])
        if not is_type and attr_name in ATTRIBUTE_PARSERS:
            return ATTRIBUTE_PARSERS[attr_name](self)
        return super()._parse_dialect_type_or_attribute_body(attr_name, is_type, is_opaque, starting_opaque_pos)

    def parse_optional_builtin_int_or_float_attr(self) -> Any:
        if self.token.kind not in _NUMBER_KINDS:
            return _BOOLEANS[self.consume_token().text] if self.token.text in _BOOLEANS else None
        return self._parse_number_attribute()

    def _parse_number_attribute(self) -> Attribute:
        number = parse_number(self)
        type_ = self.parse_type() if self.consume_if(":") else f64 if "." in number.text else i64
        key = (number.text, number.negative, id(type_))
        if key not in self._cache_by_value:
            self._cache_by_value[key] = create_number_attribute(self, number, type_)
        return self._cache_by_value[key]

    def _parse_optional_array_attr(self) -> ArrayAttr | None:
        return ArrayAttr(self.parse_delimited("[]", self.parse_attribute)) if self.token.text == "[" else None

    def parse_optional_dictionary_attr_dict(self) -> dict[str, Attribute]:
        return (
            self._parse_cached("dictionary", _DICTIONARY, self._parse_dictionary).copy()
            if self.token.text == "{"
            else {}
        )

    def _parse_dictionary(self) -> dict[str, Attribute]:
        entries: dict[str, Attribute] = {}

        def parse_entry() -> None:
            start, name = self.pos, self.parse_optional_identifier_or_str_literal()
            if not name:
                self.raise_wrong_token_error("expected attribute name")
            if name in entries:
                self.fail(f"duplicate key '{name}' in dictionary attribute", start)
            entries[name] = self.parse_attribute() if self.consume_if("=") else _UNIT

        self.parse_delimited("{}", parse_entry, " in attribute dictionary")
        return entries

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> Any:
        return parse_dense(self, type)

    def _parse_builtin_densearray_attr(self) -> DenseArrayBase:
        return parse_dense_array(self)

    def _parse_builtin_dense_resource_attr(self) -> Any:
        self.fail("'dense_resource' is not supported: write the values as 'dense<...>'", self.pos, kind="unsupported")

    def _parse_optional_integer_or_float_type(self) -> TypeAttribute | None:
        start, type_ = self.pos, super()._parse_optional_integer_or_float_type()
        if isinstance(type_, IntegerType) and type_.bitwidth > _MAX_INTEGER_WIDTH:
            self.fail(f"integer bitwidth is limited to {_MAX_INTEGER_WIDTH} bits", start)
        return type_

    def parse_shape_dimension(self, allow_dynamic: bool = True) -> int:
        start, extent = self.pos, super().parse_shape_dimension(allow_dynamic)
        if extent >> 63 > 0:
            self.fail("invalid dimension", start)
        return extent

    def _parse_vector_attrs(self) -> AnyVectorType:
        start, vector = self.pos, super()._parse_vector_attrs()
        if 0 in vector.get_shape():
            self.fail("vector types must have positive constant sizes", start)
        if isinstance(vector.element_type, BuiltinAttribute) and not isinstance(vector.element_type, _SCALAR_TYPES):
            self.fail("vector elements must be int/index/float type", start)
        return vector

    def _parse_memref_attrs(self) -> MemRefType | UnrankedMemRefType:
        """As in MLIR, an identity layout and memory space 0 are the same as none."""
        start, memref = self.pos, super()._parse_memref_attrs()
        element, space = memref.element_type, memref.memory_space
        valid_element_types = _SCALAR_TYPES | ComplexType | VectorType | MemRefType | UnrankedMemRefType
        if isinstance(element, BuiltinAttribute) and not isinstance(element, valid_element_types):
            self.fail("invalid memref element type", start)
        if isinstance(space, IntegerAttr) and space.value.data == 0:
            space = NoneAttr()
        if isinstance(memref, UnrankedMemRefType):
            if isinstance(space, AffineMapAttr | StridedLayoutAttr):
                self.fail("cannot have affine map for unranked memref type", start)
            return UnrankedMemRefType(element, space)
        layout, rank = memref.layout, memref.get_num_dims()
        if isinstance(layout, StridedLayoutAttr) and len(layout.strides) != rank:
            self.fail("expected the number of strides to match the rank", start)
        if isinstance(layout, AffineMapAttr):
            if layout.data.num_dims != rank:
                self.fail(
                    f"memref layout mismatch between rank and affine map: {rank} != {layout.data.num_dims}", start
                )
            if layout.data == AffineMap.identity(rank):
                layout = NoneAttr()
        return create_memref_type(element, memref.get_shape(), space, layout)
