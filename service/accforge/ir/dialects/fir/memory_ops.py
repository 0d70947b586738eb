"""FIR's ops that allocate, declare, read and write memory."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import (
    StringAttr,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.printer import Printer

from accforge.ir.asm.format.directives import OperationState, get_types, parse_operands, parse_types, print_parts
from accforge.ir.asm.parser import IRParser
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.attributes import VariableFlags
from accforge.ir.dialects.fir.constraints import (
    ADDRESS,
    INTEGER,
    MEMORY,
    SHAPE,
    SIGNATURE,
    TYPEPARAMS,
    VARIABLE,
    Values,
    find_rank_mismatch,
)
from accforge.ir.dialects.fir.operation import FirOp
from accforge.ir.signatures import INDEX

ALLOCATION_NAMES = "(`uniq_name` `(` $uniq_name^ `)`)? (`bindc_name` `(` $bindc_name^ `)`)?"


class Allocate(FirOp):
    assembly_format = "$in_type `` custom<Sizes>() attr-dict"
    operand_names = "typeparams* shape*"
    inherent = "uniq_name bindc_name pinned"
    constraints: ClassVar = {"shape": INTEGER, "result": ADDRESS}
    address_type: ClassVar[type[t.AddressType]]
    typeparams: Values
    shape: Values

    @classmethod
    def from_type(cls, type_: Attribute, extents: Sequence[SSAValue] = ()) -> FirOp:
        """Create an allocation of `type_`, with one value in `extents` for each dynamic dimension."""
        return cls.make((), extents, to=cls.address_type.from_element(type_), in_type=type_)

    @classmethod
    def parse_sizes(cls, parser: IRParser, state: OperationState) -> None:
        types: list[Attribute] = []
        if parser.parse_optional_punctuation("("):
            state.operands["typeparams"] = parse_operands(parser)
            parser.parse_punctuation(":")
            types = parse_types(parser)
            parser.parse_punctuation(")")
        state.operands["shape"] = parse_operands(parser) if parser.parse_optional_punctuation(",") else []
        state.operand_types = [*types, *[INDEX] * len(state.operands["shape"])]
        state.result_types = [cls.address_type.from_element(state.properties["in_type"])]

    def print_sizes(self, printer: Printer) -> None:
        if self.typeparams:
            print_parts(printer, "(", self.typeparams, " : ")
            print_parts(printer, get_types(self.typeparams))
            printer.print_string(")")
        if self.shape:
            print_parts(printer, ", ", self.shape)

    def find_error(self) -> str | None:
        type_ = self.properties["in_type"]
        if isinstance(type_, t.ArrayType) and type_.extents.count(None) > len(self.shape):
            return "invalid type for allocation"
        return None


class Alloca(Allocate):
    name = "fir.alloca"
    address_type = t.RefType


class AllocMem(Allocate):
    name = "fir.allocmem"
    address_type = t.HeapType


class FreeMem(FirOp):
    name = "fir.freemem"
    assembly_format = "$memref attr-dict `:` type(operands)"
    result_count = 0
    constraints: ClassVar = {"memref": (t.HeapType, "a heap reference")}
    memref: SSAValue


class _Transfer(FirOp):
    inherent = "tbaa nontemporal accessGroups"
    constraints: ClassVar = {"memref": MEMORY}
    memref: SSAValue

    @classmethod
    def parse_address(cls, parser: IRParser, state: OperationState) -> None:
        start = parser.pos
        address = parser.parse_type()
        if not isinstance(address, t.AddressType | t.DescriptorType):
            parser.raise_error("expected a reference type", start)
        is_store = cls.result_count == 0
        state.operand_types = [address.element, address] if is_store else [address]
        state.result_types = [] if is_store else [address.element]

    def print_address(self, printer: Printer) -> None:
        printer.print_attribute(self.memref.type)

    def find_error(self) -> str | None:
        value = self.results[0] if self.results else self.operands[0]
        is_valid = isinstance(self.memref.type, t.Wrapper) and self.memref.type.element == value.type
        return None if is_valid else "value type must match memory reference type"


class Load(_Transfer):
    name = "fir.load"
    assembly_format = "$memref attr-dict `:` custom<Address>()"

    @classmethod
    def from_address(cls, address: SSAValue) -> FirOp:
        assert isinstance(address.type, t.AddressType)
        return cls.make(address, to=address.type.element)


class Store(_Transfer):
    name = "fir.store"
    assembly_format = "$value `to` $memref attr-dict `:` custom<Address>()"
    result_count = 0
    value: SSAValue


class Copy(FirOp):
    name = "fir.copy"
    assembly_format = "$source `to` $destination (`no_overlap` $no_overlap^)? attr-dict `:` type(operands)"
    result_count = 0
    constraints: ClassVar = {"source": ADDRESS, "destination": ADDRESS}
    source: SSAValue
    destination: SSAValue


class SaveResult(FirOp):
    name = "fir.save_result"
    assembly_format = f"$value `to` $memref (`(` $shape^ `)`)? {TYPEPARAMS} attr-dict `:` type(operands)"
    result_count = 0
    constraints: ClassVar = {"memref": ADDRESS}
    value: SSAValue
    shape: SSAValue | None
    memref: SSAValue


class Declaration(FirOp):
    """The base class of `fir.declare` and `hlfir.declare`."""

    operands_format = (
        f"$memref (`(` $shape^ `)`)? {TYPEPARAMS} (`dummy_scope` $dummy_scope^)? (`arg` $dummy_arg_no^)? "
        "(`storage` `(` $storage^ `[` $storage_offset `]` `)`)?"
    )
    keywords = (
        "(`uniq_name` `(` $uniq_name^ `)`)? (`fortran_attrs` `` $fortran_attrs^)? (`data_attr` `(` $data_attr^ `)`)?"
    )
    inherent = "uniq_name fortran_attrs data_attr"
    constraints: ClassVar = {
        "memref": VARIABLE,
        "shape": SHAPE,
        "#uniq_name": (StringAttr, "a string"),
        "result": VARIABLE,
    }
    memref: SSAValue
    shape: SSAValue | None
    typeparams: Values
    dummy_scope: SSAValue | None
    storage: SSAValue | None

    @property
    def flags(self) -> tuple[str, ...]:
        flags = self.properties.get("fortran_attrs")
        return flags.data if isinstance(flags, VariableFlags) else ()

    def find_error(self) -> str | None:
        type_ = self.memref.type
        if isinstance(type_, t.AddressType) and isinstance(type_.element, t.ArrayType) and self.shape is None:
            return "of array entity with a raw address base must have a shape operand that is a shape or shapeshift"
        return find_rank_mismatch(type_, self.shape)


class Declare(Declaration):
    name = "fir.declare"
    assembly_format = f"{Declaration.operands_format} {SIGNATURE}"
    keyword_format = f"{Declaration.operands_format} {Declaration.keywords} {SIGNATURE}"
