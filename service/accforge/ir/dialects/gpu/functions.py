"""Modules of device code and the functions in them."""

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    FunctionType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    StringAttr,
    UnitAttr,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    lazy_traits_def,
    opt_attr_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import HasParent, IsolatedFromAbove, IsTerminator, NoTerminator, SymbolOpInterface, SymbolTable

from accforge.ir.asm.attribute_printer import AttributePrinter
from accforge.ir.diagnostics import create_diagnostic, create_op_error
from accforge.ir.dialects.gpu import syntax
from accforge.ir.dialects.gpu.attributes import AddressSpace, AddressSpaceAttr, KernelSourceLang, KernelSourceLangAttr

CONTAINER_MODULE = "gpu.container_module"


@irdl_op_definition
class ModuleOp(IRDLOperation):
    name = "gpu.module"
    sym_name = prop_def(StringAttr)
    targets = opt_prop_def(ArrayAttr[Attribute])
    offloading_handler = opt_prop_def(Attribute, prop_name="offloadingHandler")
    body = region_def("single_block")
    traits = traits_def(IsolatedFromAbove(), NoTerminator(), SymbolTable(), SymbolOpInterface())

    def __init__(self, name: str, body: Region | Sequence[Operation] = ()) -> None:
        region = body if isinstance(body, Region) else Region(Block(body))
        super().__init__(properties={"sym_name": StringAttr(name)}, regions=[region])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_symbol_name()
        entries: dict[str, Attribute] = {}
        if parser.parse_optional_punctuation("<"):
            entries["offloadingHandler"] = parser.parse_attribute()
            parser.parse_punctuation(">")
        targets = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, parser.parse_attribute)
        if targets is not None:
            entries["targets"] = ArrayAttr(targets)
        if parser.parse_optional_keyword("attributes"):
            entries |= parser.parse_optional_attr_dict()
        body = parser.parse_region()
        return syntax.set_attributes(cls(name.data, body if body.blocks else ()), entries)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_symbol_name(self.sym_name)
        if self.offloading_handler is not None:
            with printer.in_angle_brackets():
                printer.print_attribute(self.offloading_handler)
        if self.targets is not None:
            printer.print_string(" ")
            printer.print_attribute(self.targets)
        syntax.print_attributes(self, printer, "sym_name", "targets", "offloadingHandler", keyword=True)
        printer.print_string(" ")
        printer.print_region(self.body, print_empty_block=False)

    def verify_(self) -> None:
        if self.body.block.args:
            raise create_op_error(self, "region should have no arguments")
        if self.targets is not None and not (self.targets.data and all(map(_is_target, self.targets))):
            raise create_op_error(
                self,
                "attribute 'targets' failed to satisfy constraint: array of GPU target attributes with at least 1 "
                "elements",
            )


def _is_target(attribute: Attribute) -> bool:
    return str(attribute).partition("<")[0].endswith((".target", ".target_env"))


class AttributionsOp(IRDLOperation):
    """An op whose last entry arguments are buffers: first those of the workgroup, then the private ones."""

    body = region_def()
    workgroup_count = opt_attr_def(IntegerAttr, attr_name="workgroup_attributions")

    @property
    def leading_argument_count(self) -> int:
        raise NotImplementedError

    @property
    def _first_private_index(self) -> int:
        return self.leading_argument_count + (
            self.workgroup_count.value.data if self.workgroup_count is not None else 0
        )

    @property
    def workgroup_attributions(self) -> tuple[BlockArgument, ...]:
        return self.body.blocks[0].args[self.leading_argument_count : self._first_private_index]

    @property
    def private_attributions(self) -> tuple[BlockArgument, ...]:
        return self.body.blocks[0].args[self._first_private_index :]

    def add_workgroup_attribution(self, type_: Attribute) -> BlockArgument:
        argument = self.body.blocks[0].insert_arg(type_, self._first_private_index)
        self.workgroup_count = IntegerAttr(self._first_private_index - self.leading_argument_count + 1, i64)
        return argument

    def has_enough_arguments(self) -> bool:
        return self.leading_argument_count <= self._first_private_index <= len(self.body.blocks[0].args)

    def verify_attributions(self) -> None:
        groups = {AddressSpace.WORKGROUP: self.workgroup_attributions, AddressSpace.PRIVATE: self.private_attributions}
        for space, buffers in groups.items():
            for type_ in (buffer.type for buffer in buffers):
                if not isinstance(type_, MemRefType):
                    raise create_op_error(self, "expected memref type in attribution")
                if isinstance(type_.memory_space, AddressSpaceAttr) and type_.memory_space.data != space:
                    raise create_op_error(self, f"expected memory space {space} in attribution")


