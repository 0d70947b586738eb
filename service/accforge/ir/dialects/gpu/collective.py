"""Ops that exchange values between the threads of a subgroup or a workgroup."""

from typing import Self

from xdsl.dialects.builtin import AnyFloat, IntegerAttr, IntegerType, Signedness, UnitAttr, VectorType, i1, i32
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, IsTerminator

from accforge.ir.diagnostics import create_input_error, create_op_error
from accforge.ir.dialects.gpu import syntax
from accforge.ir.dialects.gpu.attributes import ReduceKind, ReduceKindAttr, ShuffleMode, ShuffleModeAttr


def _get_verified_element_type(op: Operation, *, allow_vector: bool) -> Attribute:
    """Return the element type of the first operand. Raise an error unless it is a signless integer or a float."""
    type_ = element = op.operands[0].type
    if allow_vector and isinstance(type_, VectorType) and len(type_.shape) == 1 and not type_.get_num_scalable_dims():
        element = type_.element_type
    is_signless = isinstance(element, IntegerType) and element.signedness.data == Signedness.SIGNLESS
    if not is_signless and not isinstance(element, AnyFloat):
        vectors = " or fixed-length vector of Integer or Float values of ranks 1" if allow_vector else ""
        raise create_op_error(op, f"operand #0 must be Integer or Float{vectors}, but got '{type_}'")
    return element


def _is_power_of_two(number: int) -> bool:
    return number > 0 and number.bit_count() == 1


