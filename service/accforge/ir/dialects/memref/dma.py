"""`memref.dma_start` and `memref.dma_wait`."""

from typing import Any

from xdsl.dialects import memref
from xdsl.dialects.builtin import IndexType, MemRefType
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.ir.asm.format.constraints import INDEX
from accforge.ir.asm.format.directives import FormatDirective, OperationState
from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.asm.standard.definition import define_op
from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.memref.types import MEMREF


def _split_operands(op: Operation) -> list[tuple[SSAValue, ...]]:
    """Group the operands as the syntax does: a memref with its subscripts, or one index."""
    items, remaining = [], tuple(op.operands)
    while remaining:
        length = 1 + (remaining[0].type.get_num_dims() if isinstance(remaining[0].type, MemRefType) else 0)
        if len(remaining) < length or not all(INDEX.accepts(value.type) for value in remaining[1:length]):
            raise create_op_error(op, "expected one subscript of index type for each dimension of a memref")
        items.append(remaining[:length])
        remaining = remaining[length:]
    return items


def _verify_start(op: Operation) -> None:
    expected = (MEMREF, MEMREF, INDEX, MEMREF, INDEX, INDEX)
    items = _split_operands(op)
    if len(items) not in (4, 6) or not all(it.accepts(item[0].type) for it, item in zip(expected, items, strict=False)):
        raise create_op_error(
            op, "expected a source, a destination, a count, a tag, and none or both of the stride values"
        )


def _verify_wait(op: Any) -> None:
    if len(op.tag_indices) != op.tag.type.get_num_dims():
        raise create_op_error(op, "expected tagIndices to have the same number of elements as the tagMemRef rank")


class _Transfer(FormatDirective):
    def parse(self, parser: IRParser, state: OperationState) -> None:
        def parse_item() -> tuple[Any, list[Any] | None]:
            use = parser.parse_unresolved_operand()
            return use, parser.parse_delimited(
                "[]", parser.parse_unresolved_operand
            ) if parser.token.text == "[" else None

        items = parser.parse_separated(parse_item)
        state.attributes |= parser.parse_optional_attr_dict()
        parser.expect_token(":")
        memrefs = parser.parse_separated(parser.parse_type)
        if len(memrefs) != sum(subscripts is not None for _, subscripts in items):
            parser.raise_op_error("fewer/more types expected")
        types: list[Attribute] = []
        for _, subscripts in items:
            types += [IndexType()] if subscripts is None else [memrefs.pop(0), *[IndexType()] * len(subscripts)]
        state.operands["ops"] = [use for first, subscripts in items for use in (first, *(subscripts or ()))]
        state.types["ops"] = types

    def print(self, op: memref.DmaStartOp, printer: IRPrinter) -> None:
        texts = [
            printer.format_value(first)
            + (f"[{printer.format_values(remaining)}]" if MEMREF.accepts(first.type) else "")
            for first, *remaining in _split_operands(op)
        ]
        printer.print_string(", ".join(texts))
        printer.print_op_attributes(op.attributes)
        printer.print_string(" : " + printer.format_types(filter(MEMREF.accepts, op.operand_types)))


define_op(memref.DmaStartOp, "custom<Transfer>()", {}, {}, _verify_start, transfer=_Transfer())
define_op(
    memref.DmaWaitOp,
    "$tag `[` $tag_indices `]` `,` $num_elements attr-dict `:` type($tag)",
    {"tag": MEMREF, "tag_indices": INDEX, "num_elements": INDEX},
    {},
    _verify_wait,
)
