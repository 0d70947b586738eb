"""A kernel launch with its body inline."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

from xdsl.dialects.builtin import IntegerAttr, SymbolRefAttr, i32, i64
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import HasParent, IsTerminator

from accforge.ir.builder import INDEX
from accforge.ir.diagnostics import create_diagnostic, create_input_error, create_op_error
from accforge.ir.dialects.gpu import syntax
from accforge.ir.dialects.gpu.attributes import TOKEN, KernelSourceLang, KernelSourceLangAttr
from accforge.ir.dialects.gpu.functions import AttributionsOp
from accforge.ir.dialects.gpu.host import AsyncOp

_SHARED_SIZE = "dynamic_shared_memory_size"


class Dim3(NamedTuple):
    x: SSAValue
    y: SSAValue
    z: SSAValue


class LaunchShapeOp(AsyncOp):
    """The operands that both kinds of launch share."""

    async_dependencies = var_operand_def(TOKEN)
    grid_x = operand_def()
    grid_y = operand_def()
    grid_z = operand_def()
    block_x = operand_def()
    block_y = operand_def()
    block_z = operand_def()
    cluster_x = opt_operand_def()
    cluster_y = opt_operand_def()
    cluster_z = opt_operand_def()
    dynamic_shared_memory_size = opt_operand_def(i32)
    irdl_options = (AttrSizedOperandSegments(),)

    @property
    def grid_size(self) -> Dim3:
        return Dim3(self.grid_x, self.grid_y, self.grid_z)

    @property
    def block_size(self) -> Dim3:
        return Dim3(self.block_x, self.block_y, self.block_z)

    @property
    def cluster_size(self) -> Dim3 | None:
        if self.cluster_x is None or self.cluster_y is None or self.cluster_z is None:
            return None
        return Dim3(self.cluster_x, self.cluster_y, self.cluster_z)

    def print_shared_size(self, printer: Printer, prefix: str) -> None:
        if self.dynamic_shared_memory_size is not None:
            syntax.print_values(printer, f"{prefix}{_SHARED_SIZE} ", [self.dynamic_shared_memory_size])

    def verify_sizes(self, allowed: Sequence[Attribute], description: str) -> None:
        if self.cluster_size is None and any((self.cluster_x, self.cluster_y, self.cluster_z)):
            raise create_op_error(self, "cluster size must be all present")
        sizes = (*self.grid_size, *self.block_size, *(self.cluster_size or ()))
        for index, size in enumerate(sizes, len(self.async_dependencies)):
            if size.type not in allowed:
                raise create_op_error(self, f"operand #{index} must be {description}, but got '{size.type}'")


def parse_shared_size(parser: Parser) -> SSAValue | None:
    return syntax.parse_value(parser, i32) if parser.parse_optional_keyword(_SHARED_SIZE) else None


def expect_three_dimensions(parser: Parser, count: int) -> None:
    if count != 3:
        parser.raise_error(f"expected 3 values, one for each dimension, but got {count}")


@irdl_op_definition
class LaunchOp(LaunchShapeOp, AttributionsOp):
    """The entry block takes block ids, thread ids, grid sizes, block sizes, then cluster ids and sizes, if any."""

    name = "gpu.launch"
    module = opt_prop_def(SymbolRefAttr)
    function = opt_prop_def(SymbolRefAttr)
    kernel_source_lang = opt_prop_def(KernelSourceLangAttr, prop_name="kernelSourceLang")

    GENERIC_ATTRIBUTES: ClassVar[tuple[str, ...]] = ("kernelSourceLang",)

    def __init__(
        self,
        grid_size: Sequence[SSAValue],
        block_size: Sequence[SSAValue],
        body: Region | None = None,
        *,
        cluster_size: Sequence[SSAValue] | None = None,
        dynamic_shared_memory_size: SSAValue | None = None,
        async_dependencies: Sequence[SSAValue] = (),
        is_async: bool = False,
        module: str | None = None,
        function: str | None = None,
        source_lang: KernelSourceLang | None = None,
    ) -> None:
        """Without a `body`, the op gets an entry block that has its arguments and no terminator yet."""
        if body is None:
            body = Region(Block(arg_types=[INDEX] * (18 if cluster_size else 12)))
        clusters = cluster_size or (None,) * 3
        super().__init__(
            operands=[async_dependencies, *grid_size, *block_size, *clusters, dynamic_shared_memory_size],
            result_types=[[TOKEN] * is_async],
            properties={
                "module": None if module is None else SymbolRefAttr(module),
                "function": None if function is None else SymbolRefAttr(function),
                "kernelSourceLang": None if source_lang is None else KernelSourceLangAttr(source_lang),
            },
            attributes={"workgroup_attributions": IntegerAttr(0, i64)},
            regions=[body],
        )

    @property
    def leading_argument_count(self) -> int:
        return 12 if self.cluster_size is None else 18

    def _get_argument_group(self, group: int) -> Dim3:
        return Dim3(*self.body.blocks[0].args[3 * group : 3 * group + 3])

    @property
    def block_ids(self) -> Dim3:
        return self._get_argument_group(0)

    @property
    def thread_ids(self) -> Dim3:
        return self._get_argument_group(1)

    @property
    def grid_dims(self) -> Dim3:
        return self._get_argument_group(2)

    @property
    def block_dims(self) -> Dim3:
        return self._get_argument_group(3)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        is_async, dependencies = syntax.parse_async(parser)
        clusters = (
            _parse_size_assignment(parser) if parser.parse_optional_keyword("clusters") else _SizeAssignment([], [], [])
        )
        parser.parse_keyword("blocks")
        blocks = _parse_size_assignment(parser)
        parser.parse_keyword("threads")
        threads = _parse_size_assignment(parser)
        shared_size = parse_shared_size(parser)
        module, function = _parse_symbol(parser, "module"), _parse_symbol(parser, "function")
        workgroup = [argument for argument, _ in syntax.parse_attributions(parser, "workgroup")]
        private = [argument for argument, _ in syntax.parse_attributions(parser, "private")]
        indices = blocks.ids + threads.ids + blocks.dims + threads.dims + clusters.ids + clusters.dims
        op = cls(
            blocks.sizes,
            threads.sizes,
            parser.parse_region(indices + workgroup + private),
            cluster_size=clusters.sizes,
            dynamic_shared_memory_size=shared_size,
            async_dependencies=dependencies,
            is_async=is_async,
            module=module,
            function=function,
        )
        op.workgroup_count = IntegerAttr(len(workgroup), i64)
        return syntax.set_attributes(op, parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        if self.async_token is not None or self.async_dependencies:
            syntax.print_async(printer, self.async_token, self.async_dependencies)
        if self.cluster_size is not None:
            _print_size_assignment(
                printer, "clusters", self._get_argument_group(4), self._get_argument_group(5), self.cluster_size
            )
        _print_size_assignment(printer, "blocks", self.block_ids, self.grid_dims, self.grid_size)
        _print_size_assignment(printer, "threads", self.thread_ids, self.block_dims, self.block_size)
        self.print_shared_size(printer, " ")
        for keyword, symbol in (("module", self.module), ("function", self.function)):
            if symbol is not None:
                printer.print_string(f" {keyword}")
                with printer.in_parens():
                    printer.print_attribute(symbol)
        syntax.print_attributions(printer, "workgroup", self.workgroup_attributions)
        syntax.print_attributions(printer, "private", self.private_attributions)
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False, print_empty_block=False)
        syntax.print_attributes(self, printer, "module", "function", "workgroup_attributions")

    def verify_(self) -> None:
        self.verify_sizes([INDEX], "index")
        for key, symbol in (("module", self.module), ("function", self.function)):
            if symbol is not None and symbol.nested_references.data:
                raise create_op_error(
                    self, f"attribute '{key}' failed to satisfy constraint: flat symbol reference attribute"
                )
        if not self.body.blocks or not self.has_enough_arguments():
            raise create_op_error(self, "unexpected number of region arguments")
        if any(argument.type != INDEX for argument in self.body.blocks[0].args[: self.leading_argument_count]):
            raise create_op_error(self, "expected region arguments of type index for the ids and sizes")
        self.verify_attributions()
        for block in self.body.blocks:
            last_op = block.last_op
            if last_op is not None and not last_op.successors and not isinstance(last_op, TerminatorOp):
                note = create_diagnostic(self, "note", "in 'gpu.launch' body region")
                raise create_input_error(last_op, "expected 'gpu.terminator' or a terminator with successors", note)


class _SizeAssignment(NamedTuple):
    ids: list[Parser.Argument]
    dims: list[Parser.Argument]
    sizes: list[SSAValue]


def _parse_size_assignment(parser: Parser) -> _SizeAssignment:
    """`(%x, %y, %z) in (%dim_x = %size_x, ...)`"""

    def parse_index() -> Parser.Argument:
        return parser.parse_argument(expect_type=False).resolve(INDEX)

    def parse_size() -> None:
        assignment.dims.append(parse_index())
        parser.parse_punctuation("=")
        assignment.sizes.append(syntax.parse_value(parser, INDEX))

    assignment = _SizeAssignment(parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_index), [], [])
    expect_three_dimensions(parser, len(assignment.ids))
    parser.parse_keyword("in")
    expect_three_dimensions(parser, len(parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_size)))
    return assignment


def _print_size_assignment(printer: Printer, keyword: str, ids: Dim3, dims: Dim3, sizes: Dim3) -> None:
    syntax.print_values(printer, f" {keyword}(", ids, ") in (")
    printer.print_list(
        zip(dims, sizes, strict=True), lambda pair: printer.print_list(pair, printer.print_operand, " = ")
    )
    printer.print_string(")")


def _parse_symbol(parser: Parser, keyword: str) -> str | None:
    if parser.parse_optional_keyword(keyword) is None:
        return None
    with parser.in_parens():
        return parser.parse_symbol_name().data


@irdl_op_definition
class TerminatorOp(IRDLOperation):
    name = "gpu.terminator"
    traits = traits_def(IsTerminator(), HasParent(LaunchOp))
    assembly_format = "attr-dict"
