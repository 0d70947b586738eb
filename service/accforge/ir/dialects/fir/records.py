"""Derived types.

A recursive type is stored as flang prints it: a nested reference to itself has only the name. That keeps
types immutable and comparable by content, so two modules may give one name different components.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute, Data, ParametrizedAttribute, TypeAttribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from accforge.ir.dialects.fir.types import ArrayType, DescriptorType, HeapType
from accforge.ir.job_caches import cache_per_job
lazy from accforge.ir.asm.attribute_parser import AttributeParser

Members = tuple[tuple[str, Attribute], ...]


@dataclass(frozen=True, eq=False)
class Record:
    name: str
    length_parameters: Members = ()
    members: Members = ()
    packed: bool = False

    @cached_property
    def text(self) -> str:
        parameters, members = (
            ",".join(f"{name}:{type_}" for name, type_ in group) for group in (self.length_parameters, self.members)
        )
        body = members and (f"<{{{members}}}>" if self.packed else f"{{{members}}}")
        return f"<{self.name}{parameters and f'({parameters})'}{body}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)


class RecordType(Data[Record], TypeAttribute):
    name = "fir.type"

    @property
    def fields(self) -> Mapping[str, Attribute]:
        """The components in order, each with its complete type."""
        return _resolve_fields(self.data)

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Record:
        # flang emits type descriptors for every derived type, which repeat a few long types hundreds of times.
        return cast("AttributeParser", parser).parse_memoized(_HEAD, lambda: _parse_record(parser))

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data.text)


# The name and the character after it. A recursive reference is written without members.
_HEAD = re.compile(r"<[\w$.]+.")


def _parse_record(parser: AttrParser) -> Record:
    def parse_member() -> tuple[str, Attribute]:
        name = parser.parse_identifier()
        parser.parse_punctuation(":")
        return name, parser.parse_type()

    with parser.in_angle_brackets():
        name = parser.parse_identifier()
        parameters = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parse_member) or ()
        packed = parser.parse_optional_punctuation("<") is not None
        members = parser.parse_optional_comma_separated_list(parser.Delimiter.BRACES, parse_member) or ()
        if packed:
            parser.parse_punctuation(">")
    return Record(name, tuple(parameters), tuple(members), packed)


@cache_per_job
def _resolve_fields(record: Record) -> Mapping[str, Attribute]:
    definitions = {nested.name: nested for nested in _iter_definitions(RecordType(record))}
    return {name: _expand_records(type_, definitions, frozenset()) for name, type_ in record.members}


def _iter_definitions(type_: Attribute) -> Iterator[Record]:
    children: tuple[Attribute, ...] = ()
    if isinstance(type_, RecordType):
        children = tuple(member for _, member in type_.data.members)
        if children:
            yield type_.data
    elif isinstance(type_, ParametrizedAttribute):
        children = type_.parameters
    elif isinstance(type_, ArrayAttr):
        children = type_.data
    for child in children:
        yield from _iter_definitions(child)


def _expand_records(type_: Attribute, definitions: Mapping[str, Record], enclosing: frozenset[str]) -> Attribute:
    """Return `type_` with every derived type expanded to its definition, except in recursive references."""
    if isinstance(type_, RecordType):
        name = type_.data.name
        if name in enclosing:
            return RecordType(Record(name))
        record = definitions.get(name, type_.data)
        members = tuple(
            (field, _expand_records(member, definitions, enclosing | {name})) for field, member in record.members
        )
        return RecordType(replace(record, members=members))
    if isinstance(type_, ParametrizedAttribute):
        return type_.new([_expand_records(parameter, definitions, enclosing) for parameter in type_.parameters])
    if isinstance(type_, ArrayAttr):
        return ArrayAttr(_expand_records(item, definitions, enclosing) for item in type_.data)
    return type_


def has_allocatable_component(type_: Attribute) -> bool:
    """Whether assigning a value of this type must copy more than its own bytes."""
    if isinstance(type_, DescriptorType):
        return isinstance(type_.element, HeapType)
    if isinstance(type_, ArrayType):
        return has_allocatable_component(type_.element)
    return isinstance(type_, RecordType) and any(has_allocatable_component(member) for _, member in type_.data.members)