@irdl_op_definition
class FuncOp(AttributionsOp):
    name = "gpu.func"
    sym_name = prop_def(StringAttr)
    function_type = prop_def(FunctionType)
    arg_attrs = opt_prop_def(ArrayAttr[DictionaryAttr])
    res_attrs = opt_prop_def(ArrayAttr[DictionaryAttr])
    workgroup_attrib_attrs = opt_prop_def(ArrayAttr[DictionaryAttr])
    private_attrib_attrs = opt_prop_def(ArrayAttr[DictionaryAttr])
    known_block_size = opt_prop_def(DenseArrayBase[IntegerType])
    known_grid_size = opt_prop_def(DenseArrayBase[IntegerType])
    known_cluster_size = opt_prop_def(DenseArrayBase[IntegerType])
    kernel_source_lang = opt_prop_def(KernelSourceLangAttr)
    kernel = opt_attr_def(UnitAttr, attr_name="gpu.kernel")
    traits = traits_def(IsolatedFromAbove(), HasParent(ModuleOp), SymbolOpInterface())

    # Properties that MLIR 22 keeps in the attribute dictionary of the generic form.
    GENERIC_ATTRIBUTES: ClassVar[tuple[str, ...]] = ("sym_name", "kernel_source_lang")

    def __init__(
        self,
        name: str,
        function_type: FunctionType,
        body: Region | None = None,
        *,
        kernel: bool = False,
        workgroup_count: int = 0,
        source_lang: KernelSourceLang | None = None,
    ) -> None:
        super().__init__(
            properties={
                "sym_name": StringAttr(name),
                "function_type": function_type,
                "kernel_source_lang": None if source_lang is None else KernelSourceLangAttr(source_lang),
            },
            attributes={
                "gpu.kernel": UnitAttr() if kernel else None,
                "workgroup_attributions": IntegerAttr(workgroup_count, i64),
            },
            regions=[Region(Block(arg_types=function_type.inputs)) if body is None else body],
        )

    @property
    def is_kernel(self) -> bool:
        return self.kernel is not None

    @property
    def leading_argument_count(self) -> int:
        return len(self.function_type.inputs)

    @property
    def parameters(self) -> tuple[BlockArgument, ...]:
        return self.body.blocks[0].args[: self.leading_argument_count]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_symbol_name()
        parameters = syntax.parse_named_arguments(parser)
        results = _parse_results(parser)
        workgroup = syntax.parse_attributions(parser, "workgroup")
        private = syntax.parse_attributions(parser, "private")
        kernel = parser.parse_optional_keyword("kernel") is not None
        entries = parser.parse_optional_attr_dict() if parser.parse_optional_keyword("attributes") else {}
        body = parser.parse_region([argument for argument, _ in parameters + workgroup + private])
        type_ = FunctionType.from_lists(
            [argument.type for argument, _ in parameters], [result_type for result_type, _ in results]
        )
        op = cls(name.data, type_, body, kernel=kernel, workgroup_count=len(workgroup))
        for key, group in zip(_ENTRY_ATTRIBUTES, (parameters, results, workgroup, private), strict=True):
            if (array := syntax.create_attribute_array([attributes for _, attributes in group])) is not None:
                op.properties[key] = array
        return syntax.set_attributes(op, entries)

    def print(self, printer: Printer) -> None:
        def print_parameter(argument: BlockArgument) -> None:
            printer.print_ssa_value(argument)
            printer.print_string(": ")
            printer.print_attribute(argument.type)
            syntax.print_entry_attributes(printer, self.arg_attrs, argument.index)
            if isinstance(printer, AttributePrinter):
                printer.print_string(printer.format_trailing_location(argument.location, is_argument=True))

        printer.print_string(" ")
        printer.print_symbol_name(self.sym_name)
        with printer.in_parens():
            printer.print_list(self.parameters, print_parameter)
        self._print_results(printer)
        syntax.print_attributions(printer, "workgroup", self.workgroup_attributions, self.workgroup_attrib_attrs)
        syntax.print_attributions(printer, "private", self.private_attributions, self.private_attrib_attrs)
        printer.print_string(" kernel" if self.is_kernel else "")
        elided = ("sym_name", "function_type", "gpu.kernel", "workgroup_attributions", *_ENTRY_ATTRIBUTES)
        syntax.print_attributes(self, printer, *elided, keyword=True)
        printer.print_string(" ")
        printer.print_region(self.body, print_entry_block_args=False, print_empty_block=False)

    def _print_results(self, printer: Printer) -> None:
        def print_result(index: int) -> None:
            printer.print_attribute(types[index])
            syntax.print_entry_attributes(printer, self.res_attrs, index)

        if types := self.function_type.outputs.data:
            omit_parentheses = len(types) == 1 and self.res_attrs is None and not isinstance(types[0], FunctionType)
            printer.print_string(" -> " if omit_parentheses else " -> (")
            printer.print_list(range(len(types)), print_result)
            printer.print_string("" if omit_parentheses else ")")

    def verify_(self) -> None:
        for key in ("known_block_size", "known_grid_size", "known_cluster_size"):
            sizes = self.properties.get(key)
            if isinstance(sizes, DenseArrayBase) and (sizes.elt_type != i32 or len(sizes) != 3):
                constraint = "i32 dense array attribute with 3 elements (if present)"
                raise create_op_error(self, f"attribute '{key}' failed to satisfy constraint: {constraint}")
        if self.is_kernel and self.function_type.outputs.data:
            raise create_op_error(self, "expected void return type for kernel function")
        if not self.body.blocks:
            raise create_op_error(self, "expected body with at least one block")
        if not self.has_enough_arguments():
            raise create_op_error(self, f"expected at least {self._first_private_index} arguments to body region")
        for argument, type_ in zip(self.parameters, self.function_type.inputs, strict=True):
            if argument.type != type_:
                raise create_op_error(
                    self,
                    f"expected body region argument #{argument.index} to be of type '{type_}', got '{argument.type}'",
                )
        self.verify_attributions()