@irdl_op_definition
class ShuffleOp(IRDLOperation):
    name = "gpu.shuffle"
    value = operand_def()
    offset = operand_def(i32)
    width = operand_def(i32)
    mode = prop_def(ShuffleModeAttr)
    result = result_def()
    valid = result_def(i1)

    def __init__(self, mode: ShuffleMode | str, value: SSAValue, offset: SSAValue, width: SSAValue) -> None:
        super().__init__(
            operands=[value, offset, width],
            result_types=[value.type, i1],
            properties={"mode": ShuffleModeAttr(ShuffleMode(mode))},
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        mode = parser.parse_str_enum(ShuffleMode)
        value = parser.parse_unresolved_operand()
        parser.parse_punctuation(",")
        offset = syntax.parse_value(parser, i32)
        parser.parse_punctuation(",")
        width = syntax.parse_value(parser, i32)
        entries = parser.parse_optional_attr_dict()
        op = cls(mode, parser.resolve_operand(value, syntax.parse_colon_type(parser)), offset, width)
        return syntax.set_attributes(op, entries)

    def print(self, printer: Printer) -> None:
        syntax.print_values(printer, f"  {self.mode.data} ", self.operands)
        syntax.print_attributes(self, printer, "mode")
        syntax.print_colon_types(printer, self.value)

    def verify_(self) -> None:
        _get_verified_element_type(self, allow_vector=True)
        if self.result.type != self.value.type:
            raise create_op_error(self, "failed to verify that all of {value, shuffleResult} have same type")


@irdl_op_definition
class YieldOp(IRDLOperation):
    name = "gpu.yield"
    values = var_operand_def()
    traits = traits_def(IsTerminator())
    assembly_format = "attr-dict ($values^ `:` type($values))?"

    def __init__(self, *values: SSAValue) -> None:
        super().__init__(operands=[values])


class _ReduceOp(IRDLOperation):
    value = operand_def()
    kind = opt_prop_def(ReduceKindAttr, prop_name="op")
    uniform = opt_prop_def(UnitAttr)
    result = result_def()

    @classmethod
    def parse_head(cls, parser: Parser) -> tuple[UnresolvedOperand, dict[str, Attribute]]:
        """`add %value uniform`"""
        entries: dict[str, Attribute] = {}
        if (kind := parser.parse_optional_identifier()) is not None:
            if kind not in list(ReduceKind):
                parser.raise_error("invalid op kind")
            entries["op"] = ReduceKindAttr(ReduceKind(kind))
        value = parser.parse_unresolved_operand()
        if parser.parse_optional_keyword("uniform"):
            entries["uniform"] = UnitAttr()
        return value, entries

    @classmethod
    def parse_tail(
        cls, parser: Parser, value: UnresolvedOperand, properties: dict[str, Attribute], *regions: Region
    ) -> Self:
        """`{attributes} : (type) -> type`"""
        entries = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        type_ = parser.parse_function_type()
        operands = parser.resolve_operands([value], type_.inputs.data, parser.pos)
        op = cls.create(operands=operands, result_types=type_.outputs.data, properties=properties, regions=regions)
        return syntax.set_attributes(op, entries)

    def print_head(self, printer: Printer) -> None:
        kind = "" if self.kind is None else f"{self.kind.data} "
        syntax.print_values(printer, f"  {kind}", [self.value], "" if self.uniform is None else " uniform")

    def print_tail(self, printer: Printer) -> None:
        syntax.print_attributes(self, printer, "op", "uniform", "cluster_size", "cluster_stride")
        printer.print_string(" : ")
        printer.print_operation_type(self)

    def verify_kind(self, element: Attribute) -> None:
        if self.result.type != self.value.type:
            raise create_op_error(self, "requires the same type for all operands and results")
        if self.kind is None or self.kind.data in (ReduceKind.ADD, ReduceKind.MUL):
            return
        if self.kind.data.endswith("f") == isinstance(element, IntegerType):
            raise create_input_error(
                self, f"`{self.kind.data}` reduction operation is not compatible with type '{self.value.type}'"
            )


@irdl_op_definition
class AllReduceOp(_ReduceOp):
    name = "gpu.all_reduce"
    body = region_def()
    traits = traits_def(IsolatedFromAbove())

    def __init__(self, combine: ReduceKind | Region, value: SSAValue, *, uniform: bool = False) -> None:
        kind, body = (None, combine) if isinstance(combine, Region) else (ReduceKindAttr(combine), Region())
        properties = {"op": kind, "uniform": UnitAttr() if uniform else None}
        super().__init__(operands=[value], result_types=[value.type], properties=properties, regions=[body])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        value, properties = cls.parse_head(parser)
        return cls.parse_tail(parser, value, properties, parser.parse_region())

    def print(self, printer: Printer) -> None:
        self.print_head(printer)
        printer.print_string(" ")
        printer.print_region(self.body)
        self.print_tail(printer)

    def verify_(self) -> None:
        self.verify_kind(_get_verified_element_type(self, allow_vector=False))
        if (self.kind is None) != bool(self.body.blocks):
            raise create_input_error(self, "expected either an op attribute or a non-empty body")
        if self.body.blocks:
            self._verify_body()

    def _verify_body(self) -> None:
        arguments = self.body.blocks[0].args
        if len(arguments) != 2:
            raise create_input_error(self, "expected two region arguments")
        if any(argument.type != self.value.type for argument in arguments):
            raise create_input_error(self, "incorrect region argument type")
        yields = [block.last_op for block in self.body.blocks if isinstance(block.last_op, YieldOp)]
        if not yields:
            raise create_input_error(self, "expected gpu.yield op in region")
        for terminator in yields:
            if len(terminator.values) != 1:
                raise create_input_error(self, "expected one gpu.yield operand")
            if terminator.values[0].type != self.value.type:
                raise create_input_error(self, "incorrect gpu.yield type")


@irdl_op_definition
class SubgroupReduceOp(_ReduceOp):
    name = "gpu.subgroup_reduce"
    cluster_size = opt_prop_def(IntegerAttr[IntegerType])
    cluster_stride = prop_def(IntegerAttr[IntegerType], default_value=IntegerAttr(1, i32))

    def __init__(
        self,
        kind: ReduceKind,
        value: SSAValue,
        *,
        uniform: bool = False,
        cluster_size: int | None = None,
        cluster_stride: int = 1,
    ) -> None:
        properties = {
            "op": ReduceKindAttr(kind),
            "uniform": UnitAttr() if uniform else None,
            "cluster_size": None if cluster_size is None else IntegerAttr(cluster_size, i32),
            "cluster_stride": IntegerAttr(cluster_stride, i32),
        }
        super().__init__(operands=[value], result_types=[value.type], properties=properties)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def parse_field(key: str) -> None:
            parser.parse_keyword(key)
            parser.parse_punctuation("=")
            number = parser.parse_integer(allow_boolean=False)
            if not 0 <= number < 2**31:
                parser.raise_error("integer constant out of range for attribute")
            properties[f"cluster_{key}"] = IntegerAttr(number, i32)

        value, properties = cls.parse_head(parser)
        properties["cluster_stride"] = IntegerAttr(1, i32)
        if parser.parse_optional_keyword("cluster"):
            with parser.in_parens():
                parse_field("size")
                if parser.parse_optional_punctuation(","):
                    parse_field("stride")
        return cls.parse_tail(parser, value, properties)

    def print(self, printer: Printer) -> None:
        self.print_head(printer)
        if self.cluster_size is not None:
            stride = self.cluster_stride.value.data
            stride_text = "" if stride == 1 else f", stride = {stride}"
            printer.print_string(f" cluster(size = {self.cluster_size.value.data}{stride_text})")
        self.print_tail(printer)

    def verify_(self) -> None:
        if self.kind is None:
            raise create_op_error(self, "requires attribute 'op'")
        self.verify_kind(_get_verified_element_type(self, allow_vector=True))
        stride = self.cluster_stride.value.data
        if self.cluster_size is None and stride != 1:
            raise create_op_error(self, "cluster stride can only be specified if cluster size is specified")
        if self.cluster_size is not None and not _is_power_of_two(self.cluster_size.value.data):
            raise create_op_error(self, f"cluster size {self.cluster_size.value.data} is not a power of two")
        if not _is_power_of_two(stride):
            raise create_op_error(self, f"cluster stride {stride} is not a power of two")
