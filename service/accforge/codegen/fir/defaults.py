"""The default value of a derived type, assembled from the globals that flang generates for its components."""

from math import prod

from xdsl.ir import Attribute

from accforge.codegen.emitter import Emitter
from accforge.codegen.fir.global_variables import compute_initial_bytes, encode_null_descriptor
from accforge.codegen.fir.type_names import get_fixed_layout
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.records import RecordType
from accforge.ir.dialects.fir.symbol_ops import Global


def compute_default_bytes(out: Emitter, type_: Attribute) -> bytes:
    """Return the default initialization of `type_`. Components without a default are zero."""
    layout = get_fixed_layout(out, type_)
    if isinstance(type_, t.DescriptorType):
        return encode_null_descriptor(type_).ljust(layout.size, b"\0")
    if isinstance(type_, t.ArrayType):
        return compute_default_bytes(out, type_.element) * prod(extent or 0 for extent in type_.extents)
    data = bytearray(layout.size)
    if isinstance(type_, RecordType):
        # Only flang's own markers are capital letters, and the last comes before the type's name.
        scope, _, name = type_.data.name.rpartition("T")
        for (component, member), offset in zip(type_.fields.items(), layout.offsets, strict=True):
            initializer = out.find_symbol(out.current_op, f"{scope}E.di.{name}.{component}")
            size = get_fixed_layout(out, member).size
            value = (
                compute_initial_bytes(out, initializer, size)
                if isinstance(initializer, Global)
                else compute_default_bytes(out, member)
            )
            data[offset : offset + len(value)] = value
    return bytes(data)
