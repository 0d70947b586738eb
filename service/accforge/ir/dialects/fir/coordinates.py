"""`fir.coordinate_of`, whose syntax has component names where its properties have field indices."""

from collections.abc import Sequence
from typing import ClassVar

from xdsl.dialects.builtin import (
    ArrayAttr,
    StringAttr,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.printer import Printer

from accforge.ir.asm.format.directives import OperationState, print_parts
from accforge.ir.asm.parser import IRParser
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.constraints import (
    ADDRESS,
    MEMORY,
    Values,
)
from accforge.ir.dialects.fir.operation import FirOp, create_segment_sizes, get_array_values
from accforge.ir.dialects.fir.records import RecordType

_DYNAMIC = -(2**31)


class CoordinateOf(FirOp):
    """The address at the end of a path of components and zero-based subscripts."""

    name = "fir.coordinate_of"
    assembly_format = "$ref `` custom<Path>() attr-dict `:` custom<Types>()"
    operand_names = "ref coor*"
    inherent = "baseType field_indices"
    elided_attributes = ("baseType", "field_indices")
    constraints: ClassVar = {"ref": MEMORY, "result": ADDRESS}
    ref: SSAValue
    coor: Values

    @classmethod
    def from_path(cls, ref: SSAValue, path: Sequence[str | SSAValue], element: Attribute) -> FirOp:
        values = [step for step in path if not isinstance(step, str)]
        fields = _resolve_field_indices(ref.type, [step if isinstance(step, str) else None for step in path])
        return cls.make(ref, values, to=t.RefType.from_element(element), baseType=ref.type, field_indices=fields)

    @property
    def path(self) -> list[str | SSAValue]:
        """Component names and subscripts, in order."""
        indices = get_array_values(self.properties.get("field_indices"))
        values = iter(self.coor)
        path: list[str | SSAValue] = [] if indices else list(values)
        record = t.get_scalar_type(self.ref.type)
        for index in indices:
            if index == _DYNAMIC:
                path.append(next(values))
            else:
                assert isinstance(record, RecordType)
                name, member = list(record.fields.items())[index]
                path.append(name)
                record = t.get_scalar_type(member)
        return path

    @staticmethod
    def parse_path(parser: IRParser, state: OperationState) -> None:
        names: list[Attribute] = []
        values = state.operands["coor"] = []
        while parser.parse_optional_punctuation(","):
            name = parser.parse_optional_identifier()
            names.append(StringAttr(name or ""))
            if name is None:
                values.append(parser.parse_unresolved_operand())
        state.properties["field_indices"] = ArrayAttr(names)  # Converted to indices once the type is known.

    def print_path(self, printer: Printer) -> None:
        for step in self.path:
            print_parts(printer, ", ", step)

    @staticmethod
    def parse_types(parser: IRParser, state: OperationState) -> None:
        start = parser.pos
        signature = parser.parse_function_type()
        state.operand_types, state.result_types = signature.inputs.data, signature.outputs.data
        names = state.properties.pop("field_indices")
        assert isinstance(names, ArrayAttr)
        try:
            state.properties["baseType"] = base = signature.inputs.data[0]
            fields = _resolve_field_indices(base, [name.data or None for name in names])
        except LookupError:
            parser.raise_error(f"coordinate path does not match the base type in '{signature}'", start)
        if fields is not None:
            state.properties["field_indices"] = fields

    def print_types(self, printer: Printer) -> None:
        printer.print_function_type(self.operand_types, self.result_types)

    def find_error(self) -> str | None:
        indices = get_array_values(self.properties.get("field_indices"))
        record = t.get_scalar_type(self.ref.type)
        for index in (index for index in indices if index != _DYNAMIC):
            if not isinstance(record, RecordType) or not 0 <= index < len(record.fields):
                return f"field index {index} is out of range for type '{record}'"
            record = t.get_scalar_type(list(record.fields.values())[index])
        is_valid = not indices or indices.count(_DYNAMIC) == len(self.coor)
        return (
            None if is_valid else f"dynamic entries of field_indices do not match the {len(self.coor)} index operands"
        )


def _resolve_field_indices(base: Attribute, names: Sequence[str | None]) -> Attribute | None:
    """Convert the component `names` of `base` to field indices. Raise KeyError for an unknown name."""
    indices = []
    for name in names:
        if name is None:
            indices.append(_DYNAMIC)
            continue
        record = t.get_scalar_type(base)
        fields = record.fields if isinstance(record, RecordType) else {}
        base = fields[name]
        indices.append(list(fields).index(name))
    return create_segment_sizes(indices) if any(names) else None
