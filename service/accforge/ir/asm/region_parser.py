"""Regions, blocks, and the names of values and blocks in them."""

from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.parser import ForwardDeclaredValue, Parser, UnresolvedOperand
from xdsl.utils.lexer import Span
from xdsl.utils.mlir_lexer import MLIRTokenKind

from accforge.ir.asm.attribute_parser import AttributeParser
from accforge.ir.asm.lexer import TextToken


class _LazyOperand(UnresolvedOperand):
    """An operand that makes its span only if there is an error to report."""

    def __init__(self, token: TextToken, index: int) -> None:
        self.token = token
        self.index = index

    @property
    def span(self) -> Span[str]:  # type: ignore[override]
        return self.token.span

    @property
    def operand_name(self) -> str:
        return self.token.text[1:]


class RegionParser(AttributeParser):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._scopes: list[list[str]] = [[]]
        # Where each name in scope was defined, or else first used.
        self._name_offsets: dict[str, int] = {}
        # Alternating start and end offsets of the current op's text, excluding its regions.
        self._op_text_offsets: list[int] = []

    def parse_optional_unresolved_operand(self) -> UnresolvedOperand | None:
        if (name := self._parse_optional_token(MLIRTokenKind.PERCENT_IDENT)) is None:
            return None
        index = 0
        if (suffix := self.token).kind is MLIRTokenKind.HASH_IDENT:
            if not suffix.text[1:].isdigit():
                self.raise_error("invalid SSA value result number")
            index = int(self.consume_token().text[1:])
        return _LazyOperand(name, index)

    def parse_unresolved_operand(self, msg: str = "expected SSA operand") -> UnresolvedOperand:
        return self.parse_optional_unresolved_operand() or self.raise_wrong_token_error(msg)

    def resolve_operand[TypeT: Attribute](self, operand: UnresolvedOperand, type: TypeT) -> SSAValue[TypeT]:
        name = operand.operand_name
        value: SSAValue
        if (values := self.ssa_values.get(name)) is None:
            self._name_offsets.setdefault(name, operand.span.start)
            value = self.forward_ssa_references.setdefault(name, {}).setdefault(
                operand.index, ForwardDeclaredValue(type)
            )
        elif operand.index < len(values):
            value = values[operand.index]
        else:
            self.fail("reference to invalid result number", operand.span.start)
        if value.type is not type and value.type != type:
            message = f"use of value '%{name}' expects different type than prior uses: '{type}' vs '{value.type}'"
            self.fail(message, operand.span.start, ("prior use here", self._name_offsets[name]))
        return cast(SSAValue[TypeT], value)

    def resolve_operands(
        self, args: Sequence[UnresolvedOperand], input_types: Sequence[Attribute], error_pos: int
    ) -> list[SSAValue]:
        if len(args) != len(input_types):
            counts = f"got {len(args)} operands and {len(input_types)} types"
            self.raise_error(f"number of operands and types do not match: {counts}", error_pos)
        return list(map(self.resolve_operand, args, input_types, strict=False))

    def _register_ssa_definition(self, name: str, values: Sequence[SSAValue], span: Span[str]) -> None:
        self.define_value(name, values, span.start)

    def define_value(self, name: str, values: Sequence[SSAValue], offset: int) -> None:
        if name in self.ssa_values:
            self.fail(
                f"redefinition of SSA value '%{name}'", offset, ("previously defined here", self._name_offsets[name])
            )
        for index, placeholder in self.forward_ssa_references.pop(name, {}).items():
            if index >= len(values):
                self.fail("reference to invalid result number", self._name_offsets[name])
            if placeholder.type != values[index].type:
                message = f"definition of SSA value '%{name}#{index}' has type '{values[index].type}'"
                self.fail(
                    message, offset, (f"previously used here with type '{placeholder.type}'", self._name_offsets[name])
                )
            placeholder.replace_all_uses_with(values[index])
        self._add_to_scope(name, tuple(values), offset)

    def _add_to_scope(self, name: str, values: tuple[SSAValue, ...], offset: int) -> None:
        self.ssa_values[name] = values
        self._name_offsets[name] = offset
        self._scopes[-1].append(name)

    def check_all_defined(self) -> None:
        for name in self.forward_ssa_references:
            self.fail("use of undeclared SSA value name", self._name_offsets[name])
        for spans in self.forward_block_references.values():
            self.fail("reference to an undefined block", spans[0].start)

    def parse_optional_region(self, arguments: Sequence[Parser.Argument] | None = None) -> Region | None:
        if self.token.text != "{":
            return None
        self.check_nesting(len(self._scopes), "regions")
        self._op_text_offsets.append(self.consume_token().start + 1)
        outer = self.blocks, self.forward_block_references
        self.blocks, self.forward_block_references = {}, {}
        self._scopes.append([])
        region = Region()
        if arguments or self.token.text[:1] not in ("^", "}"):
            region.add_block(self._parse_entry_block(arguments or ()))
        while not self.consume_if("}"):
            region.add_block(self._parse_block())
        self._op_text_offsets.append(self.token.previous_end - 1)
        for spans in self.forward_block_references.values():
            self.fail("reference to an undefined block", spans[0].start)
        for name in self._scopes.pop():
            self.ssa_values.pop(name, None)
            self._name_offsets.pop(name, None)
        self.blocks, self.forward_block_references = outer
        return region

    def parse_region(self, arguments: Sequence[Parser.Argument] | None = None) -> Region:
        region = self.parse_optional_region(arguments)
        return self.raise_wrong_token_error("expected '{' to begin a region") if region is None else region

    def _parse_entry_block(self, arguments: Sequence[Parser.Argument]) -> Block:
        if self.token.kind is MLIRTokenKind.CARET_IDENT:
            self.raise_error("invalid block name in region with named arguments")
        block = Block()
        for argument in arguments:
            name, offset = argument.name.text[1:], argument.name.start
            if name in self._name_offsets:
                note = ("previously referenced here", self._name_offsets[name])
                self.fail(f"region entry argument '%{name}' is already in use", offset, note)
            self._add_argument(block, name, offset, argument.type, argument.location)
        self._parse_block_body(block)
        return block

    def _add_argument(
        self, block: Block, name: str, offset: int, type_: Attribute, location: LocationAttr | None
    ) -> None:
        self.define_value(
            name, [block.insert_arg(type_, len(block.args), location or self.create_location_at(offset))], offset
        )

    def _parse_block(self) -> Block:
        label = self.expect_token_kind(MLIRTokenKind.CARET_IDENT, "expected block name")
        block, definition = self.blocks.get(label.text[1:]) or (Block(), None)
        if definition is not None:
            self.fail(f"redefinition of block '{label.text}'", label.start)
        self.blocks[label.text[1:]] = (block, label.span)
        self.forward_block_references.pop(label.text[1:], None)

        def parse_argument() -> None:
            name = self.expect_token_kind(MLIRTokenKind.PERCENT_IDENT, "expected SSA operand")
            self.expect_token(":", " and type for SSA operand")
            self._add_argument(block, name.text[1:], name.start, self.parse_type(), self.parse_optional_location())

        if self.token.text == "(":
            self.parse_delimited("()", parse_argument)
        self.expect_token(":", " after block name")
        self._parse_block_body(block)
        return block

    def _parse_block_body(self, block: Block) -> None:
        while self.token.text[:1] not in ("^", "}"):
            block.add_op(self.parse_operation())

    def parse_optional_successor(self) -> Block | None:
        if self.token.kind is not MLIRTokenKind.CARET_IDENT:
            return None
        label = self.consume_token()
        if label.text[1:] not in self.blocks:
            self.blocks[label.text[1:]] = (Block(), None)
            self.forward_block_references[label.text[1:]] = [label.span]
        return self.blocks[label.text[1:]][0]

    def parse_successor(self) -> Block:
        block = self.parse_optional_successor()
        return self.raise_wrong_token_error("expected block name") if block is None else block
