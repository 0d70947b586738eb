"""Memref types whose element is a type of any dialect."""

from collections.abc import Iterable
from typing import cast

from xdsl.dialects.builtin import MemRefElementTypeInterface, MemRefLayoutAttr, MemRefType, NoneAttr
from xdsl.ir import Attribute, TypeAttribute

# xDSL allows only its builtin element types. Pointers, FIR types and unregistered types are elements too.
MemRefElementTypeInterface.register(TypeAttribute)
_NONE = NoneAttr()


def create_memref_type(
    element_type: Attribute,
    shape: Iterable[int],
    memory_space: Attribute = _NONE,
    layout: MemRefLayoutAttr | NoneAttr = _NONE,
) -> MemRefType:
    return MemRefType(cast(MemRefElementTypeInterface, element_type), shape, layout, memory_space)
