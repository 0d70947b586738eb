"""Data layout entries, in both of MLIR's syntax variants."""

from functools import partial

from xdsl.dialects import dlti
from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute, Dialect

from accforge.ir.asm.parser import IRParser
from accforge.ir.overrides import ATTRIBUTE_PARSERS

DIALECT = Dialect("dlti")


def _parse_entry(parser: IRParser) -> Attribute:
    """`key = value` or `#dlti.dl_entry<key, value>`."""
    key = parser.parse_attribute()
    if isinstance(key, dlti.DataLayoutEntryAttr):
        return key
    parser.expect_token("=")
    return dlti.DataLayoutEntryAttr.new((key, parser.parse_attribute()))


def _parse_entries(map_class: type[dlti.DLTIEntryMap], parser: IRParser) -> Attribute:
    return map_class.new([ArrayAttr(parser.parse_delimited("<>", lambda: _parse_entry(parser)))])


for _class in (dlti.DataLayoutSpecAttr, dlti.MapAttr, dlti.TargetDeviceSpecAttr, dlti.TargetSystemSpecAttr):
    ATTRIBUTE_PARSERS[_class.name] = partial(_parse_entries, _class)
