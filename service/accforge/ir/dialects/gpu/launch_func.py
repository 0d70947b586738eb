"""A kernel launch by name."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects import builtin
from xdsl.dialects.builtin import SymbolRefAttr, i32, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import IRDLOperation, irdl_op_definition, opt_operand_def, prop_def, var_operand_def
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer

from accforge.ir.builder import INDEX
from accforge.ir.diagnostics import create_diagnostic, create_op_error
from accforge.ir.dialects.gpu import syntax
from accforge.ir.dialects.gpu.attributes import TOKEN
from accforge.ir.dialects.gpu.functions import CONTAINER_MODULE, FuncOp, ModuleOp
from accforge.ir.dialects.gpu.launch import LaunchShapeOp, expect_three_dimensions, parse_shared_size
from accforge.ir.interfaces.symbols import is_function
from accforge.ir.overrides import SYMBOL_VERIFIERS
from accforge.ir.symbols import lookup_symbol


class _KernelOperands(IRDLOperation):
    """A base of its own, because xDSL orders operands as the base classes are ordered."""

    kernel_operands = var_operand_def()
    async_object = opt_operand_def()


@irdl_op_definition
class LaunchFuncOp(LaunchShapeOp, _KernelOperands):
    name = "gpu.launch_func"
    kernel = prop_def(SymbolRefAttr)

    def __init__(
        self,
        kernel: SymbolRefAttr,
        grid_size: Sequence[SSAValue],
        block_size: Sequence[SSAValue],
        kernel_operands: Sequence[SSAValue] = (),
        *,
        cluster_size: Sequence[SSAValue] | None = None,
        dynamic_shared_memory_size: SSAValue | None = None,
        async_dependencies: Sequence[SSAValue] = (),
        is_async: bool = False,
        async_object: SSAValue | None = None,
    ) -> None:
        sizes = [*grid_size, *block_size, *(cluster_size or (None,) * 3)]
        super().__init__(
            operands=[async_dependencies, *sizes, dynamic_shared_memory_size, kernel_operands, async_object],
            result_types=[[TOKEN] * is_async],
            properties={"kernel": kernel},
        )

    @property
    def module_name(self) -> str:
        return self.kernel.root_reference.data

    @property
    def kernel_name(self) -> str:
        return (self.kernel.root_reference, *self.kernel.nested_references)[-1].data

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        is_async, dependencies = syntax.parse_async(parser)
        async_object = None
        if parser.parse_optional_punctuation("<"):
            async_object = syntax.parse_typed_value(parser)
            parser.parse_punctuation(">")
        kernel = parser.parse_attribute()
        if not isinstance(kernel, SymbolRefAttr):
            parser.raise_error("invalid kind of attribute specified")
        sizes = _parse_sizes(parser) if parser.parse_optional_keyword("clusters") else []
        for keyword in ("blocks", "threads"):
            parser.parse_keyword(keyword)
            sizes += _parse_sizes(parser)
        type_: Attribute = parser.parse_type() if parser.parse_optional_punctuation(":") else INDEX
        values = [parser.resolve_operand(size, type_) for size in sizes]
        shared_size = parse_shared_size(parser)
        arguments = []
        if parser.parse_optional_keyword("args"):
            arguments = parser.parse_comma_separated_list(
                parser.Delimiter.PAREN, lambda: syntax.parse_typed_value(parser), " in argument list"
            )
        op = cls(
            kernel,
            values[-6:-3],
            values[-3:],
            arguments,
            cluster_size=values[:-6],
            dynamic_shared_memory_size=shared_size,
            async_dependencies=dependencies,
            is_async=is_async,
            async_object=async_object,
        )
        return syntax.set_attributes(op, parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        syntax.print_async(printer, self.async_token, self.async_dependencies)
        if self.async_object is not None:
            with printer.in_angle_brackets():
                syntax.print_typed_value(printer, self.async_object)
        printer.print_string(" ")
        printer.print_attribute(self.kernel)
        for keyword, sizes in ("clusters", self.cluster_size), ("blocks", self.grid_size), ("threads", self.block_size):
            if sizes is not None:
                syntax.print_values(printer, f" {keyword} in (", sizes, ")")
        if self.grid_x.type == INDEX:
            printer.print_string(" ")
        else:
            syntax.print_colon_types(printer, self.grid_x)
        self.print_shared_size(printer, " ")
        printer.print_string(" ")
        if self.kernel_operands:
            printer.print_string("args")
            with printer.in_parens():
                printer.print_list(self.kernel_operands, lambda value: syntax.print_typed_value(printer, value))
        syntax.print_attributes(self, printer, "kernel")

    def verify_(self) -> None:
        self.verify_sizes([INDEX, i32, i64], "index or 32-bit signless integer or 64-bit signless integer")
        if len({size.type for size in (*self.grid_size, *self.block_size)}) > 1:
            names = "gridSizeX, gridSizeY, gridSizeZ, blockSizeX, blockSizeY, blockSizeZ"
            raise create_op_error(self, f"failed to verify that all of {{{names}}} have same type")
        if CONTAINER_MODULE not in self.get_container_module().attributes:
            raise create_op_error(
                self, f"expected the closest surrounding module to have the '{CONTAINER_MODULE}' attribute"
            )
        if len({size.type for size in self.cluster_size or ()}) > 1:
            raise create_op_error(self, "expects types of the cluster dimensions must be the same")

    def get_container_module(self) -> builtin.ModuleOp:
        parent = self.parent_op()
        while parent is not None and not isinstance(parent, builtin.ModuleOp):
            parent = parent.parent_op()
        if parent is None:
            raise create_op_error(self, "expected to belong to a module")
        return parent


def _parse_sizes(parser: Parser) -> list[UnresolvedOperand]:
    parser.parse_keyword("in")
    sizes = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_unresolved_operand)
    expect_three_dimensions(parser, len(sizes))
    return sizes


@SYMBOL_VERIFIERS.register(LaunchFuncOp.name)
def _verify_kernel(op: LaunchFuncOp) -> None:
    module = lookup_symbol(op.get_container_module(), op.module_name)
    if module is None:
        raise create_op_error(op, f"kernel container '{op.module_name}' is undefined")
    if not isinstance(module, ModuleOp):
        raise create_op_error(op, f"kernel module '{op.module_name}' is undefined")
    kernel = lookup_symbol(op.get_container_module(), op.kernel)
    if kernel is None:
        raise create_op_error(op, f"kernel function '{op.kernel}' is undefined")
    if not is_function(kernel):
        note = create_diagnostic(kernel, "note", "see the kernel definition here")
        raise create_op_error(op, f"referenced kernel '{op.kernel}' is not a function", note)
    if "gpu.kernel" not in kernel.attributes:
        raise create_op_error(op, "kernel function is missing the 'gpu.kernel' attribute")
    if not isinstance(kernel, FuncOp):
        return
    expected = kernel.function_type.inputs.data
    if len(op.kernel_operands) != len(expected):
        raise create_op_error(op, f"got {len(op.kernel_operands)} kernel operands but expected {len(expected)}")
    for index, (operand, type_) in enumerate(zip(op.kernel_operands, expected, strict=True)):
        if operand.type != type_:
            raise create_op_error(op, f"type of function argument {index} does not match")
