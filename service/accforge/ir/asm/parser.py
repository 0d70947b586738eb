"""Parse ops in custom and generic form, and the top level of a file."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NoReturn

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    ArrayAttr,
    FusedLoc,
    LocationAttr,
    ModuleOp,
    NoneAttr,
    UnregisteredOp,
)
from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.irdl import AttrSizedOperandSegments, IRDLOperation, Variadicity
from xdsl.parser import Parser
from xdsl.utils.exceptions import DiagnosticException, ParseError
from xdsl.utils.mlir_lexer import MLIRTokenKind

from accforge.ir.asm.attribute_parser import UNREGISTERED_HINT
from accforge.ir.asm.lexer import LongNumberError, TextToken
from accforge.ir.asm.location_parser import create_file_location
from accforge.ir.asm.region_parser import RegionParser
from accforge.ir.context import get_dialect_names
from accforge.ir.locations import LineLocations
from accforge.ir.op_factory import append_op, create_op, get_segment_sizes_attr
from accforge.ir.op_info import get_op_info
from accforge.ir.overrides import DEFAULT_DIALECTS, NEWER_GENERIC_PARSERS, OPEN_DIALECTS, PARSERS

_SEGMENT_SIZES_NAME = AttrSizedOperandSegments.attribute_name
# What xDSL's constructors and parsing helpers raise for input that they do not expect.
_XDSL_INPUT_ERRORS = (
    DiagnosticException,
    ValueError,
    TypeError,
    AssertionError,
    LookupError,
    ArithmeticError,
    NotImplementedError,
)


class IRParser(RegionParser):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # The name and offset of each op whose custom syntax is being read.
        self._custom_ops: list[tuple[str, int]] = [(ModuleOp.name, 0)]
        self._op_spans: list[tuple[Operation, list[int]]] = []

    def get_line_locations(self) -> LineLocations:
        """Return a location for each line that `parse_file` read. A line with several ops gets a fused location."""
        locations_by_line: dict[int, list[LocationAttr]] = {}
        for op, offsets in self._op_spans:
            for start, end in zip(offsets[::2], offsets[1::2], strict=True):
                first, last = bisect_right(self._line_starts, start), bisect_right(self._line_starts, end - 1)
                for index in range(first - 1, last):
                    locations_by_line.setdefault(index, []).append(op.location)
        lines: LineLocations = [None] * len(self._line_starts)
        for index, locations in locations_by_line.items():
            lines[index] = locations[0] if len(locations) == 1 else FusedLoc(ArrayAttr(locations), NoneAttr())
        return lines

    def parse_file(self) -> ModuleOp:
        """The one module in the file, or a new one around its ops. Raises CompileError."""
        try:
            self._resume_from(0)
            ops = self._parse_top_level()
        except ParseError as error:
            self.fail(error.msg, error.span.start, kind="limit" if isinstance(error, LongNumberError) else "input")
        except RecursionError:
            self.fail("the input is nested too deeply", self.pos, kind="limit")
        except _XDSL_INPUT_ERRORS as error:
            self.fail(str(error) or "malformed input", self.pos)
        self.check_all_defined()
        if len(ops) == 1 and isinstance(ops[0], ModuleOp):
            module = ops[0]
        else:
            module = ModuleOp(ops)
            module.location = create_file_location(self.filename, 0, 0)
        self.resolve_forward_aliases(module)
        return module

    def _parse_top_level(self) -> list[Operation]:
        ops = []
        while (kind := self.token.kind) is not MLIRTokenKind.EOF:
            if kind in (MLIRTokenKind.HASH_IDENT, MLIRTokenKind.EXCLAMATION_IDENT):
                if not self.parse_position_aliases():
                    self.parse_alias_definition()
            elif kind is MLIRTokenKind.FILE_METADATA_BEGIN:
                self.fail("resources in '{-# ... #-}' are not supported", self.pos, kind="unsupported")
            else:
                ops.append(self.parse_operation())
        return ops

    @property
    def op_offset(self) -> int:
        """Where the name of the op being read starts."""
        return self._custom_ops[-1][1]

    def raise_op_error(self, message: str, offset: int | None = None) -> NoReturn:
        """Raise an error in custom op syntax at `offset`, by default at the op's name."""
        self.fail(f"custom op '{self._custom_ops[-1][0]}' {message}", self.op_offset if offset is None else offset)

    def parse_body(self, arguments: Sequence[Parser.Argument], terminator: type[IRDLOperation]) -> Region:
        """A region whose terminator may be left out."""
        region = self.parse_region(arguments)
        if region.last_block is None:
            region.add_block(Block())
        block = region.blocks[-1]
        if block.last_op is None or not get_op_info(type(block.last_op)).is_terminator:
            declared = terminator.get_irdl_definition().regions
            regions = [Region(Block()) for _, region_def in declared if region_def.variadicity is Variadicity.SINGLE]
            append_op(block, create_op(terminator, (), (), {}, {}, regions))
        return region

    def parse_operation(self) -> Operation:
        start = self.pos
        outer_offsets, self._op_text_offsets = self._op_text_offsets, [start]
        names = []
        if self.token.kind is MLIRTokenKind.PERCENT_IDENT:
            names = self.parse_separated(self._parse_result_name)
            self.expect_token("=", " after SSA name")
        token = self.token
        try:
            op = self._parse_custom_op() if token.kind is MLIRTokenKind.BARE_IDENT else self._parse_generic_op()
        except UnicodeDecodeError:
            self.fail("a name that is not UTF-8 text is not supported", self.token.previous_end, kind="unsupported")
        except _XDSL_INPUT_ERRORS as error:
            self.fail(f"'{token.text.strip(chr(34))}' op {str(error) or 'is malformed'}", token.start)
        self._assign_location(op, token.start)
        self._op_spans.append((op, [*self._op_text_offsets, self.token.previous_end]))
        self._op_text_offsets = outer_offsets
        for name in get_op_info(type(op)).property_names.intersection(op.attributes):
            op.properties[name] = op.attributes.pop(name)
        if names:
            self._bind_results(op, names, start)
        return op

    def _assign_location(self, op: Operation, offset: int) -> None:
        """Terminators and arguments that the syntax leaves out take the op's own location."""
        if (location := self.parse_optional_location()) is not None:
            op.location = location
        elif op.location is UNKNOWN_LOC:
            op.location = self.create_location_at(offset)
        for region in op.regions:
            for block in region.blocks:
                for item in (*block.args, block.last_op):
                    if item is not None and item.location is UNKNOWN_LOC:
                        item.location = op.location

    def _parse_result_name(self) -> tuple[TextToken, int]:
        name = self.expect_token_kind(MLIRTokenKind.PERCENT_IDENT, "expected valid ssa identifier")
        if not self.consume_if(":"):
            return name, 1
        count = self.expect_token_kind(MLIRTokenKind.INTEGER_LIT, "expected integer number of results")
        if not count.text.isdigit() or int(count.text) < 1:
            self.fail("expected named operation to have at least 1 result", count.start)
        return name, int(count.text)

    def _bind_results(self, op: Operation, names: list[tuple[TextToken, int]], offset: int) -> None:
        results, bound_count = tuple(op.results), sum(count for _, count in names)
        if not results:
            self.fail("cannot name an operation with no results", offset)
        if bound_count != len(results):
            self.fail(f"operation defines {len(results)} results but was provided {bound_count} to bind", offset)
        for name, count in names:
            self.define_value(name.text[1:], results[:count], name.start)
            results = results[count:]

    def _parse_custom_op(self) -> Operation:
        token = self.consume_token()
        name = token.text
        if "." not in name:
            name = f"{DEFAULT_DIALECTS.get(self._custom_ops[-1][0], '')}.{name}"
        dialect = name.partition(".")[0]
        if dialect not in get_dialect_names():
            available_dialects = ", ".join(sorted(get_dialect_names()))
            note = (f"Available dialects: {available_dialects}", token.start)
            self.fail(f"Dialect `{dialect}' not found for custom op '{token.text}'", token.start, note)
        op_class = self.ctx.get_optional_op(name)
        if op_class is None or issubclass(op_class, UnregisteredOp):
            tried = f" (tried '{name}' as well)" if name != token.text else ""
            self.fail(f"custom op '{token.text}' is unknown{tried}", token.start)
        self._custom_ops.append((name, token.start))
        op = PARSERS[name](op_class, self) if name in PARSERS else op_class.parse(self)
        self._custom_ops.pop()
        if self.token.text == "<":
            op.properties.update(self.parse_optional_properties_dict())
            op.attributes.update(self.parse_optional_attr_dict())
        return op

    def _parse_generic_op_class(self) -> type[Operation]:
        start, name = self.pos, self.parse_optional_str_literal()
        if name is None:
            self.raise_wrong_token_error("expected operation name in quotes")
        if not name:
            self.fail("empty operation name is invalid", start)
        op_class, dialect = self.ctx.get_optional_op(name), name.partition(".")[0]
        if op_class is None and dialect in OPEN_DIALECTS:
            return UnregisteredOp.with_name(name)
        if op_class is None and dialect in get_dialect_names():
            dialect_text = f"dialect ('{dialect}') that does not allow unknown operations"
            self.fail(f"unregistered operation '{name}' found in {dialect_text}", start)
        if op_class is None or op_class is UnregisteredOp:
            self.fail(f"operation being parsed with an unregistered dialect. {UNREGISTERED_HINT}", start)
        return op_class

    def _parse_generic_op(self) -> Operation:
        op_class = self._parse_generic_op_class()
        uses = self.parse_delimited("()", self.parse_unresolved_operand, " in operand list")
        successors = self.parse_delimited("[]", self.parse_successor) if self.token.text == "[" else []
        properties = self.parse_optional_properties_dict()
        regions = self.parse_delimited("()", self.parse_region, " in region list") if self.token.text == "(" else []
        attributes = self.parse_optional_attr_dict()
        self.expect_token(":", " followed by operation type")
        start, (inputs, outputs) = self.pos, self.parse_signature()
        if len(uses) != len(inputs):
            self.fail(f"expected {len(uses)} operand type{'s' * (len(uses) != 1)} but had {len(inputs)}", start)
        if (
            issubclass(op_class, IRDLOperation)
            and _SEGMENT_SIZES_NAME in (declared := op_class.get_irdl_definition()).properties
        ):
            properties.setdefault(_SEGMENT_SIZES_NAME, get_segment_sizes_attr((0,) * len(declared.operands)))
        op = op_class.create(
            operands=self.resolve_operands(uses, inputs, start),
            result_types=outputs,
            properties=properties,
            attributes=attributes,
            successors=successors,
            regions=regions,
        )
        return NEWER_GENERIC_PARSERS[op.name](op) if op.name in NEWER_GENERIC_PARSERS else op

    def parse_optional_properties_dict(self) -> dict[str, Attribute]:
        if not self.consume_if("<"):
            return {}
        if self.token.text != "{":
            self.raise_wrong_token_error("expected '{' to begin the properties")
        properties = self.parse_optional_dictionary_attr_dict()
        self.expect_token(">", " to close properties")
        return properties
