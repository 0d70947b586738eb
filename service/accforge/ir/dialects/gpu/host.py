"""Host-side ops: device allocation, copies and synchronization."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    IndexType,
    MemRefType,
    NoneAttr,
    UnitAttr,
    UnrankedMemRefType,
    i32,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    opt_result_def,
    result_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer

from accforge.ir.builder import INDEX
from accforge.ir.diagnostics import create_op_error
from accforge.ir.dialects.gpu import syntax
from accforge.ir.dialects.gpu.attributes import TOKEN


class AsyncOp(IRDLOperation):
    """An op that is asynchronous if it has a token result, and blocking otherwise."""

    async_token = opt_result_def(TOKEN)


@irdl_op_definition
class WaitOp(AsyncOp):
    name = "gpu.wait"
    async_dependencies = var_operand_def(TOKEN)

    def __init__(self, async_dependencies: Sequence[SSAValue] = (), *, is_async: bool = False) -> None:
        super().__init__(operands=[async_dependencies], result_types=[[TOKEN] * is_async])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        is_async, dependencies = syntax.parse_async(parser)
        return syntax.set_attributes(cls(dependencies, is_async=is_async), parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        syntax.print_async(printer, self.async_token, self.async_dependencies)
        syntax.print_attributes(self, printer)


@irdl_op_definition
class AllocOp(AsyncOp):
    name = "gpu.alloc"
    async_dependencies = var_operand_def(TOKEN)
    dynamic_sizes = var_operand_def(IndexType)
    symbol_operands = var_operand_def(IndexType)
    host_shared = opt_prop_def(UnitAttr, prop_name="hostShared")
    memref = result_def(MemRefType)
    irdl_options = (AttrSizedOperandSegments(),)

    def __init__(
        self,
        type_: Attribute,
        dynamic_sizes: Sequence[SSAValue] = (),
        symbol_operands: Sequence[SSAValue] = (),
        *,
        async_dependencies: Sequence[SSAValue] = (),
        is_async: bool = False,
        host_shared: bool = False,
    ) -> None:
        super().__init__(
            operands=[async_dependencies, dynamic_sizes, symbol_operands],
            result_types=[type_, [TOKEN] * is_async],
            properties={"hostShared": UnitAttr() if host_shared else None},
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def parse_index() -> SSAValue:
            return syntax.parse_value(parser, INDEX)

        is_async, dependencies = syntax.parse_async(parser)
        shared = parser.parse_optional_keyword("host_shared") is not None
        sizes = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_index)
        symbols = parser.parse_optional_comma_separated_list(parser.Delimiter.SQUARE, parse_index) or []
        entries = parser.parse_optional_attr_dict()
        type_ = syntax.parse_colon_type(parser)
        op = cls(type_, sizes, symbols, async_dependencies=dependencies, is_async=is_async, host_shared=shared)
        return syntax.set_attributes(op, entries)

    def print(self, printer: Printer) -> None:
        syntax.print_async(printer, self.async_token, self.async_dependencies)
        syntax.print_values(printer, " (" if self.host_shared is None else " host_shared (", self.dynamic_sizes, ")")
        if self.symbol_operands:
            syntax.print_values(printer, "[", self.symbol_operands, "]")
        syntax.print_attributes(self, printer, "hostShared")
        syntax.print_colon_types(printer, self.memref)

    def verify_(self) -> None:
        type_ = self.memref.type
        if len(self.dynamic_sizes) != (expected := type_.get_shape().count(DYNAMIC_INDEX)):
            raise create_op_error(
                self, f"incorrect number of dynamic sizes, has {len(self.dynamic_sizes)}, expected {expected}"
            )
        if isinstance(type_.layout, AffineMapAttr):
            symbols = type_.layout.data.num_symbols
        else:
            strides = [] if isinstance(type_.layout, NoneAttr) else [type_.get_offset(), *(type_.get_strides() or ())]
            symbols = strides.count(None)
        if len(self.symbol_operands) != symbols:
            raise create_op_error(self, "symbol operand count does not equal memref symbol count")


class _MemoryOp(AsyncOp):
    """`async [%dependencies] %operands : types`. Subclasses name the operands that follow the dependencies."""

    def __init__(self, *values: SSAValue, async_dependencies: Sequence[SSAValue] = (), is_async: bool = False) -> None:
        super().__init__(operands=[async_dependencies, *values], result_types=[[TOKEN] * is_async])

    @classmethod
    def _get_value_count(cls) -> int:
        return len(cls.get_irdl_definition().operands) - 1

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        is_async, dependencies = syntax.parse_async(parser)
        operands = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_unresolved_operand)
        if len(operands) != cls._get_value_count():
            parser.raise_error(f"expected {cls._get_value_count()} operands")
        entries = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        values = parser.resolve_operands(operands, types, parser.pos)
        op = cls(*values, async_dependencies=dependencies, is_async=is_async)
        return syntax.set_attributes(op, entries | parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        count = self._get_value_count()
        values = self.operands[-count:]
        syntax.print_async(printer, self.async_token, self.operands[:-count])
        syntax.print_values(printer, " ", values)
        if count == 1:
            syntax.print_attributes(self, printer)
        syntax.print_colon_types(printer, *values)
        if count > 1:
            syntax.print_attributes(self, printer)


@irdl_op_definition
class DeallocOp(_MemoryOp):
    name = "gpu.dealloc"
    async_dependencies = var_operand_def(TOKEN)
    memref = operand_def(MemRefType)


@irdl_op_definition
class MemcpyOp(_MemoryOp):
    name = "gpu.memcpy"
    async_dependencies = var_operand_def(TOKEN)
    dst = operand_def(MemRefType)
    src = operand_def(MemRefType)

    def verify_(self) -> None:
        target, source = self.dst.type, self.src.type
        assert isinstance(target, MemRefType) and isinstance(source, MemRefType)
        if target.element_type != source.element_type:
            raise create_op_error(self, "arguments have incompatible element type")
        extents = zip(target.get_shape(), source.get_shape(), strict=False)
        if len(target.shape) != len(source.shape) or any(a != b and DYNAMIC_INDEX not in (a, b) for a, b in extents):
            raise create_op_error(self, "arguments have incompatible shape")


@irdl_op_definition
class MemsetOp(_MemoryOp):
    name = "gpu.memset"
    async_dependencies = var_operand_def(TOKEN)
    dst = operand_def(MemRefType)
    value = operand_def()

    def verify_(self) -> None:
        assert isinstance(self.dst.type, MemRefType)
        if self.dst.type.element_type != self.value.type:
            raise create_op_error(self, "failed to verify that all of {dst, value} have same element type")


class _RegistrationOp(IRDLOperation):
    value = operand_def(UnrankedMemRefType)
    assembly_format = "$value attr-dict `:` type($value)"

    def __init__(self, value: SSAValue) -> None:
        super().__init__(operands=[value])


@irdl_op_definition
class HostRegisterOp(_RegistrationOp):
    name = "gpu.host_register"


@irdl_op_definition
class HostUnregisterOp(_RegistrationOp):
    name = "gpu.host_unregister"


@irdl_op_definition
class SetDefaultDeviceOp(IRDLOperation):
    name = "gpu.set_default_device"
    device = operand_def(i32)
    assembly_format = "attr-dict $device"

    def __init__(self, device: SSAValue) -> None:
        super().__init__(operands=[device])