_ENTRY_ATTRIBUTES = ("arg_attrs", "res_attrs", "workgroup_attrib_attrs", "private_attrib_attrs")


def _parse_results(parser: Parser) -> Sequence[tuple[Attribute, dict[str, Attribute]]]:
    if parser.parse_optional_punctuation("->") is None:
        return []
    results = parser.parse_optional_comma_separated_list(
        parser.Delimiter.PAREN, lambda: (parser.parse_type(), parser.parse_optional_attr_dict())
    )
    return [(parser.parse_type(), {})] if results is None else results


@irdl_op_definition
class ReturnOp(IRDLOperation):
    name = "gpu.return"
    values = var_operand_def()
    traits = lazy_traits_def(lambda: (IsTerminator(), HasParent(FuncOp)))
    assembly_format = "attr-dict ($values^ `:` type($values))?"

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=[values])

    def verify_(self) -> None:
        function = self.parent_op()
        if not isinstance(function, FuncOp):
            raise create_op_error(self, "expects parent op 'gpu.func'")
        expected = function.function_type.outputs.data
        if len(expected) != len(self.values):
            note = create_diagnostic(function, "note", "return type declared here")
            raise create_op_error(self, f"expected {len(expected)} result operands", note)
        for index, (value, type_) in enumerate(zip(self.values, expected, strict=True)):
            if value.type != type_:
                raise create_op_error(self, f"unexpected type `'{value.type}'' for operand #{index}")
