"""Functions and globals, and the ops that refer to them."""

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    IntAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
    i8,
    i32,
    i64,
)
from xdsl.ir import Attribute, Operation, Region
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    opt_operand_def,
    opt_prop_def,
    opt_result_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoMemoryEffect

from accforge.ir.asm.parser import IRParser
from accforge.ir.asm.printer import IRPrinter
from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.llvm import types
from accforge.ir.dialects.llvm.syntax import CustomOp
from accforge.ir.overrides import DEFAULT_PROPERTIES, EXTRA_PROPERTIES, SYMBOL_VERIFIERS
from accforge.ir.symbols import lookup_symbol

_LINKAGES = frozenset(
    {"private", "internal", "available_externally", "linkonce", "weak", "common", "appending", "extern_weak"}
    | {"linkonce_odr", "weak_odr", "external"}
)


def _parse_linkage(parser: IRParser) -> types.LinkageAttr:
    return types.LinkageAttr(parser.consume_token().text if parser.token.text in _LINKAGES else "external")


@irdl_op_definition
class FuncOp(CustomOp):
    name = "llvm.func"

    sym_name = prop_def(StringAttr)
    function_type = prop_def(types.FunctionType)
    linkage = prop_def(types.LinkageAttr, default_value=types.LinkageAttr("external"))
    body = region_def()

    traits = traits_def(IsolatedFromAbove())

    def __init__(self, name: str, function_type: types.FunctionType, body: Region, linkage: str = "external") -> None:
        properties = {
            "sym_name": StringAttr(name),
            "function_type": function_type,
            "linkage": types.LinkageAttr(linkage),
        }
        super().__init__(properties=properties, regions=[body])

    @classmethod
    def parse_custom(cls, parser: IRParser) -> Self:
        linkage, name = _parse_linkage(parser), parser.parse_symbol_name()
        parameters = parser.parse_delimited("()", lambda: parser.parse_optional_argument() or parser.parse_type())
        named_arguments = [item for item in parameters if not isinstance(item, Attribute)]
        inputs = [item if isinstance(item, Attribute) else item.type for item in parameters]
        result = parser.parse_type() if parser.consume_if("->") else types.VoidType()
        attributes = parser.parse_optional_attr_dict() if parser.consume_if("attributes") else {}
        body = parser.parse_optional_region(named_arguments or None) or Region()
        op = cls(name.data, types.FunctionType(result, ArrayAttr(inputs)), body, linkage.data)
        op.attributes.update(attributes)
        return op

    def print_custom(self, printer: IRPrinter) -> None:
        printer.print_string(" " if self.linkage.data == "external" else f" {self.linkage.data} ")
        printer.print_symbol_name(self.sym_name.data)
        with printer.in_parens():
            if self.body.first_block is None:
                printer.print_string(printer.format_types(self.function_type.inputs))
            else:
                printer.print_list(self.body.first_block.args, printer.print_block_argument)
        if self.function_type.outputs:
            printer.print_string(f" -> {printer.format_attribute(self.function_type.result)}")
        self.print_attr_dict(printer, "sym_name", "function_type", "linkage", keyword=True)
        if self.body.blocks:
            printer.print_string(" ")
            printer.print_region(self.body, print_entry_block_args=False, print_empty_block=False)

    def verify_(self) -> None:
        entry = self.body.first_block
        if entry is not None and entry.arg_types != self.function_type.inputs.data:
            raise create_op_error(self, "entry block arguments must match the function signature")


@irdl_op_definition
class GlobalOp(CustomOp):
    name = "llvm.mlir.global"

    sym_name = prop_def(StringAttr)
    global_type = prop_def()
    linkage = prop_def(types.LinkageAttr)
    constant = opt_prop_def(UnitAttr)
    value = opt_prop_def()
    addr_space = prop_def(IntegerAttr, default_value=IntegerAttr(0, i32))
    initializer = region_def()

    traits = traits_def(IsolatedFromAbove())

    @classmethod
    def parse_custom(cls, parser: IRParser) -> Self:
        properties: dict[str, Attribute | None] = {"linkage": _parse_linkage(parser)}
        properties["constant"] = UnitAttr() if parser.consume_if("constant") else None
        properties["sym_name"] = parser.parse_symbol_name()
        parser.expect_token("(")
        value = properties["value"] = parser.parse_optional_attribute()
        parser.expect_token(")")
        attributes = parser.parse_optional_attr_dict()
        if isinstance(value, StringAttr) and parser.token.text != ":":
            properties["global_type"] = types.ArrayType(IntAttr(len(value.data.encode(errors="surrogateescape"))), i8)
        else:
            parser.expect_token(":")
            properties["global_type"] = parser.parse_type()
        initializer = parser.parse_optional_region() or Region()
        return cls.build(properties=properties, attributes=attributes, regions=[initializer])

    def print_custom(self, printer: IRPrinter) -> None:
        printer.print_string(f" {self.linkage.data} {'' if self.constant is None else 'constant '}")
        printer.print_symbol_name(self.sym_name.data)
        printer.print_string(f"({'' if self.value is None else printer.format_attribute(self.value)})")
        self.print_attr_dict(printer, "sym_name", "global_type", "linkage", "constant", "value")
        if not isinstance(self.value, StringAttr):
            printer.print_string(f" : {printer.format_attribute(self.global_type)}")
        if self.initializer.blocks:
            printer.print_string(" ")
            printer.print_region(self.initializer)

    def verify_(self) -> None:
        if self.value is not None and self.initializer.blocks:
            raise create_op_error(self, "cannot have both initializer value and region")


@irdl_op_definition
class ReturnOp(IRDLOperation):
    name = "llvm.return"

    value = opt_operand_def()

    traits = traits_def(IsTerminator(), NoMemoryEffect())
    assembly_format = "attr-dict ($value^ `:` type($value))?"

    def verify_(self) -> None:
        parent = self.parent_op()
        if isinstance(parent, FuncOp) and tuple(self.operand_types) != parent.function_type.outputs.data:
            raise create_op_error(self, "mismatching result types")
        if isinstance(parent, GlobalOp) and tuple(self.operand_types) != (parent.global_type,):
            raise create_op_error(parent, "initializer region type does not match global type")


@irdl_op_definition
class AddressOfOp(IRDLOperation):
    name = "llvm.mlir.addressof"

    global_name = prop_def(SymbolRefAttr)
    result = result_def(types.PointerType)

    traits = traits_def(NoMemoryEffect())
    assembly_format = "$global_name attr-dict `:` qualified(type($result))"


@irdl_op_definition
class CallOp(CustomOp):
    """A direct call."""

    name = "llvm.call"

    arguments = var_operand_def()
    bundle_operands = var_operand_def()
    callee = prop_def(SymbolRefAttr)
    result = opt_result_def()

    irdl_options = (AttrSizedOperandSegments(),)

    @classmethod
    def parse_custom(cls, parser: IRParser) -> Self:
        callee = SymbolRefAttr(parser.parse_symbol_name())
        uses = parser.parse_delimited("()", parser.parse_unresolved_operand)
        attributes = parser.parse_optional_attr_dict()
        parser.expect_token(":")
        start, (inputs, outputs) = parser.pos, parser.parse_signature()
        return cls.build(
            operands=[parser.resolve_operands(uses, inputs, start), ()],
            properties={"callee": callee},
            attributes=attributes,
            result_types=[outputs],
        )

    def print_custom(self, printer: IRPrinter) -> None:
        printer.print_string(f" {printer.format_attribute(self.callee)}({printer.format_values(self.arguments)})")
        self.print_attr_dict(printer, "callee", "operandSegmentSizes")
        printer.print_string(" : ")
        printer.print_function_type(self.operand_types, self.result_types)


class _FunctionList(CustomOp):
    """`ctors = [@f], priorities = [0 : i32], data = [#llvm.zero]`"""

    KEY: ClassVar[str]

    priorities = prop_def(ArrayAttr[IntegerAttr])
    data = prop_def(ArrayAttr)

    @classmethod
    def parse_custom(cls, parser: IRParser) -> Self:
        properties: dict[str, Attribute] = {}
        for key in (cls.KEY, "priorities", "data"):
            if properties:
                parser.expect_token(",")
            parser.parse_keyword(key)
            parser.expect_token("=")
            properties[key] = parser.parse_attribute()
        return cls.create(properties=properties, attributes=parser.parse_optional_attr_dict())

    def print_custom(self, printer: IRPrinter) -> None:
        keys = (self.KEY, "priorities", "data")
        printer.print_string(",".join(f" {key} = {printer.format_attribute(self.properties[key])}" for key in keys))
        self.print_attr_dict(printer, *keys)

    @property
    def functions(self) -> Sequence[SymbolRefAttr]:
        functions = self.properties[self.KEY]
        assert isinstance(functions, ArrayAttr)
        return functions.data

    def verify_(self) -> None:
        if not len(self.functions) == len(self.priorities) == len(self.data):
            raise create_op_error(self, f"{self.KEY}, priorities, and data must have the same number of elements")


@irdl_op_definition
class GlobalCtorsOp(_FunctionList):
    name = "llvm.mlir.global_ctors"
    KEY: ClassVar[str] = "ctors"

    ctors = prop_def(ArrayAttr[SymbolRefAttr])


@irdl_op_definition
class GlobalDtorsOp(_FunctionList):
    name = "llvm.mlir.global_dtors"
    KEY: ClassVar[str] = "dtors"

    dtors = prop_def(ArrayAttr[SymbolRefAttr])


@SYMBOL_VERIFIERS.register(AddressOfOp.name)
def _verify_address(op: AddressOfOp) -> None:
    if not isinstance(lookup_symbol(op, op.global_name), GlobalOp | FuncOp):
        raise create_op_error(op, "must reference a global defined by 'llvm.mlir.global' or 'llvm.func'")


def _resolve_function(op: CallOp | _FunctionList, reference: SymbolRefAttr) -> FuncOp:
    function = lookup_symbol(op, reference)
    if not isinstance(function, FuncOp):
        raise create_op_error(op, f"'{reference.root_reference.data}' does not reference a valid LLVM function")
    return function


@SYMBOL_VERIFIERS.register(CallOp.name)
def _verify_call(op: CallOp) -> None:
    signature = _resolve_function(op, op.callee).function_type
    if (tuple(op.operand_types), tuple(op.result_types)) != (signature.inputs.data, signature.outputs.data):
        raise create_op_error(op, "operand and result types must match the signature of the callee")


@SYMBOL_VERIFIERS.register(GlobalCtorsOp.name, GlobalDtorsOp.name)
def _verify_function_list(op: _FunctionList) -> None:
    for reference in op.functions:
        _resolve_function(op, reference)


_C_CONVENTION = {"CConv": types.CallingConventionAttr("ccc")}
_DEFAULT_VISIBILITY = {"unnamed_addr": IntegerAttr(0, i64), "visibility_": IntegerAttr(0, i64)}
DEFAULT_PROPERTIES[FuncOp.name] = {**_C_CONVENTION, **_DEFAULT_VISIBILITY}
DEFAULT_PROPERTIES[GlobalOp.name] = _DEFAULT_VISIBILITY
DEFAULT_PROPERTIES[CallOp.name] = {
    **_C_CONVENTION,
    "TailCallKind": types.TailCallKindAttr("none"),
    "fastmathFlags": types.FastMathAttr("none"),
    "op_bundle_sizes": DenseArrayBase.from_list(i32, []),
}
EXTRA_PROPERTIES[FuncOp.name] = (*DEFAULT_PROPERTIES[FuncOp.name], "sym_visibility")
EXTRA_PROPERTIES[GlobalOp.name] = (*_DEFAULT_VISIBILITY, "alignment", "dso_local", "section")
EXTRA_PROPERTIES[CallOp.name] = tuple(DEFAULT_PROPERTIES[CallOp.name])

OPERATIONS: tuple[type[Operation], ...] = (
    FuncOp,
    GlobalOp,
    ReturnOp,
    AddressOfOp,
    CallOp,
    GlobalCtorsOp,
    GlobalDtorsOp,
)
